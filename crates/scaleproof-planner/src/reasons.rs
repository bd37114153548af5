//! Why a node stays, a pod waits or a group does not grow.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use scaleproof_fit::{Misfit, Name, Unevaluated};
use serde::Serialize;

/// Why a node is not being removed by this plan.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stay {
    /// No managed group lists its instance, or another node claims the same one.
    Unmanaged,
    /// Its removal is in flight, or its instance is terminating.
    Leaving,
    /// Its instance is on standby or otherwise out of service.
    OutOfService,
    /// It has launched and is not ready yet.
    Starting,
    /// The hard taint of an earlier removal has to be lifted first.
    AbandonedRemoval,
    /// Scale-down is switched off, for all nodes or for unready ones.
    Disabled,
    /// So many nodes are unready that nothing is scaled.
    ClusterUnhealthy,
    /// An annotation exempts it.
    OptedOut,
    /// Its group would fall below its minimum.
    GroupMinimum,
    /// Its group is being grown.
    GroupGrowing,
    /// The cluster would fall below its minimum of cores.
    CpuMinimum,
    /// The cluster would fall below its minimum of memory.
    MemoryMinimum,
    /// This share of its cpu or memory is requested, which is above the threshold.
    Utilization(f64),
    /// A pod on it may not be evicted.
    Blocked {
        /// The pod.
        pod: Name,
        /// What protects the pod.
        by: Blocker,
    },
    /// This pod, which runs on it or is expected to, fits on no other node that stays.
    NoRoomFor(Name),
    /// The cap on unneeded nodes is reached.
    Cap,
    /// Its atomic group is kept by this other node.
    AtomicPeer(Name),
    /// Its atomic group has capacity that is not yet a node.
    AtomicIncomplete,
    /// It is unneeded, and can go after this time.
    UnneededUntil(Timestamp),
    /// It could go, but a cooldown is in force.
    Cooldown,
    /// It could go, but as many removals or drains as allowed are in flight.
    Parallelism,
}

/// Why a pod may not be evicted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Blocker {
    /// Nothing would recreate it.
    #[error("it has no controller")]
    NoController,
    /// Its controller has been deleted.
    #[error("its controller does not exist")]
    MissingController,
    /// Its controller is not of a built-in kind, so it may not recreate the pod.
    #[error("its controller is of an unknown kind")]
    CustomController,
    /// It is in `kube-system` and no budget says how it may be disrupted.
    #[error("it is a system pod without a disruption budget")]
    SystemPod,
    /// An annotation forbids it.
    #[error("it is annotated as not safe to evict")]
    NotSafeToEvict,
    /// It keeps data on the node's disk.
    #[error("it has local storage")]
    LocalStorage,
    /// This budget allows no further disruption.
    #[error("the budget {0} allows no disruption")]
    Budget(Name),
    /// More than one budget covers it, and Kubernetes evicts no such pod.
    #[error("more than one budget covers it")]
    SeveralBudgets,
    /// Its controller is smaller than the settings allow.
    #[error("it has too few replicas")]
    FewReplicas,
    /// Its replacement could land on the very node that is being removed.
    #[error("it tolerates the taint of a removal")]
    ToleratesRemoval,
    /// Whether it could run elsewhere cannot be told.
    #[error("it has {0}, which is not evaluated")]
    Unevaluated(Unevaluated),
}

/// What a pod without a node is waiting for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    /// The scheduler has not declared it unschedulable.
    Scheduler,
    /// It is too new to cause a scale-up before this time.
    TooNewUntil(Timestamp),
    /// Its priority is too low to cause a scale-up.
    Expendable,
    /// It is a daemon pod, which another node would not help.
    OwnNode,
    /// There is room for it on this node.
    FitsNode(Name),
    /// A node has room for it, but this constraint may be what keeps it off.
    Unevaluated(Unevaluated),
    /// A node already ordered from this group will take it.
    UpcomingNode(Name),
    /// This plan grows or creates this group for it.
    ScaleUp(Name),
    /// No group can help, each for its own reason.
    NoGroup(Arc<BTreeMap<Name, Refusal>>),
}

/// Why a group is not grown for a pod.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// The pod would not fit on a new node of the group.
    Misfit(Misfit),
    /// What the group's nodes look like is not known.
    NoTemplate,
    /// The group is at its maximum.
    Maximum,
    /// The cluster is at its maximum of nodes, cores or memory.
    ClusterMaximum,
    /// Too many nodes of the group or of the cluster are unready, or the cluster has no ready one.
    Unhealthy,
    /// The group failed lately, and is not tried until this time.
    BackedOffUntil(Timestamp),
    /// The group still has placeholders that the cloud cannot deliver.
    Undeliverable,
    /// Another change to the group is in flight.
    Busy,
}

/// Why placeholders are not expected to become instances.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shortfall {
    /// The cloud reported a failed launch.
    LaunchFailed,
    /// The provision time has passed.
    TimedOut,
}
