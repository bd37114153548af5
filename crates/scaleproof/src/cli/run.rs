//! `scaleproof run`.

use std::fs;
use std::io;
use std::num::NonZeroUsize;
use std::path::Path;

use parking_lot::Mutex;

use super::Selection;
use super::progress::Progress;
use crate::{Interrupt, RunOptions, SetupError};

#[derive(clap::Args)]
pub(super) struct Run {
    #[command(flatten)]
    selection: Selection,
    /// Scenarios to run at once [default: by cores on the paused clock, by memory on the wall clock]
    #[arg(long, env = "SCALEPROOF_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    options: RunOptions,
}

impl Run {
    /// Returns the exit code.
    pub fn execute(&self) -> Result<u8, SetupError> {
        let suite = self.selection.suite()?;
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
        let unsaved = Mutex::new(Ok(()));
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
                progress.lock().finished(scenario, report);
            },
        );
        let tally = progress.into_inner().end(suite.scenarios());
        if runner.is_interrupted() {
            return Err(SetupError::Interrupted);
        }
        unsaved.into_inner()?;
        Ok(tally.exit_code())
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> io::Error {
    io::Error::other(format!("cannot write to {}: {error}", path.display()))
}
