//! Aiming faults at the calls that a subject made in a run without them.

use std::collections::BTreeMap;

use scaleproof_world::trace::{Entry, Event, Ledger};
use strum::IntoEnumIterator;

use super::case::{Act, Case, Fault, Pause};
use super::fairness::SIZING;
use super::generate::{Generator, Theme};
use crate::call_kind::CallKind;

/// For each kind of call, the acts after whose beginning the subject made one.
pub(super) struct Sightings(BTreeMap<CallKind, Vec<usize>>);

impl Sightings {
    pub fn of(case: &Case, trace: &[Entry]) -> Self {
        let (mut seen, mut ledger) = (BTreeMap::<_, Vec<_>>::new(), Ledger::default());
        let mut steps: usize = 0;
        for entry in trace {
            match &entry.event {
                Event::Step(_) => steps += 1,
                Event::Call(call) => {
                    // The first step is the groups, and calls among the checks follow the last act.
                    let act = steps.saturating_sub(2).min(case.acts.len() - 1);
                    for kind in CallKind::iter().filter(|kind| kind.matches(call, &ledger)) {
                        let acts = seen.entry(kind).or_default();
                        acts.extend((acts.last() != Some(&act)).then_some(act));
                    }
                }
                event => ledger.apply(event),
            }
        }
        Self(seen)
    }
}

impl Generator<'_> {
    /// The case with faults at one or two of the calls.
    pub fn with_faults(&mut self, case: &Case, sightings: &Sightings) -> Case {
        // Reads are in every run, writes are where the harm is, and a decrease is the rarest write.
        let weighted = |call: &CallKind| match call {
            CallKind::Decrease => vec![*call; 12],
            _ => vec![*call; if call.is_read() { 1 } else { 3 }],
        };
        let calls: Vec<_> = sightings.0.keys().flat_map(weighted).collect();
        let mut targets = Vec::new();
        for _ in 0..self.one_of(&[1, 1, 2]) {
            let Some(&call) = self.rng.choice(&calls) else { break };
            targets.push((self.one_of(&sightings.0[&call]), call));
        }
        // From the end, so that the earlier places stay where they are.
        targets.sort();
        let mut case = case.clone();
        for (at, call) in targets.into_iter().rev() {
            self.strike(&mut case, at, call, sightings);
        }
        case
    }

    fn strike(&mut self, case: &mut Case, at: usize, call: CallKind, sightings: &Sightings) {
        let (order, cause) = (self.order(call), case.acts[at]);
        // The wait for the call stands in front of a pause, and behind a change that brings it about.
        let lead = usize::from(!matches!(cause, Act::Wait(_)));
        let mut struck = case.clone();
        struck.acts.splice(at + lead..at + lead, [Act::Arrive(call), Act::Release(call)]);
        struck.acts.insert(at, order);
        if !struck.is_fair() {
            return;
        }
        let mut release = at + lead + 2;
        for _ in 0..self.one_of(&[0, 1, 1, 1, 2]) {
            let (during, after) = self.meanwhile(&struck, call, sightings);
            let acts = [&during[..], &[Act::Release(call)], &after].concat();
            let mut longer = struck.clone();
            longer.acts.remove(release);
            if self.insert(&mut longer, release, &acts) {
                (struck, release) = (longer, release + during.len());
            }
        }
        *case = struck;
    }

    fn order(&mut self, call: CallKind) -> Act {
        use Fault::*;
        let fault = match self.one_of(&[Hold, Hold, Hold, HoldReply, LoseReply, Refuse, Throttle]) {
            Throttle if call.is_kubernetes() => Refuse,
            Hold if call.is_read() => HoldReply,
            fault => fault,
        };
        Act::Order { call, fault, every: self.one_in(2) }
    }

    /// What happens while a fault is in force, and what has to follow its end.
    fn meanwhile(
        &mut self,
        case: &Case,
        call: CallKind,
        sightings: &Sightings,
    ) -> (Vec<Act>, Vec<Act>) {
        let short = case.groups.iter().find(|group| case.is_troubled(group));
        let reads: Vec<_> = sightings.0.keys().filter(|call| call.is_read()).collect();
        let during = match (self.rng.usize(0..8), short, self.rng.choice(reads)) {
            (chance, Some(group), _) if chance <= if SIZING.contains(&call) { 4 } else { 1 } => {
                vec![Act::Deliver(group.name, self.rng.usize(1..=2))]
            }
            // A reply that goes stale while the first call lands, or is overtaken by it.
            (2..=3, _, Some(&call)) => {
                let order = Act::Order { call, fault: Fault::HoldReply, every: false };
                return (vec![order, Act::Arrive(call)], vec![Act::Release(call)]);
            }
            (4, ..) => vec![Act::Crash],
            (5, ..) => vec![Act::Wait(Pause::Scan)],
            _ => {
                use Theme::*;
                let theme = self.one_of(&[Pods, Pods, Use, Drains, Outsiders, Watches]);
                self.happening(case, theme)
            }
        };
        (during, Vec::new())
    }
}
