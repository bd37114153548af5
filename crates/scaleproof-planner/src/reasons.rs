//! Why a node stays, a pod waits or a group does not grow.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use scaleproof_fit::{Misfit, Name, Unevaluated};
use serde::Serialize;

/// Why a node is not being removed by this plan.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stay {
    /// No managed group lists its instance, or another node claims the same one.
    #[error("it is in no managed group")]
    Unmanaged,
    /// Its removal is in flight, or its instance is terminating.
    #[error("it is being removed already")]
    Leaving,
    /// Its instance is on standby or otherwise out of service.
    #[error("its instance is out of service")]
    OutOfService,
    /// It has launched and is not ready yet.
    #[error("it is still starting")]
    Starting,
    /// The hard taint of an earlier removal has to be lifted first.
    #[error("it has the taint of an earlier removal")]
    AbandonedRemoval,
    /// Scale-down is switched off, for all nodes or for unready ones.
    #[error("scale-down is switched off for it")]
    Disabled,
    /// So many nodes are unready that nothing is scaled.
    #[error("too many nodes are unready")]
    ClusterUnhealthy,
    /// An annotation exempts it.
    #[error("it is annotated scale-down-disabled")]
    OptedOut,
    /// Its group would fall below its minimum.
    #[error("its group would fall below its minimum")]
    GroupMinimum,
    /// Its group is being grown.
    #[error("its group is being grown")]
    GroupGrowing,
    /// The cluster would fall below its minimum of cores.
    #[error("the cluster would fall below its minimum of cores")]
    CpuMinimum,
    /// The cluster would fall below its minimum of memory.
    #[error("the cluster would fall below its minimum of memory")]
    MemoryMinimum,
    /// This share of its cpu or memory is requested, which is above the threshold.
    #[error("{:.1}% of it is requested, which is above the threshold", .0 * 100.0)]
    Utilization(f64),
    /// A pod on it may not be evicted.
    #[error("the pod {pod} may not be evicted: {by}")]
    Blocked {
        /// The pod.
        pod: Name,
        /// What protects the pod.
        by: Blocker,
    },
    /// This pod, which runs on it or is expected to, fits on no other node that stays.
    #[error("the pod {0} fits on no other node that stays")]
    NoRoomFor(Name),
    /// The cap on unneeded nodes is reached.
    #[error("as many nodes are unneeded as --max-unneeded-nodes allows")]
    Cap,
    /// Its atomic group is kept by this other node.
    #[error("its atomic group is kept by {0}")]
    AtomicPeer(Name),
    /// Its atomic group has capacity that is not yet a node.
    #[error("its atomic group is not complete")]
    AtomicIncomplete,
    /// It is unneeded, and can go after this time.
    #[error("it is unneeded, and can go after {0:.0}")]
    UnneededUntil(Timestamp),
    /// It could go, but a cooldown is in force.
    #[error("a cooldown is in force")]
    Cooldown,
    /// It could go, but as many removals or drains as allowed are in flight.
    #[error("as many removals as allowed are in flight")]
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Wait {
    /// The scheduler has not declared it unschedulable.
    #[error("the scheduler has not declared it unschedulable")]
    Scheduler,
    /// Its scheduler is not among those whose pods get nodes.
    #[error("its scheduler is not in --allowed-scheduler-names")]
    OtherScheduler,
    /// It is too new to cause a scale-up before this time.
    #[error("it is too new to get a node before {0:.0}")]
    TooNewUntil(Timestamp),
    /// Its priority is too low to cause a scale-up.
    #[error("its priority is too low to get a node")]
    Expendable,
    /// It is a daemon pod, which another node would not help.
    #[error("it belongs to one node, and another would not help")]
    OwnNode,
    /// There is room for it on this node.
    #[error("there is room for it on {0}")]
    FitsNode(Name),
    /// A node has room for it, but this constraint may be what keeps it off.
    #[error("a node has room, but it has {0}, which is not evaluated")]
    Unevaluated(Unevaluated),
    /// A node already ordered from this group will take it.
    #[error("a node is on its way from {0}")]
    UpcomingNode(Name),
    /// This plan grows or creates this group for it.
    #[error("{0} grows for it")]
    ScaleUp(Name),
    /// No group can help, each for its own reason.
    #[error("no group can help{}", by_reason(.0))]
    NoGroup(Arc<BTreeMap<Name, Refusal>>),
}

/// Why a group is not grown for a pod.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Refusal {
    /// The pod would not fit on a new node of the group.
    #[error("{0}")]
    Misfit(Misfit),
    /// What the group's nodes look like is not known.
    #[error("what it launches is not known")]
    NoTemplate,
    /// The group is at its maximum.
    #[error("it is at its maximum")]
    Maximum,
    /// The cluster is at its maximum of this.
    #[error("the cluster is at its maximum of {0}")]
    ClusterMaximum(ClusterLimit),
    /// Too many nodes of the group or of the cluster are unready, or the cluster has no ready one.
    #[error("too few nodes are ready")]
    Unhealthy,
    /// The group failed lately, and is not tried until this time.
    #[error("it is backed off until {0:.0}")]
    BackedOffUntil(Timestamp),
    /// The group still has placeholders that the cloud cannot deliver.
    #[error("the cloud cannot deliver its last order")]
    Undeliverable,
    /// Another change to the group is in flight.
    #[error("it is being changed")]
    Busy,
}

/// What a whole cluster can have too much of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ClusterLimit {
    Nodes,
    Cores,
    Memory,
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

/// Each reason once, with the first few groups that give it.
fn by_reason(refusals: &BTreeMap<Name, Refusal>) -> String {
    const NAMED: usize = 3;
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for (group, refusal) in refusals {
        groups.entry(refusal.to_string()).or_default().push(group);
    }
    let parts = groups.iter().map(|(reason, groups)| match groups.split_at_checked(NAMED) {
        Some((named, more @ [_, ..])) => {
            format!("; {} and {} more: {reason}", named.join(", "), more.len())
        }
        _ => format!("; {}: {reason}", groups.join(", ")),
    });
    parts.collect()
}
