//! Seeded choices.

use std::ops::RangeInclusive;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        self.0.usize(range)
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.0.u8(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.0.choice(options).unwrap().clone()
    }

    pub fn maybe<T>(&mut self, percent: u8, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.chance(percent).then(|| make(self))
    }

    /// One thing, or less often two.
    pub fn few<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.pick(&[1, 1, 2])).map(|_| make(self)).collect()
    }

    /// One of the options, or less often two different ones.
    pub fn few_of<T: Clone + PartialEq>(&mut self, options: &[T]) -> Vec<T> {
        let mut picked = self.few(|dice| dice.pick(options));
        picked.dedup();
        picked
    }
}
