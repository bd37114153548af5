//! The roles that a subject has on a real cluster, from a user's manifests.

use std::collections::BTreeSet;
use std::path::Path;

use scaleproof_world::trace::{Entry, Event};
use serde_json::Value;

use crate::source::{Source, SourceError};

const GROUP: &str = "rbac.authorization.k8s.io/";
const ACCOUNT_PREFIX: &str = "system:serviceaccount:";
/// Subjects keep their own objects here, whatever their manifests say.
const NAMESPACE: &str = "kube-system";
const MOST_MEBIBYTES: usize = 16;

pub(super) struct Rbac {
    /// The one service account that the bindings name.
    pub user: String,
    pub objects: Vec<Value>,
}

impl Rbac {
    pub fn load(path: &Path) -> Result<Self, SourceError> {
        let source = Source::read_large(path, MOST_MEBIBYTES)?;
        let unlisted = |mut document: Value| match document.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => items,
            _ => vec![document],
        };
        let mut objects: Vec<_> = source.yaml_documents()?.into_iter().flat_map(unlisted).collect();
        objects
            .retain(|object| object["apiVersion"].as_str().is_some_and(|v| v.starts_with(GROUP)));
        let mut users = BTreeSet::new();
        for object in &mut objects {
            // What `kubectl get` adds would be refused.
            object["metadata"] = serde_json::json!({"name": object["metadata"]["name"]});
            if matches!(object["kind"].as_str(), Some("Role" | "RoleBinding")) {
                object["metadata"]["namespace"] = NAMESPACE.into();
            }
            let subjects =
                object.get_mut("subjects").and_then(Value::as_array_mut).into_iter().flatten();
            for account in subjects.filter(|subject| subject["kind"] == "ServiceAccount") {
                account["namespace"] = NAMESPACE.into();
                users.insert(account["name"].as_str().unwrap_or_default().to_owned());
            }
        }
        match Vec::from_iter(users).as_slice() {
            [name] => Ok(Self { user: format!("{ACCOUNT_PREFIX}{NAMESPACE}:{name}"), objects }),
            [] => {
                Err(source
                    .error(None, "no RoleBinding or ClusterRoleBinding names a service account"))
            }
            several => Err(source.error(
                None,
                format!("the bindings name several service accounts: {}", several.join(", ")),
            )),
        }
    }
}

/// What the API server refused the subject for want of a role, once each.
pub(crate) fn denials(trace: &[Entry]) -> BTreeSet<String> {
    let denial = |entry: &Entry| match &entry.event {
        Event::Reply { status: 403, error: Some(error) } if error.contains(ACCOUNT_PREFIX) => {
            Some(format!("RBAC says that the subject cannot {}", error.split_once(" cannot ")?.1))
        }
        _ => None,
    };
    trace.iter().filter_map(denial).collect()
}
