//! What the operator has configured.

use std::time::Duration;

use scaleproof_fit::Name;

/// The settings that decisions depend on.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The time between two plans. Waits that have no setting of their own are multiples of it.
    pub scan_interval: Duration,
    /// How long a ready node must be unneeded before it goes.
    pub unneeded_time: Duration,
    /// How long an unready node must be unneeded before it goes.
    pub unready_time: Duration,
    /// The largest requested share of cpu or memory at which a node can be unneeded.
    pub utilization_threshold: f64,
    /// The same for the GPUs of a node that has any, which is judged on those alone.
    pub gpu_utilization_threshold: f64,
    /// Whether daemon pods are left out of utilisation.
    pub ignore_daemon_utilization: bool,
    /// Whether mirror pods are left out of utilisation.
    pub ignore_mirror_utilization: bool,
    /// Whether nodes are removed at all.
    pub scale_down: bool,
    /// Whether unready nodes are removed.
    pub remove_unready: bool,
    /// Which pods keep their node, and which are evicted.
    pub drain: DrainPolicy,
    /// Which pods get nodes, and from which groups.
    pub growth: GrowthPolicy,
    /// Pods below this priority neither cause a scale-up nor keep a node.
    pub expendable_below: i32,
    /// The keys of taints that a node has until it is ready for pods.
    pub startup_taints: Vec<Name>,
    /// The beginnings of more such keys.
    pub startup_taint_prefixes: Vec<Name>,
    /// The keys of taints that tell of one node's state, and that new nodes will lack.
    pub status_taints: Vec<Name>,
    /// This many unready nodes never make the cluster unhealthy.
    pub tolerated_unready: usize,
    /// Nor does this percentage of all nodes.
    pub tolerated_unready_percent: f64,
    /// Whether a cooldown binds only the group that started it.
    pub local_cooldowns: bool,
    /// The cooldown after a scale-up.
    pub delay_after_add: Duration,
    /// The cooldown after a removal starts.
    pub delay_after_delete: Duration,
    /// The cooldown after a removal fails.
    pub delay_after_failure: Duration,
    /// How long an instance may take to launch, and then to join the cluster.
    pub provision_time: Duration,
    /// How much of the time to join a node may spend registered but unready.
    pub startup_time: Duration,
    /// The most ordinary nodes being removed at once.
    pub max_removals: usize,
    /// The most ordinary nodes being drained at once.
    pub max_drains: usize,
    /// The most ordinary nodes held as unneeded at once.
    pub max_unneeded_nodes: usize,
    /// The most soft taints added by one plan.
    pub max_soft_marks: usize,
    /// A group's first backoff.
    pub initial_backoff: Duration,
    /// A group's longest backoff.
    pub max_backoff: Duration,
    /// How long after a group's last failure its backoff starts again from the first.
    pub backoff_reset: Duration,
    /// Bounds on the cluster's cpu capacity, in thousandths of a core.
    pub cpu_milli_total: Limits,
    /// Bounds on the cluster's memory capacity, in bytes.
    pub memory_total: Limits,
    /// How to create groups, if that is enabled.
    pub creation: Option<Creation>,
}

/// Which pods keep their node, and which are evicted.
#[derive(Debug, Clone)]
pub struct DrainPolicy {
    /// Whether a pod in `kube-system` without a budget keeps its node.
    pub keep_system_pods: bool,
    /// The age from which it no longer does.
    pub system_pod_age: Option<Duration>,
    /// Whether a pod with data on the node's disk does.
    pub keep_local_storage: bool,
    /// Whether a pod whose controller is not of a built-in kind does.
    pub keep_custom_controller_pods: bool,
    /// A pod whose replica set or replication controller is smaller than this does.
    pub min_replicas: i32,
    /// Whether daemon pods are evicted from a node that has to be drained.
    pub evict_daemons_when_occupied: bool,
    /// Whether they are evicted from an empty node.
    pub evict_daemons_when_empty: bool,
}

/// Which pods get nodes, and from which groups.
#[derive(Debug, Clone)]
pub struct GrowthPolicy {
    /// How old a pod must be.
    pub pod_delay: Duration,
    /// Schedulers whose pods count before they have been declared unschedulable.
    pub bypassed_schedulers: Vec<Name>,
    /// If there are any, the only schedulers whose pods count.
    pub allowed_schedulers: Vec<Name>,
    /// The filters that choose among groups, in order.
    pub expanders: Vec<Expander>,
    /// How to tell the groups that share a scale-up, if any do.
    pub balance: Option<Likeness>,
    /// The most nodes in one order.
    pub max_order: u32,
    /// The most nodes in the cluster.
    pub max_nodes: Option<u32>,
    /// Whether a group below its minimum is raised to it.
    pub enforce_minimum: bool,
    /// Whether a cluster with no ready node grows.
    pub from_nothing: bool,
}

/// A way to choose among the groups that could run some pending pods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expander {
    /// The smallest idle share of cpu plus idle share of memory.
    LeastWaste,
    /// The most pods.
    MostPods,
    /// The fewest nodes.
    LeastNodes,
    /// The highest [`Group::priority`](crate::Group::priority).
    Priority,
    /// Any.
    Random,
}

/// What makes two groups alike.
#[derive(Debug, Clone)]
pub enum Likeness {
    /// Their size, and their labels apart from these and the ones that name a zone or a group.
    SizeAndLabelsExcept(Vec<Name>, Tolerances),
    /// These labels alone.
    Labels(Vec<Name>),
}

/// By what share of the larger one the sizes of two alike nodes may differ.
#[derive(Debug, Clone, Copy)]
pub struct Tolerances {
    /// For the machine's memory.
    pub memory: f64,
    /// For allocatable cpu and memory.
    pub allocatable: f64,
    /// For the cpu and memory that daemon pods leave.
    pub free: f64,
}

/// Inclusive bounds on a cluster-wide total.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Scale-down stops here.
    pub min: i64,
    /// Scale-up stops here.
    pub max: i64,
}

/// The groups that may be created.
#[derive(Debug, Clone)]
pub struct Creation {
    /// Goes into each group's name and ownership tag.
    pub cluster_name: String,
    /// At most one group is created for each of these.
    pub instance_types: Vec<Name>,
    /// Each group's maximum size.
    pub max_size: u32,
}

impl Settings {
    /// How long the cloud or a kubelet gets to catch up with a change.
    pub fn settling_time(&self) -> Duration {
        self.scan_interval.saturating_mul(3)
    }

    /// How long a call that was sent and never answered, perhaps by an earlier process, may still
    /// take effect. At the default interval it is the five minutes for which AWS takes a signature.
    pub fn lost_call_time(&self) -> Duration {
        self.scan_interval.saturating_mul(30)
    }
}
