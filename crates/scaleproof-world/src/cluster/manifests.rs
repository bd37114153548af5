//! The Kubernetes objects that stand for staged machines and workloads.

use serde_json::{Value, json};

use super::discovery::KUBERNETES_VERSION;
use crate::cloud::{InstanceType, Mishap, NodeTraits, REGION};
use crate::staging::WorkloadSpec;

/// Long enough that no drain gives up on a pod while a scenario keeps it from stopping.
pub(crate) const GRACE_SECONDS: u32 = 600;

const GPU: &str = "nvidia.com/gpu";
const EBS_DRIVER: &str = "ebs.csi.aws.com";
const EBS_ZONE_LABEL: &str = "topology.ebs.csi.aws.com/zone";
pub(crate) const NOT_READY_TAINT: &str = "node.kubernetes.io/not-ready";
/// The label by which a staged controller selects, so that a real one adopts no other pod.
pub(crate) const WORKLOAD: &str = "scaleproof.dev/workload";
/// The annotation that gives a staged object its creation time.
pub(crate) const CREATED_AT: &str = "scaleproof.dev/created-at";

/// Gives an object the creation time that its annotation asks for.
pub(crate) fn backdate(object: &mut Value) {
    if let Some(created) = object["metadata"]["annotations"].get(CREATED_AT).cloned() {
        object["metadata"]["creationTimestamp"] = created;
    }
}

/// A node that has been ready since `since`. Apart from its traits, its size and labels are those
/// that an autoscaler would derive from the instance type.
pub(crate) fn node(
    name: &str,
    provider_id: &str,
    instance_type: &InstanceType,
    traits: &NodeTraits,
    since: &str,
) -> Value {
    let architecture = if instance_type.arm { "arm64" } else { "amd64" };
    let mut labels = json!({
        "kubernetes.io/arch": architecture,
        "kubernetes.io/os": "linux",
        "kubernetes.io/hostname": name,
        "node.kubernetes.io/instance-type": instance_type.name,
        "topology.kubernetes.io/region": REGION,
        "topology.kubernetes.io/zone": traits.zone,
        EBS_ZONE_LABEL: traits.zone,
    });
    let mut capacity = json!({
        "cpu": instance_type.cpus.to_string(),
        "memory": format!("{}Mi", instance_type.memory_mib),
        "pods": "110",
    });
    if instance_type.gpus > 0 {
        labels["k8s.amazonaws.com/accelerator"] = "nvidia-tesla-t4".into();
        capacity[GPU] = instance_type.gpus.to_string().into();
    }
    json_patch::merge(&mut labels, &json!(traits.labels));
    json_patch::merge(&mut capacity, &json!(traits.resources));
    let mut allocatable = capacity.clone();
    if traits.reserved_cpu_milli > 0 {
        let left = i64::from(instance_type.cpus) * 1000 - traits.reserved_cpu_milli;
        allocatable["cpu"] = format!("{}m", left.max(0)).into();
    }
    let mut node = json!({
        "metadata": {"annotations": {CREATED_AT: since}, "labels": labels},
        "spec": {"providerID": provider_id},
        "status": {
            "capacity": capacity,
            "allocatable": allocatable,
            "conditions": [condition("Ready", true, since)],
            "nodeInfo": {
                "architecture": architecture, "operatingSystem": "linux", "kubeletVersion": KUBERNETES_VERSION,
                "bootID": "", "containerRuntimeVersion": "", "kernelVersion": "", "kubeProxyVersion": "",
                "machineID": "", "osImage": "", "systemUUID": "",
            },
        },
    });
    traits.taints.iter().for_each(|taint| set_taint(&mut node, json!(taint)));
    node
}

/// Makes a new node show what went wrong with it.
pub(crate) fn spoil(node: &mut Value, mishap: &Mishap) {
    match mishap {
        Mishap::NeverJoins => {}
        Mishap::Tainted(taint) => set_taint(node, json!(taint)),
        Mishap::Unready => {
            node["status"]["conditions"][0]["status"] = "False".into();
            set_taint(node, json!({"key": NOT_READY_TAINT, "effect": "NoSchedule"}));
        }
        Mishap::WithoutGpus => {
            let without = json!({"capacity": {GPU: null}, "allocatable": {GPU: null}});
            json_patch::merge(&mut node["status"], &without);
        }
    }
}

pub(crate) fn set_taint(node: &mut Value, taint: Value) {
    let mut taints = node["spec"]["taints"].as_array().cloned().unwrap_or_default();
    taints.retain(|each| each["key"] != taint["key"] || each["effect"] != taint["effect"]);
    taints.push(taint);
    node["spec"]["taints"] = taints.into();
}

pub(crate) fn condition(kind: &str, holds: bool, since: &str) -> Value {
    let status = if holds { "True" } else { "False" };
    json!({"type": kind, "status": status, "lastHeartbeatTime": since, "lastTransitionTime": since})
}

pub(crate) fn csi_node(instance: &str, attach_limit: usize) -> Value {
    json!({"spec": {"drivers": [{"name": EBS_DRIVER, "nodeID": instance, "allocatable": {"count": attach_limit}}]}})
}

/// An EBS volume in one zone, and the claim of the same name that is bound to it.
pub(crate) fn bound_volume(name: &str, zone: &str) -> [Value; 2] {
    let in_zone = json!({"key": EBS_ZONE_LABEL, "operator": "In", "values": [zone]});
    [
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": {
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "csi": {"driver": EBS_DRIVER, "volumeHandle": format!("vol-{name}")},
            "claimRef": {"namespace": super::NAMESPACE, "name": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [in_zone]}]}},
        }}),
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": {
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "1Gi"}},
            "storageClassName": "",
            "volumeName": name,
        }}),
    ]
}

/// A workload's pod, before its own additions.
pub(crate) fn pod_template(workload: &WorkloadSpec) -> Value {
    let requests =
        json!({"cpu": format!("{}m", workload.cpu_milli), "memory": workload.memory.to_string()});
    json!({"metadata": {"labels": {"app": workload.name, WORKLOAD: workload.name}}, "spec": {
        "containers": [{"name": "main", "image": "example.invalid/app", "resources": {"requests": requests}}],
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "terminationGracePeriodSeconds": GRACE_SECONDS,
    }})
}

/// A new pod of a stored replica set or daemon set.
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
