//! What a run shows: a line for each verdict, a live bar on a terminal, and the evidence at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::Duration;

use console::{Style, style};
use indicatif::{ProgressBar, ProgressStyle};

use crate::timing::roughly;
use crate::verdict::Tally;
use crate::{Report, Runner, Scenario, Verdict};

const REDRAW: Duration = Duration::from_millis(120);

pub(super) struct Progress {
    /// Hidden when standard error is not a terminal.
    bar: ProgressBar,
    running: BTreeSet<String>,
    tally: Tally,
    /// Failed and inconclusive verdicts, by scenario id.
    problems: BTreeMap<String, Verdict>,
}

impl Progress {
    pub fn begin(runner: &Runner, scenarios: usize) -> Self {
        let template = ProgressStyle::with_template(
            "{spinner} {bar:24} {pos}/{len} {elapsed} {prefix:.red}{wide_msg:.dim}",
        );
        let bar = ProgressBar::new(scenarios as u64)
            .with_style(template.unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.enable_steady_tick(REDRAW);
        let progress = Self {
            bar,
            running: BTreeSet::new(),
            tally: Tally::default(),
            problems: BTreeMap::new(),
        };
        let plural = if scenarios == 1 { "" } else { "s" };
        progress.print(&plain(&format!("Running {scenarios} scenario{plural} against {runner}\n")));
        progress
    }

    pub fn started(&mut self, scenario: &Scenario) {
        self.running.insert(scenario.id().to_owned());
        self.redraw();
    }

    pub fn finished(&mut self, scenario: &Scenario, report: Report) {
        let Report { verdict, notes, duration, .. } = report;
        let aside = match &verdict {
            Verdict::Skipped(reason) => reason.clone(),
            _ => roughly(duration),
        };
        let word = colour(&verdict).apply_to(verdict.word());
        let mut line = format!(
            "{word:<12} {} {}",
            plain(&scenario.title()),
            style(format!("({aside})")).dim()
        );
        line.extend(notes.iter().map(|note| format!("\n{:12} note: {}", "", plain(note))));
        self.print(&line);

        self.tally.add(&verdict, scenario.is_core());
        if matches!(verdict, Verdict::Failed(_) | Verdict::Inconclusive(_)) {
            self.problems.insert(scenario.id().to_owned(), verdict);
        }
        self.running.remove(scenario.id());
        self.bar.inc(1);
        self.redraw();
    }

    /// Shows each problem in full, in the suite's order, and then the totals.
    pub fn end(self, scenarios: &[Scenario], surprises: Option<&[String]>) -> Tally {
        self.bar.finish_and_clear();
        for (scenario, verdict) in scenarios
            .iter()
            .filter_map(|scenario| Some((scenario, self.problems.get(scenario.id())?)))
        {
            let word = colour(verdict).apply_to(verdict.word().to_uppercase());
            let details =
                plain(&format!("{}\nat {}\n{verdict}", scenario.title(), scenario.place()));
            self.print(&format!("\n{word} {}", details.replace('\n', "\n  ")));
        }
        match surprises {
            Some([]) => self.print("\nEvery verdict is as expected."),
            Some(lines) => self.print(&format!("\nNot as expected:\n  {}", lines.join("\n  "))),
            None => {}
        }
        self.print(&format!("\n{}", self.tally));
        self.tally
    }

    fn redraw(&self) {
        if self.tally.failed > 0 {
            self.bar.set_prefix(format!("{} failed ", self.tally.failed));
        }
        self.bar.set_message(self.running.iter().map(String::as_str).collect::<Vec<_>>().join(" "));
    }

    fn print(&self, text: &str) {
        // The exit code carries the verdict even if no one reads on.
        self.bar.suspend(|| writeln!(io::stdout(), "{text}").ok());
    }
}

fn colour(verdict: &Verdict) -> Style {
    match verdict {
        Verdict::Passed => Style::new().green(),
        Verdict::Skipped(_) => Style::new().dim(),
        Verdict::Failed(_) => Style::new().red().bold(),
        Verdict::Inconclusive(_) => Style::new().yellow().bold(),
    }
}

/// Text from a file or a subject, with nothing in it that a terminal would obey.
pub(super) fn plain(text: &str) -> String {
    console::strip_ansi_codes(text).replace(|c: char| c.is_control() && c != '\n', " ")
}
