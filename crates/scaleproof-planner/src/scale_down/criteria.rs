//! When an unneeded node becomes removable.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use scaleproof_fit::Name;

use crate::time::after;
use crate::{Node, Stay};

/// The last known unneeded nodes. Questions are answered from past updates alone.
#[derive(Debug, Clone, Default)]
pub struct RemovalCriteria {
    /// For each unneeded node, the first update of its present unbroken run.
    pub unneeded_since: FxHashMap<Name, Timestamp>,
    unneeded: Vec<Unneeded>,
    headroom: Headroom,
}

/// Unneeded nodes that can only go together: one ordinary node, or a whole atomic group.
#[derive(Debug, Clone)]
pub struct Unneeded {
    /// Their group.
    pub group: Name,
    /// Whether the group is atomic.
    pub atomic: bool,
    /// The nodes.
    pub nodes: Vec<UnneededNode>,
}

/// A node whose pods all fit elsewhere.
#[derive(Debug, Clone)]
pub struct UnneededNode {
    /// The node as it was at the update.
    pub node: Arc<Node>,
    /// Its instance.
    pub instance: Name,
    /// The pods that must leave before it goes.
    pub pods: Vec<Name>,
    /// The unneeded or the unready time, as its readiness and its group's tags decide.
    pub wait: Duration,
}

/// How much can go before a minimum is reached, with deletions in flight already taken off.
#[derive(Debug, Clone, Default)]
pub struct Headroom {
    /// Real instances above each group's minimum.
    pub instances: BTreeMap<Name, usize>,
    /// Thousandths of a core above the cluster's minimum.
    pub cpu_milli: i64,
    /// Bytes above the cluster's minimum.
    pub memory: i64,
}

impl RemovalCriteria {
    /// Records the nodes that are unneeded at `now`. Any other node's clock is reset.
    pub fn update(&mut self, mut unneeded: Vec<Unneeded>, headroom: Headroom, now: Timestamp) {
        self.unneeded_since = (unneeded.iter().flat_map(|unit| &unit.nodes))
            .map(|member| member.node.name())
            .map(|name| (name.clone(), self.unneeded_since.get(name).copied().unwrap_or(now)))
            .collect();
        // Where a minimum lets only some go, those that disturb no pod come first.
        unneeded.sort_by_key(|unit| unit.nodes.iter().any(|member| !member.pods.is_empty()));
        self.unneeded = unneeded;
        self.headroom = headroom;
    }

    /// For each unneeded unit, whether it may go at `time`. Those that may can all go together.
    pub fn removable_at(&self, time: Timestamp) -> Vec<(&Unneeded, Result<(), Stay>)> {
        let mut headroom = self.headroom.clone();
        (self.unneeded.iter())
            .map(|unit| (unit, self.ripe(unit, time).and_then(|()| headroom.take(unit))))
            .collect()
    }

    /// The same once all have waited long enough, with those that have by `now` going first.
    pub fn removable_in_time(&self, now: Timestamp) -> Vec<(&Unneeded, Result<(), Stay>)> {
        let (mut headroom, mut units) = (self.headroom.clone(), Vec::from_iter(&self.unneeded));
        units.sort_by_cached_key(|unit| self.ripe(unit, now).is_err());
        units.into_iter().map(|unit| (unit, headroom.take(unit))).collect()
    }

    fn ripe(&self, unit: &Unneeded, time: Timestamp) -> Result<(), Stay> {
        let due = unit.nodes.iter().map(|member| {
            let since = self.unneeded_since.get(member.node.name());
            after(since.copied().unwrap_or(time), member.wait)
        });
        match due.max() {
            Some(due) if time <= due => Err(Stay::UnneededUntil(due)),
            _ => Ok(()),
        }
    }
}

impl Headroom {
    fn take(&mut self, unit: &Unneeded) -> Result<(), Stay> {
        let instances = (self.instances.get_mut(&unit.group))
            .filter(|instances| **instances >= unit.nodes.len())
            .ok_or(Stay::GroupMinimum)?;
        let (mut cpu_milli, mut memory) = (self.cpu_milli, self.memory);
        for member in &unit.nodes {
            cpu_milli = cpu_milli.saturating_sub(member.node.shape.capacity.cpu_milli);
            memory = memory.saturating_sub(member.node.shape.capacity.memory);
        }
        if cpu_milli < 0 {
            return Err(Stay::CpuMinimum);
        }
        if memory < 0 {
            return Err(Stay::MemoryMinimum);
        }
        *instances -= unit.nodes.len();
        (self.cpu_milli, self.memory) = (cpu_milli, memory);
        Ok(())
    }
}
