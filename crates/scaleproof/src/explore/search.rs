//! Running worlds until a limit is reached, and keeping the failures that are worth shrinking.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::num::NonZeroUsize;
use std::thread;
use std::time::Instant;

use fastrand::Rng;
use parking_lot::Mutex;

use super::aim::Sightings;
use super::case::Case;
use super::finding::{Finding, symptom};
use super::generate::Generator;
use super::{Exploration, Limits};
use crate::{Report, Runner, Verdict};

/// Worlds come in families: one with no fault at the gate, and the rest aimed at its calls.
const FAMILY: u64 = 4;
const FAMILIES_TO_A_CALM_ONE: u64 = 8;
/// One symptom can have several causes, so more than its smallest case is shrunk.
const KEPT_OF_A_SYMPTOM: usize = 3;
/// Spreads the seeds, so that those which are neighbours share no world.
const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// The verdicts of generated worlds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    /// The worlds in which the subject behaved.
    pub passed: usize,
    /// Those in which it did not.
    pub failed: usize,
    /// Those that proved nothing, by the reason, as when a step names a node that has gone.
    pub set_aside: BTreeMap<String, usize>,
}

pub(super) struct Search<'a> {
    runner: &'a Runner,
    limits: Limits,
    began: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    families: u64,
    aimed: VecDeque<(u64, Case)>,
    counts: Counts,
    /// By symptom, how often it was seen, and its smallest cases.
    failures: BTreeMap<String, (usize, Vec<Finding>)>,
    sample: Option<(String, Report)>,
}

impl<'a> Search<'a> {
    /// The findings are not shrunk or confirmed yet.
    pub fn run(
        runner: &'a Runner,
        limits: Limits,
        jobs: NonZeroUsize,
        progress: &(impl Fn(&Counts, Option<&Finding>) + Sync),
    ) -> Exploration {
        let search = Self { runner, limits, began: Instant::now(), state: Mutex::default() };
        thread::scope(|scope| {
            for _ in 0..jobs.get() {
                scope.spawn(|| {
                    while let Some((world, case)) = search.next() {
                        search.visit(world, case, progress);
                    }
                });
            }
        });
        let State { counts, failures, sample, .. } = search.state.into_inner();
        let findings = failures.into_values().flat_map(|(sightings, findings)| {
            findings.into_iter().map(move |finding| Finding { sightings, ..finding })
        });
        Exploration {
            counts,
            searched: search.began.elapsed(),
            findings: findings.collect(),
            sample,
        }
    }

    fn generator(&self, world: u64) -> Generator<'a> {
        let rng = Rng::with_seed(self.runner.seed().wrapping_mul(GOLDEN_RATIO) ^ world);
        Generator { rng, profile: &self.runner.subject().profile }
    }

    fn is_within_limit(&self, world: u64) -> bool {
        self.limits.worlds.is_none_or(|limit| world < limit)
    }

    fn next(&self) -> Option<(u64, Case)> {
        let mut state = self.state.lock();
        if self.runner.is_interrupted()
            || self.limits.time.is_some_and(|limit| self.began.elapsed() >= limit)
            || (self.limits.first_failure && state.counts.failed > 0)
        {
            return None;
        }
        state.aimed.pop_front().or_else(|| {
            let world = state.families * FAMILY;
            state.families += 1;
            let is_calm = state.families.is_multiple_of(FAMILIES_TO_A_CALM_ONE);
            let make = if is_calm { Generator::calm_world } else { Generator::world };
            self.is_within_limit(world).then(|| (world, make(&mut self.generator(world))))
        })
    }

    fn visit(&self, world: u64, case: Case, progress: impl Fn(&Counts, Option<&Finding>)) {
        let report = self.runner.try_case(&case);
        if self.runner.is_interrupted() {
            return;
        }
        let aimed = self.family(world, &case, &report);
        let mut state = self.state.lock();
        let State { aimed: queue, counts, failures, sample, .. } = &mut *state;
        queue.extend(aimed);
        let Some(symptom) = symptom(&report) else {
            counts.add_harmless(&report.verdict);
            if report.verdict == Verdict::Passed && sample.is_none() {
                *sample = Some((case.feature("WORLD-01", "A world that passed", ""), report));
            }
            return progress(counts, None);
        };
        counts.failed += 1;
        let (seen, kept) = failures.entry(symptom.clone()).or_default();
        *seen += 1;
        let finding = Finding { symptom, world, sightings: 1, confirmed: false, report, case };
        progress(counts, (*seen == 1).then_some(&finding));
        kept.push(finding);
        kept.sort_by_key(|finding| (finding.case.size(), finding.world));
        kept.truncate(KEPT_OF_A_SYMPTOM);
    }

    /// The rest of the family, if this world is the first. Faults would only blur one that did
    /// not pass, so fresh worlds take their place.
    fn family(&self, first: u64, case: &Case, report: &Report) -> Vec<(u64, Case)> {
        if !first.is_multiple_of(FAMILY) {
            return Vec::new();
        }
        let sightings = Sightings::of(case, &report.trace);
        let relative = |world| {
            let mut generator = self.generator(world);
            let mut case = match report.verdict {
                Verdict::Passed => generator.with_faults(case, &sightings),
                _ => generator.world(),
            };
            case.drop_idle_goals();
            (world, case)
        };
        (first + 1..first + FAMILY).filter(|n| self.is_within_limit(*n)).map(relative).collect()
    }
}

impl Counts {
    /// All of them.
    pub fn worlds(&self) -> usize {
        self.passed + self.failed + self.set_aside.values().sum::<usize>()
    }

    fn add_harmless(&mut self, verdict: &Verdict) {
        if *verdict == Verdict::Passed {
            self.passed += 1;
            return;
        }
        let reason = verdict.to_string();
        let words = reason.lines().next().unwrap_or_default().split(' ');
        let words = words.map(|word| if word.contains(char::is_numeric) { "…" } else { word });
        *self.set_aside.entry(words.collect::<Vec<_>>().join(" ")).or_default() += 1;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { passed, failed, .. }, worlds) = (self, self.worlds());
        let aside = worlds - passed - failed;
        write!(f, "{worlds} worlds: {passed} passed, {failed} failed, {aside} set aside")
    }
}
