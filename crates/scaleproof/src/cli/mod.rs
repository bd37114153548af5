//! The `scaleproof` command.

mod progress;
mod run;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser};
use console::style;
use regex::Regex;

use crate::steps::VOCABULARY;
use crate::{SetupError, SourceError, Suite, Tags};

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
    /// List scenarios
    List(Selection),
    /// List the steps that feature files can use
    Steps,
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
    let outcome = match Command::parse() {
        Command::Run(run) => run.execute(),
        Command::List(selection) => list(&selection).map(|()| 0),
        Command::Steps => steps().map(|()| 0).map_err(SetupError::Io),
    };
    ExitCode::from(match outcome {
        Ok(code) => code,
        // Whoever read the output, such as `head`, has what it wanted.
        Err(SetupError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => 2,
        Err(error) => {
            eprintln!(
                "{} {}",
                style("error:").for_stderr().red().bold(),
                progress::plain(&error.to_string())
            );
            if matches!(error, SetupError::Interrupted) { INTERRUPTED } else { 2 }
        }
    })
}

fn list(selection: &Selection) -> Result<(), SetupError> {
    let suite = selection.suite()?;
    let mut out = io::stdout().lock();
    let (mut areas, mut levels) = (BTreeMap::new(), BTreeMap::new());
    for scenarios in suite.scenarios().chunk_by(|a, b| a.file == b.file) {
        writeln!(out, "{}", style(progress::plain(&scenarios[0].file)).bold())?;
        for scenario in scenarios {
            let core = scenario.is_core().then(|| "core".to_owned());
            let needs: Vec<_> = core
                .into_iter()
                .chain(scenario.capabilities().map(|each| each.to_string()))
                .collect();
            writeln!(
                out,
                "  {} {}",
                progress::plain(&scenario.title()),
                style(format!("[{}]", needs.join(", "))).dim()
            )?;
            if !scenario.repeats_an_outline() {
                *areas.entry(progress::plain(scenario.area())).or_insert(0) += 1;
                needs.into_iter().for_each(|need| *levels.entry(need).or_insert(0) += 1);
            }
        }
    }
    for (title, counts) in [("By area", &areas), ("By capability", &levels)] {
        writeln!(out, "\n{}", style(title).bold())?;
        counts.iter().try_for_each(|(name, count)| writeln!(out, "  {count:>4} {name}"))?;
    }
    let (distinct, runs) = (areas.values().sum::<usize>(), suite.scenarios().len());
    Ok(writeln!(out, "\n{distinct} scenarios; {runs} with the rows of outlines")?)
}

fn steps() -> io::Result<()> {
    let mut out = io::stdout().lock();
    VOCABULARY.definitions().iter().try_for_each(|step| {
        writeln!(out, "{}\n    {}", style(step.expression).bold(), step.meaning)
    })
}
