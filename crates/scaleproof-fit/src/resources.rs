//! Amounts of cpu, memory and everything else that a node has and a pod requests.

use std::collections::BTreeMap;

use crate::{Name, QuantityError, parse_milli, parse_quantity};

/// A set of resource amounts. All arithmetic saturates.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    /// Thousandths of a core.
    pub cpu_milli: i64,
    /// Bytes of memory.
    pub memory: i64,
    /// Pod slots.
    pub pods: i64,
    /// Ephemeral storage, huge pages and extended resources, by name.
    pub other: BTreeMap<Name, i64>,
}

impl Resources {
    /// Sets one resource from its Kubernetes name and quantity. Negative amounts count as zero.
    pub fn set(&mut self, name: &str, quantity: &str) -> Result<(), QuantityError> {
        let amount = match name {
            "cpu" => parse_milli(quantity),
            _ => parse_quantity(quantity),
        }?;
        let slot = match name {
            "cpu" => &mut self.cpu_milli,
            "memory" => &mut self.memory,
            "pods" => &mut self.pods,
            _ => self.other.entry(name.into()).or_default(),
        };
        *slot = amount.max(0);
        Ok(())
    }

    /// The amount of a resource in [`Resources::other`].
    pub fn other_amount(&self, name: &str) -> i64 {
        self.other.get(name).copied().unwrap_or(0)
    }

    /// Adds every amount of `other`.
    pub fn add(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }

    /// Subtracts every amount of `other`.
    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
    }

    /// Raises every amount to at least that of `other`.
    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    #[inline]
    fn combine(&mut self, other: &Self, operation: impl Fn(i64, i64) -> i64) {
        self.cpu_milli = operation(self.cpu_milli, other.cpu_milli);
        self.memory = operation(self.memory, other.memory);
        self.pods = operation(self.pods, other.pods);
        for (name, &amount) in &other.other {
            match operation(self.other_amount(name), amount) {
                0 => self.other.remove(name),
                result => self.other.insert(name.clone(), result),
            };
        }
    }
}
