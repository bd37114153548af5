//! The paths by which clients learn what the server is and has.

use std::collections::BTreeSet;

use http::StatusCode;
use serde_json::{Value, json};

use super::error::{ApiError, ApiResult};
use super::kinds::{self, Kind};

/// The first release to serve every API in [`kinds::ALL`].
pub(crate) const KUBERNETES_VERSION: &str = "v1.34.0";

pub(crate) fn get(path: &str) -> ApiResult<Value> {
    match path.trim_end_matches('/') {
        "/version" => Ok(json!({"major": "1", "minor": "34", "gitVersion": KUBERNETES_VERSION,
            "gitCommit": "", "gitTreeState": "", "buildDate": "", "goVersion": "", "compiler": "",
            "platform": "linux/amd64"})),
        "/api" => {
            Ok(json!({"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []}))
        }
        "/apis" => Ok(groups()),
        path => match path.strip_prefix("/apis/").or(path.strip_prefix("/api/")) {
            Some(api_version) if kinds::ALL.iter().any(|kind| kind.api_version == api_version) => {
                Ok(resources(api_version))
            }
            Some(api_version) if !kinds::is_built_in(api_version) => {
                Err(ApiError::new(StatusCode::NOT_FOUND, "NotFound", format!("there is no {path}")))
            }
            _ => Err(ApiError::unsupported(format!("the path {path}"))),
        },
    }
}

fn groups() -> Value {
    let api_versions: BTreeSet<_> = kinds::ALL.iter().map(|kind| kind.api_version).collect();
    let groups = api_versions.into_iter().filter_map(|api_version| {
        let (name, version) = api_version.split_once('/')?;
        let version = json!({"groupVersion": api_version, "version": version});
        Some(json!({"name": name, "versions": [version], "preferredVersion": version}))
    });
    json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups.collect::<Vec<_>>()})
}

fn short_name(kind: &Kind) -> Option<&'static str> {
    Some(match kind.plural {
        "configmaps" => "cm",
        "daemonsets" => "ds",
        "namespaces" => "ns",
        "nodes" => "no",
        "poddisruptionbudgets" => "pdb",
        "pods" => "po",
        "replicasets" => "rs",
        _ => return None,
    })
}

fn resources(api_version: &str) -> Value {
    let describe = |kind: &&Kind| {
        json!({
            "name": kind.plural,
            "singularName": kind.name.to_lowercase(),
            "shortNames": Vec::from_iter(short_name(kind)),
            "kind": kind.name,
            "namespaced": kind.namespaced,
            "verbs": ["create", "delete", "get", "list", "patch", "update", "watch"],
        })
    };
    let mut resources: Vec<_> =
        kinds::ALL.iter().filter(|kind| kind.api_version == api_version).map(describe).collect();
    if api_version == kinds::PODS.api_version {
        resources.push(json!({"name": "pods/eviction", "singularName": "", "kind": "Eviction",
            "group": "policy", "version": "v1", "namespaced": true, "verbs": ["create"]}));
    }
    json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": resources})
}
