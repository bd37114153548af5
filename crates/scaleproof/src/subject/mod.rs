//! The autoscaler under test, and the three ways of running one.

mod deployment;
mod flags;
mod help;
mod image;
mod in_memory;
mod launch;
mod process;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, io};

use scaleproof_world::Clock;
use scaleproof_world::gate::{Credentials, CredentialsError, Gate, LOOPBACK, Listeners};
use testcontainers::core::ImageReference;

pub(crate) use self::deployment::Deployment;
pub(crate) use self::flags::{Flag, FlagFate, Flags, without_secrets};
use self::image::{Container, Image};
pub use self::in_memory::Wiring;
use self::in_memory::{Program, Task};
use self::launch::Launch;
use self::process::Process;
use crate::log::Log;
use crate::profile::{Profile, Template, Values};
use crate::report::SubjectRecord;

/// An autoscaler that is ready to be put through scenarios.
pub struct Subject {
    pub(crate) profile: Profile,
    pub(crate) credentials: Credentials,
    /// The user's own.
    pub(crate) flags: Flags,
    form: Form,
    /// What its `--help` lists, if the profile needed to know.
    listed: Option<BTreeSet<String>>,
    version: OnceLock<String>,
}

enum Form {
    InMemory(Program),
    Executable(PathBuf),
    Image(Image),
}

/// Why a subject cannot be run at all.
#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    /// Neither the profile nor the user names a program.
    #[error("the profile {0} has no `command` or `image`; give one with --binary or --image")]
    NoCommand(String),
    /// The program is missing.
    #[error("`{}` is not an executable file, here or on PATH; give the program with --binary, or an image with --image", .0.display())]
    NotFound(PathBuf),
    /// A flag that the harness would replace could not work in production.
    #[error("{0}")]
    Flag(String),
    /// Docker or the image is missing.
    #[error("{0}")]
    NoImage(String),
    /// The program's `--help` could not be read.
    #[error("cannot learn the flags of {subject} from --help: {cause}")]
    NoHelp {
        /// The subject.
        subject: String,
        /// What went wrong.
        cause: io::Error,
    },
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
pub(crate) struct Running {
    life: Life,
    _listeners: Option<Listeners>,
}

enum Life {
    Task(Task),
    Process(Box<Process>),
    Container(Container),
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
    pub async fn executable(profile: Profile, binary: Option<&Path>) -> Result<Self, SubjectError> {
        let named = binary.or(profile.command.as_deref().map(Path::new));
        let named = named.ok_or_else(|| SubjectError::NoCommand(profile.name.clone()))?;
        let program = which::which(named).map_err(|_| SubjectError::NotFound(named.to_owned()))?;
        Self::new(profile, Form::Executable(program))?.with_optional_args().await
    }

    /// An image that runs as a container, on the wall clock. It is pulled if it is not here.
    /// `command` and `args` are as in a pod, up to the first flag.
    pub async fn image(
        profile: Profile,
        image: &ImageReference,
        command: &[String],
        args: &[String],
    ) -> Result<Self, SubjectError> {
        let image = Image::find(image, command, args).await.map_err(SubjectError::NoImage)?;
        Self::new(profile, Form::Image(image))?.with_optional_args().await
    }

    fn new(profile: Profile, form: Form) -> Result<Self, SubjectError> {
        let (credentials, flags) = (Credentials::generate()?, Flags::default());
        Ok(Self { profile, credentials, flags, form, listed: None, version: OnceLock::new() })
    }

    async fn with_optional_args(mut self) -> Result<Self, SubjectError> {
        if self.profile.optional_args.is_empty() {
            return Ok(self);
        }
        let log = Log::default();
        let ask = async {
            let life = self.launch(|_, home| Launch::for_help(home), &log)?;
            help::listed_flags(Running { life, _listeners: None }, &log).await
        };
        let listed =
            ask.await.map_err(|cause| SubjectError::NoHelp { subject: self.to_string(), cause })?;
        let optional = std::mem::take(&mut self.profile.optional_args);
        let accepted = |arg: &Template| arg.flag_name().is_some_and(|name| listed.contains(name));
        self.profile.args.extend(optional.into_iter().filter(accepted));
        Ok(Self { listed: Some(listed), ..self })
    }

