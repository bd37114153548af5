//! The options that choose a subject and its backends, shared by the command and by `cargo test`.

use std::path::PathBuf;

use testcontainers::core::ImageReference;

use crate::backend::{BackendOptions, Venue};
use crate::interrupt::Interrupt;
use crate::profile::Profile;
use crate::runner::Runner;
use crate::source::SourceError;
use crate::subject::{Deployment, Subject, SubjectError, without_secrets};

const REFERENCE: &str = "reference";
const UPSTREAM: &str = "cluster-autoscaler";

/// Which subject to run, and how. Each option has an environment variable.
#[derive(Clone, Debug, clap::Parser)]
pub struct RunOptions {
    /// A built-in subject (reference, cluster-autoscaler), or the path of a profile [default:
    /// cluster-autoscaler with --image or --from, and else reference]
    #[arg(long, env = "SCALEPROOF_SUBJECT", value_name = "NAME|PROFILE.yaml")]
    pub subject: Option<String>,
    /// The subject's program, in place of its profile's or its manifest's
    #[arg(long, env = "SCALEPROOF_BINARY", value_name = "PATH", conflicts_with = "image")]
    pub binary: Option<PathBuf>,
    /// The subject's container image, in place of its profile's or its manifest's
    #[arg(long, env = "SCALEPROOF_IMAGE", value_name = "REF")]
    pub image: Option<ImageReference>,
    /// Take the subject's image and flags from the manifest that deploys it
    #[arg(long, env = "SCALEPROOF_FROM", value_name = "DEPLOYMENT.yaml")]
    pub from: Option<PathBuf>,
    /// Seeds instance ids and delays; on the paused clock, a seed replays exactly
    #[arg(long, env = "SCALEPROOF_SEED", value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// The folder for reports, traces and logs [default: a new one in scaleproof-out]
    #[arg(long, env = "SCALEPROOF_OUT", value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Flags for the subject, as in production
    #[arg(last = true, env = "SCALEPROOF_FLAGS", value_name = "FLAGS", value_delimiter = '\n')]
    pub flags: Vec<String>,
    /// The cluster and the cloud.
    #[command(flatten)]
    pub backends: BackendOptions,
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
    /// The options, or the reports that they name, do not go together.
    #[error("{0}")]
    Mismatch(String),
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
        let subject = self.find_subject(&interrupt)?;
        let venue = Venue::open(&self.backends, &interrupt);
        if interrupt.is_raised() {
            return Err(SetupError::Interrupted);
        }
        Ok(Runner::new(subject, self.seed, interrupt).at(venue?))
    }

    pub(crate) fn find_subject(&self, interrupt: &Interrupt) -> Result<Subject, SetupError> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(interrupt.unless_raised(self.load())).ok_or(SetupError::Interrupted)?
    }

    async fn load(&self) -> Result<Subject, SetupError> {
        let profile = Profile::load(self.profile_name())?;
        let deployment = self.from.as_deref().map(Deployment::read).transpose()?;
        let image = match (&self.image, &deployment) {
            _ if self.binary.is_some() => None,
            (Some(image), _) => Some(image.clone()),
            (None, Some(deployment)) => Some(deployment.image()?),
            (None, None) => profile.image.clone().map(|image| image.0),
        };
        let Deployment { command, args, flags, env, .. } = deployment.unwrap_or_default();
        // A program takes the place of the first word, and cannot be given the rest.
        let has_program =
            !command.is_empty() || args.first().is_some_and(|word| word.contains('/'));
        if let (None, Some(word)) = (&image, command.iter().chain(&args).nth(has_program.into())) {
            return Err(SetupError::Mismatch(format!(
                "the manifest has `{word}` before its flags; put that in a profile's `args`, and give the flags after --"
            )));
        }
        let subject = match image {
            Some(image) => Subject::image(profile, &image, &command, &args).await?,
            None if self.profile_name() == REFERENCE && self.binary.is_none() => {
                Subject::reference(profile)?
            }
            None => Subject::executable(profile, self.binary.as_deref()).await?,
        };
        let mut subject = subject.with_flags(&[flags, self.flags.clone()].concat())?;
        subject.flags.leave_out_variables(&env);
        Ok(subject)
    }

    fn profile_name(&self) -> &str {
        let is_deployed = self.image.is_some() || self.from.is_some();
        self.subject.as_deref().unwrap_or(if is_deployed { UPSTREAM } else { REFERENCE })
    }

    /// The same options for another build of the subject: a program if `build` is a path or on PATH, and
    /// else an image.
    pub(crate) fn for_build(&self, build: &str) -> Self {
        let is_program = build.starts_with(['.', '/'])
            || PathBuf::from(build).is_file()
            || which::which(build).is_ok();
        let image = build.parse().ok().filter(|_| !is_program);
        let binary = image.is_none().then(|| build.into());
        let subject = Some(self.profile_name().to_owned());
        Self { subject, binary, image, ..self.clone() }
    }

    /// A shell command that runs the scenarios that `selection` chooses, with these options.
    pub(crate) fn command_to_run(&self, selection: impl IntoIterator<Item = String>) -> String {
        let program = std::env::args_os().next().unwrap_or_default().display().to_string();
        let words = [program, "run".to_owned()].into_iter().chain(selection);
        let words: Vec<_> = words.chain(self.as_args()).collect();
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }

    /// The arguments that would choose this subject, these backends and this seed again.
    pub(crate) fn as_args(&self) -> Vec<String> {
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let own = [
            ("subject", self.subject.clone()),
            ("binary", path(&self.binary)),
            ("image", self.image.as_ref().map(ToString::to_string)),
            ("from", path(&self.from)),
            ("seed", Some(self.seed.to_string())),
        ];
        let own = own.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let options = own.chain(self.backends.as_args());
        let dashes = (!self.flags.is_empty()).then(|| "--".to_owned());
        let options = options.flat_map(|(name, value)| [format!("--{name}"), value]);
        options.chain(dashes).chain(without_secrets(&self.flags)).collect()
    }
}
