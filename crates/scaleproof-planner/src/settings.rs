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
    /// The cooldown after a scale-up.
    pub delay_after_add: Duration,
    /// The cooldown after a removal starts.
    pub delay_after_delete: Duration,
    /// The cooldown after a removal fails.
    pub delay_after_failure: Duration,
    /// How long an instance may take to launch, and then to join the cluster.
    pub provision_time: Duration,
    /// The most ordinary nodes being removed at once.
    pub max_removals: usize,
    /// The most ordinary nodes being drained at once.
    pub max_drains: usize,
    /// The most ordinary nodes held as unneeded at once.
    pub max_unneeded_nodes: usize,
    /// A group's first backoff.
    pub initial_backoff: Duration,
    /// A group's longest backoff.
    pub max_backoff: Duration,
    /// Bounds on the cluster's cpu capacity, in thousandths of a core.
    pub cpu_milli_total: Limits,
    /// Bounds on the cluster's memory capacity, in bytes.
    pub memory_total: Limits,
    /// How to create groups, if that is enabled.
    pub creation: Option<Creation>,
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
}
