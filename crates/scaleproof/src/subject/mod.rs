//! The autoscaler under test, and the two ways of running one.

mod in_memory;
mod process;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use scaleproof_world::Clock;
use scaleproof_world::gate::{Credentials, CredentialsError, Gate};

pub use self::in_memory::Wiring;
use self::in_memory::{Program, Task};
use self::process::Process;
use crate::log::Log;
use crate::profile::{Profile, ReservedFlag, Template, Values};

/// An autoscaler that is ready to be put through scenarios.
pub struct Subject {
    pub(crate) profile: Profile,
    pub(crate) credentials: Credentials,
    form: Form,
}

enum Form {
    InMemory(Program),
    Executable(PathBuf),
}

/// Why a subject cannot be run at all.
#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    /// Neither the profile nor the user names a program.
    #[error("the profile {0} has no `command`; give the program with --binary")]
    NoCommand(String),
    /// The program is missing.
    #[error("`{}` is not an executable file, here or on PATH; give the program with --binary", .0.display())]
    NotFound(PathBuf),
    /// The program's `--help` could not be read.
    #[error("cannot learn the flags of {} from --help: {cause}", program.display())]
    NoHelp {
        /// The program.
        program: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// An extra flag would undo the profile's wiring or timing.
    #[error(transparent)]
    ReservedFlag(#[from] ReservedFlag),
    /// The run's secret and certificates could not be made.
    #[error(transparent)]
    Credentials(#[from] CredentialsError),
}

/// How a subject stopped by itself.
pub(crate) struct Exit {
    pub code: Option<i32>,
    pub how: String,
}

/// One life of a subject. Dropping it kills the subject.
pub(crate) enum Running {
    Task(Task),
    Process(Box<Process>),
}

impl Subject {
    /// An autoscaler that runs inside the harness, on the paused clock if the backends are
    /// embedded. Its future ends only if the autoscaler does, with the reason.
    pub fn in_memory<F: Future<Output = String> + 'static>(
        profile: Profile,
        program: impl Fn(Wiring) -> F + Send + Sync + 'static,
    ) -> Result<Self, SubjectError> {
        Self::new(profile, Form::InMemory(Arc::new(move |wiring| Box::pin(program(wiring)))))
    }

    /// The reference autoscaler, in memory.
    pub fn reference(profile: Profile) -> Result<Self, SubjectError> {
        Self::in_memory(profile, in_memory::reference)
    }

    /// A program that runs as a process, on the wall clock: `binary`, or else the profile's command.
    pub async fn executable(
        mut profile: Profile,
        binary: Option<&Path>,
    ) -> Result<Self, SubjectError> {
        let named = binary.or(profile.command.as_deref().map(Path::new));
        let named = named.ok_or_else(|| SubjectError::NoCommand(profile.name.clone()))?;
        let program = which::which(named).map_err(|_| SubjectError::NotFound(named.to_owned()))?;
        if !profile.optional_args.is_empty() {
            let listed = process::listed_flags(&program).await;
            let listed =
                listed.map_err(|cause| SubjectError::NoHelp { program: program.clone(), cause })?;
            let optional = std::mem::take(&mut profile.optional_args);
            let accepted = |arg: &Template| {
                arg.flag().is_some_and(|flag| listed.contains(flag.trim_start_matches('-')))
            };
            profile.args.extend(optional.into_iter().filter(accepted));
        }
        Self::new(profile, Form::Executable(program))
    }

    fn new(profile: Profile, form: Form) -> Result<Self, SubjectError> {
        Ok(Self { profile, credentials: Credentials::generate()?, form })
    }

    /// Adds arguments after the profile's own.
    pub fn with_extra_args(mut self, args: &[String]) -> Result<Self, SubjectError> {
        args.iter().try_for_each(|arg| self.profile.add_arg(Template::literal(arg)))?;
        Ok(self)
    }

    /// Its profile's name.
    pub fn name(&self) -> &str {
        self.profile.name()
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        matches!(self.form, Form::InMemory(_))
    }

    pub(crate) async fn start(
        &self,
        gate: &Gate,
        clock: Clock,
        values: Values<'_>,
        log: &Log,
    ) -> io::Result<Running> {
        Ok(match &self.form {
            Form::InMemory(program) => {
                Running::Task(Task::start(program, self, gate, clock, values))
            }
            Form::Executable(program) => {
                Running::Process(Box::new(Process::start(program, self, gate, values, log).await?))
            }
        })
    }

    fn arguments(&self, values: &Values) -> Vec<String> {
        self.profile.args.iter().flat_map(|template| template.arguments(values)).collect()
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::InMemory(_) => write!(f, "{} (in memory)", self.name()),
            Form::Executable(program) => {
                write!(f, "{} ({})", self.name(), program.display())
            }
        }
    }
}

impl Running {
    /// Waits for the subject to stop by itself. Safe to cancel.
    pub async fn exited(&mut self) -> Exit {
        match self {
            Self::Task(task) => task.exited().await,
            Self::Process(process) => process.exited().await,
        }
    }

    /// Kills the subject, and waits until it is gone and its log is complete.
    pub async fn kill(self) {
        match self {
            Self::Task(task) => drop(task),
            Self::Process(process) => process.kill().await,
        }
    }
}
