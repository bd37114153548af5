//! The harness on trial: it must convict the guilty, and say the same thing every time.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

mod checks;
mod defects;
mod exploring;
mod floods;
mod foresight;
mod idle;
mod input;
mod own_steps;
mod replay;
mod rogues;
mod slow_machines;

use scaleproof::{Interrupt, Profile, Report, Runner, Source, Subject, Suite, Wiring};

fn reference_profile() -> Profile {
    Profile::load("reference").unwrap()
}

/// A runner for an in-memory subject that has the reference's profile.
fn runner<F: Future<Output = String> + 'static>(
    program: impl Fn(Wiring) -> F + Send + Sync + 'static,
) -> Runner {
    Runner::new(Subject::in_memory(reference_profile(), program).unwrap(), 1, Interrupt::default())
}

fn reference(seed: u64) -> Runner {
    Runner::new(Subject::reference(reference_profile()).unwrap(), seed, Interrupt::default())
}

/// The built-in scenarios with these tags, except the one with 1,000 nodes: it is slow unoptimised.
fn built_in(tags: &str) -> Vec<scaleproof::Scenario> {
    let suite = Suite::built_in().unwrap().select(Some(&tags.parse().unwrap()), None);
    let scenarios: Vec<_> = suite
        .scenarios()
        .iter()
        .filter(|each| !each.title().contains("1000 nodes"))
        .cloned()
        .collect();
    assert!(!scenarios.is_empty(), "no scenario matches {tags}");
    scenarios
}

/// Runs a scenario made of these steps.
fn run_steps(runner: &Runner, steps: &str) -> Report {
    let source =
        Source::new("test.feature", &format!("Feature: Test\nScenario: Test\n{steps}")).unwrap();
    runner.run(&Suite::parse(&[source]).unwrap().scenarios()[0])
}
