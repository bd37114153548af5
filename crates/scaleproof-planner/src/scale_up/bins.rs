//! Packing pods onto copies of a template, largest first.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Occupancy, Resources, fits};

use super::template::Template;
use crate::Pod;
use crate::cluster::{ShapeKey, shares};

/// Up to `limit` new nodes, opened as pods need them.
pub(super) struct Bins<'t> {
    template: &'t Template,
    limit: u32,
    nodes: Vec<Occupancy>,
    /// For each shape, how many of `nodes` are known to have no room for it.
    exhausted: FxHashMap<ShapeKey, usize>,
}

impl<'t> Bins<'t> {
    pub(super) fn new(template: &'t Template, limit: u32) -> Self {
        Self { template, limit, nodes: Vec::new(), exhausted: FxHashMap::default() }
    }

    /// Packs as many of `pods` as fit, and returns those.
    pub(super) fn fill<'p>(&mut self, pods: impl Iterator<Item = &'p Pod>) -> Vec<&'p Pod> {
        let mut pods: Vec<_> = pods.filter(|pod| self.template.fits(&pod.shape).is_ok()).collect();
        pods.sort_by_cached_key(|pod| {
            let (cpu, memory) = shares(&pod.shape.requests, &self.template.node.allocatable);
            Reverse((cpu + memory).to_bits())
        });
        pods.retain(|pod| self.pack(pod));
        pods
    }

    pub(super) fn used(&self) -> u32 {
        u32::try_from(self.nodes.len()).unwrap_or(u32::MAX)
    }

    /// The idle share of cpu plus the idle share of memory, if `count` nodes are added.
    pub(super) fn waste(&self, count: u32) -> f64 {
        let mut requested = Resources::default();
        self.nodes.iter().for_each(|node| requested.add(node.requested()));
        let (cpu, memory) = shares(&requested, &self.template.node.capacity);
        2.0 - (cpu + memory) / f64::from(count.max(1))
    }

    fn pack(&mut self, pod: &Pod) -> bool {
        let exhausted = self.exhausted.entry(Arc::as_ptr(&pod.shape)).or_default();
        while let Some(occupancy) = self.nodes.get_mut(*exhausted) {
            if fits(&pod.shape, &self.template.node, occupancy).is_ok() {
                occupancy.add(&pod.shape);
                return true;
            }
            *exhausted += 1;
        }
        if self.used() >= self.limit {
            return false;
        }
        let mut occupancy = self.template.daemons.clone();
        occupancy.add(&pod.shape);
        self.nodes.push(occupancy);
        true
    }
}
