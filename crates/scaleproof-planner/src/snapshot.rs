//! Everything that one plan is made from.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Catalog, Name};

use crate::{ActuationStatus, Budget, Controller, DaemonSet, Group, Machine, Node, Pods};

/// The cluster and the cloud as last seen. The order of each list breaks ties, so keep it stable.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    /// Work in flight. It must be copied before `groups` is requested from the cloud: a deletion
    /// that ends between an older size and a newer status would be in neither.
    pub actuation: ActuationStatus,
    /// The managed groups.
    pub groups: Vec<Group>,
    /// The sizes of the instance types that groups may be created from, as far as known.
    pub creatable: Vec<Machine>,
    /// By group, the instances whose scale-in protection this autoscaler set and must lift.
    pub guarded: BTreeMap<Name, Vec<Name>>,
    /// Every node, managed or not.
    pub nodes: Vec<Arc<Node>>,
    /// Every pod.
    pub pods: Arc<Pods>,
    /// The objects that own and protect pods.
    pub workloads: Workloads,
    /// Namespaces and storage.
    pub catalog: Catalog,
}

/// The objects that own and protect pods.
#[derive(Debug, Clone, Default)]
pub struct Workloads {
    /// Every disruption budget.
    pub budgets: Vec<Arc<Budget>>,
    /// Every daemon set.
    pub daemon_sets: Vec<Arc<DaemonSet>>,
    /// Every replica set and replication controller with its size, and every stateful set and job.
    pub controllers: FxHashMap<Controller, Option<i32>>,
}
