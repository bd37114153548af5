//! Creating, replacing and deleting objects, with the checks and defaults of a real server.

use std::collections::BTreeSet;
use std::time::Duration;

use http::StatusCode;
use k8s_openapi::api::apps::v1::ReplicaSet;
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cluster;
use super::error::{ApiError, ApiResult};
use super::kinds::{self, Kind};
use super::manifests::backdate;
use super::object::Object;
use super::store::Key;
use crate::clock::kubernetes_time;

const DEFAULT_GRACE_SECONDS: u64 = 30;

/// Metadata that only the server sets.
const SERVER_FIELDS: [&str; 7] = [
    "namespace",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];

/// The part of an object that an update replaces.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    AllButStatus,
    Status,
}

impl Cluster {
    pub fn create(
        &mut self,
        kind: &'static Kind,
        namespace: &str,
        mut object: Value,
    ) -> ApiResult<Object> {
        let metadata = validate(kind, &mut object)?;
        if kind.namespaced {
            self.store.get(kinds::NAMESPACES, &Key::global(namespace))?;
            object["metadata"]["namespace"] = namespace.into();
        }
        if kind == kinds::PODS {
            self.resolve_priority(&mut object)?;
            object["status"] = json!({"phase": "Pending"});
            if object["spec"]["schedulingGates"].get(0).is_some() {
                object["status"]["conditions"] = json!([{"type": "PodScheduled", "status": "False", "reason": "SchedulingGated"}]);
            }
        }
        self.created += 1;
        let name = match (metadata.name, metadata.generate_name) {
            (Some(name), _) if !name.is_empty() => name,
            (_, Some(prefix)) => format!("{prefix}{:05}", self.created),
            _ => return Err(ApiError::invalid("metadata.name or generateName is required")),
        };
        let key = Key::new(if kind.namespaced { namespace } else { "" }, &name);
        if self.store.get(kind, &key).is_ok() {
            let message = format!("{} \"{name}\" already exists", kind.plural);
            return Err(ApiError::new(StatusCode::CONFLICT, "AlreadyExists", message));
        }
        let metadata = &mut object["metadata"];
        if kind == kinds::NAMESPACES {
            metadata["labels"][super::NAMESPACE_LABEL] = name.as_str().into();
        }
        metadata["name"] = name.into();
        metadata["uid"] = format!("00000000-0000-4000-8000-{:012x}", self.created).into();
        metadata["generation"] = 1.into();
        metadata["creationTimestamp"] = kubernetes_time(self.clock.now()).into();
        backdate(&mut object);
        Ok(self.store.put(kind, &key, object))
    }

    pub fn update(
        &mut self,
        kind: &'static Kind,
        key: &Key,
        mut sent: Value,
        part: Part,
    ) -> ApiResult<Object> {
        let metadata = validate(kind, &mut sent)?;
        if metadata.name.as_ref() != Some(&key.name) {
            return Err(ApiError::bad_request("the object's name does not match the path"));
        }
        self.check_preconditions(kind, key, &sent["metadata"])?;
        if metadata.resource_version.is_none() && [kinds::LEASES, kinds::BUDGETS].contains(&kind) {
            return Err(ApiError::invalid("metadata.resourceVersion is required for an update"));
        }
        self.replace(kind, key, sent, part)
    }

    pub(super) fn replace(
        &mut self,
        kind: &'static Kind,
        key: &Key,
        mut sent: Value,
        part: Part,
    ) -> ApiResult<Object> {
        let stored = self.store.get(kind, key)?;
        if part == Part::Status {
            let mut object = Value::clone(stored);
            copy_field(&mut object, &sent, "status");
            return Ok(self.store.put(kind, key, object));
        }
        copy_field(&mut sent, stored, "status");
        for field in SERVER_FIELDS {
            copy_field(&mut sent["metadata"], &stored["metadata"], field);
        }
        if sent.get("spec") != stored.get("spec") {
            let generation = stored["metadata"]["generation"].as_u64().unwrap_or(0);
            sent["metadata"]["generation"] = (generation + 1).into();
        }
        Ok(self.store.put(kind, key, sent))
    }

