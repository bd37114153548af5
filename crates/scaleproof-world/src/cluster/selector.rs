//! The `labelSelector` and `fieldSelector` parameters of lists and watches.

use serde_json::Value;

use super::error::{ApiError, ApiResult};
use super::kinds::{self, Kind};
use super::object::Object;

/// Which objects a list or watch is about.
#[derive(Debug, Default)]
pub(crate) struct Filter {
    terms: Vec<Term>,
}

#[derive(Debug)]
struct Term {
    /// The JSON pointer to the label or field.
    pointer: String,
    /// What an absent value reads as. A field has a zero value; a label has none.
    absent: Option<&'static str>,
    /// The values that match, or `None` if any does.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Filter {
    pub fn parse(
        kind: &Kind,
        namespace: Option<&str>,
        labels: &str,
        fields: &str,
    ) -> ApiResult<Self> {
        let in_namespace =
            namespace.map(|name| field_term(kind, "metadata.namespace", name, false));
        let terms = split_terms(labels)
            .map(label_term)
            .chain(split_terms(fields).map(|text| {
                let (field, value, negated) = comparison(text).ok_or_else(|| {
                    ApiError::bad_request(format!("invalid field selector: {text}"))
                })?;
                field_term(kind, field, value, negated)
            }))
            .chain(in_namespace);
        Ok(Self { terms: terms.collect::<ApiResult<_>>()? })
    }

    pub fn admits(&self, object: &Object) -> bool {
        self.terms.is_empty() || self.matches(&object.glance())
    }

    fn matches(&self, object: &Value) -> bool {
        self.terms.iter().all(|term| {
            let value = match object.pointer(&term.pointer) {
                Some(Value::Bool(flag)) => Some(if *flag { "true" } else { "false" }),
                other => other.and_then(Value::as_str).or(term.absent),
            };
            let found = value.is_some_and(|value| {
                term.values.as_ref().is_none_or(|values| values.iter().any(|each| each == value))
            });
            found != term.negated
        })
    }
}

/// Splits at the commas that are not inside a set's parentheses.
fn split_terms(selector: &str) -> impl Iterator<Item = &str> {
    let mut in_set = false;
    let terms = selector.split(move |c| {
        in_set = (in_set || c == '(') && c != ')';
        c == ',' && !in_set
    });
    terms.map(str::trim).filter(|term| !term.is_empty())
}

/// The two sides of `a=b`, `a==b` or `a!=b`, and whether it was the last.
fn comparison(text: &str) -> Option<(&str, &str, bool)> {
    ["!=", "==", "="].into_iter().find_map(|operator| {
        let (left, right) = text.split_once(operator)?;
        Some((left.trim(), right.trim(), operator == "!="))
    })
}

fn label_term(text: &str) -> ApiResult<Term> {
    let invalid = || ApiError::bad_request(format!("invalid label selector: {text}"));
    let (key, values, negated) = if let Some((head, set)) = text.split_once('(') {
        let set = set.strip_suffix(')').ok_or_else(invalid)?;
        let values = Some(set.split(',').map(|value| value.trim().to_owned()).collect());
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, "in"] => (key, values, false),
            [key, "notin"] => (key, values, true),
            _ => return Err(invalid()),
        }
    } else if let Some((key, value, negated)) = comparison(text) {
        (key, Some(vec![value.to_owned()]), negated)
    } else if text.contains(['<', '>']) {
        return Err(ApiError::unsupported(format!("the label selector {text}")));
    } else {
        (text.trim_start_matches('!').trim(), None, text.starts_with('!'))
    };
    if key.is_empty() || !key.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)) {
        return Err(invalid());
    }
    let pointer = format!("/metadata/labels/{}", key.replace('/', "~1"));
    Ok(Term { pointer, absent: None, values, negated })
}

fn field_term(kind: &Kind, field: &str, value: &str, negated: bool) -> ApiResult<Term> {
    let absent = match field {
        "metadata.name" | "metadata.namespace" => "",
        "spec.nodeName" | "spec.schedulerName" | "status.phase" if kind == kinds::PODS => "",
        "spec.unschedulable" if kind == kinds::NODES => "false",
        _ if kind.plural == "events" && field.starts_with("involvedObject.") => "",
        _ => return Err(ApiError::unsupported(format!("selecting {} by {field}", kind.plural))),
    };
    let pointer = format!("/{}", field.replace('.', "/"));
    Ok(Term { pointer, absent: Some(absent), values: Some(vec![value.to_owned()]), negated })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn selectors_match_as_kubernetes_defines_them() {
        let pod = json!({
            "metadata": {"namespace": "shop", "labels": {"app": "web", "example.com/tier": "a"}},
            "status": {"phase": "Pending"},
        });
        for (labels, fields, expected) in [
            ("", "", true),
            ("app=web,example.com/tier==a", "", true),
            ("app!=web", "", false),
            ("missing!=x", "", true),
            ("app in (db, web),!missing", "", true),
            ("app notin (db,web)", "", false),
            ("missing notin (a)", "", true),
            ("missing", "", false),
            ("", "spec.nodeName=,status.phase!=Failed", true),
            ("", "spec.nodeName!=", false),
            ("", "metadata.namespace=other", false),
        ] {
            let filter = Filter::parse(kinds::PODS, Some("shop"), labels, fields).unwrap();
            assert_eq!(filter.matches(&pod), expected, "{labels:?} {fields:?}");
        }
    }

    #[test]
    fn a_selector_that_is_not_understood_is_refused() {
        for (labels, fields, status) in [
            ("app in (a", "", 400),
            ("app within (a)", "", 400),
            ("=web", "", 400),
            ("", "spec.nodeName", 400),
            ("size>3", "", 501),
            ("", "status.podIP=10.0.0.1", 501),
        ] {
            let error = Filter::parse(kinds::PODS, None, labels, fields).unwrap_err();
            assert_eq!(error.status, status, "{labels:?} {fields:?}");
        }
    }
}
