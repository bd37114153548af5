//! The autoscaler in the harness's world, on the paused clock.
#![allow(dead_code, reason = "each test program uses a part")]

use clap::Parser;
use scaleproof::trace::{Call, Entry, Event};
use scaleproof::{Interrupt, Profile, Report, Runner, Source, Steps, Subject, Suite, Wiring};
use scaleproof_autoscaler::{Connections, Options};

pub fn runner<F: Future<Output = String> + 'static>(
    program: impl Fn(Wiring) -> F + Send + Sync + 'static,
) -> Runner {
    let subject = Subject::in_memory(Profile::load("reference").unwrap(), program).unwrap();
    Runner::new(subject, 1, Interrupt::default())
}

/// The flags of the reference's profile, and then these.
pub fn options(wiring: &Wiring, flags: &[&str]) -> Options {
    Options::parse_from(wiring.argv.iter().map(String::as_str).chain(flags.iter().copied()))
}

pub fn connections(wiring: &Wiring, kube: kube::Client) -> Connections {
    Connections { kube, aws: wiring.aws.clone(), started_at: wiring.started_at }
}

pub fn with_flags(flags: &'static [&'static str]) -> Runner {
    runner(async move |wiring| {
        let connections = connections(&wiring, wiring.kube.clone());
        let Err(error) = scaleproof_autoscaler::run(options(&wiring, flags), connections).await;
        error.to_string()
    })
}

pub fn run(runner: &Runner, steps: &str) -> Report {
    run_with(runner, steps, &Steps::default())
}

pub fn run_with(runner: &Runner, text: &str, steps: &Steps) -> Report {
    let source = Source::new("test.feature", &format!("Feature: Test\nScenario: Test\n{text}"));
    runner.run(&Suite::parse_with(&[source.unwrap()], steps).unwrap().scenarios()[0])
}

pub fn calls(report: &Report) -> impl Iterator<Item = (&Entry, &Call)> {
    report.trace.iter().filter_map(|entry| match &entry.event {
        Event::Call(call) => Some((entry, call)),
        _ => None,
    })
}

/// The seconds at which calls of this operation were made.
pub fn times_of(report: &Report, operation: &str) -> Vec<f64> {
    let made = calls(report).filter(|(_, call)| call.operation() == operation);
    made.map(|(entry, _)| entry.at().as_secs_f64()).collect()
}
