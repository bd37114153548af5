//! Which pods may be evicted.

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use scaleproof_fit::{SelectorIndex, Taint};

use crate::cluster::hard_taint;
use crate::time::after;
use crate::{Blocker, Budget, Pod, Settings, Workloads};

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
    budgets_by_namespace: FxHashMap<&'a str, SelectorIndex<'a>>,
    allowances: Vec<i32>,
    settings: &'a Settings,
    hard_taint: Taint,
    now: Timestamp,
}

impl<'a> DrainRules<'a> {
    /// The rules as they stand at `now`.
    pub fn new(workloads: &'a Workloads, settings: &'a Settings, now: Timestamp) -> Self {
        let mut budgets_by_namespace = FxHashMap::<_, SelectorIndex>::default();
        for (index, budget) in workloads.budgets.iter().enumerate() {
            if let Some(selector) = &budget.selector {
                budgets_by_namespace.entry(&*budget.namespace).or_default().add(selector, index);
            }
        }
        Self {
            workloads,
            budgets_by_namespace,
            allowances: workloads.budgets.iter().map(|b| b.disruptions_allowed).collect(),
            settings,
            hard_taint: hard_taint(),
            now,
        }
    }

    /// Applies the rules to one pod.
    pub fn disposition(&self, pod: &Pod) -> Disposition {
        if pod.belongs_to_node()
            || pod.finished
            || pod.is_expendable(self.settings)
            || pod.is_stuck(self.settings, self.now)
        {
            return Disposition::Ignore;
        }
        if pod.deletion_due.is_some() {
            return Disposition::Await;
        }
        // The annotation vouches for evicting the pod, not for the eviction working out.
        let protection = match pod.safe_to_evict {
            Some(true) => None,
            Some(false) => Some(Blocker::NotSafeToEvict),
            None => self.protection(pod),
        };
        protection.or_else(|| self.obstacle(pod)).map_or(Disposition::Evict, Disposition::Block)
    }

    /// Whether a daemon pod is given the chance to stop before its node goes.
    pub fn evicts_daemon(&self, pod: &Pod, node_is_empty: bool) -> bool {
        let default = match node_is_empty {
            true => self.settings.drain.evict_daemons_when_empty,
            false => self.settings.drain.evict_daemons_when_occupied,
        };
        pod.is_daemon() && pod.evict_daemon.unwrap_or(default)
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
        let policy = &self.settings.drain;
        match self.workloads.controllers.get(controller) {
            Some(Some(replicas)) if *replicas < policy.min_replicas => {
                return Some(Blocker::FewReplicas);
            }
            None if BUILT_IN_CONTROLLERS.contains(&&*controller.kind) => {
                return Some(Blocker::MissingController);
            }
            None if policy.keep_custom_controller_pods => return Some(Blocker::CustomController),
            _ => {}
        }
        if policy.keep_system_pods
            && policy.system_pod_age.is_none_or(|age| self.now <= after(pod.created, age))
            && &*pod.tenant.identity.namespace == "kube-system"
            && self.budgets_of(pod).next().is_none()
        {
            return Some(Blocker::SystemPod);
        }
        (policy.keep_local_storage && pod.holds_local_data).then_some(Blocker::LocalStorage)
    }

    fn obstacle(&self, pod: &Pod) -> Option<Blocker> {
        let mut budgets = self.budgets_of(pod);
        match (budgets.next(), budgets.next()) {
            (Some(_), Some(_)) => Some(Blocker::SeveralBudgets),
            (Some(index), None) if self.allowances[index] < 1 => {
                Some(Blocker::Budget(self.workloads.budgets[index].name.clone()))
            }
            _ if pod.tenant.shape.tolerates(&self.hard_taint) => Some(Blocker::ToleratesRemoval),
            _ => pod.tenant.shape.unevaluated.first().copied().map(Blocker::Unevaluated),
        }
    }

    fn budgets_of<'s>(&'s self, pod: &'s Pod) -> impl Iterator<Item = usize> + 's {
        let identity = &pod.tenant.identity;
        let covers = move |index: &usize| {
            let Budget { namespace, selector, .. } = &*self.workloads.budgets[*index];
            *namespace == identity.namespace
                && selector.as_ref().is_some_and(|s| s.matches(&identity.labels))
        };
        let indexed = move || {
            let in_namespace = self.budgets_by_namespace.get(&*identity.namespace).into_iter();
            in_namespace.flat_map(|budgets| budgets.candidates(&identity.labels)).filter(covers)
        };
        debug_assert_eq!(indexed().count(), (0..self.allowances.len()).filter(covers).count());
        indexed()
    }
}
