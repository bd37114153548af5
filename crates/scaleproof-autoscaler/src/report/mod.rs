//! Telling people what the autoscaler sees and does, in Cluster Autoscaler's forms.

mod events;
mod gauges;
mod metrics;
mod monitor;
mod server;
mod status;

use std::sync::Arc;

use scaleproof_planner::{ClusterLimit, Group, Plan, Refusal, Snapshot, Wait};

pub(crate) use self::events::{About, Events};
pub(crate) use self::metrics::ErrorType;
pub(crate) use self::monitor::Monitor;
pub(crate) use self::server::{listen, serve};
pub(crate) use self::status::StatusMap;
use crate::outlook::Outlook;

/// What is kept of one good loop, for reports.
pub(crate) struct Scan {
    plan: Plan,
    /// Made only if it is served.
    outlook: Option<Outlook>,
    groups: Vec<Group>,
    deletions: usize,
}

impl Scan {
    pub(crate) fn new(plan: Plan, outlook: Option<Outlook>, snapshot: Snapshot) -> Self {
        Self {
            plan,
            outlook,
            groups: snapshot.groups,
            deletions: snapshot.actuation.deletions.len(),
        }
    }
}

/// The cluster-wide maximums that keep some pod waiting.
fn limits_reached(plan: &Plan) -> Vec<ClusterLimit> {
    let mut lists: Vec<_> = (plan.waiting.values())
        .filter_map(|wait| if let Wait::NoGroup(refusals) = wait { Some(refusals) } else { None })
        .collect();
    lists.sort_unstable_by_key(|list| Arc::as_ptr(list));
    lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
    let is_reached = |limit: &ClusterLimit| {
        lists.iter().flat_map(|list| list.values()).any(|r| *r == Refusal::ClusterMaximum(*limit))
    };
    [ClusterLimit::Nodes, ClusterLimit::Cores, ClusterLimit::Memory]
        .into_iter()
        .filter(is_reached)
        .collect()
}
