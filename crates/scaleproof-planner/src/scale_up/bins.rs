//! Packing pods onto new nodes of one group, largest first.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Layout, Name, Resources};

use super::template::Template;
use crate::Pod;
use crate::first_fit::FirstFit;
use crate::utilization::shares;

/// Pending pods that can stand in for each other.
pub(super) struct Batch<'a> {
    /// Those that have no node to wait for yet.
    pub(super) pods: Vec<&'a Pod>,
    /// The group whose upcoming nodes they were last counted on.
    pub(super) promised: Option<Name>,
}

pub(super) fn batches<'a>(pods: Vec<&'a Pod>, promises: &FxHashMap<Name, Name>) -> Vec<Batch<'a>> {
    let (mut batches, mut places) = (Vec::new(), FxHashMap::default());
    for pod in pods {
        let promised = promises.get(&pod.id);
        let kind = (Arc::as_ptr(&pod.tenant.shape), Arc::as_ptr(&pod.tenant.identity), promised);
        let place = *places.entry(kind).or_insert(batches.len());
        if place == batches.len() {
            batches.push(Batch { pods: Vec::new(), promised: promised.cloned() });
        }
        batches[place].pods.push(pod);
    }
    batches
}

/// What came of one round of packing.
#[derive(Default)]
pub(super) struct Packed {
    /// How many nodes were opened.
    pub(super) nodes: u32,
    /// For the batches at these places, how many pods from their ends got a node.
    pub(super) taken: Vec<(usize, usize)>,
    pub(super) requested: Resources,
}

impl Packed {
    pub(super) fn pods(&self) -> usize {
        self.taken.iter().map(|(_, count)| count).sum()
    }
}

/// Packs the batches at the `wanted` places onto the `opened` nodes, and up to `limit` more.
pub(super) fn pack<'a>(
    layout: &mut Layout<'a>,
    template: &'a Template,
    opened: &mut FirstFit,
    limit: u32,
    batches: &[Batch<'a>],
    wanted: &[usize],
) -> Packed {
    let mut order = wanted.to_vec();
    order.sort_by_cached_key(|&place| {
        let size = |pod: &&Pod| shares(&pod.tenant.shape.requests, &template.node.allocatable);
        let (cpu, memory) = batches[place].pods.first().map(size).unwrap_or_default();
        Reverse((cpu + memory).to_bits())
    });
    let mut packed = Packed::default();
    for place in order {
        let mut count = 0;
        for pod in batches[place].pods.iter().rev().map(|pod| &pod.tenant) {
            let mut node = opened.find(layout, pod, |_| true);
            if node.is_none() && packed.nodes < limit {
                node = template.open_for(pod, opened.nodes.len(), layout).ok();
                opened.nodes.extend(node);
                packed.nodes += u32::from(node.is_some());
            }
            let Some(node) = node else { break };
            layout.bind(node, pod);
            packed.requested.add(&pod.shape.requests);
            count += 1;
        }
        packed.taken.extend((count > 0).then_some((place, count)));
    }
    packed
}
