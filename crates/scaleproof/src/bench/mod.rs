//! Measuring a subject from outside, on a large cluster in the embedded world.

mod placement;
mod pods;
mod probe;
mod table;
mod trial;
mod workload;

pub(crate) use self::table::{HEADING, ratio_row, row};
pub(crate) use self::workload::Workload;
use self::workload::{Task, Twist};
use crate::timing::Timing;
use crate::{Runner, Verdict};

/// What one subject did on one workload. Cpu and calls are for the whole of a burst or a start, for
/// one loop of a quiet cluster, and for one second of churn.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Figures {
    /// From the pods' arrival, or from the launch, to the last order.
    outside_seconds: Option<f64>,
    /// As the subject reports it.
    loop_seconds: Option<f64>,
    cpu_seconds: f64,
    /// In bytes, from its launch on.
    peak_memory: u64,
    aws_calls: f64,
    ordered: Option<usize>,
    /// The nodes that it found unneeded, and all that it examined.
    unneeded: Option<(usize, usize)>,
    /// The pods for which no room was found under its plan.
    left_over: Option<usize>,
}

impl Figures {
    fn per(self, count: f64) -> Self {
        Self { cpu_seconds: self.cpu_seconds / count, aws_calls: self.aws_calls / count, ..self }
    }
}

/// The error says why there are no figures.
pub(crate) fn measure(runner: &Runner, workload: Workload) -> Result<Figures, String> {
    let (subject, mut figures) = (runner.subject(), Figures::default());
    let timing = Timing::uncompressed(&subject.profile, trial::LONGEST_LOOP);
    let report = runner.stage(workload.name, &subject.flags, timing, async |stage| {
        figures = trial::run(stage, workload, runner.seed()).await?;
        Ok(())
    });
    match report.verdict {
        Verdict::Passed => Ok(figures),
        Verdict::Failed(failure) => Err(format!("{}: {}", failure.rule, failure.observed)),
        Verdict::Skipped(reason) | Verdict::Inconclusive(reason) => Err(reason),
    }
}
