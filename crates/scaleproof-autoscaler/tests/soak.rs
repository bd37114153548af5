//! A simulated day of churn and faults. It is a program of its own, since it counts every allocation.

#![allow(clippy::unwrap_used, reason = "a test's helpers fail the test")]

#[path = "support/stage.rs"]
mod stage;

use std::alloc::System;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scaleproof::{Report, Steps, Verdict};
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tokio::sync::Notify;

use crate::stage::{connections, options, run_with, runner, times_of};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FAULTS: [(&str, &str); 9] = [
    (
        "the cloud will throttle every describe-groups call",
        "the gate releases the describe-groups calls",
    ),
    ("the cloud will refuse every increase call", "the gate releases the increase calls"),
    ("the gate will lose the reply to every increase call", "the gate releases the increase calls"),
    (
        "the gate will lose the reply to every terminate call",
        "the gate releases the terminate calls",
    ),
    ("the cloud will throttle every terminate call", "the gate releases the terminate calls"),
    ("the API server will refuse every evict call", "the gate releases the evict calls"),
    ("the API server will refuse every mark call", "the gate releases the mark calls"),
    (r#"launches in group "east" fail"#, r#"launches in group "east" succeed"#),
    (r#"launches in group "west" stall"#, r#"launches in group "west" succeed"#),
];

/// Each hour brings new pods of a new shape, under one fault, and ends those of the hour before.
fn churn(hours: usize) -> String {
    let mut steps = r#"
        Given the groups:
          | name | zone       | min | max | nodes |
          | east | us-east-1a | 1   | 30  | 1     |
          | west | us-east-1b | 0   | 30  |       |
        And the workload "steady" asks for 3 pods of 300m cpu
        And a disruption budget keeps 2 pods of "steady" available
        And the workload "w0" asks for 1 pod of 100m cpu
        When the autoscaler starts
        "#
    .to_owned();
    let mut dice = fastrand::Rng::with_seed(7);
    for hour in 1..=hours {
        let (fault, cure) = FAULTS[hour % FAULTS.len()];
        let (pods, cpu, mishap) =
            (dice.u32(10..40), dice.u32(300..1500), ["never joins", "joins unready"][hour % 2]);
        if hour % 5 == 0 {
            steps += &format!("And the next instance of group \"east\" {mishap}\n");
        }
        steps += &format!(
            "And {fault}\nAnd the workload \"w{}\" is deleted\nAnd the unready time passes
            And the workload \"w{hour}\" asks for {pods} pods of {cpu}m cpu\nAnd the unready time passes
            And {cure}\nAnd the unready time passes\nThen the pods of \"w{hour}\" run, however late\n",
            hour - 1,
        );
    }
    steps + &format!(
        "When the workload \"w{hours}\" is deleted\nAnd the workload \"steady\" is deleted
        And the unready time passes\nAnd the unready time passes\nThen group \"west\" shrinks to 0 nodes
        And group \"east\" shrinks to 1 node\nAnd the autoscaler is weighed"
    )
}

/// The report, and the bytes that came free when the autoscaler was dropped at the end.
fn soak(hours: usize) -> (Report, usize) {
    let (end, weight) = (Arc::new(Notify::new()), Arc::new(Mutex::new(0)));
    let (ended, weighed) = (end.clone(), weight.clone());
    let subject = runner(move |wiring| {
        let (ended, weighed) = (ended.clone(), weighed.clone());
        async move {
            let connections = connections(&wiring, wiring.kube.clone());
            let mut life = Box::pin(scaleproof_autoscaler::run(options(&wiring, &[]), connections));
            tokio::select! { biased; end = &mut life => return format!("{end:?}"), () = ended.notified() => {} }
            let held = || ALLOCATOR.stats().bytes_allocated - ALLOCATOR.stats().bytes_deallocated;
            let before = held();
            drop(life);
            // Its tasks are dropped as they are next polled.
            tokio::time::sleep(Duration::from_millis(1)).await;
            *weighed.lock() = before - held();
            std::future::pending().await
        }
    });
    let steps =
        Steps::default().change("the autoscaler is weighed", "Drops it.", async move |_, ()| {
            end.notify_one();
            tokio::time::sleep(Duration::from_millis(5)).await;
            Ok(())
        });
    let report = run_with(&subject, &churn(hours), &steps);
    assert_eq!(report.verdict, Verdict::Passed);
    (report, *weight.lock())
}

#[test]
fn a_day_breaks_no_invariant_and_leaves_no_more_in_memory_than_three_hours() {
    let ((_, early), (day, late)) = (soak(3), soak(24));
    let removals = times_of(&day, "TerminateInstanceInAutoScalingGroup").len();
    println!(
        "{early} bytes after 3 hours, {late} after {:?} and {removals} terminates",
        day.duration
    );
    assert!(day.duration >= Duration::from_hours(24) && removals > 50);
    assert!(early > 50_000 && late < early + early / 10, "{early} bytes, and then {late}");
}
