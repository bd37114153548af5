//! Generated worlds must convict each defective variant, and leave the reference alone.

use std::thread::available_parallelism;
use std::time::Instant;

use regex::Regex;
use scaleproof::{Exploration, Limits, Runner, Source, Suite, Verdict};

use crate::reference;

/// How many seeds each variant is searched with. Nightly CI raises it.
const SEEDS: &str = "SCALEPROOF_TEST_SEEDS";
const MOST_STEPS: usize = 15;
const MOST_WORLDS: u64 = 2000;

fn explore(runner: &Runner, worlds: u64) -> Exploration {
    let limits = Limits { worlds: Some(worlds), first_failure: true, ..Limits::default() };
    runner.explore(limits, available_parallelism().unwrap(), |_, _| ())
}

/// Checks that a search ends at a small feature file, which the variant fails and the reference passes.
pub fn assert_found(variant: fn(u64) -> Runner, symptom: &str) {
    for seed in 1..=std::env::var(SEEDS).map_or(1, |count| count.parse().unwrap()) {
        let (runner, began) = (variant(seed), Instant::now());
        let Exploration { findings, counts, .. } = explore(&runner, MOST_WORLDS);
        let finding = findings.first().unwrap_or_else(|| panic!("seed {seed}: {counts}"));
        let (text, steps) = (finding.feature("FOUND-01"), finding.steps());
        println!("seed {seed}: {counts}; {steps} steps after {:.1?}", began.elapsed());
        assert!(Regex::new(symptom).unwrap().is_match(&finding.symptom), "{text}");
        assert!(finding.confirmed && steps <= MOST_STEPS, "{text}");

        let suite = Suite::parse(&[Source::new("found.feature", &text).unwrap()]).unwrap();
        let scenario = &suite.scenarios()[0];
        assert_eq!(runner.run(scenario).verdict.word(), "failed", "{text}");
        let verdict = reference(seed).run(scenario).verdict;
        assert!(!matches!(verdict, Verdict::Failed(_)), "{text}\n{verdict}");
    }
}

#[test]
fn the_reference_survives_a_fixed_set_of_worlds() {
    let Exploration { findings, counts, .. } = explore(&reference(1), 120);
    if let Some(finding) = findings.first() {
        panic!("{}\n{}", finding.feature("FOUND-01"), finding.report.verdict);
    }
    assert_eq!(counts.worlds(), 120);
    assert!(counts.passed >= 100, "{counts:?}");
}

#[test]
fn a_seed_decides_the_worlds() {
    let first_world = |seed| explore(&reference(seed), 1).sample.unwrap().0;
    assert_eq!(first_world(1), first_world(1));
    assert_ne!(first_world(1), first_world(2));
}
