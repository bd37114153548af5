//! How much of a node is in use.

use scaleproof_fit::Resources;

use crate::cluster::Site;
use crate::objects::GPU;
use crate::{Pass, Pod, Settings};

/// What a node's pods add up to.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Load {
    /// By whether they are daemon pods, and by whether they are mirror pods.
    requested: [[Resources; 2]; 2],
    /// Whether any would have to move.
    pub(crate) occupied: bool,
    lowest_priority: Option<i32>,
    has_deleted: bool,
}

impl Load {
    pub(crate) fn of<'a>(
        pods: impl Iterator<Item = &'a Pod>,
        takes_room: impl Fn(&Pod) -> bool,
    ) -> Self {
        let mut load = Self::default();
        for pod in pods {
            if takes_room(pod) {
                let class =
                    &mut load.requested[usize::from(pod.is_daemon())][usize::from(pod.mirror)];
                class.add(&pod.tenant.shape.requests);
            }
            load.occupied |= !pod.belongs_to_node();
            load.lowest_priority = load.lowest_priority.into_iter().chain(pod.priority).min();
            load.has_deleted |= pod.deletion_due.is_some();
        }
        load
    }

    /// The rule: finished and expendable pods do not count, and stuck ones take no room.
    pub(crate) fn counted(pods: &[Pod], pass: Pass<'_>) -> Self {
        let residents = pods.iter().filter(|pod| pod.resides(pass.settings));
        Self::of(residents, |pod| !pod.is_stuck(pass.settings, pass.now))
    }

    /// Whether that rule, at any time, would leave out none of the pods that this is the sum of.
    pub(crate) fn is_all_counted(&self, settings: &Settings) -> bool {
        !self.has_deleted
            && self.lowest_priority.is_none_or(|lowest| lowest >= settings.expendable_below)
    }

    /// The larger of the requested shares of cpu and memory, or the share of GPUs if the node has any.
    pub(crate) fn share_of(
        &self,
        allocatable: &Resources,
        ignore_daemons: bool,
        settings: &Settings,
    ) -> f64 {
        let share_of = |amount: fn(&Resources) -> i64| {
            let (mut requested, mut available) = (0i64, amount(allocatable));
            for (daemon, mirror) in [(false, false), (false, true), (true, false), (true, true)] {
                let part = amount(&self.requested[usize::from(daemon)][usize::from(mirror)]);
                match (daemon && ignore_daemons) || (mirror && settings.ignore_mirror_utilization) {
                    true => available = available.saturating_sub(part),
                    false => requested = requested.saturating_add(part),
                }
            }
            share(requested, available)
        };
        match allocatable.other_amount(GPU) {
            1.. => share_of(|all| all.other_amount(GPU)),
            _ => share_of(|all| all.cpu_milli).max(share_of(|all| all.memory)),
        }
    }
}

pub(crate) fn has_gpus(site: &Site<'_>) -> bool {
    site.node.shape.allocatable.other_amount(GPU) > 0
}

/// The shares of `whole`'s cpu and memory that `part` amounts to.
pub(crate) fn shares(part: &Resources, whole: &Resources) -> (f64, f64) {
    (share(part.cpu_milli, whole.cpu_milli), share(part.memory, whole.memory))
}

fn share(part: i64, whole: i64) -> f64 {
    part as f64 / whole.max(1) as f64
}
