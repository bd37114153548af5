//! Looking for failures in worlds that nobody wrote.
//!
//! ```text
//! generate -> run -> aim faults at its calls -> run -> group by symptom -> shrink -> confirm
//! ```

mod aim;
mod case;
mod fairness;
mod feature;
mod finding;
mod generate;
mod search;
mod shrink;

use std::num::NonZeroUsize;
use std::thread;
use std::time::{Duration, Instant};

pub use self::finding::Finding;
pub use self::search::Counts;
use self::search::Search;
use crate::{Report, Runner};

/// Shrinking may take as long as the search did, and always this long.
const LEAST_TIME_TO_SHRINK: Duration = Duration::from_secs(60);

/// When a search ends: as soon as one of these is reached. Worlds that are under way are finished.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// After this long.
    pub time: Option<Duration>,
    /// After this many worlds.
    pub worlds: Option<u64>,
    /// At the first failure.
    pub first_failure: bool,
}

/// What a search has come to.
pub struct Exploration {
    /// The verdicts of its worlds.
    pub counts: Counts,
    /// How long the search took, without shrinking.
    pub searched: Duration,
    /// One for each cause, the smallest first.
    pub findings: Vec<Finding>,
    /// A world that passed, as a feature file and its run.
    pub sample: Option<(String, Report)>,
}

impl Runner {
    /// Runs generated worlds, `jobs` at a time. The runner's seed decides which. `progress` is
    /// called after each, with its failure if that has a new symptom.
    pub fn explore(
        &self,
        limits: Limits,
        jobs: NonZeroUsize,
        progress: impl Fn(&Counts, Option<&Finding>) + Sync,
    ) -> Exploration {
        let found = Search::run(self, limits, jobs, &progress);
        let until = Instant::now() + found.searched.max(LEAST_TIME_TO_SHRINK);
        let width = (jobs.get() / found.findings.len().max(1)).max(1);
        let mut shrunk: Vec<_> = thread::scope(|scope| {
            let shrink = |finding: Finding| scope.spawn(move || finding.shrink(self, width, until));
            let threads: Vec<_> = found.findings.into_iter().map(shrink).collect();
            let resume = |panic| std::panic::resume_unwind(panic);
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(resume)).collect()
        });
        shrunk.sort_by_key(|finding| (!finding.confirmed, finding.case.size(), finding.world));
        let mut findings: Vec<Finding> = Vec::new();
        for finding in shrunk {
            if !findings.iter().any(|known| known.explains(&finding)) {
                findings.push(finding);
            }
        }
        Exploration { findings, ..found }
    }
}
