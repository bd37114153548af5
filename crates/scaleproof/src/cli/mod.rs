//! The `scaleproof` command.

#[cfg(target_os = "linux")]
mod bench;
mod explore;
mod list;
mod merge;
mod outcome;
mod progress;
mod run;
mod steps;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser};
use clap_complete::Shell;
use console::style;
use regex::Regex;

use crate::report::{Comparison, RunRecord};
use crate::source::plain;
use crate::{Profile, SetupError, SourceError, Suite, Tags};

/// The shell's code for a command that SIGINT ended.
const INTERRUPTED: u8 = 130;

/// Runs a Kubernetes node autoscaler through scenarios, and says with evidence whether it behaved.
#[derive(Parser)]
#[command(name = "scaleproof", version)]
enum Command {
    /// Run scenarios against a subject
    #[command(
        after_help = "Exit status: 0 if all passed or were skipped, 1 if any failed, 2 if the run proves nothing or any was inconclusive."
    )]
    Run(Box<run::Run>),
    /// Look for failures in generated worlds, and write each as a feature file
    #[command(
        after_help = "Exit status: 1 if a failure was confirmed, 2 if one was not or half of the worlds proved nothing, and else 0."
    )]
    Explore(Box<explore::Explore>),
    /// Measure a subject's speed and memory on large clusters
    #[cfg(target_os = "linux")]
    #[command(after_help = "Exit status: 2 if the subject could not be measured, and else 0.")]
    Bench(Box<bench::Bench>),
    /// List the regressions and fixes between two runs
    #[command(
        after_help = "Exit status: 1 if there is a regression, 2 if the runs cannot rule one out, and else 0."
    )]
    Compare {
        /// The earlier run's folder, or its report.json
        old: PathBuf,
        /// The later run's
        new: PathBuf,
    },
    /// Join the shards of a run into one report
    Merge(merge::Merge),
    /// List scenarios
    List(Selection),
    /// List the steps that feature files can use, with examples
    Steps {
        /// Write a Markdown page
        #[arg(long)]
        markdown: bool,
    },
    /// Print the JSON Schema of profiles
    Schema,
    /// Print a script that completes commands in a shell
    Completions { shell: Shell },
}

#[derive(Args)]
struct Selection {
    /// Feature files or folders [default: the built-in suite]
    #[arg(value_name = "FEATURE")]
    features: Vec<PathBuf>,
    /// Only scenarios whose tags match, such as '@core and not @DOWN-03'
    #[arg(long, env = "SCALEPROOF_TAGS", value_name = "EXPR")]
    tags: Option<Tags>,
    /// Only scenarios whose id and name match
    #[arg(long, env = "SCALEPROOF_NAME", value_name = "REGEX")]
    name: Option<Regex>,
}

impl Selection {
    fn suite(&self) -> Result<Suite, SourceError> {
        let suite =
            if self.features.is_empty() { Suite::built_in() } else { Suite::load(&self.features) };
        Ok(suite?.select(self.tags.as_ref(), self.name.as_ref()))
    }
}

/// Runs the command with the process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(match Command::parse().execute() {
        Ok(code) => code,
        // Whoever read the output, such as `head`, has what it wanted.
        Err(SetupError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => 2,
        Err(error) => {
            eprintln!(
                "{} {}",
                style("error:").for_stderr().red().bold(),
                plain(&error.to_string())
            );
            if matches!(error, SetupError::Interrupted) { INTERRUPTED } else { 2 }
        }
    })
}

impl Command {
    /// Returns the exit code.
    fn execute(self) -> Result<u8, SetupError> {
        let text = match self {
            Self::Run(run) => return run.execute(),
            Self::Explore(explore) => return explore.execute(),
            #[cfg(target_os = "linux")]
            Self::Bench(bench) => return bench.execute(),
            Self::Compare { old, new } => {
                let comparison = Comparison::new(&RunRecord::load(&old)?, &RunRecord::load(&new)?);
                outcome::say(&plain(&comparison.to_string()));
                return Ok(comparison.exit_code());
            }
            Self::Merge(merge) => return merge.execute(),
            Self::List(selection) => list::render(&selection.suite()?),
            Self::Steps { markdown } => steps::render(&Suite::built_in()?, markdown),
            Self::Schema => Profile::schema(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "scaleproof", &mut script);
                String::from_utf8_lossy(&script).into_owned()
            }
        };
        writeln!(io::stdout(), "{}", text.trim_end())?;
        Ok(0)
    }
}
