//! `scaleproof run`.

use std::io;
use std::num::NonZeroUsize;

use parking_lot::Mutex;

use super::Selection;
use super::outcome::{self, Expectation, Standard};
use super::progress::{self, Progress};
use crate::report::{Folder, Recorder, RunRecord};
use crate::{Interrupt, RunOptions, Runner, Scenario, SetupError, Shard, Suite};

#[derive(clap::Args)]
pub(super) struct Run {
    #[command(flatten)]
    selection: Selection,
    /// Only part I of N of the scenarios; `scaleproof merge` joins the parts
    #[arg(long, env = "SCALEPROOF_SHARD", value_name = "I/N")]
    shard: Option<Shard>,
    /// Scenarios to run at once [default: by cores on the paused clock, by memory on the wall clock]
    #[arg(long, env = "SCALEPROOF_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    expectation: Expectation,
    /// Run this image or program of the subject first, and fail only for a regression from it
    #[arg(long, env = "SCALEPROOF_BASELINE", value_name = "REF|PATH", conflicts_with_all = ["expect", "allow_known"])]
    baseline: Option<String>,
    #[command(flatten)]
    options: RunOptions,
}

/// One build of the subject, tried and ready.
struct Build {
    runner: Runner,
    options: RunOptions,
}

impl Run {
    /// Returns the exit code.
    pub fn execute(&self) -> Result<u8, SetupError> {
        Folder::clear(self.options.out.as_deref(), self.expectation.expect.as_deref())?;
        let (suite, mut standard) = (self.selection.suite()?, self.expectation.load()?);
        let (build, baseline) = self.prepare()?;
        let folder = Folder::create(self.options.out.as_deref())?;
        if let Some(baseline) = baseline {
            let folder = Folder::create(Some(&Folder::baseline_of(folder.path())))?;
            let (record, saved) = self.judge(&baseline, &suite, &folder, &standard);
            outcome::say(&format!("\nThe baseline: {}\n", record.totals.in_words()));
            check_ended_well(&record, saved)?;
            standard = Standard::Baseline(Box::new(record));
        }
        let (record, saved) = self.judge(&build, &suite, &folder, &standard);
        let code = outcome::conclude(&record, &standard, &folder);
        check_ended_well(&record, saved).map(|()| code)
    }

    /// Tries both builds before either is run, so that a mistake costs no run.
    fn prepare(&self) -> Result<(Build, Option<Build>), SetupError> {
        let _waiting = progress::spinner("Starting the backends, and trying the subject");
        let interrupt = Interrupt::on_signals()?;
        let build = Build::tried(self.options.runner(interrupt.clone())?, self.options.clone())?;
        let baseline = self.baseline.as_ref().map(|name| {
            let options = self.options.for_build(name);
            Build::tried(build.runner.for_another(options.find_subject(&interrupt)?), options)
        });
        match baseline.transpose() {
            Ok(baseline) => Ok((build, baseline)),
            Err(SetupError::Interrupted) => Err(SetupError::Interrupted),
            Err(error) => Err(SetupError::Preflight(format!("the baseline: {error}"))),
        }
    }

    fn judge(
        &self,
        build: &Build,
        selected: &Suite,
        folder: &Folder,
        standard: &Standard,
    ) -> (RunRecord, io::Result<()>) {
        let runner = &build.runner;
        let recorder = Recorder::begin(folder.clone(), runner, selected, self.shard);
        let suite = self.shard.iter().copied().fold(selected.clone(), Suite::shard);
        let progress = Mutex::new(Progress::begin(runner, suite.scenarios().len()));
        runner.run_all(
            suite.scenarios(),
            self.jobs.unwrap_or_else(|| runner.default_jobs()),
            |scenario| progress.lock().started(scenario),
            |scenario, report| {
                let record = recorder.add(scenario, &report, self.rerun(build, scenario));
                progress.lock().finished(&record);
            },
        );
        drop(progress);
        recorder.finish(if let Standard::Baseline(old) = standard { Some(old) } else { None })
    }

    fn rerun(&self, build: &Build, scenario: &Scenario) -> String {
        let file = (!self.selection.features.is_empty()).then(|| scenario.file.clone());
        let only = ["--name".to_owned(), format!("^{} ", scenario.id().replace('.', "[.]"))];
        build.options.command_to_run(file.into_iter().chain(only))
    }
}

impl Build {
    fn tried(runner: Runner, options: RunOptions) -> Result<Self, SetupError> {
        Ok(Self { runner: tried(runner)?, options })
    }
}

/// The runner, if its subject gets to work.
pub(super) fn tried(runner: Runner) -> Result<Runner, SetupError> {
    let tried = runner.preflight();
    if runner.is_interrupted() {
        return Err(SetupError::Interrupted);
    }
    tried.map(|()| runner).map_err(SetupError::Preflight)
}

fn check_ended_well(record: &RunRecord, saved: io::Result<()>) -> Result<(), SetupError> {
    if record.complete { Ok(saved?) } else { Err(SetupError::Interrupted) }
}
