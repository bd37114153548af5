//! What one plan leaves for the next.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use scaleproof_fit::Name;

use crate::backoff::Backoffs;
use crate::cluster::Site;
use crate::cooldown::Cooldowns;
use crate::launches::LaunchHistory;
use crate::scale_up::Sample;
use crate::{CooldownCause, Outcome, Pass, RemovalCriteria, Setback, Settings};

/// The planner's state between loops. Losing it in a restart only delays decisions.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    /// The unneeded nodes and their clocks.
    pub criteria: RemovalCriteria,
    pub(crate) cooldowns: Cooldowns,
    pub(crate) backoffs: Backoffs,
    pub(crate) launches: BTreeMap<Name, LaunchHistory>,
    /// What each group's real nodes were last seen to be like.
    pub(crate) samples: BTreeMap<Name, Sample>,
    /// For each pending pod, the group whose upcoming nodes it was last counted on.
    pub(crate) promises: FxHashMap<Name, Name>,
    /// For each node with the hard taint and no removal in flight, since when that is so.
    pub(crate) abandoned_since: BTreeMap<Name, Timestamp>,
    /// For each guarded group, since when no decrease has been in flight.
    pub(crate) guards_quiet_since: BTreeMap<Name, Timestamp>,
    /// When placeholders were last being given up, in the groups where that call could still land.
    pub(crate) lowered: BTreeMap<Name, Timestamp>,
}

impl Memory {
    /// Takes note of how a piece of work ended.
    pub fn record(&mut self, outcome: Outcome, at: Timestamp, settings: &Settings) {
        match outcome {
            Outcome::Grew(group) => {
                self.cooldowns.start(CooldownCause::AfterAdd, group, at, settings)
            }
            Outcome::GrowthFailed(group) => {
                self.backoffs.fail(group, Setback::Refused, at, settings)
            }
            Outcome::RemovalFailed(group) => {
                self.cooldowns.start(CooldownCause::AfterFailure, group, at, settings)
            }
        }
    }

    /// Whether a node's instance has launched, and the node is still expected to become ready.
    pub(crate) fn awaits(&self, site: &Site<'_>) -> bool {
        // It is asked of every node, and a ready one never is.
        !site.ready
            && site.member.is_some_and(|(group, instance)| {
                self.launches.get(&group.name).is_some_and(|history| history.awaits(&instance.id))
            })
    }

    /// Backoffs are kept: a created group that failed is deleted, and must not come straight back.
    pub(crate) fn forget_absent_groups(&mut self, pass: Pass<'_>) {
        let present: BTreeSet<_> = pass.snapshot.groups.iter().map(|group| &group.name).collect();
        self.launches.retain(|group, _| present.contains(group));
        self.samples.retain(|group, _| present.contains(group));
    }
}
