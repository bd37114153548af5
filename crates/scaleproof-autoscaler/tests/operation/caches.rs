//! When it decides: at once for a pending pod, and never on a stale cache.

use std::ops::Range;

use scaleproof::Verdict;
use scaleproof::trace::Event;

use crate::stage::{connections, options, run, runner, times_of, with_flags};
use crate::tap::{Calls, Treatment};

/// When the idle node goes, if the watches of pods that begin in `outage` get this treatment.
fn removal_despite(outage: Range<u64>, treatment: fn() -> Treatment) -> f64 {
    let subject = runner(move |wiring| {
        let outage = outage.clone();
        let kube = Calls::default().tap(wiring.kube.clone(), move |at, call| {
            let is_hit = outage.contains(&at.as_secs())
                && call.contains("/pods?")
                && call.contains("watch=true");
            if is_hit { treatment() } else { Treatment::Pass }
        });
        let life = scaleproof_autoscaler::run(options(&wiring, &[]), connections(&wiring, kube));
        async { format!("{:?}", life.await) }
    });
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 2     | 1    |
        When the autoscaler starts
        And the provision time passes
        Then node "general-2" is removed"#;
    let report = run(&subject, steps);
    assert_eq!(report.verdict, Verdict::Passed, "{}", report.log);
    times_of(&report, "TerminateInstanceInAutoScalingGroup")[0]
}

#[test]
fn nothing_is_decided_while_a_watch_fails() {
    assert!(removal_despite(0..0, || Treatment::Pass) < 630.0);
    for treatment in [|| Treatment::Refuse(500), || Treatment::Refuse(410)] {
        let at = removal_despite(300..800, treatment);
        assert!((800.0..850.0).contains(&at), "{at}");
    }
}

#[test]
fn a_watch_that_has_died_without_a_sign_is_replaced() {
    let calls = Calls::default();
    let tapped = calls.clone();
    let subject = runner(move |wiring| {
        let kube = tapped.tap(wiring.kube.clone(), |at, call| match call.contains("/pods?") {
            true if call.contains("watch=true") && at.as_secs() < 10 => Treatment::Silence,
            _ => Treatment::Pass,
        });
        let life = scaleproof_autoscaler::run(options(&wiring, &[]), connections(&wiring, kube));
        async { format!("{:?}", life.await) }
    });
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 1     | 1    |
        When the autoscaler starts
        And the workload "web" asks for 1 pod of 3 cpu
        Then the pods of "web" run, however late"#;
    let report = run(&subject, steps);
    assert_eq!(report.verdict, Verdict::Passed);
    assert!((75.0..95.0).contains(&times_of(&report, "SetDesiredCapacity")[0]));
}

#[test]
fn a_call_that_is_never_answered_does_not_hold_a_drain_for_good() {
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 2     | 1    |
        And the workloads:
          | name | cpu  | on        |
          | web  | 100m | general-2 |
        And the gate will hold one evict call
        When the autoscaler starts
        Then node "general-2" is removed"#;
    assert_eq!(run(&with_flags(&[]), steps).verdict, Verdict::Passed);
}

#[test]
fn a_pending_pod_does_not_wait_for_the_next_scan() {
    let steps = r#"
        Given the groups:
          | name    | nodes | busy |
          | general | 1     | 1    |
        When the autoscaler starts
        And the workload "web" asks for 4 pods of 3 cpu
        Then the first order for group "general" is for 4 nodes"#;
    let delay = |flags| {
        let report = run(&with_flags(flags), steps);
        assert_eq!(report.verdict, Verdict::Passed);
        let asked = report
            .trace
            .iter()
            .find(|entry| matches!(&entry.event, Event::Step(text) if text.contains("asks for")));
        times_of(&report, "SetDesiredCapacity")[0] - asked.unwrap().at().as_secs_f64()
    };
    assert!(delay(&[]) < 0.1);
    assert!(delay(&["--frequent-loops-enabled=false"]) > 9.0);
}
