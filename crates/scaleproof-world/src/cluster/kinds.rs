//! The kinds of object that the embedded API server stores.

/// A kind, and where it sits in the API.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    /// `v1`, or `group/version`.
    pub api_version: &'static str,
    pub plural: &'static str,
    pub name: &'static str,
    pub namespaced: bool,
}

const fn namespaced(api_version: &'static str, plural: &'static str, name: &'static str) -> Kind {
    Kind { api_version, plural, name, namespaced: true }
}

const fn global(api_version: &'static str, plural: &'static str, name: &'static str) -> Kind {
    Kind { api_version, plural, name, namespaced: false }
}

pub(crate) const PODS: &Kind = &namespaced("v1", "pods", "Pod");
pub(crate) const NODES: &Kind = &global("v1", "nodes", "Node");
pub(crate) const NAMESPACES: &Kind = &global("v1", "namespaces", "Namespace");
pub(crate) const REPLICA_SETS: &Kind = &namespaced("apps/v1", "replicasets", "ReplicaSet");
pub(crate) const BUDGETS: &Kind =
    &namespaced("policy/v1", "poddisruptionbudgets", "PodDisruptionBudget");

/// Every kind that autoscalers are known to read or write. Only the named ones above have controllers.
pub(crate) const ALL: &[&Kind] = &[
    PODS,
    NODES,
    NAMESPACES,
    &namespaced("v1", "configmaps", "ConfigMap"),
    &namespaced("v1", "events", "Event"),
    &namespaced("v1", "persistentvolumeclaims", "PersistentVolumeClaim"),
    &global("v1", "persistentvolumes", "PersistentVolume"),
    &namespaced("v1", "replicationcontrollers", "ReplicationController"),
    &namespaced("v1", "services", "Service"),
    REPLICA_SETS,
    &namespaced("apps/v1", "daemonsets", "DaemonSet"),
    &namespaced("apps/v1", "deployments", "Deployment"),
    &namespaced("apps/v1", "statefulsets", "StatefulSet"),
    &namespaced("batch/v1", "jobs", "Job"),
    &namespaced("coordination.k8s.io/v1", "leases", "Lease"),
    &namespaced("events.k8s.io/v1", "events", "Event"),
    BUDGETS,
    &global("resource.k8s.io/v1", "deviceclasses", "DeviceClass"),
    &namespaced("resource.k8s.io/v1", "resourceclaims", "ResourceClaim"),
    &global("resource.k8s.io/v1", "resourceslices", "ResourceSlice"),
    &global("storage.k8s.io/v1", "csidrivers", "CSIDriver"),
    &global("storage.k8s.io/v1", "csinodes", "CSINode"),
    &namespaced("storage.k8s.io/v1", "csistoragecapacities", "CSIStorageCapacity"),
    &global("storage.k8s.io/v1", "storageclasses", "StorageClass"),
    &global("storage.k8s.io/v1", "volumeattachments", "VolumeAttachment"),
];

pub(crate) fn find(api_version: &str, plural: &str) -> Option<&'static Kind> {
    ALL.iter().copied().find(|kind| kind.api_version == api_version && kind.plural == plural)
}

/// Whether a real cluster could serve this API with nothing installed. A custom resource that
/// is missing here would be missing there too, so "not found" is the true answer for it.
pub(crate) fn is_built_in(api_version: &str) -> bool {
    api_version
        .split_once('/')
        .is_none_or(|(group, _)| !group.contains('.') || group.ends_with(".k8s.io"))
}
