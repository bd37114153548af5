//! The reference with one defect each. Every founding feature must catch its own, and so must
//! an exploration.

use std::collections::BTreeMap;

use clap::Parser;
use jiff::Timestamp;
use scaleproof::{Interrupt, Runner, Subject, Verdict, Wiring};
use scaleproof_autoscaler::{Connections, Decide, Inputs, Options, Planner};
use scaleproof_fit::Name;
use scaleproof_planner::{Instance, InstanceState, Plan};

use crate::exploring::assert_found;
use crate::{built_in, reference_profile};

/// Reads the deletions in flight after the sizes, instead of before.
#[derive(Default)]
struct LateActuationStatus;

impl Decide for LateActuationStatus {
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan {
        let snapshot = &mut inputs.snapshot;
        let early = std::mem::replace(&mut snapshot.actuation, inputs.ledger.status()).deletions;
        let late = &snapshot.actuation.deletions;
        // The taint on the node of a finished deletion is a second guard, which this variant lacks.
        let finished = |id: &Name| early.contains_key(id) && !late.contains_key(id);
        snapshot.nodes.retain(|node| !node.instance.as_ref().is_some_and(finished));
        Planner.decide(inputs)
    }
}

/// Keeps the first time at which a node was unneeded, whatever happens afterwards.
#[derive(Default)]
struct ClockNeverResets(BTreeMap<Name, Timestamp>);

impl Decide for ClockNeverResets {
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan {
        inputs.memory.criteria.unneeded_since.extend(self.0.clone());
        let plan = Planner.decide(inputs);
        self.0.extend(inputs.memory.criteria.unneeded_since.clone());
        plan
    }
}

/// Deletes no group while scale-down is in cooldown.
#[derive(Default)]
struct CooldownKeepsGroups;

impl Decide for CooldownKeepsGroups {
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan {
        let mut plan = Planner.decide(inputs);
        if plan.cooldown.is_some() {
            plan.group_deletions.clear();
        }
        plan
    }
}

/// Counts atomic groups against the cap on unneeded nodes.
#[derive(Default)]
struct CapCountsAtomicGroups;

impl Decide for CapCountsAtomicGroups {
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan {
        let mut plan = Planner.decide(inputs);
        let room = inputs.settings.max_unneeded_nodes.saturating_sub(plan.unneeded.ordinary);
        plan.removals.retain(|removal| !removal.atomic || removal.nodes.len() <= room);
        plan
    }
}

/// Takes placeholders for instances that are on their way.
#[derive(Default)]
struct PlaceholdersAreReal;

impl Decide for PlaceholdersAreReal {
    fn decide(&mut self, inputs: &mut Inputs<'_>) -> Plan {
        for group in &mut inputs.snapshot.groups {
            for number in group.live()..group.desired {
                let id = format!("placeholder-{}-{number}", group.name).into();
                group.instances.push(Instance {
                    id,
                    state: InstanceState::Pending,
                    protected: false,
                });
            }
        }
        let mut plan = Planner.decide(inputs);
        plan.unjoined.retain(|unjoined| !unjoined.instance.starts_with("placeholder"));
        plan
    }
}

fn variant<D: Decide + Default + 'static>(seed: u64) -> Runner {
    let program = async |Wiring { argv, kube, aws, started_at }| {
        let connections = Connections { kube, aws, started_at };
        let Err(error) =
            scaleproof_autoscaler::run_with(Options::parse_from(argv), connections, D::default())
                .await;
        error.to_string()
    };
    Runner::new(
        Subject::in_memory(reference_profile(), program).unwrap(),
        seed,
        Interrupt::default(),
    )
}

/// Checks that the variant fails exactly these scenarios of a feature, each by a rule that mentions `rule`.
fn assert_caught<D: Decide + Default + 'static>(feature: &str, expected: &[&str], rule: &str) {
    let variant = variant::<D>(1);
    let mut failed = Vec::new();
    for scenario in built_in(feature) {
        if let Verdict::Failed(failure) = variant.run(&scenario).verdict {
            assert!(failure.rule.contains(rule), "{}: {failure}", scenario.title());
            assert!(!failure.evidence.is_empty(), "{}: {failure}", scenario.title());
            failed.push(scenario.id().to_owned());
        }
    }
    assert_eq!(failed, expected);
}

#[test]
fn a_late_actuation_status_breaks_the_minimum() {
    let races = ["SNAP-01.1", "SNAP-01.2", "SNAP-01.3", "SNAP-02"];
    assert_caught::<LateActuationStatus>("@actuation-snapshot", &races, "invariant 2");
}

#[test]
fn a_clock_that_never_resets_removes_a_node_early() {
    assert_caught::<ClockNeverResets>(
        "@removal-criteria",
        &["CRIT-03"],
        "once the unneeded time has passed",
    );
}

#[test]
fn a_cooldown_that_keeps_groups_is_caught_for_each_cause() {
    assert_caught::<CooldownKeepsGroups>(
        "@group-removal",
        &["GROUP-04", "GROUP-05", "GROUP-06"],
        "is deleted",
    );
}

#[test]
fn a_cap_that_counts_atomic_groups_starves_those_above_it() {
    assert_caught::<CapCountsAtomicGroups>("@atomic-groups", &["ATOM-01.3", "ATOM-05"], "training");
}

#[test]
fn placeholders_taken_for_real_are_never_given_up() {
    let stuck = ["PLACE-01.1", "PLACE-01.2", "PLACE-01.3", "PLACE-02", "PLACE-05", "PLACE-08"];
    assert_caught::<PlaceholdersAreReal>(
        "@placeholders and not (@API-08 or @API-11 or @INST-08 or @BACK-07 or @PLACE-11)",
        &stuck,
        "desired capacity",
    );
    assert_caught::<PlaceholdersAreReal>("@API-11", &["API-11"], "is given up");
    assert_caught::<PlaceholdersAreReal>("@PLACE-11", &["PLACE-11"], "invariant 2");
}

#[test]
fn exploring_finds_the_late_actuation_status() {
    assert_found(variant::<LateActuationStatus>, "invariant 2");
}

#[test]
fn exploring_finds_the_clock_that_never_resets() {
    assert_found(variant::<ClockNeverResets>, "once the unneeded time has passed");
}

#[test]
fn exploring_finds_the_cooldown_that_keeps_groups() {
    assert_found(variant::<CooldownKeepsGroups>, "is deleted");
}

#[test]
fn exploring_finds_the_cap_that_counts_atomic_groups() {
    assert_found(variant::<CapCountsAtomicGroups>, "idle nodes");
}

#[test]
fn exploring_finds_the_placeholders_taken_for_real() {
    assert_found(variant::<PlaceholdersAreReal>, "given up|the pods of");
}
