//! `scaleproof run`.

use std::fs;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Selection;
use super::progress::Progress;
use crate::verdict::Tally;
use crate::{Interrupt, RunOptions, SetupError, Verdicts};

#[derive(clap::Args)]
pub(super) struct Run {
    #[command(flatten)]
    selection: Selection,
    /// Scenarios to run at once [default: by cores on the paused clock, by memory on the wall clock]
    #[arg(long, env = "SCALEPROOF_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Fail only if the verdicts differ from those in this file, which --out writes as verdicts.yaml
    #[arg(long, env = "SCALEPROOF_EXPECT", value_name = "FILE")]
    expect: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
}

impl Run {
    /// Returns the exit code.
    pub fn execute(&self) -> Result<u8, SetupError> {
        let suite = self.selection.suite()?;
        let expected = self.expect.as_deref().map(Verdicts::load).transpose()?;
        let out = self.options.out.as_deref();
        out.map_or(Ok(()), |out| {
            fs::create_dir_all(out).map_err(|error| cannot_write(out, &error))
        })?;
        let runner = self.options.runner(Interrupt::on_signals()?)?;
        let tried = runner.preflight();
        if runner.is_interrupted() {
            return Err(SetupError::Interrupted);
        }
        tried.map_err(SetupError::Preflight)?;

        let jobs = self.jobs.unwrap_or_else(|| runner.default_jobs());
        let progress = Mutex::new(Progress::begin(&runner, suite.scenarios().len()));
        let (unsaved, verdicts) = (Mutex::new(Ok(())), Mutex::new(Verdicts::default()));
        runner.run_all(
            suite.scenarios(),
            jobs,
            |scenario| progress.lock().started(scenario),
            |scenario, report| {
                if let Some(folder) =
                    out.filter(|_| !report.trace.is_empty()).map(|out| out.join(scenario.id()))
                    && let Err(error) = report.save(&folder)
                {
                    *unsaved.lock() = Err(cannot_write(&folder, &error));
                }
                verdicts.lock().add(scenario, &report.verdict);
                progress.lock().finished(scenario, report);
            },
        );
        let verdicts = verdicts.into_inner();
        let surprises = expected.map(|expected| verdicts.surprises(&expected));
        let tally = progress.into_inner().end(suite.scenarios(), surprises.as_deref());
        if runner.is_interrupted() {
            return Err(SetupError::Interrupted);
        }
        unsaved.into_inner()?;
        if let Some(path) = out.map(|out| out.join("verdicts.yaml")) {
            verdicts.save(&path).map_err(|error| cannot_write(&path, &error))?;
        }
        Ok(match surprises {
            Some(surprises) if surprises.len() > tally.inconclusive => 1,
            // Known failures were judged, and change nothing.
            Some(_) => {
                Tally { passed: tally.passed + tally.failed, failed: 0, ..tally }.exit_code()
            }
            None => tally.exit_code(),
        })
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot write to {}: {error}", path.display()))
}
