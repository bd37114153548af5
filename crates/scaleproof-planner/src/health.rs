//! The state of the cluster and of each group, as a status report gives it.

use std::collections::BTreeMap;

use scaleproof_fit::Name;

use crate::cluster::{Cluster, Site};
use crate::launches::Supply;
use crate::{Memory, Pass, Plan, Setback, Settings};

/// The state of some nodes: a group's, or all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Health {
    /// Nodes that can run pods.
    pub ready: usize,
    /// New nodes that cannot yet.
    pub starting: usize,
    /// Other nodes that cannot.
    pub unready: usize,
    /// Nodes that are being removed.
    pub leaving: usize,
    /// Those of `leaving` that are ready, and whose instance is still running.
    pub draining: usize,
    /// Instances and placeholders that have no node yet.
    pub unregistered: usize,
    /// Those that have had none for the provision time.
    pub long_unregistered: usize,
    /// Whether so many are unready that the cause is probably not in the nodes.
    pub unhealthy: bool,
    /// Whether nodes have been ordered and are expected.
    pub growing: bool,
    /// How many are unneeded.
    pub candidates: usize,
    /// Why a group is backed off, if it is.
    pub backoff: Option<Setback>,
}

/// The state of the cluster and of each managed group.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Status {
    /// All nodes, managed or not.
    pub cluster: Health,
    /// The capacity of all nodes that are staying, in thousandths of a core.
    pub cpu_milli: i64,
    /// The same in bytes of memory.
    pub memory: i64,
    /// Each group's nodes.
    pub groups: BTreeMap<Name, Health>,
}

impl Health {
    /// How many nodes there are.
    pub fn nodes(&self) -> usize {
        self.ready + self.starting + self.unready + self.leaving
    }

    fn of<'s, 'a: 's>(
        sites: impl Iterator<Item = &'s Site<'a>>,
        memory: &Memory,
        settings: &Settings,
    ) -> Self {
        let mut health = Self::default();
        for site in sites {
            *match site {
                _ if site.leaving => &mut health.leaving,
                _ if site.ready => &mut health.ready,
                _ if memory.awaits(site) => &mut health.starting,
                _ => &mut health.unready,
            } += 1;
            let is_running = site.member.is_some_and(|(_, instance)| instance.state.is_live());
            health.draining += usize::from(site.leaving && site.ready && is_running);
        }
        let tolerated = health.nodes() as f64 * settings.tolerated_unready_percent / 100.0;
        health.unhealthy =
            health.unready > settings.tolerated_unready && health.unready as f64 > tolerated;
        health
    }
}

pub(crate) fn assess(pass: Pass<'_>, cluster: &Cluster<'_>, memory: &Memory) -> Status {
    let groups = pass.snapshot.groups.iter().map(|group| {
        let sites = cluster.sites_of(group);
        (group.name.clone(), Health::of(sites, memory, pass.settings))
    });
    let totals = cluster.totals(|site| !site.leaving);
    Status {
        cpu_milli: totals.cpu_milli,
        memory: totals.memory,
        cluster: Health::of(cluster.sites.iter(), memory, pass.settings),
        groups: groups.collect(),
    }
}

/// Adds what the plan has set in motion.
pub(crate) fn add_activity(
    pass: Pass<'_>,
    cluster: &Cluster<'_>,
    supply: &[Supply],
    memory: &Memory,
    plan: &mut Plan,
) {
    for (group, supply) in pass.snapshot.groups.iter().zip(supply) {
        let growing = supply.upcoming > 0 || plan.grows(&group.name);
        let sites = cluster.sites_of(group);
        let unneeded = &memory.criteria.unneeded_since;
        let absent =
            cluster.roster(group).filter(|(i, site)| i.state.is_live() && site.is_none()).count();
        let overdue = plan.unjoined.iter().filter(|unjoined| unjoined.group == group.name).count();
        let health = plan.status.groups.entry(group.name.clone()).or_default();
        health.long_unregistered = overdue;
        health.unregistered = (absent + group.placeholders() as usize).saturating_sub(overdue);
        health.growing = growing;
        health.candidates = sites.filter(|site| unneeded.contains_key(site.node.name())).count();
        health.backoff = memory.backoffs.cause(&group.name, pass.now);
        plan.status.cluster.growing |= growing;
        plan.status.cluster.unregistered += health.unregistered;
        plan.status.cluster.long_unregistered += health.long_unregistered;
        plan.status.cluster.candidates += health.candidates;
    }
}
