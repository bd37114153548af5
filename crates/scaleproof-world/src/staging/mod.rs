//! What a scenario can do to its world. None of it crosses the gate.
//!
//! Each change returns once its backend shows it and the controllers have answered it. In the
//! embedded world that is at once.

mod groups;
mod inert;
mod nodes;
mod objects;
mod replica_sets;
mod workloads;

use std::time::Duration;

pub use self::groups::{GroupSpec, Source};
pub use self::inert::Inert;
pub use self::nodes::NodeTrouble;
pub use self::objects::{Manifest, PodPatch};
pub use self::workloads::{Owner, Stopping, WorkloadSpec};
use crate::World;
use crate::backend::PATIENCE;
use crate::cloud::AwsError;
use crate::cluster::ApiError;
use crate::world::State;

/// The age of staged machines: past every allowance that autoscalers make for new nodes.
pub(crate) const MACHINE_AGE: Duration = Duration::from_secs(2 * 3600);

/// The most replicas that a manifest may ask for.
const MOST_PODS: u64 = 10_000;

/// Why the world cannot be put in the state that a scenario asks for.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StagingError(String);

impl From<ApiError> for StagingError {
    fn from(error: ApiError) -> Self {
        Self(error.message)
    }
}

impl From<AwsError> for StagingError {
    fn from(error: AwsError) -> Self {
        Self(error.message)
    }
}

type Staged<T = ()> = Result<T, StagingError>;

impl World {
    /// Waits until real controllers have done all that the embedded ones would have done by now.
    pub async fn caught_up(&self) -> Staged {
        self.expect("the cluster's controllers", |state| !state.is_behind()).await
    }

    async fn stage<T>(&self, change: impl FnOnce(&mut State) -> Staged<T>) -> Staged<T> {
        let outcome = self.change(None, change)?;
        self.expect("the backends to take a change", |state| !state.has_writes()).await?;
        Ok(outcome)
    }

    async fn expect(&self, what: &str, done: impl Fn(&State) -> bool) -> Staged {
        let late = |_| StagingError(format!("waited {} seconds for {what}", PATIENCE.as_secs()));
        tokio::time::timeout(PATIENCE, self.until(done)).await.map_err(late)
    }
}
