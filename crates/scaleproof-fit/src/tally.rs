//! One census's counts, kept up to date as pods and nodes come and go.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::peers::Census;
use crate::{Name, NodeShape};

pub(crate) struct Tally<'a> {
    pub census: &'a Census,
    /// For a spread, the place of its [`Territory`].
    pub territory: Option<usize>,
    /// The counted pods in all domains.
    pub total: i64,
    domains: FxHashMap<Name, Domain>,
    /// For a spread: how many domains have each count of pods, apart from none.
    levels: BTreeMap<i64, usize>,
    occupied: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Domain {
    pub pods: i64,
    /// The pods here that must be apart from the counted ones.
    pub objectors: i64,
}

/// The domains that have a node. Spreads that differ only in their pods share one.
pub(crate) struct Territory<'a> {
    census: &'a Census,
    nodes: FxHashMap<Name, i64>,
}

impl<'a> Tally<'a> {
    pub fn new(census: &'a Census, territory: Option<usize>) -> Self {
        let (total, domains, levels, occupied) = Default::default();
        Self { census, territory, total, domains, levels, occupied }
    }

    /// The counts in a node's domain, if it has the census's label.
    pub fn around(&self, node: &NodeShape) -> Option<Domain> {
        let value = node.labels.get(&self.census.key)?;
        Some(self.domains.get(value).copied().unwrap_or_default())
    }

    /// The count in the emptiest of a territory's domains. Each that is missing counts as empty.
    pub fn lowest(&self, territory: &Territory<'_>, min_domains: usize) -> i64 {
        let none_is_empty = self.occupied >= territory.nodes.len().max(min_domains);
        self.levels.keys().next().filter(|_| none_is_empty).copied().unwrap_or(0)
    }

    pub fn change(&mut self, node: &NodeShape, change: impl FnOnce(&mut Domain)) {
        let Some(value) = self.census.domain_of(node) else { return };
        let domain = self.domains.entry(value.clone()).or_default();
        let before = domain.pods;
        change(domain);
        self.total += domain.pods - before;
        if self.territory.is_none() {
            return;
        }
        if before > 0 {
            self.occupied -= 1;
            match self.levels.get_mut(&before) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(self.levels.remove(&before)),
            }
        }
        if domain.pods > 0 {
            self.occupied += 1;
            *self.levels.entry(domain.pods).or_default() += 1;
        }
    }
}

impl<'a> Territory<'a> {
    pub fn new(census: &'a Census) -> Self {
        Self { census, nodes: FxHashMap::default() }
    }

    pub fn count(&mut self, node: &NodeShape, step: i64) {
        let Some(value) = self.census.domain_of(node) else { return };
        let nodes = self.nodes.entry(value.clone()).or_default();
        *nodes += step;
        if *nodes == 0 {
            self.nodes.remove(value);
        }
    }
}
