//! Choosing among the groups that could grow.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{Expander, Group, Pass};

/// A scale-up that one group could make.
pub(super) struct Offer<'a> {
    /// The group's place among the sources.
    pub(super) source: usize,
    pub(super) group: &'a Group,
    pub(super) nodes: u32,
    pub(super) pods: usize,
    /// The places of the batches that it helps.
    pub(super) batches: Vec<usize>,
    /// The idle share of the new cpu plus the idle share of the new memory.
    pub(super) waste: f64,
}

/// Each expander breaks the ties of the one before. Last come the most pods, and the first name.
pub(super) fn choose<'a>(pass: Pass<'_>, offers: Vec<Offer<'a>>) -> Option<Offer<'a>> {
    let cost = |expander: &Expander, offer: &Offer| match expander {
        // Rounded, so that equal shares of different sizes tie.
        Expander::LeastWaste => (offer.waste * 1e9).round() as i128,
        Expander::MostPods => -(offer.pods as i128),
        Expander::LeastNodes => offer.nodes.into(),
        Expander::Priority => offer.group.priority.map_or(i128::MAX, |rank| -i128::from(rank)),
        Expander::Random => FxBuildHasher.hash_one((&offer.group.name, pass.now)).into(),
    };
    let expanders = pass.settings.growth.expanders.iter().chain(&[Expander::MostPods]);
    offers.into_iter().min_by_key(|offer| -> Vec<_> {
        expanders.clone().map(|expander| cost(expander, offer)).collect()
    })
}
