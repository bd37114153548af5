//! The end of a run: the evidence, the totals and the exit code.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::FalseyValueParser;
use console::Style;

use crate::report::{Comparison, Folder, RunRecord, ScenarioRecord};
use crate::source::plain;
use crate::verdict::{Tally, Word};
use crate::{SourceError, Verdicts};

#[derive(clap::Args)]
pub(super) struct Expectation {
    /// Fail only if the verdicts differ from those in this file, which every run writes as verdicts.yaml
    #[arg(long, env = "SCALEPROOF_EXPECT", value_name = "FILE")]
    pub expect: Option<PathBuf>,
    /// Fail only for a failure that the subject's profile does not list as known
    #[arg(long, env = "SCALEPROOF_ALLOW_KNOWN", value_parser = FalseyValueParser::new(), conflicts_with = "expect")]
    allow_known: bool,
}

/// What a run is held to.
pub(super) enum Standard {
    NoFailure,
    NoNewFailure,
    Verdicts(Verdicts),
    Baseline(Box<RunRecord>),
}

impl Expectation {
    pub fn load(&self) -> Result<Standard, SourceError> {
        Ok(match &self.expect {
            Some(path) => Standard::Verdicts(Verdicts::load(path)?),
            None if self.allow_known => Standard::NoNewFailure,
            None => Standard::NoFailure,
        })
    }
}

/// Shows each problem in full, new ones last, and returns them.
pub(super) fn show_problems(record: &RunRecord) -> Vec<&ScenarioRecord> {
    let mut problems: Vec<_> = record.scenarios.iter().filter(|each| each.is_problem()).collect();
    problems.sort_by_key(|scenario| scenario.known.is_none());
    for scenario in &problems {
        let label = colour(scenario.verdict).apply_to(scenario.label().to_uppercase());
        let details = plain(&format!("{}\n{}", scenario.title(), scenario.explanation()));
        say(&format!("\n{label} {}", details.replace('\n', "\n  ")));
    }
    problems
}

/// Shows the problems and then the totals. Returns the exit code.
pub(super) fn conclude(record: &RunRecord, standard: &Standard, folder: &Folder) -> u8 {
    let problems = show_problems(record);
    let totals = record.totals;
    let known = problems.iter().filter(|scenario| scenario.known.is_some()).count();
    if known > 0 || problems.iter().any(|scenario| scenario.new) {
        say(&format!("\nFailures: {known} known, {} new", totals.failed - known));
    }
    let excusing = |failures| Tally {
        passed: totals.passed + failures,
        failed: totals.failed - failures,
        ..totals
    };
    let code = match standard {
        Standard::NoFailure => totals.exit_code(),
        Standard::NoNewFailure => excusing(known).exit_code(),
        Standard::Verdicts(expected) => {
            let found = record.verdicts();
            let surprises = found.surprises(expected);
            say(&match plain(&surprises.join("\n  ")) {
                lines if lines.is_empty() => "\nEvery verdict is as expected.".to_owned(),
                lines => format!("\nNot as expected:\n  {lines}"),
            });
            if let count @ 1.. = expected.missing_from(&found) {
                say(&format!("The file has {count} more, of scenarios that were not run."));
            }
            let unforeseen = record.scenarios.iter().filter(|each| {
                each.is_core() && each.verdict == Word::Skipped && !expected.has(&each.id)
            });
            match surprises.len() > totals.inconclusive {
                true => 1,
                false => Tally { core_skipped: unforeseen.count(), ..excusing(totals.failed) }
                    .exit_code(),
            }
        }
        Standard::Baseline(old) => {
            let comparison = Comparison::new(old, record);
            say(&format!("\n{}", plain(&comparison.to_string())));
            comparison.exit_code()
        }
    };
    say(&plain(&format!("\nReport: {}\n{totals}", folder.page().display())));
    code
}

pub(super) fn colour(verdict: Word) -> Style {
    match verdict {
        Word::Passed => Style::new().green(),
        Word::Skipped => Style::new().dim(),
        Word::Failed => Style::new().red().bold(),
        Word::Inconclusive => Style::new().yellow().bold(),
    }
}

pub(super) fn say(text: &str) {
    // The exit code carries the verdict even if no one reads on.
    writeln!(io::stdout(), "{text}").ok();
}
