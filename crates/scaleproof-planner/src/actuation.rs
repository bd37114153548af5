//! What the planner is told about the carrying out of its earlier plans.

use std::collections::{BTreeMap, BTreeSet};

use scaleproof_fit::Name;

use crate::Group;

/// The work in flight at one instant. It is a plain copy, so it cannot change under a decision.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ActuationStatus {
    /// Deletions that were approved and have not ended, by instance id.
    pub deletions: BTreeMap<Name, Deletion>,
    /// The one operation that each group is undergoing, by group name.
    pub operations: BTreeMap<Name, GroupOperation>,
    /// Nodes whose abandoned hard taint is being lifted.
    pub unmarking: BTreeSet<Name>,
    /// Nodes that may have been given the soft taint, whether or not the node cache shows it yet.
    pub soft_marked: BTreeSet<Name>,
}

/// One instance on its way out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Deletion {
    /// Whether pods have to be evicted first.
    pub drains: bool,
    /// Whether it counts against the parallelism limits.
    pub limited: bool,
}

/// A change to a whole group that has been started and has not ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GroupOperation {
    /// The group is being created with, or raised to, this desired capacity.
    Grow(u32),
    /// Its placeholders are being given up.
    GiveUp,
    /// Scale-in protection is being lifted from its instances.
    LiftProtection,
    /// It is being deleted.
    Delete,
}

/// How a piece of work ended, where later plans depend on it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Outcome {
    /// The cloud accepted a scale-up or the creation of this group.
    Grew(Name),
    /// The cloud did not accept a scale-up or the creation of this group.
    GrowthFailed(Name),
    /// A node of this group could not be marked, drained or terminated.
    RemovalFailed(Name),
}

impl ActuationStatus {
    /// The desired capacity that is on its way to the cloud for this group.
    pub(crate) fn growing_to(&self, group: &str) -> Option<u32> {
        match self.operations.get(group) {
            Some(GroupOperation::Grow(desired)) => Some(*desired),
            _ => None,
        }
    }

    /// How many of the instances that `group` lists as live are being deleted.
    pub(crate) fn deletions_in(&self, group: &Group) -> u32 {
        group.count(|i| i.state.is_live() && self.deletions.contains_key(&i.id))
    }
}
