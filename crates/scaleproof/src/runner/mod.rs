//! Running scenarios against one subject.

mod attempt;
mod policy;

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, thread};

use parking_lot::Mutex;
use scaleproof_world::trace::{self, Entry, Header};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use self::attempt::take_steps;
use crate::backend::Venue;
use crate::interrupt::Interrupt;
use crate::report::Backends;
use crate::source::Source;
use crate::stage::Starts;
use crate::subject::{Flags, Subject};
use crate::suite::{Scenario, Suite};
use crate::timing::ClockKind;
use crate::verdict::Verdict;

pub(crate) const TRACE_FILE: &str = "trace.jsonl";
pub(crate) const LOG_FILE: &str = "subject.log";

const PREFLIGHT: &str = r#"Feature: Preflight
  Scenario: The subject starts
    Given the groups:
      | name    | min | nodes | busy |
      | general | 1   | 1     | 1    |
    When the autoscaler starts
    Then node "general-1" is still there
"#;

/// Runs scenarios against one subject.
#[derive(Clone)]
pub struct Runner {
    subject: Arc<Subject>,
    venue: Arc<Venue>,
    seed: u64,
    interrupt: Interrupt,
}

/// How one scenario went.
#[derive(Debug)]
pub struct Report {
    /// The judgement.
    pub verdict: Verdict,
    /// What a reader should know besides, such as that a race cannot arise.
    pub notes: Vec<String>,
    /// How long the scenario took on its own clock.
    pub duration: Duration,
    /// Everything that happened.
    pub trace: Vec<Entry>,
    /// The end of what the subject wrote.
    pub log: String,
    header: Header,
    starts: Starts,
    /// Whether an invariant was broken, even if the verdict then became inconclusive.
    breached: bool,
}

impl Runner {
    /// A runner whose worlds all come from `seed`.
    pub fn new(subject: Subject, seed: u64, interrupt: Interrupt) -> Self {
        Self { subject: Arc::new(subject), venue: Arc::default(), seed, interrupt }
    }

    /// Runs scenarios on other backends than the embedded ones.
    pub fn at(self, venue: Venue) -> Self {
        Self { venue: Arc::new(venue), ..self }
    }

    /// A runner for another subject, on the same backends.
    pub fn for_another(&self, subject: Subject) -> Self {
        Self { subject: Arc::new(subject), ..self.clone() }
    }

    pub(crate) fn backends(&self) -> Backends {
        let (cluster, cloud) = self.venue.names();
        let clock = if self.clock() == ClockKind::Paused { "paused" } else { "wall" };
        Backends { cluster, cloud, clock: clock.to_owned() }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.seed
    }

    fn clock(&self) -> ClockKind {
        match self.subject.is_in_memory() && self.venue.is_embedded() {
            true => ClockKind::Paused,
            false => ClockKind::Wall,
        }
    }

    /// The subject.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Whether the run has been interrupted.
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_raised()
    }

    /// Starts the subject once, so that a rejected flag is reported once and not by every scenario.
    pub fn preflight(&self) -> Result<(), String> {
        let suite = Source::new("preflight", PREFLIGHT)
            .and_then(|source| Suite::parse(&[source]))
            .map_err(|error| error.to_string())?;
        let start = |flags| {
            let report = self.stage("preflight", flags, self.timing(false), async |stage| {
                take_steps(stage, &suite.scenarios()[0]).await?;
                stage.check_heartbeat()
            });
            self.subject.learn_version(&report.log);
            report
        };
        let (report, none) = (start(&self.subject.flags), Flags::default());
        // The user's flags may have silenced the line that names the release.
        if report.verdict == Verdict::Passed
            && self.subject.profile.log_version.is_some()
            && self.subject.version().is_none()
        {
            start(&none);
        }
        match report.verdict {
            Verdict::Inconclusive(reason) | Verdict::Skipped(reason) => Err(reason),
            // A subject that starts and then misbehaves is for the scenarios to judge.
            _ => Ok(()),
        }
    }

    /// Why the subject's profile rules a scenario out, if its tags say so.
    pub fn skip_reason(&self, scenario: &Scenario) -> Option<String> {
        let missing = scenario
            .capabilities()
            .find(|capability| !self.subject.profile.declares(*capability))?;
        Some(format!("needs the capability {missing}, which the profile does not declare"))
    }

    /// Runs one scenario, and blocks until it ends.
    pub fn run(&self, scenario: &Scenario) -> Report {
        if let Some(reason) = self.skip_reason(scenario) {
            return self.report(&scenario.title(), Verdict::Skipped(reason));
        }
        let report = self.attempt(scenario, &self.subject.flags);
        self.unless_policy_explains(scenario, report)
    }

    /// Runs scenarios `jobs` at a time, the longest first, until they are done or interrupted.
    pub fn run_all(
        &self,
        scenarios: &[Scenario],
        jobs: NonZeroUsize,
        started: impl Fn(&Scenario) + Sync,
        finished: impl Fn(&Scenario, Report) + Sync,
    ) {
        let mut queue: Vec<_> = scenarios.iter().collect();
        if self.clock() == ClockKind::Wall {
            queue.sort_by_key(|scenario| Reverse(scenario.length()));
        }
        let queue = Mutex::new(queue.into_iter());
        let next = || queue.lock().next().filter(|_| !self.is_interrupted());
        thread::scope(|scope| {
            for _ in 0..jobs.get().min(scenarios.len()) {
                scope.spawn(|| {
                    while let Some(scenario) = next() {
                        started(scenario);
                        let report = self.run(scenario);
                        if !self.is_interrupted() {
                            finished(scenario, report);
                        }
                    }
                });
            }
        });
    }

    /// How many scenarios to run at once: one a core on the paused clock, and on the wall
    /// clock, where they mostly wait, as many as memory allows.
    pub fn default_jobs(&self) -> NonZeroUsize {
        let cores = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        if self.clock() == ClockKind::Paused {
            return cores;
        }
        let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let Ok(system) = System::new_with_specifics(ram) else { return cores };
        let memory = system
            .cgroup_limits()
            .map_or(u64::MAX, |limits| limits.total_memory)
            .min(system.available_memory());
        let jobs = self.venue.room(memory, cores.get());
        NonZeroUsize::new(jobs).unwrap_or(NonZeroUsize::MIN)
    }

    pub(crate) fn report(&self, title: &str, verdict: Verdict) -> Report {
        let subject = self.subject.name().to_owned();
        let header = Header {
            version: trace::FORMAT_VERSION,
            scenario: title.to_owned(),
            subject,
            seed: self.seed,
        };
        Report {
            verdict,
            notes: Vec::new(),
            duration: Duration::ZERO,
            trace: Vec::new(),
            log: String::new(),
            header,
            starts: Starts::default(),
            breached: false,
        }
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, seed {}", self.subject, self.backends(), self.seed)
    }
}

impl Report {
    /// Writes the trace in its stored format.
    pub fn write_trace(&self, out: impl io::Write) -> io::Result<()> {
        trace::write(out, &self.header, &self.trace)
    }

    /// Writes `trace.jsonl` and `subject.log` into a folder, which it makes.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        self.write_trace(BufWriter::new(File::create(folder.join(TRACE_FILE))?))?;
        fs::write(folder.join(LOG_FILE), &self.log)
    }
}
