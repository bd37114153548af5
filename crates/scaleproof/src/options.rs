//! The options that choose a subject and its backends, shared by the command and by `cargo test`.

use std::path::PathBuf;

use crate::backend::{BackendOptions, Venue};
use crate::interrupt::Interrupt;
use crate::profile::Profile;
use crate::runner::Runner;
use crate::source::SourceError;
use crate::subject::{Subject, SubjectError};

const REFERENCE: &str = "reference";

/// Which subject to run, and how. Each option has an environment variable.
#[derive(Clone, Debug, clap::Parser)]
pub struct RunOptions {
    /// A built-in subject (reference, cluster-autoscaler), or the path of a profile
    #[arg(long, env = "SCALEPROOF_SUBJECT", value_name = "NAME|PROFILE.yaml", default_value = REFERENCE)]
    pub subject: String,
    /// The subject's program, in place of its profile's command
    #[arg(long, env = "SCALEPROOF_BINARY", value_name = "PATH")]
    pub binary: Option<PathBuf>,
    /// The cluster and the cloud.
    #[command(flatten)]
    pub backends: BackendOptions,
    /// Seeds instance ids and delays; on the paused clock, a seed replays exactly
    #[arg(long, env = "SCALEPROOF_SEED", value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Write each scenario's trace and subject log below this folder
    #[arg(long, env = "SCALEPROOF_OUT", value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// More arguments for the subject
    #[arg(last = true, env = "SCALEPROOF_FLAGS", value_name = "FLAGS", value_delimiter = '\n')]
    pub flags: Vec<String>,
}

/// Why a run cannot begin.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// A feature file or profile is at fault.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The subject cannot be run.
    #[error(transparent)]
    Subject(#[from] SubjectError),
    /// The cluster or the cloud cannot be had.
    #[error(transparent)]
    Backend(#[from] scaleproof_world::BackendError),
    /// The subject did not get to work when it was tried.
    #[error("{0}")]
    Preflight(String),
    /// The system refused something.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// A signal came.
    #[error("interrupted")]
    Interrupted,
}

impl RunOptions {
    /// Loads the profile, finds the program and starts the backends. Try it with [`Runner::preflight`] next.
    pub fn runner(&self, interrupt: Interrupt) -> Result<Runner, SetupError> {
        let profile = Profile::load(&self.subject)?;
        let subject = if self.subject == REFERENCE && self.binary.is_none() {
            Subject::reference(profile)?
        } else {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let subject =
                interrupt.unless_raised(Subject::executable(profile, self.binary.as_deref()));
            runtime.block_on(subject).ok_or(SetupError::Interrupted)??
        };
        let subject = subject.with_extra_args(&self.flags)?;
        let venue = Venue::open(&self.backends, &interrupt);
        if interrupt.is_raised() {
            return Err(SetupError::Interrupted);
        }
        Ok(Runner::new(subject, self.seed, interrupt).at(venue?))
    }
}
