//! Real Cluster Autoscaler builds must get the verdicts that their source explains.
//!
//! Each test takes its build's path from an environment variable, and is skipped without it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use parking_lot::Mutex;
use scaleproof::{Capability, Interrupt, RunOptions, Suite, Verdict};

struct Build {
    variable: &'static str,
    flags: &'static [&'static str],
    /// docs/cluster-autoscaler.md gives the cause of each.
    fails: &'static [&'static str],
}

const BUILDS: [Build; 2] = [
    Build {
        variable: "CLUSTER_AUTOSCALER_1_30_7",
        flags: &[],
        fails: &["PLACE-01.4", "PLACE-06", "PLACE-07", "UP-07"],
    },
    Build {
        variable: "CLUSTER_AUTOSCALER_1_36",
        flags: &[],
        fails: &[
            "CRIT-10.1",
            "CRIT-10.2",
            "CRIT-10.3",
            "CRIT-10.4",
            "PLACE-01.4",
            "PLACE-06",
            "PLACE-07",
        ],
    },
];

fn main() -> std::io::Result<ExitCode> {
    let interrupt = Interrupt::on_signals()?;
    let trials = BUILDS.map(|build| {
        let interrupt = interrupt.clone();
        Trial::ignorable_test(build.variable.to_lowercase(), move || {
            match std::env::var_os(build.variable) {
                Some(binary) => {
                    judge(&build, binary.into(), interrupt).map(|()| Completion::Completed)
                }
                None => Ok(Completion::ignored_with(format!(
                    "skipped: {} does not name a build",
                    build.variable
                ))),
            }
        })
    });
    // Each run fills the machine by itself.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    Ok(libtest_mimic::run(&arguments, trials.into()).exit_code())
}

fn judge(build: &Build, binary: PathBuf, interrupt: Interrupt) -> Result<(), Failed> {
    let flags = build.flags.iter().map(|flag| (*flag).to_owned()).collect();
    let options = RunOptions {
        subject: "cluster-autoscaler".to_owned(),
        binary: Some(binary),
        backends: RunOptions::parse_from(["scaleproof"]).backends,
        seed: 1,
        out: None,
        flags,
    };
    let (runner, suite) = (options.runner(interrupt)?, Suite::built_in()?);
    runner.preflight()?;
    let surprises = Mutex::new(BTreeSet::new());
    runner.run_all(
        suite.scenarios(),
        runner.default_jobs(),
        |_| {},
        |scenario, report| {
            let lacking = scenario
                .capabilities()
                .any(|each| matches!(each, Capability::AtomicGroups | Capability::GroupRemoval));
            let expected = match report.verdict {
                Verdict::Passed => !lacking && !build.fails.contains(&scenario.id()),
                Verdict::Failed(_) => build.fails.contains(&scenario.id()),
                Verdict::Skipped(_) => lacking,
                Verdict::Inconclusive(_) => false,
            };
            if !expected {
                surprises.lock().insert(format!(
                    "{} {}\n{}",
                    report.verdict.word(),
                    scenario.title(),
                    report.verdict
                ));
            }
        },
    );
    match Vec::from_iter(surprises.into_inner()).join("\n\n") {
        _ if runner.is_interrupted() => Err("interrupted".into()),
        surprises if surprises.is_empty() => Ok(()),
        surprises => Err(surprises.into()),
    }
}
