//! A group as a source of nodes, and how far it can grow.

use super::template::Template;
use crate::backoff::Backoffs;
use crate::cluster::Totals;
use crate::first_fit::FirstFit;
use crate::launches::Supply;
use crate::{ClusterLimit, Group, Pass, Refusal, Status};

/// A group that exists or could be created.
pub(super) struct Source<'a> {
    pub(super) group: &'a Group,
    pub(super) template: Option<&'a Template>,
    pub(super) supply: Supply,
    /// Its nodes in the simulation.
    pub(super) opened: FirstFit,
    /// Nodes that are expected or ordered, and that no pod has needed yet.
    pub(super) spare: u32,
    /// What the present plan has ordered from it, and for how many pods.
    pub(super) ordered: u32,
    pub(super) served: usize,
}

impl<'a> Source<'a> {
    pub(super) fn new(group: &'a Group, template: Option<&'a Template>, supply: Supply) -> Self {
        let (opened, spare) = (FirstFit::default(), supply.upcoming);
        Self { group, template, supply, opened, spare, ordered: 0, served: 0 }
    }

    /// The size that growth starts from. Raising desired capacity up to the live count, where it
    /// is lower, launches nothing.
    pub(super) fn size(&self) -> u32 {
        self.group.desired.max(self.group.live()).saturating_add(self.ordered)
    }

    /// How many more nodes may be ordered.
    pub(super) fn room(
        &self,
        pass: Pass<'_>,
        backoffs: &Backoffs,
        status: &Status,
        totals: Totals,
    ) -> Result<u32, Refusal> {
        let (group, actuation, settings) = (self.group, &pass.snapshot.actuation, pass.settings);
        let node = &self.template.ok_or(Refusal::NoTemplate)?.node.capacity;
        if status.cluster.unhealthy
            || status.groups.get(&group.name).is_some_and(|health| health.unhealthy)
            || (status.cluster.ready == 0 && !settings.growth.from_nothing)
        {
            return Err(Refusal::Unhealthy);
        }
        if group.being_deleted
            || actuation.operations.contains_key(&group.name)
            || (group.is_atomic() && actuation.deletions_in(group) > 0)
        {
            return Err(Refusal::Busy);
        }
        if let Some(until) = backoffs.until(&group.name, pass.now) {
            return Err(Refusal::BackedOffUntil(until));
        }
        if self.supply.undeliverable {
            return Err(Refusal::Undeliverable);
        }
        let in_group = group.max.saturating_sub(self.size());
        if in_group == 0 {
            return Err(Refusal::Maximum);
        }
        let within = |max: i64, total: i64, each: i64| {
            u32::try_from(max.saturating_sub(total).max(0) / each.max(1)).unwrap_or(u32::MAX)
        };
        let most_nodes = settings.growth.max_nodes.map_or(i64::MAX, i64::from);
        let cores = within(settings.cpu_milli_total.max, totals.cpu_milli, node.cpu_milli);
        let limits = [
            (within(most_nodes, totals.nodes, 1), ClusterLimit::Nodes),
            (cores, ClusterLimit::Cores),
            (within(settings.memory_total.max, totals.memory, node.memory), ClusterLimit::Memory),
        ];
        let least = if group.is_atomic() { in_group } else { 1 };
        if let Some(&(_, limit)) = limits.iter().find(|(room, _)| *room < least) {
            return Err(Refusal::ClusterMaximum(limit));
        }
        let in_cluster = limits.iter().fold(u32::MAX, |least, (room, _)| least.min(*room));
        match settings.growth.max_order.saturating_sub(self.ordered) {
            _ if group.is_atomic() => Ok(in_group),
            0 => Err(Refusal::Busy),
            in_order => Ok(in_group.min(in_cluster).min(in_order)),
        }
    }
}
