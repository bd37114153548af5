//! A failure in a generated world: telling it from others, making it small, and confirming it.

use std::collections::BTreeSet;
use std::thread;
use std::time::Instant;

use super::case::{Act, Case};
use crate::{Report, Runner, Source, SourceError, Suite, Verdict};

/// On the wall clock a race need not go the same way twice.
const RERUNS: usize = 3;
/// An invariant's account of a breach says how it came about, and from one of these words on, where.
const PARTICULARS: [&str; 4] = ["node", "group", "pod", "exited:"];

/// A generated scenario that the subject fails.
pub struct Finding {
    /// The rule that was broken, and how, without the names of nodes and groups.
    pub symptom: String,
    /// The number of the world that it was found in.
    pub world: u64,
    /// How many worlds had this symptom.
    pub sightings: usize,
    /// Whether it failed in the same way when it was run again.
    pub confirmed: bool,
    /// A run in which it failed.
    pub report: Report,
    pub(super) case: Case,
}

impl Runner {
    pub(super) fn try_case(&self, case: &Case) -> Report {
        match parse("generated.feature", &case.feature("WORLD-01", "A generated world", "")) {
            Ok(suite) => self.run(&suite.scenarios()[0]),
            Err(error) => self.report("A generated world", Verdict::cannot_stage(error)),
        }
    }

    /// Runs the cases at once.
    fn try_cases(&self, cases: &[Case]) -> Vec<(Case, Report)> {
        thread::scope(|scope| {
            let runs: Vec<_> = cases
                .iter()
                .map(|case| scope.spawn(|| (case.clone(), self.try_case(case))))
                .collect();
            runs.into_iter().filter_map(|run| run.join().ok()).collect()
        })
    }
}

fn parse(file: &str, text: &str) -> Result<Suite, SourceError> {
    Suite::parse(&[Source::new(file, text)?])
}

pub(super) fn symptom(report: &Report) -> Option<String> {
    let Verdict::Failed(failure) = &report.verdict else { return None };
    if failure.invariant {
        let how = failure.observed.split(' ').take_while(|word| !PARTICULARS.contains(word));
        let how = how.filter(|word| word.parse::<usize>().is_err()).collect::<Vec<_>>().join(" ");
        return Some(format!("{} ({how} …)", failure.rule));
    }
    let (_keyword, step) = failure.rule.split_once(' ')?;
    let unquoted: Vec<_> = step.trim_end_matches(", however late").split('"').step_by(2).collect();
    Some(unquoted.join("…"))
}

impl Finding {
    /// The text of a feature file that replays it. `id` is its id tag, such as `FOUND-01`.
    pub fn feature(&self, id: &str) -> String {
        let remarks = format!("Found by `scaleproof explore` in world {}.", self.world);
        self.case.feature(id, &format!("It breaks: {}", self.symptom), &remarks)
    }

    /// How many steps it has.
    pub fn steps(&self) -> usize {
        let suite = parse("finding.feature", &self.feature("FOUND-01")).unwrap_or_default();
        suite.scenarios().iter().map(|scenario| scenario.steps.len()).sum()
    }

    /// Tries smaller cases, `width` at a time, until none fails or the time is up. Then runs it again.
    pub(super) fn shrink(mut self, runner: &Runner, width: usize, until: Instant) -> Self {
        let mut tried = Vec::new();
        while Instant::now() < until && !runner.is_interrupted() {
            let fresh = self.case.smaller().into_iter().filter(|case| !tried.contains(case));
            let cases: Vec<_> = fresh.take(width).collect();
            if cases.is_empty() {
                break;
            }
            if let Some((case, report)) = self.first_alike(runner, &cases) {
                (self.case, self.report) = (case, report);
            }
            tried.extend(cases);
        }
        let again = vec![self.case.clone(); RERUNS];
        self.confirmed = again.chunks(width).any(|cases| self.first_alike(runner, cases).is_some());
        self
    }

    fn first_alike(&self, runner: &Runner, cases: &[Case]) -> Option<(Case, Report)> {
        let mut runs = runner.try_cases(cases).into_iter();
        runs.find(|(_, report)| symptom(report).as_ref() == Some(&self.symptom))
    }

    /// Whether the other has this symptom too, and needs every kind of fault that this one needs.
    pub(super) fn explains(&self, other: &Self) -> bool {
        self.symptom == other.symptom && self.ingredients().is_subset(&other.ingredients())
    }

    fn ingredients(&self) -> BTreeSet<String> {
        let named = |act: &Act| match act {
            Act::Order { call, .. } => Some(call.to_string()),
            Act::Crash
            | Act::Reclaim(_)
            | Act::Resize(..)
            | Act::Deliver(..)
            | Act::NeverJoins(_)
            | Act::DropWatches
            | Act::StallWatches => Some(<&str>::from(act).to_owned()),
            _ => None,
        };
        self.case.acts.iter().filter_map(named).collect()
    }
}
