//! The seam between observing and acting.

use jiff::Timestamp;
use scaleproof_planner::{Inquiry, Memory, Phase, Plan, Settings, Snapshot};

use crate::Ledger;

/// Makes each loop's plan. Wrap [`Planner`] to watch or alter decisions.
pub trait Decide {
    /// Decides what to do now.
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan;
}

/// All that one loop knows.
pub struct Inputs<'a> {
    /// The cluster and the cloud as just observed.
    pub snapshot: Snapshot,
    /// What earlier plans left for this one.
    pub memory: &'a mut Memory,
    /// The settings from the flags.
    pub settings: &'a Settings,
    /// The present time.
    pub now: Timestamp,
    /// The work in flight, live. It may have moved on since the snapshot's sizes were read.
    pub ledger: &'a Ledger,
    /// Times the planner's phases.
    pub on_phase: &'a mut dyn FnMut(Phase),
}

/// Decides by [`scaleproof_planner::plan`] alone.
#[derive(Debug, Clone, Copy, Default)]
pub struct Planner;

impl Decide for Planner {
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan {
        let Inputs { snapshot, memory, settings, now, on_phase, .. } = inputs;
        let inquiry = Inquiry { explain: &[], on_phase };
        scaleproof_planner::plan_with(snapshot, memory, settings, *now, inquiry)
    }
}
