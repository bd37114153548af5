//! Deciding which group's nodes each pending pod waits for.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Layout, Misfit, Name};

use super::bins::{Batch, Packed, pack};
use super::expander::{self, Offer};
use super::source::Source;
use crate::backoff::Backoffs;
use crate::cluster::{Cluster, Site, Totals};
use crate::first_fit::FirstFit;
use crate::utilization::shares;
use crate::{Pass, Plan, Refusal, Sizing, Wait};

pub(super) struct Search<'s, 'a> {
    /// The existing groups, then those that could be created.
    pub(super) sources: Vec<Source<'a>>,
    /// For each pod that has a node to wait for, that node's group.
    pub(super) promises: FxHashMap<Name, Name>,
    pass: Pass<'a>,
    layout: &'s mut Layout<'a>,
    sites: &'s [Site<'a>],
    /// The nodes that are there already.
    present: FirstFit,
    batches: Vec<Batch<'a>>,
    backoffs: &'s Backoffs,
    /// The cluster, with every node expected or ordered so far.
    totals: Totals,
    plan: &'s mut Plan,
}

impl<'s, 'a> Search<'s, 'a> {
    pub(super) fn new(
        pass: Pass<'a>,
        cluster: &'s mut Cluster<'a>,
        sources: Vec<Source<'a>>,
        batches: Vec<Batch<'a>>,
        backoffs: &'s Backoffs,
        plan: &'s mut Plan,
    ) -> Self {
        let mut totals = cluster.totals(|site| !site.leaving);
        for Source { template, supply, .. } in &sources {
            let each = template.map(|template| template.node.capacity.clone());
            totals.add(&each.unwrap_or_default(), supply.upcoming - supply.starting);
        }
        let (sites, present) = (&cluster.sites[..], cluster.destinations.clone());
        let (layout, promises) = (&mut cluster.layout, FxHashMap::default());
        Self { sources, promises, pass, layout, sites, present, batches, backoffs, totals, plan }
    }

    pub(super) fn run(&mut self) {
        let (existing, all) = (self.pass.snapshot.groups.len(), self.sources.len());
        if self.pass.settings.growth.enforce_minimum {
            (0..existing).for_each(|source| self.raise_to_minimum(source));
        }
        // Pods go first to the group that was grown for them. Packed afresh, they could take each
        // other's places and leave some over, which would order the same capacity twice.
        while self.use_spare_nodes(true) {}
        // Each pod that is placed can make room for another under a spread or an affinity.
        while self.use_present_nodes()
            || self.use_spare_nodes(false)
            || self.grow(0..existing, self.waiting(|_| true))
        {}
        while existing < all && self.grow_new_group(existing) {}
        self.explain_the_rest();
    }

