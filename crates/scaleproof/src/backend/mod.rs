//! Starting, lending and removing the real clusters and emulators of a run.

mod container;
mod kind;
mod local;
mod options;
mod pool;
mod rbac;

use std::path::{Path, PathBuf};
use std::time::Duration;

use scaleproof_world::cloud::{Emulator, EmulatorUrl};
use scaleproof_world::{ApiServer, BackendError, Backends};
use tokio::runtime::Runtime;

use self::container::Container;
pub use self::options::{BackendOptions, CloudKind, ClusterKind};
use self::pool::{Cluster, Pool};
pub(crate) use self::rbac::denials;
use crate::interrupt::Interrupt;

type Started<T> = Result<T, BackendError>;

/// How often something that is starting is asked whether it is ready.
const POLL: Duration = Duration::from_millis(100);
const LONGEST_START: Duration = Duration::from_secs(300);
/// How long an interrupted run goes on deleting its groups from an emulator that will outlive it.
const LONGEST_FAREWELL: Duration = Duration::from_secs(20);

/// The backends of a run. Dropping it removes every cluster, container and process that it made.
#[derive(Default)]
pub struct Venue {
    options: BackendOptions,
    clusters: Option<Pool>,
    cloud: Option<EmulatorUrl>,
    container: Option<Container>,
    /// Servers outlive the runtime of any one scenario. Embedded backends need none.
    runtime: Option<Runtime>,
}

/// A cluster and a cloud account, lent to one scenario.
pub struct Lease<'a> {
    /// What to build its world on.
    pub backends: Backends,
    cluster: Option<Cluster>,
    venue: &'a Venue,
}

impl Venue {
    /// Starts the emulator and a first cluster, so that what is missing is reported once.
    pub fn open(options: &BackendOptions, interrupt: &Interrupt) -> Started<Self> {
        options.check().map_err(BackendError::new)?;
        let mut venue = Self::default();
        venue.options = options.clone();
        if venue.is_embedded() {
            return Ok(venue);
        }
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let Self { clusters, cloud, container, runtime: kept, .. } = &mut venue;
        // Both look for what they need before either starts anything.
        *clusters = Pool::new(options)?;
        *container = Container::new(options)?;
        let start = async {
            *cloud = match container {
                Some(container) => Some(container.start().await?),
                None => options.cloud_url.clone(),
            };
            if let Some(url) = cloud {
                container::check_emulator(url, options.cloud).await?;
            }
            if let Some(pool) = clusters {
                pool.give_back(pool.take().await?);
            }
            Ok(())
        };
        let runtime = kept.insert(runtime.map_err(BackendError::new)?);
        runtime.block_on(interrupt.unless_raised(start)).ok_or_else(interrupted)??;
        Ok(venue)
    }

    /// Whether both the cluster and the cloud are the embedded ones.
    pub fn is_embedded(&self) -> bool {
        let BackendOptions { cluster, cloud, cloud_url, .. } = &self.options;
        (*cluster, *cloud) == (ClusterKind::Embedded, CloudKind::Embedded) && cloud_url.is_none()
    }

    /// How many scenarios a machine can run at once on the wall clock, where they mostly wait.
    pub(crate) fn room(&self, memory: u64, cores: usize) -> usize {
        let (mebibytes, per_core) = match self.options.cluster {
            ClusterKind::Embedded => (256, 32),
            ClusterKind::Local => (768, 12),
            ClusterKind::Kind => (1280, 4),
        };
        usize::try_from((memory >> 20) / mebibytes).unwrap_or(usize::MAX).min(cores * per_core)
    }

    /// Lends an empty cluster and account, for use inside `runtime`. Call it outside any runtime.
    pub fn lease(&self, interrupt: &Interrupt, runtime: &Runtime) -> Started<Lease<'_>> {
        let mut lease = Lease { backends: Backends::default(), cluster: None, venue: self };
        if let (Some(pool), Some(own)) = (&self.clusters, &self.runtime) {
            let taken = own.block_on(interrupt.unless_raised(pool.take()));
            lease.cluster = Some(taken.ok_or_else(interrupted)??);
        }
        let _inside = runtime.enter();
        let config = lease.cluster.as_ref().map(|cluster| cluster.config.clone());
        let user = self.clusters.as_ref().and_then(Pool::subject_user);
        lease.backends = Backends {
            cluster: config
                .map(ApiServer::connect)
                .transpose()?
                .map(|server| server.for_subject(user)),
            cloud: self.cloud.as_ref().map(Emulator::connect).transpose()?,
        };
        Ok(lease)
    }
}

impl Lease<'_> {
    /// With `--keep`, leaves the cluster as it is for good, and says how to reach it.
    pub(crate) fn spare_for_debugging(&mut self) -> Option<String> {
        self.cluster.take_if(|_| self.venue.options.keep)?.keep()
    }

    /// Empties the account and the cluster. A cluster that cannot be emptied is removed.
    pub async fn end(self, interrupt: &Interrupt) {
        if let Some(emulator) = &self.backends.cloud {
            // No later scenario uses this account, so a failure here harms no verdict.
            tokio::time::timeout(LONGEST_FAREWELL, emulator.clear()).await.ok();
        }
        let (Some(cluster), Some(server), Some(pool)) =
            (self.cluster, &self.backends.cluster, &self.venue.clusters)
        else {
            return;
        };
        if let Some(Ok(())) = interrupt.unless_raised(server.reset()).await {
            pool.give_back(cluster);
        }
    }
}

impl Drop for Venue {
    fn drop(&mut self) {
        if let Some(runtime) = &self.runtime {
            runtime.block_on(async {
                if let Some(pool) = self.clusters.take() {
                    pool.close().await;
                }
                if let Some(container) = self.container.take() {
                    container.remove().await;
                }
            });
        }
    }
}

impl Venue {
    /// What the cluster is, and what the cloud.
    pub(crate) fn names(&self) -> (String, String) {
        let BackendOptions { cluster, cloud, cloud_url, .. } = &self.options;
        (cluster.to_string(), cloud_url.as_ref().map_or(cloud.to_string(), ToString::to_string))
    }
}

fn interrupted() -> BackendError {
    BackendError::new("interrupted")
}

/// A name that no other run has, so that only what this run made is ever removed.
pub(crate) fn unique_name() -> Started<String> {
    Ok(format!("scaleproof-{:016x}", getrandom::u64().map_err(BackendError::new)?))
}

/// Finds programs in `folder`, or else on PATH. The error names all that are missing.
fn find_programs<const N: usize>(
    names: [&str; N],
    folder: Option<&Path>,
    remedy: &str,
) -> Started<[PathBuf; N]> {
    let found = names.map(|name| which::which(folder.unwrap_or(Path::new("")).join(name)).ok());
    let missing = names.iter().zip(&found).filter(|(_, path)| path.is_none());
    let missing: Vec<_> = missing.map(|(name, _)| *name).collect();
    if missing.is_empty() {
        return Ok(found.map(Option::unwrap_or_default));
    }
    let place = folder.map_or("on PATH".to_owned(), |folder| format!("in {}", folder.display()));
    Err(BackendError::new(format!("cannot find {} {place}; {remedy}", missing.join(", "))))
}

/// An error that ends with the last lines that a server wrote.
fn quoting(what: String, log: &str) -> BackendError {
    match crate::log::Log::excerpt(log, None, 5).join("\n  ") {
        lines if lines.is_empty() => BackendError::new(what),
        lines => BackendError::new(format!("{what}; it wrote:\n  {lines}")),
    }
}
