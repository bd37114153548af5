//! The reference Kubernetes node autoscaler for AWS Auto Scaling groups.
//!
//! Each loop observes the cluster and the cloud, asks the planner, and starts the plan's actions in
//! the background. All time is tokio's, so the same code runs on a paused clock.

mod actuate;
mod aws;
mod backoff;
mod clock;
pub mod command;
mod decide;
mod dump;
mod election;
mod fence;
mod input;
mod observe;
mod options;
mod outlook;
mod report;
mod scan;

use std::convert::Infallible;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::info;

pub use crate::actuate::Ledger;
use crate::aws::Cloud;
use crate::clock::Clock;
pub use crate::decide::{Decide, Inputs, Planner};
use crate::election::Elector;
use crate::fence::Fence;
pub use crate::options::Options;
use crate::report::Monitor;
use crate::scan::Scanner;

/// The outside world, as the autoscaler reaches it.
pub struct Connections {
    /// The cluster.
    pub kube: kube::Client,
    /// The cloud. It must carry a region, credentials and an HTTP client.
    pub aws: aws_config::SdkConfig,
    /// The time at which [`run`] starts. Later times are this plus what tokio's clock has measured.
    pub started_at: jiff::Timestamp,
}

/// Why the autoscaler cannot start, or must stop.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The flags select no group and allow none to be created.
    #[error(
        "nothing to manage: give --nodes, --node-group-auto-discovery or the --create-groups flags"
    )]
    NoGroups,
    /// The flags contradict each other.
    #[error("{0}")]
    Flags(&'static str),
    /// The AWS configuration lacks this part.
    #[error("the AWS configuration has no {0}")]
    IncompleteAwsConfig(&'static str),
    /// Another process may be the leader by now.
    #[error("lost the Lease: {0}")]
    LostLease(String),
    /// It could only ever stand by.
    #[error("RBAC denies the Lease: {0}")]
    LeaseDenied(String),
}

/// Runs the autoscaler, without its HTTP port. Dropping the future stops it and all that it has in
/// flight, as a kill would.
pub async fn run(options: Options, connections: Connections) -> Result<Infallible, Error> {
    run_with(options, connections, Planner).await
}

/// Like [`run`], with the decisions made by `decider`.
pub async fn run_with(
    options: Options,
    connections: Connections,
    decider: impl Decide,
) -> Result<Infallible, Error> {
    let monitor = Arc::new(Monitor::new(&options));
    operate(options, connections, None, decider, monitor, CancellationToken::new()).await?;
    std::future::pending().await
}

/// Like [`run`], until `stop` is cancelled. It then shuts down cleanly, as on SIGTERM.
pub async fn run_until(
    options: Options,
    connections: Connections,
    stop: CancellationToken,
) -> Result<(), Error> {
    let monitor = Arc::new(Monitor::new(&options));
    operate(options, connections, None, Planner, monitor, stop).await
}

/// A runtime that a long plan does not hold up, and a client that lives in it.
struct Aside {
    runtime: Handle,
    kube: kube::Client,
}

async fn operate(
    options: Options,
    Connections { kube, aws, started_at }: Connections,
    aside: Option<Aside>,
    decider: impl Decide,
    monitor: Arc<Monitor>,
    stop: CancellationToken,
) -> Result<(), Error> {
    info!("scaleproof-autoscaler {}", env!("CARGO_PKG_VERSION"));
    options.check().map_err(Error::Flags)?;
    let clock = Clock::starting_at(started_at);
    let elects = options.election.enabled && !options.dry_run;
    let aside = aside.unwrap_or_else(|| Aside { runtime: Handle::current(), kube: kube.clone() });
    let elector = elects.then(|| Elector::new(&aside.kube, &options, clock));
    let fence = match &elector {
        Some(elector) => Fence::Leased(elector.term()),
        None if options.dry_run => Fence::Shut,
        None => Fence::Open,
    };
    let cloud = Cloud::new(&aws, &options, fence.clone())?;
    // Boxed, or the compiler runs out of depth in laying out a caller's future.
    let work = Box::pin(async {
        let kube = fence.around(kube);
        Scanner::start(options, kube, cloud, clock, monitor, stop.clone()).run(decider).await
    });
    let Some(elector) = elector else {
        work.await;
        return Ok(());
    };
    let ((elected, is_elected), (finished, has_finished)) =
        (oneshot::channel(), oneshot::channel());
    let election = aside.runtime.spawn(elector.serve(stop.clone(), elected, has_finished));
    let mut election = AbortOnDropHandle::new(election);
    let term = async {
        if is_elected.await.is_ok() {
            finished.send(work.await).ok();
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        ended = &mut election => ended.map_err(|error| Error::LostLease(error.to_string()))?,
        never = term => never,
    }
}
