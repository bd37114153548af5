//! One census's counts, kept up to date as pods and nodes come and go.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::peers::Census;
use crate::{Name, NodeShape};

pub(crate) struct Tally<'a> {
    pub census: &'a Census,
    /// The counted pods in all domains.
    pub total: i64,
    domains: FxHashMap<Name, Domain>,
    /// For a spread: how many of the domains that have a node have each count of pods.
    levels: BTreeMap<i64, usize>,
    populated: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Domain {
    /// Kept for spreads only.
    pub nodes: i64,
    pub pods: i64,
    /// The pods here that must be apart from the counted ones.
    pub objectors: i64,
}

impl<'a> Tally<'a> {
    pub fn new(census: &'a Census) -> Self {
        Self {
            census,
            total: 0,
            domains: FxHashMap::default(),
            levels: BTreeMap::new(),
            populated: 0,
        }
    }

    /// The counts in a node's domain, if it has the census's label.
    pub fn around(&self, node: &NodeShape) -> Option<Domain> {
        let value = node.labels.get(&self.census.key)?;
        Some(self.domains.get(value).copied().unwrap_or_default())
    }

    /// The count in the emptiest domain. Each domain that is missing counts as empty.
    pub fn lowest(&self, min_domains: usize) -> i64 {
        let lowest = self.levels.keys().next().filter(|_| self.populated >= min_domains);
        lowest.copied().unwrap_or(0)
    }

    pub fn change(&mut self, node: &NodeShape, change: impl FnOnce(&mut Domain)) {
        let Some(value) = self.census.domain_of(node) else { return };
        let domain = self.domains.entry(value.clone()).or_default();
        let before = *domain;
        change(domain);
        self.total += domain.pods - before.pods;
        if before.nodes > 0 {
            self.populated -= 1;
            match self.levels.get_mut(&before.pods) {
                Some(count @ 2..) => *count -= 1,
                _ => drop(self.levels.remove(&before.pods)),
            }
        }
        if domain.nodes > 0 {
            self.populated += 1;
            *self.levels.entry(domain.pods).or_default() += 1;
        }
    }
}
