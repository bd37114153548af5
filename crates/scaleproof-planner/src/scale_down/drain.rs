//! Which pods may be evicted.

use std::time::Duration;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::time::after;
use crate::{Blocker, Pod, Settings, Workloads};

const BUILT_IN_CONTROLLERS: [&str; 4] =
    ["ReplicaSet", "ReplicationController", "StatefulSet", "Job"];

/// What removing its node means for a pod.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Disposition {
    /// It may end with the node.
    Ignore,
    /// It is terminating, and gets the time to finish.
    Await,
    /// It has to be evicted and needs room elsewhere.
    Evict,
    /// It keeps the node.
    Block(Blocker),
}

/// The drain rules at one moment, with what is left of each disruption budget.
pub struct DrainRules<'a> {
    workloads: &'a Workloads,
    budgets_by_namespace: FxHashMap<&'a str, Vec<usize>>,
    allowances: Vec<i32>,
    stuck_margin: Duration,
    now: Timestamp,
}

impl<'a> DrainRules<'a> {
    /// The rules as they stand at `now`.
    pub fn new(workloads: &'a Workloads, settings: &Settings, now: Timestamp) -> Self {
        let mut budgets_by_namespace = FxHashMap::<_, Vec<_>>::default();
        for (index, budget) in workloads.budgets.iter().enumerate() {
            budgets_by_namespace.entry(&*budget.namespace).or_default().push(index);
        }
        Self {
            workloads,
            budgets_by_namespace,
            allowances: workloads.budgets.iter().map(|b| b.disruptions_allowed).collect(),
            stuck_margin: settings.settling_time(),
            now,
        }
    }

    /// Applies the rules to one pod.
    pub fn disposition(&self, pod: &Pod) -> Disposition {
        if pod.belongs_to_node() || pod.finished || pod.expendable {
            return Disposition::Ignore;
        }
        if let Some(due) = pod.deletion_due {
            let grace = Duration::from_secs(pod.grace_seconds.into());
            let stuck = after(due, grace.saturating_add(self.stuck_margin)) < self.now;
            return if stuck { Disposition::Ignore } else { Disposition::Await };
        }
        // The annotation vouches for evicting the pod, not for its fitting elsewhere.
        let protection = match pod.safe_to_evict {
            Some(true) => None,
            Some(false) => Some(Blocker::NotSafeToEvict),
            None => self.protection(pod),
        };
        protection
            .or(pod.shape.unevaluated.first().copied().map(Blocker::Unevaluated))
            .map_or(Disposition::Evict, Disposition::Block)
    }

    /// Counts a planned eviction against the pod's budgets.
    pub(super) fn spend(&mut self, pod: &Pod) {
        for index in self.budgets_of(pod).collect::<Vec<_>>() {
            self.allowances[index] = self.allowances[index].saturating_sub(1);
        }
    }

    fn protection(&self, pod: &Pod) -> Option<Blocker> {
        let Some(controller) = &pod.controller else {
            return Some(Blocker::NoController);
        };
        if !BUILT_IN_CONTROLLERS.contains(&&*controller.kind) {
            return Some(Blocker::CustomController);
        }
        if !self.workloads.controllers.contains(controller) {
            return Some(Blocker::MissingController);
        }
        if &*pod.namespace == "kube-system" && self.budgets_of(pod).next().is_none() {
            return Some(Blocker::SystemPod);
        }
        if pod.holds_local_data {
            return Some(Blocker::LocalStorage);
        }
        let spent = self.budgets_of(pod).find(|&index| self.allowances[index] < 1)?;
        Some(Blocker::Budget(self.workloads.budgets[spent].name.clone()))
    }

    fn budgets_of(&self, pod: &Pod) -> impl Iterator<Item = usize> {
        let in_namespace = self.budgets_by_namespace.get(&*pod.namespace).into_iter().flatten();
        in_namespace.copied().filter(|&index| {
            let selector = self.workloads.budgets[index].selector.as_ref();
            selector.is_some_and(|selector| selector.matches(&pod.labels))
        })
    }
}
