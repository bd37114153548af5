//! `scaleproof explore`.

use std::fs;
use std::io;
use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use parking_lot::Mutex;

use super::outcome::{self, say};
use super::progress;
use crate::report::{Folder, Recorder};
use crate::settings::Span;
use crate::source::plain;
use crate::timing::roughly;
use crate::{
    Counts, Exploration, Finding, Interrupt, Limits, RunOptions, Runner, SetupError, Source, Suite,
};

const USUAL_TIME: Duration = Duration::from_secs(60);
const SUMMARY: &str = "exploration.txt";

#[derive(clap::Args)]
pub(super) struct Explore {
    /// Begin no world after this long [default: 1m, without --worlds]
    #[arg(long = "for", value_name = "DURATION")]
    time: Option<Span>,
    /// Run this many worlds at most
    #[arg(long, value_name = "N")]
    worlds: Option<NonZeroU64>,
    /// Begin no world after the first failure
    #[arg(long)]
    first: bool,
    /// Worlds to run at once [default: as for `run`]
    #[arg(long, env = "SCALEPROOF_JOBS", value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    options: RunOptions,
}

impl Explore {
    /// Returns the exit code.
    pub fn execute(&self) -> Result<u8, SetupError> {
        Folder::clear(self.options.out.as_deref(), None)?;
        let waiting = progress::spinner("Starting the backends, and trying the subject");
        let runner = super::run::tried(self.options.runner(Interrupt::on_signals()?)?)?;
        drop(waiting);
        let folder = Folder::create(self.options.out.as_deref())?;
        say(&plain(&format!("Exploring {runner}\n")));

        let exploration = self.search(&runner, &folder)?;
        let summary = summary(&exploration);
        fs::write(folder.path().join(SUMMARY), &summary)?;
        self.record(&runner, &exploration, &folder)?;
        say(&format!("\n{}", plain(summary.trim_end())));
        if runner.is_interrupted() {
            return Err(SetupError::Interrupted);
        }
        let Exploration { counts, findings, .. } = &exploration;
        Ok(match findings.first() {
            Some(finding) if finding.confirmed => 1,
            None if counts.passed * 2 > counts.worlds() => 0,
            _ => 2,
        })
    }

    /// Saves each new failure as it comes, so that a run which is killed loses none.
    fn search(&self, runner: &Runner, folder: &Folder) -> io::Result<Exploration> {
        let time = self.time.map(|Span(time)| time).or(self.worlds.is_none().then_some(USUAL_TIME));
        let limits = Limits { time, worlds: self.worlds.map(u64::from), first_failure: self.first };
        let (bar, saved) = (progress::spinner("Exploring"), Mutex::new(Ok(())));
        let progress = |counts: &Counts, finding: Option<&Finding>| {
            bar.set_message(counts.to_string());
            let Some(finding) = finding else { return };
            let (world, after) = (finding.world, roughly(bar.elapsed()));
            let line = format!("world {world} fails, after {after}: {}", finding.symptom);
            bar.suspend(|| say(&plain(&line)));
            let path = folder.path().join(format!("world-{world}.feature"));
            if let Err(error) = fs::write(path, finding.feature(&format!("WORLD-{world:02}"))) {
                *saved.lock() = Err(error);
            }
        };
        let jobs = self.jobs.unwrap_or_else(|| runner.default_jobs());
        let exploration = runner.explore(limits, jobs, progress);
        saved.into_inner().map(|()| exploration)
    }

    /// Writes the findings as feature files, and as the scenarios of an ordinary report.
    fn record(
        &self,
        runner: &Runner,
        found: &Exploration,
        folder: &Folder,
    ) -> Result<(), SetupError> {
        let findings = found.findings.iter().enumerate().map(|(index, finding)| {
            (finding_id(index), finding.feature(&finding_id(index)), &finding.report)
        });
        let sample =
            found.sample.iter().map(|(text, run)| ("sample".to_owned(), text.clone(), run));
        let (mut sources, mut reports) = (Vec::new(), Vec::new());
        for (name, text, report) in findings.chain(sample) {
            let path = folder.path().join(format!("{name}.feature"));
            fs::write(&path, &text)?;
            sources.push(Source::new(path.display().to_string(), &text)?);
            reports.push(report);
        }
        let suite = Suite::parse(&sources)?;
        let recorder = Recorder::begin(folder.clone(), runner, &suite, None);
        for (scenario, report) in suite.scenarios().iter().zip(reports) {
            let rerun = self.options.command_to_run([scenario.file.clone()]);
            recorder.add(scenario, report, rerun);
        }
        let (record, saved) = recorder.finish(None);
        outcome::show_problems(&record);
        say(&plain(&format!("\nReport: {}", folder.page().display())));
        Ok(saved?)
    }
}

fn finding_id(index: usize) -> String {
    format!("FOUND-{:02}", index + 1)
}

fn summary(Exploration { counts, searched, findings, .. }: &Exploration) -> String {
    let mut text = String::new();
    for (index, finding) in findings.iter().enumerate() {
        let Finding { symptom, sightings, confirmed, .. } = finding;
        let rerun = if *confirmed { "confirmed" } else { "not confirmed by a rerun" };
        let (id, steps) = (finding_id(index), finding.steps());
        text += &format!(
            "{id}.feature: {symptom}\n  {steps} steps, {rerun}; worlds with this symptom: {sightings}\n"
        );
    }
    for (reason, count) in &counts.set_aside {
        text += &format!("{count} set aside: {reason}\n");
    }
    let rate = counts.worlds() as f64 / searched.as_secs_f64();
    text + &format!("{counts}, in {} ({rate:.1} a second)\n", roughly(*searched))
}
