//! Finding the first node of a list that a pod fits.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Layout, Tenant};

/// Nodes of a layout, in the order in which they are offered to pods.
#[derive(Clone, Default)]
pub(crate) struct FirstFit {
    pub(crate) nodes: Vec<usize>,
    /// By a shape's address, how many of `nodes` are known to have no room for it.
    exhausted: FxHashMap<usize, usize>,
}

impl FirstFit {
    pub(crate) fn new(nodes: Vec<usize>) -> Self {
        Self { nodes, exhausted: FxHashMap::default() }
    }

    /// It takes for granted that nodes only fill up and close, until [`FirstFit::restore`].
    pub(crate) fn find<'a>(
        &mut self,
        layout: &mut Layout<'a>,
        pod: &'a Tenant,
        is_open: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let demand = layout.demand(pod);
        let exhausted = self.exhausted.entry(Arc::as_ptr(&pod.shape).addr()).or_default();
        for (position, &node) in self.nodes.iter().enumerate().skip(*exhausted) {
            match is_open(node).then(|| layout.fits(&demand, node)) {
                Some(Ok(())) => return Some(node),
                Some(Err(misfit)) if !misfit.is_local() => {}
                _ if position == *exhausted => *exhausted += 1,
                _ => {}
            }
        }
        None
    }

    /// What is known for a pod, to be restored if the placements that follow are undone.
    pub(crate) fn save(&self, pod: &Tenant) -> (usize, usize) {
        let shape = Arc::as_ptr(&pod.shape).addr();
        (shape, self.exhausted.get(&shape).copied().unwrap_or(0))
    }

    pub(crate) fn restore(&mut self, saved: Vec<(usize, usize)>) {
        self.exhausted.extend(saved);
    }
}
