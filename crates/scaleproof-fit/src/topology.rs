//! The filters that depend on where other pods are.
//!
//! A tally is made when a rule first needs it, and kept up to date from then on. A cluster without
//! such rules pays nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::index::ByLabel;
use crate::layout::Slot;
use crate::peers::{Census, Rule, SpreadScope};
use crate::tally::{Tally, Territory};
use crate::{Catalog, Identity, Misfit, Name, NodeShape, SelectorIndex, Tenant};

pub(crate) struct Topology<'a> {
    catalog: &'a Catalog,
    tallies: Vec<Tally<'a>>,
    by_census: FxHashMap<&'a Census, usize>,
    /// The same by a census's address, which is far quicker to hash.
    by_address: FxHashMap<usize, usize>,
    by_selector: SelectorIndex<'a>,
    territories: Vec<Territory<'a>>,
    by_scope: FxHashMap<(&'a Name, &'a SpreadScope), usize>,
    /// Empty until there is a tally.
    crowds: Vec<Crowd<'a>>,
    /// Crowds by the address of their identity, and by each of its labels.
    by_identity: FxHashMap<usize, usize>,
    by_label: ByLabel<'a>,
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
        let (tallies, by_census, by_address, by_selector) = Default::default();
        let (territories, by_scope, crowds, by_identity, by_label) = Default::default();
        Self {
            catalog,
            tallies,
            by_census,
            by_address,
            by_selector,
            territories,
            by_scope,
            crowds,
            by_identity,
            by_label,
        }
    }

    pub fn count_node(&mut self, node: &NodeShape, step: i64) {
        self.territories.iter_mut().for_each(|territory| territory.count(node, step));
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
        let crowd = self.crowd(pod);
        let crowd = &mut self.crowds[crowd];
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
        let crowd = self.crowd(pod);
        Checks { own, counted_in: self.crowds[crowd].counted_in.clone() }
    }

    pub fn allows(&self, checks: &Checks, node: &NodeShape) -> Result<(), Misfit> {
        for &(rule, id, matches_itself) in checks.own.iter().filter(|own| own.0 != Rule::Repel) {
            let tally = &self.tallies[id];
            let pods = tally.around(node).map(|domain| domain.pods);
            match (rule, pods) {
                (Rule::Near, Some(1..)) | (Rule::Apart, None | Some(0)) | (Rule::Repel, _) => {}
                (Rule::Near, Some(_)) if matches_itself && self.is_first_of_its_kind(checks) => {}
                (Rule::Near, _) => return Err(Misfit::PodAffinity),
                (Rule::Apart, _) => return Err(Misfit::PodAntiAffinity),
                (Rule::Spread { max_skew, min_domains }, Some(pods))
                    if pods + i64::from(matches_itself) - self.lowest(tally, min_domains)
                        <= max_skew => {}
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

    fn lowest(&self, tally: &Tally<'_>, min_domains: usize) -> i64 {
        tally.territory.map_or(0, |id| tally.lowest(&self.territories[id], min_domains))
    }

    fn tally(&mut self, census: &'a Census, slots: &[Slot<'a>]) -> usize {
        let address = std::ptr::from_ref(census).addr();
        if let Some(&id) = self.by_address.get(&address) {
            return id;
        }
        let id =
            self.by_census.get(census).copied().unwrap_or_else(|| self.new_tally(census, slots));
        self.by_address.insert(address, id);
        id
    }

    fn new_tally(&mut self, census: &'a Census, slots: &[Slot<'a>]) -> usize {
        if self.tallies.is_empty() {
            for (index, slot) in slots.iter().enumerate() {
                for pod in &slot.pods {
                    let crowd = self.crowd(pod);
                    *self.crowds[crowd].places.entry((index, pod.terminating)).or_default() += 1;
                }
            }
        }
        let territory = census.spread.as_ref().map(|scope| {
            *self.by_scope.entry((&census.key, scope)).or_insert_with(|| {
                let mut territory = Territory::new(census);
                slots.iter().for_each(|slot| territory.count(&slot.node, 1));
                self.territories.push(territory);
                self.territories.len() - 1
            })
        });
        let (id, mut tally) = (self.tallies.len(), Tally::new(census, territory));
        let mut candidates: Vec<_> = match census.selector().map(|s| self.by_label.rarest(s)) {
            None => Vec::new(),
            Some(None) => (0..self.crowds.len()).collect(),
            Some(Some((key, values))) => {
                values.iter().flat_map(|value| self.by_label.under(key, value)).copied().collect()
            }
        };
        candidates.sort_unstable();
        candidates.dedup();
        for crowd in candidates {
            let crowd = &mut self.crowds[crowd];
            if census.counts(crowd.identity, self.catalog) {
                crowd.counted_in.push(id);
                for (&(index, terminating), &pods) in crowd.places.iter().filter(|(_, n)| **n > 0) {
                    count(&mut tally, &slots[index].node, terminating, pods);
                }
            }
        }
        census.selector().into_iter().for_each(|selector| self.by_selector.add(selector, id));
        self.by_census.insert(census, id);
        self.tallies.push(tally);
        id
    }

    fn crowd(&mut self, pod: &'a Tenant) -> usize {
        let (identity, number) = (&*pod.identity, self.crowds.len());
        *self.by_identity.entry(Arc::as_ptr(&pod.identity).addr()).or_insert_with(|| {
            let counts = |&id: &usize| self.tallies[id].census.counts(identity, self.catalog);
            let counted_in = self.by_selector.candidates(&identity.labels).filter(counts).collect();
            self.crowds.push(Crowd { identity, counted_in, places: FxHashMap::default() });
            identity.labels.iter().for_each(|(key, value)| self.by_label.add(key, value, number));
            number
        })
    }
}

fn count(tally: &mut Tally<'_>, node: &NodeShape, terminating: bool, pods: i64) {
    if !(terminating && tally.census.spread.is_some()) {
        tally.change(node, |domain| domain.pods += pods);
    }
}
