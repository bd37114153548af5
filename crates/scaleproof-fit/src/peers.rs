//! A pod's rules about other pods: affinity, anti-affinity and topology spread.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{PodAffinityTerm, PodSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::pod::Tolerations;
use crate::selector::NodeAffinity;
use crate::{Catalog, Identity, Labels, Name, NodeShape, PodShape, Selector};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct PeerRules(pub Vec<(Rule, Arc<Census>)>);

/// What a pod demands of the count in its domain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rule {
    Near,
    Apart,
    /// The other side of `Apart`: once it is bound, the counted pods must stay away.
    Repel,
    Spread {
        max_skew: i64,
        min_domains: usize,
    },
}

/// Which pods to count, on which nodes, in the domains of which label.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Census {
    pub key: Name,
    /// A pod must be among all of these.
    peers: Vec<Peers>,
    pub spread: Option<SpreadScope>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Peers {
    namespaces: Vec<Name>,
    namespace_selector: Option<Selector>,
    /// Without one, no pod matches.
    selector: Option<Selector>,
}

/// The nodes that a spread counts as domains.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct SpreadScope {
    /// The keys of all of the pod's hard spreads.
    keys: Vec<Name>,
    choice: Option<(Selector, NodeAffinity)>,
    tolerations: Option<Tolerations>,
}

impl PeerRules {
    pub fn new(spec: &PodSpec, identity: &Identity, shape: &PodShape) -> Self {
        let affinity = spec.affinity.as_ref();
        let near = (affinity.and_then(|a| a.pod_affinity.as_ref()))
            .and_then(|a| a.required_during_scheduling_ignored_during_execution.as_deref())
            .unwrap_or_default();
        let apart = (affinity.and_then(|a| a.pod_anti_affinity.as_ref()))
            .and_then(|a| a.required_during_scheduling_ignored_during_execution.as_deref())
            .unwrap_or_default();
        let census = |key: &str, peers, spread| Arc::new(Census { key: key.into(), peers, spread });
        let mut rules = Vec::new();
        for term in near {
            // The scheduler counts only the pods that meet every affinity term.
            let peers = near.iter().map(|term| Peers::of_term(term, identity).widened()).collect();
            rules.push((Rule::Near, census(&term.topology_key, peers, None)));
        }
        for term in apart {
            let peers = Peers::of_term(term, identity);
            rules.push((Rule::Repel, census(&term.topology_key, vec![peers.clone()], None)));
            rules.push((Rule::Apart, census(&term.topology_key, vec![peers.widened()], None)));
        }
        let spreads = (spec.topology_spread_constraints.iter().flatten())
            .filter(|spread| spread.when_unsatisfiable != "ScheduleAnyway");
        for spread in spreads.clone() {
            let rule = Rule::Spread {
                max_skew: spread.max_skew.into(),
                min_domains: spread.min_domains.unwrap_or(1).try_into().unwrap_or(1),
            };
            let keys = [("In", &spread.match_label_keys)];
            let peers = Peers {
                namespaces: vec![identity.namespace.clone()],
                namespace_selector: None,
                selector: narrowed(spread.label_selector.as_ref(), &keys, &identity.labels),
            };
            let scope = SpreadScope {
                keys: spreads.clone().map(|each| each.topology_key.as_str().into()).collect(),
                choice: (spread.node_affinity_policy.as_deref() != Some("Ignore"))
                    .then(|| (shape.node_selector.clone(), shape.node_affinity.clone())),
                tolerations: (spread.node_taints_policy.as_deref() == Some("Honor"))
                    .then(|| shape.tolerations.clone()),
            };
            rules.push((rule, census(&spread.topology_key, vec![peers], Some(scope))));
        }
        Self(rules)
    }
}

impl Census {
    pub fn matches(&self, pod: &Identity, catalog: &Catalog) -> bool {
        self.peers.iter().all(|peers| peers.include(pod, catalog))
    }

    /// A selector that every counted pod matches. Without one, no pod is counted.
    pub fn selector(&self) -> Option<&Selector> {
        self.peers.first()?.selector.as_ref()
    }

    pub fn selects_namespaces(&self) -> bool {
        self.peers
            .iter()
            .filter_map(|peers| peers.namespace_selector.as_ref())
            .any(|s| !s.is_empty())
    }

    /// A spread with an empty selector matches its own pod, and yet counts no other.
    pub fn counts(&self, pod: &Identity, catalog: &Catalog) -> bool {
        let blank = |peers: &Peers| peers.selector.as_ref().is_some_and(Selector::is_empty);
        !(self.spread.is_some() && self.peers.iter().any(blank)) && self.matches(pod, catalog)
    }

    /// The domain in which a node's pods are counted, if they are.
    pub fn domain_of<'a>(&self, node: &'a NodeShape) -> Option<&'a Name> {
        let counted = self.spread.as_ref().is_none_or(|scope| scope.includes(node));
        node.labels.get(&self.key).filter(|_| counted)
    }
}

impl Peers {
    fn of_term(term: &PodAffinityTerm, owner: &Identity) -> Self {
        let mut namespaces: Vec<Name> =
            term.namespaces.iter().flatten().map(|name| name.as_str().into()).collect();
        if namespaces.is_empty() && term.namespace_selector.is_none() {
            namespaces.push(owner.namespace.clone());
        }
        let keys = [("In", &term.match_label_keys), ("NotIn", &term.mismatch_label_keys)];
        Self {
            namespaces,
            namespace_selector: term.namespace_selector.as_ref().map(Selector::from),
            selector: narrowed(term.label_selector.as_ref(), &keys, &owner.labels),
        }
    }

    /// For the pod being placed, kube-scheduler 1.34 to 1.36 also tries a namespace selector on no
    /// labels at all. So one with only `NotIn` and `DoesNotExist` selects every namespace.
    fn widened(mut self) -> Self {
        if self.namespace_selector.as_ref().is_some_and(|s| s.matches(&Labels::new())) {
            self.namespace_selector = Some(Selector::default());
        }
        self
    }

    fn include(&self, pod: &Identity, catalog: &Catalog) -> bool {
        let by_labels = |selector: &Selector| match catalog.namespaces.get(&pod.namespace) {
            Some(labels) => selector.matches(labels),
            None => selector.matches(&Labels::new()),
        };
        (self.namespaces.contains(&pod.namespace)
            || self.namespace_selector.as_ref().is_some_and(by_labels))
            && self.selector.as_ref().is_some_and(|selector| selector.matches(&pod.labels))
    }
}

impl SpreadScope {
    fn includes(&self, node: &NodeShape) -> bool {
        self.keys.iter().all(|key| node.labels.contains_key(key))
            && self.choice.as_ref().is_none_or(|(selector, affinity)| {
                selector.matches(&node.labels) && affinity.matches(Some(&node.name), &node.labels)
            })
            && self.tolerations.as_ref().is_none_or(|list| list.obstacle(node).is_none())
    }
}

/// A selector with `matchLabelKeys` and the like filled in from the pod's own labels.
fn narrowed(
    selector: Option<&LabelSelector>,
    keys: &[(&str, &Option<Vec<String>>)],
    own: &Labels,
) -> Option<Selector> {
    let mut selector = Selector::from(selector?);
    for (operator, keys) in keys {
        for (key, value) in keys.iter().flatten().filter_map(|key| own.get_key_value(&**key)) {
            selector.require(key, operator, &[value.to_string()]);
        }
    }
    Some(selector)
}
