//! A suite under `cargo test`, with one test for each scenario.

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::{
    BackendOptions, Interrupt, RunOptions, Runner, Scenario, SetupError, SourceError, Suite,
    Verdict,
};

/// The `main` of a test target that has `harness = false`.
///
/// Tests are named `file::ID name`. The `SCALEPROOF_*` variables choose the subject and the backends. A skipped
/// scenario is an ignored test, unless it is `@core`; an inconclusive one fails.
pub fn test_main(suite: Result<Suite, SourceError>) -> ExitCode {
    let mut arguments = Arguments::from_args();
    let mut options = RunOptions::parse_from(["scaleproof"]);
    if arguments.list {
        options.backends = BackendOptions::default();
    }
    let prepare = || -> Result<_, SetupError> {
        let (suite, runner) = (suite?, options.runner(Interrupt::on_signals()?)?);
        if !arguments.list {
            runner.preflight().map_err(SetupError::Preflight)?;
        }
        Ok((suite, runner))
    };
    let (suite, runner) = match prepare() {
        Ok(prepared) => prepared,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::from(2);
        }
    };
    arguments.test_threads.get_or_insert(runner.default_jobs().get());
    let trials = suite.scenarios().iter().cloned().map(|scenario| {
        let file = Path::new(&scenario.file)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let (runner, out) = (runner.clone(), options.out.clone());
        Trial::ignorable_test(format!("{file}::{}", scenario.title()), move || {
            run(&runner, &scenario, out.as_deref())
        })
    });
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}

fn run(runner: &Runner, scenario: &Scenario, out: Option<&Path>) -> Result<Completion, Failed> {
    let report = runner.run(scenario);
    if let Some(out) = out {
        report.save(&out.join(scenario.id()))?;
    }
    match report.verdict {
        Verdict::Passed => Ok(Completion::Completed),
        Verdict::Skipped(reason) if !scenario.is_core() => Ok(Completion::ignored_with(reason)),
        verdict => Err(format!("{} at {}\n{verdict}", verdict.word(), scenario.place()).into()),
    }
}
