//! Labels, and the selectors that match them.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorRequirement, NodeSelectorTerm};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::Name;

/// An object's labels.
pub type Labels = BTreeMap<Name, Name>;

/// Requirements on labels, all of which must hold. The default selector matches everything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Selector(Vec<Requirement>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Requirement {
    key: Name,
    test: Test,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Test {
    In(Vec<Name>),
    NotIn(Vec<Name>),
    Exists,
    DoesNotExist,
    GreaterThan(i64),
    LessThan(i64),
    /// Kubernetes matches nothing against a malformed requirement.
    Malformed,
}

impl Selector {
    /// Whether `labels` meet every requirement. Takes [`Labels`] or an object's own label map.
    pub fn matches<S>(&self, labels: &BTreeMap<S, S>) -> bool
    where
        S: std::borrow::Borrow<str> + Ord,
    {
        self.matches_by(|key| labels.get(key).map(S::borrow))
    }

    fn matches_by<'a>(&self, value_of: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.0.iter().all(|r| r.test.accepts(value_of(&r.key)))
    }

    /// The keys that it needs to have one of some values.
    pub(crate) fn required(&self) -> impl Iterator<Item = (&str, &[Name])> {
        self.0.iter().filter_map(|requirement| match &requirement.test {
            Test::In(values) => Some((&*requirement.key, &values[..])),
            _ => None,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn require(&mut self, key: &str, operator: &str, values: &[String]) {
        let requirement = Requirement::new(key, operator, Some(values));
        if !self.0.contains(&requirement) {
            self.0.push(requirement);
        }
    }

    pub(crate) fn exactly(labels: Option<&BTreeMap<String, String>>) -> Self {
        let requirements = labels.into_iter().flatten().map(|(key, value)| Requirement {
            key: key.as_str().into(),
            test: Test::In(vec![value.as_str().into()]),
        });
        Self(requirements.collect())
    }

    fn from_node_requirements(requirements: Option<&[NodeSelectorRequirement]>) -> Self {
        let requirements = requirements.into_iter().flatten();
        Self(
            requirements
                .map(|r| Requirement::new(&r.key, &r.operator, r.values.as_deref()))
                .collect(),
        )
    }
}

impl From<&LabelSelector> for Selector {
    fn from(selector: &LabelSelector) -> Self {
        let mut converted = Self::exactly(selector.match_labels.as_ref());
        let expressions = selector.match_expressions.iter().flatten();
        converted.0.extend(
            expressions.map(|e| Requirement::new(&e.key, &e.operator, e.values.as_deref())),
        );
        converted
    }
}

impl Requirement {
    fn new(key: &str, operator: &str, values: Option<&[String]>) -> Self {
        let values = values.unwrap_or_default();
        let names = || values.iter().map(|value| value.as_str().into()).collect();
        let test = match (operator, values) {
            ("In", [_, ..]) => Test::In(names()),
            ("NotIn", [_, ..]) => Test::NotIn(names()),
            ("Exists", []) => Test::Exists,
            ("DoesNotExist", []) => Test::DoesNotExist,
            ("Gt", [bound]) => bound.parse().map_or(Test::Malformed, Test::GreaterThan),
            ("Lt", [bound]) => bound.parse().map_or(Test::Malformed, Test::LessThan),
            _ => Test::Malformed,
        };
        Self { key: key.into(), test }
    }
}

impl Test {
    fn accepts(&self, value: Option<&str>) -> bool {
        let listed = |names: &[Name]| names.iter().any(|name| Some(&**name) == value);
        let number = || value.and_then(|text| text.parse::<i64>().ok());
        match self {
            Self::In(names) => listed(names),
            Self::NotIn(names) => !listed(names),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
            Self::GreaterThan(bound) => number().is_some_and(|n| n > *bound),
            Self::LessThan(bound) => number().is_some_and(|n| n < *bound),
            Self::Malformed => false,
        }
    }
}

/// A required node affinity: a node must meet one of its terms. The default requires nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct NodeAffinity(Option<Vec<NodeTerm>>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct NodeTerm {
    labels: Selector,
    fields: Selector,
}

impl NodeAffinity {
    pub fn new(required: Option<&NodeSelector>) -> Self {
        let term = |term: &NodeSelectorTerm| NodeTerm {
            labels: Selector::from_node_requirements(term.match_expressions.as_deref()),
            fields: Selector::from_node_requirements(term.match_fields.as_deref()),
        };
        Self(required.map(|required| required.node_selector_terms.iter().map(term).collect()))
    }

    /// Without the node's name, requirements on fields are ignored.
    pub fn matches(&self, name: Option<&str>, labels: &Labels) -> bool {
        // Unlike an empty label selector, an empty term matches no node.
        let meets = |term: &NodeTerm| {
            !(term.labels.is_empty() && term.fields.is_empty())
                && term.labels.matches(labels)
                && name.is_none_or(|name| {
                    term.fields.matches_by(|key| (key == "metadata.name").then_some(name))
                })
        };
        self.0.as_ref().is_none_or(|terms| terms.iter().any(meets))
    }
}
