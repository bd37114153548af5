//! Real programs in place of the embedded cluster and cloud, and the time that they cost.

use std::time::Duration;

use crate::cloud::Emulator;
use crate::cluster::ApiServer;

/// What stands behind a world. A part that is absent is embedded.
#[derive(Clone, Debug, Default)]
pub struct Backends {
    /// A real Kubernetes control plane with no node and no pod.
    pub cluster: Option<ApiServer>,
    /// An empty account on an AWS emulator.
    pub cloud: Option<Emulator>,
}

/// A real cluster or an emulator did not do its part, so the scenario proves nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BackendError(String);

impl BackendError {
    /// An error that says what went wrong.
    pub fn new(what: impl ToString) -> Self {
        Self(what.to_string())
    }

    /// What went wrong, with every cause below it.
    pub fn caused(what: &str, error: &dyn std::error::Error) -> Self {
        Self(format!("{what}: {}", aws_smithy_types::error::display::DisplayErrorContext(error)))
    }
}

/// How long a backend may take over one thing before it counts as broken.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) async fn in_time<T>(
    what: &str,
    work: impl Future<Output = Result<T, BackendError>>,
) -> Result<T, BackendError> {
    let late = |_| BackendError(format!("waited {} seconds for {what}", PATIENCE.as_secs()));
    tokio::time::timeout(PATIENCE, work).await.map_err(late)?
}

/// The time in which a backend had work to do that the embedded world would have done at once.
#[derive(Debug, Default)]
pub(crate) struct Lag {
    /// The subject's calls that a backend has yet to answer.
    pub calls: usize,
    total: Duration,
    since: Option<Duration>,
}

impl Lag {
    pub fn update(&mut self, now: Duration, behind: bool) {
        self.total = self.total(now);
        self.since = (behind || self.calls > 0).then_some(now);
    }

    pub fn is_running(&self) -> bool {
        self.since.is_some()
    }

    pub fn total(&self, now: Duration) -> Duration {
        self.total + self.since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }
}
