//! What a caller can learn of a plan besides its decisions.

use scaleproof_fit::Name;

/// A caller's questions. They change no decision.
pub struct Inquiry<'a> {
    /// The nodes to go through pod by pod, in [`Plan::explained`](crate::Plan::explained).
    pub explain: &'a [Name],
    /// Called as each phase ends, so that a caller with a clock can time it.
    pub on_phase: &'a mut dyn FnMut(Phase),
}

/// A part of making a plan, named as in Cluster Autoscaler's metrics.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Phase {
    /// Joining nodes, instances and pods.
    UpdateClusterState,
    /// Finding nodes for pending pods.
    ScaleUp,
    /// Simulating removals.
    FindUnneeded,
    /// Choosing the removals to start.
    ScaleDown,
}
