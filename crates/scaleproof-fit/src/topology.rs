//! The filters that depend on where other pods are.
//!
//! A tally is made when a rule first needs it, and kept up to date from then on. A cluster without
//! such rules pays nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::layout::Slot;
use crate::peers::{Census, Rule};
use crate::tally::Tally;
use crate::{Catalog, Identity, Misfit, NodeShape, Tenant};

pub(crate) struct Topology<'a> {
    catalog: &'a Catalog,
    tallies: Vec<Tally<'a>>,
    by_census: FxHashMap<&'a Census, usize>,
    spreads: Vec<usize>,
    /// Pods by the address of their identity. Empty until there is a tally.
    crowds: FxHashMap<usize, Crowd<'a>>,
}

/// The pods of one identity.
struct Crowd<'a> {
    identity: &'a Identity,
    /// The tallies that count them.
    counted_in: Vec<usize>,
    /// How many there are, by node and by whether they are terminating.
    places: FxHashMap<(usize, bool), i64>,
}

/// The tallies that decide where one pod can go.
#[derive(Default)]
pub(crate) struct Checks {
    /// Each rule of its own, and whether it matches that itself.
    own: Vec<(Rule, usize, bool)>,
    counted_in: Vec<usize>,
}

impl<'a> Topology<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        let (tallies, by_census, spreads, crowds) = Default::default();
        Self { catalog, tallies, by_census, spreads, crowds }
    }

    pub fn count_node(&mut self, node: &NodeShape, step: i64) {
        for &id in &self.spreads {
            self.tallies[id].change(node, |domain| domain.nodes += step);
        }
    }

    /// Counts a pod that is about to join or leave a slot.
    pub fn count_pod(&mut self, slots: &[Slot<'a>], index: usize, pod: &'a Tenant, step: i64) {
        let node = &slots[index].node;
        for (_, census) in pod.shape.peer_rules.0.iter().filter(|(rule, _)| *rule == Rule::Repel) {
            let id = self.tally(census, slots);
            self.tallies[id].change(node, |domain| domain.objectors += step);
        }
        if self.tallies.is_empty() {
            return;
        }
        let crowd = crowd(&mut self.crowds, &self.tallies, self.catalog, pod);
        *crowd.places.entry((index, pod.terminating)).or_default() += step;
        for &id in &crowd.counted_in {
            count(&mut self.tallies[id], node, pod.terminating, step);
        }
    }

    pub fn checks(&mut self, slots: &[Slot<'a>], pod: &'a Tenant) -> Checks {
        let own = pod.shape.peer_rules.0.iter().map(|(rule, census)| {
            (*rule, self.tally(census, slots), census.matches(&pod.identity, self.catalog))
        });
        let own = own.collect();
        if self.tallies.is_empty() {
            return Checks::default();
        }
        let crowd = crowd(&mut self.crowds, &self.tallies, self.catalog, pod);
        Checks { own, counted_in: crowd.counted_in.clone() }
    }

    pub fn allows(&self, checks: &Checks, node: &NodeShape) -> Result<(), Misfit> {
        for &(rule, id, matches_itself) in &checks.own {
            let tally = &self.tallies[id];
            let pods = tally.around(node).map(|domain| domain.pods);
            match (rule, pods) {
                (Rule::Near, Some(1..)) | (Rule::Apart, None | Some(0)) | (Rule::Repel, _) => {}
                (Rule::Near, Some(_)) if matches_itself && self.is_first_of_its_kind(checks) => {}
                (Rule::Near, _) => return Err(Misfit::PodAffinity),
                (Rule::Apart, _) => return Err(Misfit::PodAntiAffinity),
                (Rule::Spread { max_skew, min_domains }, Some(pods))
                    if pods + i64::from(matches_itself) - tally.lowest(min_domains) <= max_skew => {
                }
                (Rule::Spread { .. }, _) => return Err(Misfit::Spread(tally.census.key.clone())),
            }
        }
        let objected = |&id: &usize| self.tallies[id].around(node).is_some_and(|d| d.objectors > 0);
        match checks.counted_in.iter().any(objected) {
            true => Err(Misfit::PodAntiAffinity),
            false => Ok(()),
        }
    }

    /// Pods that must be near each other could otherwise never begin.
    fn is_first_of_its_kind(&self, checks: &Checks) -> bool {
        checks.own.iter().all(|&(rule, id, _)| rule != Rule::Near || self.tallies[id].total == 0)
    }

    fn tally(&mut self, census: &'a Census, slots: &[Slot<'a>]) -> usize {
        if let Some(&id) = self.by_census.get(census) {
            return id;
        }
        if self.tallies.is_empty() {
            for (index, slot) in slots.iter().enumerate() {
                for pod in &slot.pods {
                    let crowd = crowd(&mut self.crowds, &[], self.catalog, pod);
                    *crowd.places.entry((index, pod.terminating)).or_default() += 1;
                }
            }
        }
        let (id, mut tally) = (self.tallies.len(), Tally::new(census));
        if census.spread.is_some() {
            self.spreads.push(id);
            slots.iter().for_each(|slot| tally.change(&slot.node, |domain| domain.nodes += 1));
        }
        let crowds = self.crowds.values_mut();
        for crowd in crowds.filter(|crowd| census.counts(crowd.identity, self.catalog)) {
            crowd.counted_in.push(id);
            for (&(index, terminating), &pods) in crowd.places.iter().filter(|(_, n)| **n > 0) {
                count(&mut tally, &slots[index].node, terminating, pods);
            }
        }
        self.by_census.insert(census, id);
        self.tallies.push(tally);
        id
    }
}

fn count(tally: &mut Tally<'_>, node: &NodeShape, terminating: bool, pods: i64) {
    if !(terminating && tally.census.spread.is_some()) {
        tally.change(node, |domain| domain.pods += pods);
    }
}

fn crowd<'c, 'a>(
    crowds: &'c mut FxHashMap<usize, Crowd<'a>>,
    tallies: &[Tally<'a>],
    catalog: &Catalog,
    pod: &'a Tenant,
) -> &'c mut Crowd<'a> {
    crowds.entry(Arc::as_ptr(&pod.identity).addr()).or_insert_with(|| Crowd {
        identity: &pod.identity,
        counted_in: (0..tallies.len())
            .filter(|&id| tallies[id].census.counts(&pod.identity, catalog))
            .collect(),
        places: FxHashMap::default(),
    })
}
