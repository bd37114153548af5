//! The kinds of object that the embedded API server stores.

use super::Key;

/// A kind, and where it sits in the API.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    /// `v1`, or `group/version`.
    pub api_version: &'static str,
    pub plural: &'static str,
    pub name: &'static str,
    pub namespaced: bool,
}

impl Kind {
    /// The path of an object. An empty name gives its collection, and an empty namespace all of them.
    pub fn path(&self, key: &Key) -> String {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let scope = if key.namespace.is_empty() { "" } else { "namespaces" };
        let parts = [root, self.api_version, scope, &key.namespace, self.plural, &key.name];
        parts.iter().filter(|part| !part.is_empty()).flat_map(|part| ["/", part]).collect()
    }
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

pub(crate) const DAEMON_SETS: &Kind = &namespaced("apps/v1", "daemonsets", "DaemonSet");
pub(crate) const CLAIMS: &Kind =
    &namespaced("v1", "persistentvolumeclaims", "PersistentVolumeClaim");
pub(crate) const VOLUMES: &Kind = &global("v1", "persistentvolumes", "PersistentVolume");
pub(crate) const STORAGE_CLASSES: &Kind =
    &global("storage.k8s.io/v1", "storageclasses", "StorageClass");
pub(crate) const CSI_NODES: &Kind = &global("storage.k8s.io/v1", "csinodes", "CSINode");
pub(crate) const CONFIG_MAPS: &Kind = &namespaced("v1", "configmaps", "ConfigMap");
pub(crate) const LEASES: &Kind = &namespaced("coordination.k8s.io/v1", "leases", "Lease");
pub(crate) const PRIORITY_CLASSES: &Kind =
    &global("scheduling.k8s.io/v1", "priorityclasses", "PriorityClass");

/// The kinds that controllers and verdicts rest on.
pub(crate) const KNOWN: &[&Kind] = &[
    NODES,
    PODS,
    REPLICA_SETS,
    DAEMON_SETS,
    BUDGETS,
    NAMESPACES,
    CLAIMS,
    VOLUMES,
    STORAGE_CLASSES,
    CSI_NODES,
];

/// Every kind that autoscalers are known to read or write.
pub(crate) const ALL: &[&Kind] = &[
    PODS,
    NODES,
    NAMESPACES,
    CONFIG_MAPS,
    &namespaced("v1", "events", "Event"),
    CLAIMS,
    VOLUMES,
    &namespaced("v1", "replicationcontrollers", "ReplicationController"),
    &namespaced("v1", "services", "Service"),
    REPLICA_SETS,
    DAEMON_SETS,
    &namespaced("apps/v1", "deployments", "Deployment"),
    &namespaced("apps/v1", "statefulsets", "StatefulSet"),
    &namespaced("batch/v1", "jobs", "Job"),
    LEASES,
    &namespaced("events.k8s.io/v1", "events", "Event"),
    BUDGETS,
    &global("resource.k8s.io/v1", "deviceclasses", "DeviceClass"),
    &namespaced("resource.k8s.io/v1", "resourceclaims", "ResourceClaim"),
    &global("resource.k8s.io/v1", "resourceslices", "ResourceSlice"),
    PRIORITY_CLASSES,
    &global("storage.k8s.io/v1", "csidrivers", "CSIDriver"),
    CSI_NODES,
    &namespaced("storage.k8s.io/v1", "csistoragecapacities", "CSIStorageCapacity"),
    STORAGE_CLASSES,
    &global("storage.k8s.io/v1", "volumeattachments", "VolumeAttachment"),
];

pub(crate) fn with_plural(plural: &str) -> impl Iterator<Item = &'static Kind> {
    ALL.iter().copied().filter(move |kind| kind.plural == plural)
}

pub(crate) fn find(api_version: &str, plural: &str) -> Option<&'static Kind> {
    with_plural(plural).find(|kind| kind.api_version == api_version)
}

/// Whether a real cluster could serve this API with nothing installed. A custom resource that
/// is missing here would be missing there too, so "not found" is the true answer for it.
pub(crate) fn is_built_in(api_version: &str) -> bool {
    api_version
        .split_once('/')
        .is_none_or(|(group, _)| !group.contains('.') || group.ends_with(".k8s.io"))
}
