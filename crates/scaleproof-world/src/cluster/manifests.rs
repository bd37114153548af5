//! The Kubernetes objects that stand for staged machines and workloads.

use serde_json::{Value, json};

use super::discovery::KUBERNETES_VERSION;
use super::known::SAFE_TO_EVICT;
use crate::cloud::{InstanceType, REGION, ZONE};
use crate::staging::WorkloadSpec;

/// Long enough that no drain gives up on a pod while a scenario keeps it from stopping.
const GRACE_SECONDS: u32 = 600;

pub(crate) const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
/// The annotation that gives a staged object its creation time.
pub(crate) const CREATED_AT: &str = "scaleproof.dev/created-at";

/// Gives an object the creation time that its annotation asks for.
pub(crate) fn backdate(object: &mut Value) {
    if let Some(created) = object["metadata"]["annotations"].get(CREATED_AT).cloned() {
        object["metadata"]["creationTimestamp"] = created;
    }
}

/// A node that has been ready since `since`. Its size and labels are those that an autoscaler
/// would derive from the instance type, so a real node and a predicted one never disagree.
pub(crate) fn node(
    name: &str,
    provider_id: &str,
    instance_type: &InstanceType,
    since: &str,
) -> Value {
    let capacity = json!({
        "cpu": instance_type.cpus.to_string(),
        "memory": format!("{}Mi", instance_type.memory_mib),
        "pods": "110",
    });
    json!({
        "metadata": {"annotations": {CREATED_AT: since}, "labels": {
            "kubernetes.io/arch": "amd64",
            "kubernetes.io/os": "linux",
            "kubernetes.io/hostname": name,
            "node.kubernetes.io/instance-type": instance_type.name,
            "topology.kubernetes.io/region": REGION,
            "topology.kubernetes.io/zone": ZONE,
        }},
        "spec": {"providerID": provider_id},
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": [ready_condition(true, since)],
            "nodeInfo": {
                "architecture": "amd64", "operatingSystem": "linux", "kubeletVersion": KUBERNETES_VERSION,
                "bootID": "", "containerRuntimeVersion": "", "kernelVersion": "", "kubeProxyVersion": "",
                "machineID": "", "osImage": "", "systemUUID": "",
            },
        },
    })
}

pub(crate) fn ready_condition(ready: bool, since: &str) -> Value {
    let status = if ready { "True" } else { "False" };
    json!({"type": "Ready", "status": status, "lastHeartbeatTime": since, "lastTransitionTime": since})
}

/// A replica set with no pod yet.
pub(crate) fn replica_set(workload: &WorkloadSpec) -> Value {
    let labels = json!({"app": workload.name});
    let mut metadata = json!({"labels": labels});
    if workload.pinned {
        metadata["annotations"] = json!({SAFE_TO_EVICT: "false"});
    }
    let requests =
        json!({"cpu": format!("{}m", workload.cpu_milli), "memory": workload.memory.to_string()});
    json!({
        "spec": {
            "replicas": 0,
            "selector": {"matchLabels": labels},
            "template": {"metadata": metadata, "spec": {
                "containers": [{"name": "main", "image": "example.invalid/app", "resources": {"requests": requests}}],
                "restartPolicy": "Always",
                "schedulerName": "default-scheduler",
                "terminationGracePeriodSeconds": GRACE_SECONDS,
            }},
        },
    })
}

/// A new pod of a stored replica set.
pub(crate) fn pod_of(set: &Value) -> Value {
    let (name, template) = (&set["metadata"]["name"], &set["spec"]["template"]);
    let mut metadata = template["metadata"].clone();
    metadata["generateName"] = format!("{}-", name.as_str().unwrap_or("")).into();
    metadata["ownerReferences"] = json!([{
        "apiVersion": set["apiVersion"], "kind": set["kind"], "name": name,
        "uid": set["metadata"]["uid"], "controller": true,
    }]);
    json!({"metadata": metadata, "spec": template["spec"]})
}

/// The status of a pod that started at `since`.
pub(crate) fn running(since: &str) -> Value {
    let conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"]
        .map(|name| json!({"type": name, "status": "True", "lastTransitionTime": since}));
    json!({"phase": "Running", "startTime": since, "conditions": conditions})
}

pub(crate) fn budget(workload: &str, min_available: usize) -> Value {
    json!({
        "spec": {"minAvailable": min_available, "selector": {"matchLabels": {"app": workload}}},
    })
}
