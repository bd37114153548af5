//! On the paused clock, a seed fixes everything.

use scaleproof::{Runner, Scenario, Verdict, trace};

use crate::{built_in, reference};

fn stored_trace(runner: &Runner, scenario: &Scenario) -> String {
    let mut bytes = Vec::new();
    runner.run(scenario).write_trace(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn the_same_seed_gives_the_same_trace_byte_for_byte() {
    let (first, second) = (reference(7), reference(7));
    // A sample from every area, since the whole suite twice is slow unoptimised.
    for scenario in built_in("not @none").into_iter().step_by(5) {
        // Another thread has other hash keys and another random state.
        let (one, other) = std::thread::scope(|scope| {
            let other = scope.spawn(|| stored_trace(&second, &scenario));
            (stored_trace(&first, &scenario), other.join().unwrap())
        });
        assert!(one == other, "{} differs between two runs", scenario.title());
    }
}

#[test]
fn another_seed_gives_another_trace() {
    let scenario = &built_in("@UP-01")[0];
    assert_ne!(reference(1).run(scenario).trace, reference(2).run(scenario).trace);
}

#[test]
fn a_stored_trace_reads_back_whole() {
    let scenario = &built_in("@PLACE-06")[0];
    let (header, entries) = trace::read(&stored_trace(&reference(3), scenario)).unwrap();
    assert_eq!((header.version, header.seed, header.scenario), (1, 3, scenario.title()));
    assert_eq!(entries, reference(3).run(scenario).trace);
}

/// The reference survives replies that it cannot read, so a verdict alone would not show one.
#[test]
fn without_a_fault_the_reference_has_nothing_to_complain_of() {
    let runner = reference(1);
    let is_basic = |id: &str| id.starts_with("UP-") || id.starts_with("DOWN-");
    let basics = built_in("@core").into_iter().filter(|scenario| is_basic(scenario.id()));
    for scenario in basics.chain(built_in("@GROUP-02 or @ATOM-01 or @PLACE-06 or @PLACE-08")) {
        let report = runner.run(&scenario);
        assert_eq!(
            (&report.verdict, &report.notes[..]),
            (&Verdict::Passed, &[][..]),
            "{}",
            scenario.title()
        );
        assert!(
            report.log.contains("INFO") && !report.log.contains("WARN"),
            "{}:\n{}",
            scenario.title(),
            report.log
        );
    }
}

#[test]
fn a_trace_of_format_version_1_still_opens_whole() {
    let stored = include_str!("../../../../fixtures/traces/version-1.jsonl");
    let (header, entries) = trace::read(stored).unwrap();
    let mut rewritten = Vec::new();
    trace::write(&mut rewritten, &header, &entries).unwrap();
    assert_eq!(String::from_utf8(rewritten).unwrap(), stored);
}

#[test]
fn the_atomic_count_is_reported_once_and_not_for_each_node() {
    let log = reference(1).run(&built_in("@ATOM-01")[2]).log;
    assert_eq!(log.matches("unneeded nodes ordinary=0 atomic=6").count(), 1, "{log}");
}
