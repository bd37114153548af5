//! Finding the few selectors that some labels may match, among thousands.

use rustc_hash::FxHashMap;

use crate::{Labels, Selector};

/// Numbers, filed by label.
#[derive(Default)]
pub(crate) struct ByLabel<'a>(FxHashMap<&'a str, FxHashMap<&'a str, Vec<usize>>>);

/// Numbered selectors. Each is filed under a label that it requires, if it requires any.
#[derive(Default)]
pub struct SelectorIndex<'a> {
    anchored: ByLabel<'a>,
    loose: Vec<usize>,
}

impl<'a> ByLabel<'a> {
    pub fn add(&mut self, key: &'a str, value: &'a str, number: usize) {
        let numbers = self.0.entry(key).or_default().entry(value).or_default();
        if numbers.last() != Some(&number) {
            numbers.push(number);
        }
    }

    pub fn under(&self, key: &str, value: &str) -> &[usize] {
        self.0.get(key).and_then(|values| values.get(value)).map_or(&[], Vec::as_slice)
    }

    /// Of the labels that a selector requires, the one that has the fewest numbers here.
    pub fn rarest<'s>(&self, selector: &'s Selector) -> Option<(&'s str, &'s [crate::Name])> {
        selector.required().min_by_key(|(key, values)| -> usize {
            values.iter().map(|value| self.under(key, value).len()).sum()
        })
    }
}

impl<'a> SelectorIndex<'a> {
    /// Adds a selector.
    pub fn add(&mut self, selector: &'a Selector, number: usize) {
        match self.anchored.rarest(selector) {
            Some((key, values)) => {
                values.iter().for_each(|value| self.anchored.add(key, value, number))
            }
            None => self.loose.push(number),
        }
    }

    /// The numbers of all selectors that match, and of some others. None comes twice.
    pub fn candidates<'s>(&'s self, labels: &'s Labels) -> impl Iterator<Item = usize> + 's {
        let anchored = labels.iter().flat_map(|(key, value)| self.anchored.under(key, value));
        anchored.chain(&self.loose).copied()
    }
}