    /// The places of the batches that still have pods.
    fn waiting(&self, wanted: impl Fn(&Batch<'a>) -> bool) -> Vec<usize> {
        let places = 0..self.batches.len();
        places.filter(|&i| !self.batches[i].pods.is_empty() && wanted(&self.batches[i])).collect()
    }

    fn room(&self, source: usize) -> Result<u32, Refusal> {
        self.sources[source].room(self.pass, self.backoffs, &self.plan.status, self.totals)
    }

    fn raise_to_minimum(&mut self, source: usize) {
        let lacking = self.sources[source].group.min.saturating_sub(self.sources[source].size());
        self.order(source, lacking.min(self.room(source).unwrap_or(0)));
    }

    /// Returns whether the pods that wait for new nodes let any other onto one that is there.
    fn use_present_nodes(&mut self) -> bool {
        let mut placed = false;
        for Batch { pods, .. } in self.batches.iter_mut().filter(|_| !self.promises.is_empty()) {
            while let Some(&pod) = pods.last()
                && let Some(index) =
                    self.present.find(self.layout, &pod.tenant, |i| self.sites[i].open)
            {
                self.layout.bind(index, &pod.tenant);
                let node = self.sites[index].node.name().clone();
                self.plan.waiting.insert(pod.id.clone(), Wait::FitsNode(node));
                pods.pop();
                placed = true;
            }
        }
        placed
    }

    /// Returns whether any pod found a place on a node that is expected or ordered already.
    fn use_spare_nodes(&mut self, promised_only: bool) -> bool {
        let mut placed = false;
        for source in 0..self.sources.len() {
            let Source { group, spare, opened, .. } = &self.sources[source];
            if *spare > 0 || !opened.nodes.is_empty() {
                let wanted = self.waiting(|batch| {
                    !promised_only || batch.promised.as_ref() == Some(&group.name)
                });
                placed |= self.fill(source, 0, &wanted);
            }
        }
        placed
    }

    /// A pod that an existing group could fit waits for that group, even a full or failing one.
    fn grow_new_group(&mut self, existing: usize) -> bool {
        let mut misfits = self.waiting(|_| true);
        misfits.retain(|&batch| {
            (0..existing).all(|source| match self.sources[source].group {
                group if group.being_deleted => true,
                group if self.sources[source].template.is_none() => group.sizing != Sizing::Awaited,
                _ => self.misfit(source, batch).is_some(),
            })
        });
        self.grow(existing..self.sources.len(), misfits)
    }

    /// Takes the best offer for some batches, and returns whether there was one.
    fn grow(&mut self, sources: Range<usize>, wanted: Vec<usize>) -> bool {
        if wanted.is_empty() {
            return false;
        }
        let offers = sources.clone().filter_map(|source| self.offer(source, &wanted)).collect();
        let Some(offer) = expander::choose(self.pass, offers) else { return false };
        let mut peers: Vec<_> = sources.filter(|&other| self.can_share(&offer, other)).collect();
        if peers.len() < 2 {
            return self.fill(offer.source, offer.nodes, &wanted);
        }
        let before = self.promises.len();
        while let Some(&smallest) = peers.iter().min_by_key(|&&peer| self.sources[peer].size()) {
            if self.room(smallest).is_err() || !self.fill(smallest, 1, &offer.batches) {
                peers.retain(|&peer| peer != smallest);
            }
        }
        self.promises.len() > before
    }

    fn can_share(&mut self, offer: &Offer<'a>, other: usize) -> bool {
        let nodes = [offer.source, other].map(|source| self.sources[source].template);
        let (Some(likeness), [Some(a), Some(b)]) = (&self.pass.settings.growth.balance, nodes)
        else {
            return false;
        };
        !(offer.group.is_atomic() || self.sources[other].group.is_atomic())
            && likeness.holds(a, b)
            && (offer.batches.iter())
                .all(|&batch| self.misfit(other, batch).is_none_or(|misfit| !misfit.is_local()))
    }

    fn offer(&mut self, source: usize, wanted: &[usize]) -> Option<Offer<'a>> {
        let room = self.room(source).ok()?;
        let Source { group, template, opened, .. } = &self.sources[source];
        let (template, checkpoint) = ((*template)?, self.layout.checkpoint());
        let packed = pack(self.layout, template, &mut opened.clone(), room, &self.batches, wanted);
        self.layout.roll_back(checkpoint);
        let nodes = if group.is_atomic() { room } else { packed.nodes };
        let (cpu, memory) = shares(&packed.requested, &template.node.capacity);
        (packed.nodes > 0).then(|| Offer {
            source,
            group,
            nodes,
            pods: packed.pods(),
            batches: packed.taken.iter().map(|(batch, _)| *batch).collect(),
            waste: 2.0 - (cpu + memory) / f64::from(nodes),
        })
    }

    /// Packs batches onto a source's nodes, and orders up to `more` if they need them. Returns
    /// whether any pod got a node.
    fn fill(&mut self, place: usize, more: u32, wanted: &[usize]) -> bool {
        let source = &mut self.sources[place];
        let Some(template) = source.template else { return false };
        let limit = source.spare.saturating_add(more);
        let Packed { nodes, taken, .. } =
            pack(self.layout, template, &mut source.opened, limit, &self.batches, wanted);
        let needed = nodes.saturating_sub(source.spare);
        let whole = source.group.is_atomic() && needed > 0;
        self.order(place, if whole { more } else { needed });
        let source = &mut self.sources[place];
        source.spare -= nodes;
        let group = &source.group.name;
        let wait = if source.ordered > 0 { Wait::ScaleUp } else { Wait::UpcomingNode };
        for &(batch, count) in &taken {
            let pods = &mut self.batches[batch].pods;
            for pod in pods.drain(pods.len() - count..) {
                self.plan.waiting.insert(pod.id.clone(), wait(group.clone()));
                self.promises.insert(pod.id.clone(), group.clone());
                source.served += usize::from(source.ordered > 0);
            }
        }
        !taken.is_empty()
    }

    fn order(&mut self, source: usize, nodes: u32) {
        let source = &mut self.sources[source];
        if let Some(template) = source.template {
            source.ordered += nodes;
            source.spare += nodes;
            self.totals.add(&template.node.capacity, nodes);
        }
    }

    /// Why a batch's pods would not fit on one more node of a source.
    fn misfit(&mut self, source: usize, batch: usize) -> Option<Misfit> {
        let (source, pod) = (&self.sources[source], self.batches[batch].pods.first()?);
        let (template, checkpoint) = (source.template?, self.layout.checkpoint());
        let opened = template.open_for(&pod.tenant, source.opened.nodes.len(), self.layout);
        self.layout.roll_back(checkpoint);
        opened.err()
    }

    fn explain_the_rest(&mut self) {
        for batch in self.waiting(|_| true) {
            let refusals = (0..self.sources.len()).filter_map(|source| {
                let misfit = self.misfit(source, batch).map(Refusal::Misfit);
                Some((self.sources[source].group.name.clone(), misfit.or(self.room(source).err())?))
            });
            let wait = Wait::NoGroup(Arc::new(refusals.collect()));
            let pods = self.batches[batch].pods.iter();
            self.plan.waiting.extend(pods.map(|pod| (pod.id.clone(), wait.clone())));
        }
    }
}
