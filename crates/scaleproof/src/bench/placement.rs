//! Checking a plan by placing the pods, largest first, through the scheduler's filters.
//!
//! Finding room for every pod proves a plan right. Failing to does not prove it wrong.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Node, Pod};
use scaleproof_fit::{Catalog, Interner, Layout, Misfit, NodeShape, Tenant};
use serde::Deserialize;
use serde_json::Value;

use super::pods::Sets;

pub(super) struct Placement {
    interner: Interner,
    pods: Vec<Tenant>,
}

impl Placement {
    pub fn of(sets: &mut Sets) -> Self {
        let mut interner = Interner::default();
        let pods = (0..sets.pods).filter_map(|number| Pod::deserialize(&*sets.pod(number)).ok());
        Self { pods: pods.map(|pod| interner.pod(&pod)).collect(), interner }
    }

    /// How many pods find no room on the `open` nodes. The `closed` ones only count as domains.
    pub fn left_over(
        &mut self,
        open: impl Iterator<Item = Value>,
        closed: impl Iterator<Item = Value>,
    ) -> usize {
        let catalog = Catalog::default();
        let mut layout = Layout::new(&catalog);
        let mut add = |node: Value| {
            let shape = Node::deserialize(node)
                .map_or(NodeShape::default(), |node| self.interner.node(&node));
            layout.add_node(Arc::new(shape))
        };
        let nodes = open.map(&mut add).count();
        closed.for_each(|node| _ = add(node));
        let whole =
            if nodes > 0 { layout.node(0).allocatable.clone() } else { return self.pods.len() };
        let mut waiting: Vec<_> = self.pods.iter().collect();
        waiting.sort_by_cached_key(|pod| {
            let asked = &pod.shape.requests;
            let share = asked.cpu_milli as f64 / whole.cpu_milli as f64
                + asked.memory as f64 / whole.memory as f64;
            (Reverse(share.to_bits()), pod.identity.labels.clone())
        });
        let empty = layout.checkpoint();
        let left_over = first_fit(&mut layout, nodes, waiting.clone());
        if left_over == 0 {
            return 0;
        }
        layout.roll_back(empty);
        left_over.min(emptiest_fit(&mut layout, nodes, waiting))
    }
}

/// Goes through the pods until no more can be placed, and returns how many are left.
fn in_passes<'a>(mut pods: Vec<&'a Tenant>, mut place: impl FnMut(&'a Tenant) -> bool) -> usize {
    let mut before = usize::MAX;
    while pods.len() < std::mem::replace(&mut before, pods.len()) {
        pods.retain(|pod| !place(pod));
    }
    pods.len()
}

fn first_fit<'a>(layout: &mut Layout<'a>, nodes: usize, pods: Vec<&'a Tenant>) -> usize {
    // By shape, how many of the first nodes are too full for it.
    let mut full = HashMap::new();
    in_passes(pods, |pod| {
        let (demand, full) = (layout.demand(pod), full.entry(Arc::as_ptr(&pod.shape)).or_insert(0));
        let found = (*full..nodes).find(|&node| {
            let fit = layout.fits(&demand, node);
            *full += usize::from(node == *full && fit.as_ref().is_err_and(Misfit::is_local));
            fit.is_ok()
        });
        found.map(|node| layout.bind(node, pod)).is_some()
    })
}

/// As kube-scheduler prefers.
fn emptiest_fit<'a>(layout: &mut Layout<'a>, nodes: usize, pods: Vec<&'a Tenant>) -> usize {
    let mut by_use: BinaryHeap<_> = (0..nodes).map(|node| Reverse((0, node))).collect();
    in_passes(pods, |pod| {
        let (demand, mut unfit) = (layout.demand(pod), Vec::new());
        let found = std::iter::from_fn(|| by_use.pop()).find(|&entry| {
            layout.fits(&demand, entry.0.1).inspect_err(|_| unfit.push(entry)).is_ok()
        });
        by_use.extend(unfit);
        let Some(Reverse((_, node))) = found else { return false };
        layout.bind(node, pod);
        by_use.push(Reverse((layout.occupancy(node).requested().cpu_milli, node)));
        true
    })
}
