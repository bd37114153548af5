//! How far one group can grow, and what that would achieve.

use scaleproof_fit::Resources;

use super::bins::Bins;
use super::template::Template;
use crate::backoff::Backoffs;
use crate::launches::Supply;
use crate::{Group, Pass, Pod, Refusal};

/// A group that exists or could be created, as a source of nodes.
pub(super) struct Source<'a> {
    pub(super) group: &'a Group,
    pub(super) template: Option<Template>,
    pub(super) supply: Supply,
    /// What the present plan has already ordered from it.
    pub(super) ordered: u32,
}

/// A scale-up that a source could make.
pub(super) struct Offer<'p> {
    pub(super) nodes: u32,
    pub(super) pods: Vec<&'p Pod>,
    pub(super) waste: f64,
}

impl Source<'_> {
    /// The size that growth starts from. Raising desired capacity up to the live count, where it
    /// is lower, launches nothing.
    pub(super) fn size(&self) -> u32 {
        self.group.desired.max(self.group.live()).saturating_add(self.ordered)
    }

    /// How many nodes may be ordered, given the cluster's `total` capacity.
    pub(super) fn room(
        &self,
        pass: Pass<'_>,
        backoffs: &Backoffs,
        total: &Resources,
    ) -> Result<u32, Refusal> {
        let (group, actuation) = (self.group, &pass.snapshot.actuation);
        let node = &self.template.as_ref().ok_or(Refusal::NoTemplate)?.node.capacity;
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
        let in_cluster = within(pass.settings.cpu_milli_total.max, total.cpu_milli, node.cpu_milli)
            .min(within(pass.settings.memory_total.max, total.memory, node.memory));
        if in_cluster == 0 || (group.is_atomic() && in_cluster < in_group) {
            return Err(Refusal::ClusterMaximum);
        }
        Ok(in_group.min(in_cluster))
    }

    pub(super) fn offer<'p>(&self, room: u32, pods: &[&'p Pod]) -> Option<Offer<'p>> {
        let mut bins = Bins::new(self.template.as_ref()?, room);
        let pods = bins.fill(pods.iter().copied());
        let nodes = if self.group.is_atomic() { room } else { bins.used() };
        (!pods.is_empty()).then(|| Offer { nodes, pods, waste: bins.waste(nodes) })
    }

    /// Adds the cpu and memory of `nodes` new nodes to `total`.
    pub(super) fn add_capacity(&self, nodes: u32, total: &mut Resources) {
        if let Some(template) = &self.template {
            let each = &template.node.capacity;
            total.add(&Resources {
                cpu_milli: each.cpu_milli.saturating_mul(nodes.into()),
                memory: each.memory.saturating_mul(nodes.into()),
                ..Resources::default()
            });
        }
    }
}