    /// Deletes an object. A pod on a node is only told to stop; its kubelet finishes the job.
    pub fn delete(&mut self, kind: &'static Kind, key: &Key, options: &Value) -> ApiResult<Object> {
        self.check_preconditions(kind, key, &options["preconditions"])?;
        if options["dryRun"].as_array().is_some_and(|modes| !modes.is_empty()) {
            return Err(ApiError::unsupported("dry runs"));
        }
        let stored = self.store.get(kind, key)?.clone();
        let on_node = kind == kinds::PODS
            && stored["spec"]["nodeName"].as_str().is_some_and(|node| !node.is_empty())
            && !matches!(stored["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
        let grace = options["gracePeriodSeconds"]
            .as_u64()
            .or(stored["spec"]["terminationGracePeriodSeconds"].as_u64())
            .unwrap_or(DEFAULT_GRACE_SECONDS);
        if !on_node || grace == 0 {
            self.store.remove(kind, key);
            return Ok(if kind == kinds::PODS { stored } else { success(StatusCode::OK).into() });
        }
        if stored["metadata"]["deletionGracePeriodSeconds"].as_u64().is_none_or(|set| grace < set) {
            let deadline = kubernetes_time(self.clock.after(Duration::from_secs(grace)));
            self.store.edit(kind, key, |pod| {
                pod["metadata"]["deletionTimestamp"] = deadline.into();
                pod["metadata"]["deletionGracePeriodSeconds"] = grace.into();
            });
        }
        self.store.get(kind, key).cloned()
    }

    /// Deletes a pod unless a disruption budget forbids it.
    pub fn evict(&mut self, key: &Key, eviction: &Value) -> ApiResult<Value> {
        let pod = self.known.pods.get(key).ok_or_else(|| ApiError::not_found(kinds::PODS, key))?;
        let budgets: Vec<_> = self.known.budgets_guarding(pod).collect();
        match budgets[..] {
            [] => {}
            [budget]
                if budget.status.as_ref().is_some_and(|status| status.disruptions_allowed > 0) => {}
            [_] => {
                // kubectl and other clients show this message, and some match on it.
                let message = "Cannot evict pod as it would violate the pod's disruption budget.";
                return Err(ApiError::new(
                    StatusCode::TOO_MANY_REQUESTS,
                    "TooManyRequests",
                    message,
                ));
            }
            _ => {
                let message = "a pod with more than one disruption budget cannot be evicted";
                return Err(ApiError::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "InternalError",
                    message,
                ));
            }
        }
        self.delete(kinds::PODS, key, &eviction["deleteOptions"])?;
        Ok(success(StatusCode::CREATED))
    }

    fn resolve_priority(&self, pod: &mut Value) -> ApiResult<()> {
        let Some(name) = pod["spec"]["priorityClassName"].as_str() else { return Ok(()) };
        let class = self.store.get(kinds::PRIORITY_CLASSES, &Key::global(name)).map_err(|_| {
            ApiError::new(StatusCode::FORBIDDEN, "Forbidden", format!("no PriorityClass {name}"))
        })?;
        pod["spec"]["priority"] = class["value"].clone();
        pod["spec"]["preemptionPolicy"] =
            class.get("preemptionPolicy").map_or("PreemptLowerPriority".into(), Value::clone);
        Ok(())
    }

    fn check_preconditions(&self, kind: &Kind, key: &Key, expected: &Value) -> ApiResult<()> {
        let actual = &self.store.get(kind, key)?["metadata"];
        let differs = |field: &str| {
            expected[field]
                .as_str()
                .is_some_and(|value| !value.is_empty() && actual[field] != value)
        };
        if differs("uid") || differs("resourceVersion") {
            return Err(ApiError::conflict(kind, key));
        }
        Ok(())
    }
}

fn success(code: StatusCode) -> Value {
    json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "code": code.as_u16()})
}

/// Checks the object's shape, so that nothing downstream has to, and fills in its type.
fn validate(kind: &Kind, object: &mut Value) -> ApiResult<ObjectMeta> {
    let metadata = ObjectMeta::deserialize(&object["metadata"]).map_err(ApiError::bad_request)?;
    if metadata.finalizers.as_ref().is_some_and(|finalizers| !finalizers.is_empty()) {
        return Err(ApiError::unsupported("finalizers"));
    }
    object["apiVersion"] = kind.api_version.into();
    object["kind"] = kind.name.into();
    let object = &*object;
    match kind {
        kinds::PODS => Pod::deserialize(object).map(drop),
        kinds::NODES => Node::deserialize(object).map(drop),
        kinds::REPLICA_SETS => ReplicaSet::deserialize(object).map(drop),
        kinds::BUDGETS => PodDisruptionBudget::deserialize(object).map(drop),
        _ => Ok(()),
    }
    .map_err(ApiError::bad_request)?;
    let mut seen = BTreeSet::new();
    let mut taints = object["spec"]["taints"].as_array().into_iter().flatten();
    if !taints.all(|taint| seen.insert([&taint["key"], &taint["effect"]].map(Value::as_str))) {
        return Err(ApiError::invalid("taints must be unique by key and effect"));
    }
    Ok(metadata)
}

fn copy_field(to: &mut Value, from: &Value, field: &str) {
    match (from.get(field), to.as_object_mut()) {
        (Some(value), Some(to)) => drop(to.insert(field.to_owned(), value.clone())),
        (None, Some(to)) => drop(to.remove(field)),
        (_, None) => {}
    }
}
