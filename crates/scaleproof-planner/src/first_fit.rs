//! Finding the first node of a list that a pod fits.
//!
//! The answer is always that of trying each node in turn. What is remembered only skips nodes that
//! are known to refuse.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Layout, Misfit, Name, Tenant};

use crate::room::{Room, RoomTree};

/// Nodes of a layout, in the order in which they are offered to pods.
#[derive(Clone, Default)]
pub(crate) struct FirstFit {
    pub(crate) nodes: Vec<usize>,
    room: RoomTree,
    /// By a shape's address, how many of `nodes` are known to have no room for it.
    exhausted: FxHashMap<usize, usize>,
    /// The kind of the last pod with the layout's releases, and how many of `nodes` keep that kind away.
    run: ((usize, usize, u64), usize),
    /// By topology key.
    stretches: FxHashMap<Name, Stretches>,
}

/// The places in a list at which the value of one label changes.
#[derive(Clone, Default)]
struct Stretches {
    starts: Vec<usize>,
    read: usize,
}

impl Stretches {
    /// The next place whose node is in another domain.
    fn after(&mut self, place: usize, key: &str, nodes: &[usize], layout: &Layout<'_>) -> usize {
        let value = |place: usize| layout.node(nodes[place]).labels.get(key);
        self.starts
            .extend((self.read.max(1)..nodes.len()).filter(|&at| value(at) != value(at - 1)));
        self.read = nodes.len();
        let later = self.starts.partition_point(|&start| start <= place);
        self.starts.get(later).copied().unwrap_or(nodes.len())
    }
}

impl FirstFit {
    pub(crate) fn new(nodes: Vec<usize>) -> Self {
        Self { nodes, ..Self::default() }
    }

    /// It takes for granted that nodes only fill up and close, until [`FirstFit::restore`].
    pub(crate) fn find<'a>(
        &mut self,
        layout: &mut Layout<'a>,
        pod: &'a Tenant,
        is_open: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let found = self.skip_to(layout, pod, &is_open);
        debug_assert_eq!(found, {
            let demand = layout.demand(pod);
            self.nodes
                .iter()
                .copied()
                .find(|&node| is_open(node) && layout.fits(&demand, node).is_ok())
        });
        found
    }

    fn skip_to<'a>(
        &mut self,
        layout: &mut Layout<'a>,
        pod: &'a Tenant,
        is_open: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let shape = Arc::as_ptr(&pod.shape).addr();
        let kind = (shape, Arc::as_ptr(&pod.identity).addr(), layout.releases());
        if self.run.0 != kind {
            self.run = (kind, 0);
        }
        self.room.cover(self.nodes.len());
        let (exhausted, repelled) = (self.exhausted.entry(shape).or_default(), &mut self.run.1);
        let (wanted, mut demand) = (Room::wanted(&pod.shape.requests), None);
        *repelled = (*repelled).max(*exhausted);
        let mut next = *repelled;
        loop {
            let place = self.room.first(next, wanted).unwrap_or(usize::MAX).min(self.nodes.len());
            // Each count goes on for as long as nothing has come between.
            let counts = [&mut *exhausted, &mut *repelled].into_iter();
            counts.filter(|count| **count == next).for_each(|count| *count = place);
            let &node = self.nodes.get(place)?;
            let demand = demand.get_or_insert_with(|| layout.demand(pod));
            let misfit = match is_open(node).then(|| layout.fits(demand, node)) {
                Some(Ok(())) => return Some(node),
                Some(Err(misfit)) => Some(misfit),
                None => None,
            };
            let left =
                Room::left(&layout.node(node).allocatable, layout.occupancy(node).requested());
            self.room.set(place, if misfit.is_some() { left } else { Room::NONE });
            let is_local = misfit.as_ref().is_none_or(Misfit::is_local);
            next = place + 1;
            if is_local && *exhausted == place {
                *exhausted = next;
            }
            if (is_local || misfit == Some(Misfit::PodAntiAffinity)) && *repelled == place {
                *repelled = next;
            }
            if let Some(Misfit::Spread(key)) = misfit {
                let stretches = self.stretches.entry(key.clone()).or_default();
                next = stretches.after(place, &key, &self.nodes, layout);
            }
        }
    }

    /// What is known for a pod, to be restored if the placements that follow are undone.
    pub(crate) fn save(&self, pod: &Tenant) -> (usize, usize) {
        let shape = Arc::as_ptr(&pod.shape).addr();
        (shape, self.exhausted.get(&shape).copied().unwrap_or(0))
    }

    /// `freed` are the places in the list whose nodes have lost pods or are open again.
    pub(crate) fn restore(
        &mut self,
        saved: Vec<(usize, usize)>,
        freed: impl Iterator<Item = usize>,
    ) {
        self.exhausted.extend(saved);
        self.run = Default::default();
        freed.for_each(|place| self.room.set(place, Room::UNKNOWN));
    }
}