    /// Runs it with the flags of a real deployment. Wiring and timers give way to the profile's,
    /// and the rest is followed.
    pub fn with_flags(self, args: &[String]) -> Result<Self, SubjectError> {
        let flags = Flags::adopt(&self.profile, args, self.listed.as_ref());
        Ok(Self { flags: flags.map_err(SubjectError::Flag)?, ..self })
    }

    /// Its profile's name.
    pub fn name(&self) -> &str {
        self.profile.name()
    }

    /// The release that it says it is, once it has been started.
    pub fn version(&self) -> Option<&str> {
        self.version.get().map(String::as_str)
    }

    pub(crate) fn learn_version(&self, log: &str) {
        let pattern = self.profile.log_version.as_ref();
        if let Some(version) = pattern.and_then(|pattern| pattern.0.captures(log)?.get(1)) {
            self.version.get_or_init(|| version.as_str().to_owned());
        }
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        matches!(self.form, Form::InMemory(_))
    }

    pub(crate) fn record(&self) -> SubjectRecord {
        SubjectRecord {
            name: self.name().to_owned(),
            version: self.version().map(str::to_owned),
            program: self.form.to_string(),
            digest: match &self.form {
                Form::InMemory(_) => None,
                Form::Executable(program) => process::digest(program),
                Form::Image(image) => Some(image.id.clone()),
            },
            flags: self.flags.fates.clone(),
            cautions: self.flags.cautions.clone(),
        }
    }

    pub(crate) async fn start(
        &self,
        gate: &Gate,
        clock: Clock,
        values: Values<'_>,
        log: &Log,
    ) -> io::Result<Running> {
        if let Form::InMemory(program) = &self.form {
            let life = Life::Task(Task::start(program, self, gate, clock, values));
            return Ok(Running { life, _listeners: None });
        }
        let listeners = Listeners::open(gate, &self.credentials).await?;
        let life = self
            .launch(|host, home| Launch::for_scenario(self, values, &listeners, host, home), log)?;
        Ok(Running { life, _listeners: Some(listeners) })
    }

    /// `launch` is told the gate's machine and the subject's folder, as the subject sees them.
    fn launch(&self, launch: impl FnOnce(&str, &Path) -> Launch, log: &Log) -> io::Result<Life> {
        match &self.form {
            Form::InMemory(_) => Err(io::Error::other("it has no program of its own")),
            Form::Executable(program) => {
                let process = Process::start(program, |home| launch(LOOPBACK, home), log)?;
                Ok(Life::Process(Box::new(process)))
            }
            Form::Image(image) => {
                image.start(|home| launch(image.host, home), log).map(Life::Container)
            }
        }
    }

    fn arguments(&self, values: &Values) -> Vec<String> {
        let own = self.profile.args.iter().filter(|arg| !values.flags.override_policy(arg));
        own.flat_map(|template| template.arguments(values)).chain(values.flags.words()).collect()
    }
}

/// The start of a command line, up to its first flag.
fn program_words(words: &[String]) -> &[String] {
    words.split(|word| word.starts_with('-')).next().unwrap_or_default()
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InMemory(_) => f.write_str("in memory"),
            Self::Executable(program) => program.display().fmt(f),
            Self::Image(image) => image.reference.fmt(f),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.version().iter().try_for_each(|version| write!(f, " {version}"))?;
        write!(f, " ({})", self.form)
    }
}

impl Running {
    pub fn process_id(&self) -> Option<u32> {
        match &self.life {
            Life::Process(process) => process.id(),
            _ => None,
        }
    }

    /// Waits for the subject to stop by itself. Safe to cancel.
    pub async fn exited(&mut self) -> Exit {
        match &mut self.life {
            Life::Task(task) => task.exited().await,
            Life::Process(process) => process.exited().await,
            Life::Container(container) => container.exited().await,
        }
    }

    /// Kills the subject, and waits until it is gone and its log is complete.
    pub async fn kill(self) {
        match self.life {
            Life::Task(task) => drop(task),
            Life::Process(process) => process.kill().await,
            Life::Container(container) => container.kill().await,
        }
    }
}
