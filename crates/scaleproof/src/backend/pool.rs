//! Real clusters: made as scenarios need them, and reused.

use std::path::PathBuf;
use std::thread::available_parallelism;

use futures::future::join_all;
use kube::config::{KubeConfigOptions, Kubeconfig};
use parking_lot::Mutex;
use scaleproof_world::{ApiServer, BackendError};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::kind::KindCluster;
use super::local::ControlPlane;
use super::rbac::Rbac;
use super::{BackendOptions, ClusterKind, LONGEST_START, POLL, Started};

/// Simulated kubelets send no heartbeat, and time runs too fast for the usual client rate limits.
pub(super) const CONTROLLER_FLAGS: [(&str, &str); 6] = [
    ("pvclaimbinder-sync-period", "1s"),
    ("node-monitor-grace-period", "24h"),
    ("allocate-node-cidrs", "false"),
    SCHEDULER_FLAGS[0],
    SCHEDULER_FLAGS[1],
    SCHEDULER_FLAGS[2],
];
pub(super) const SCHEDULER_FLAGS: [(&str, &str); 3] =
    [("leader-elect", "false"), ("kube-api-qps", "1000"), ("kube-api-burst", "2000")];

pub(super) struct Pool {
    recipe: Recipe,
    rbac: Option<Rbac>,
    idle: Mutex<Vec<Cluster>>,
    /// Starting a cluster costs real cpu. Many at once would starve the scenarios under way.
    starting: Semaphore,
}

enum Recipe {
    Local([PathBuf; 4]),
    Kind { program: PathBuf, image: Option<String> },
}

/// A real cluster. Dropping it removes it.
pub(super) struct Cluster {
    pub config: kube::Config,
    servers: Servers,
}

enum Servers {
    Local(ControlPlane),
    Kind(KindCluster),
}

impl Pool {
    /// Finds the programs. The embedded cluster needs no pool.
    pub fn new(options: &BackendOptions) -> Started<Option<Self>> {
        let folder = options.programs.as_deref();
        let rbac =
            options.rbac.as_deref().map(Rbac::load).transpose().map_err(BackendError::new)?;
        let recipe = match options.cluster {
            ClusterKind::Embedded => return Ok(None),
            ClusterKind::Local => Recipe::Local(ControlPlane::programs(folder)?),
            ClusterKind::Kind => Recipe::Kind {
                program: KindCluster::program(folder)?,
                image: options.kind_image.clone(),
            },
        };
        let starting = Semaphore::new(available_parallelism().map_or(1, usize::from));
        Ok(Some(Self { recipe, rbac, idle: Mutex::default(), starting }))
    }

    /// Who the subject is, if not an administrator.
    pub fn subject_user(&self) -> Option<&str> {
        self.rbac.as_ref().map(|rbac| rbac.user.as_str())
    }

    /// An empty cluster.
    pub async fn take(&self) -> Started<Cluster> {
        if let Some(cluster) = self.idle.lock().pop() {
            return Ok(cluster);
        }
        let _turn = self.starting.acquire().await;
        let returned_meanwhile = self.idle.lock().pop();
        match returned_meanwhile {
            Some(cluster) => Ok(cluster),
            None => self.start().await,
        }
    }

    pub fn give_back(&self, cluster: Cluster) {
        self.idle.lock().push(cluster);
    }

    pub async fn close(self) {
        let removals =
            self.idle.into_inner().into_iter().map(async |cluster| match cluster.servers {
                Servers::Local(servers) => servers.stop().await,
                Servers::Kind(kind) => drop(tokio::task::spawn_blocking(|| drop(kind)).await),
            });
        join_all(removals).await;
    }

    async fn start(&self) -> Started<Cluster> {
        let (servers, config) = match &self.recipe {
            Recipe::Local(programs) => {
                let (servers, config) = ControlPlane::start(programs).await?;
                (Servers::Local(servers), config)
            }
            Recipe::Kind { program, image } => {
                let (kind, config) = KindCluster::create(program, image.as_deref()).await?;
                (Servers::Kind(kind), config)
            }
        };
        // kind's own node and system workloads go too, which leaves a cluster like a managed one.
        let server = ApiServer::connect(config.clone())?;
        server.grant(self.rbac.iter().flat_map(|rbac| &rbac.objects)).await?;
        server.reset().await?;
        Ok(Cluster { config, servers })
    }
}

impl Cluster {
    /// Leaves a kind cluster running for good, and says how to reach it.
    pub fn keep(self) -> Option<String> {
        match self.servers {
            Servers::Kind(kind) => Some(kind.keep()),
            Servers::Local(_) => None,
        }
    }
}

/// Waits until a cluster is ready for pods, for as long as `tend` finds no fault. That is told
/// whether the API server is up.
pub(super) async fn await_ready(
    kubeconfig: &str,
    mut tend: impl AsyncFnMut(bool) -> Started<()>,
) -> Started<kube::Config> {
    let unreadable = |error| BackendError::caused("cannot read the cluster's kubeconfig", &error);
    let file = Kubeconfig::from_yaml(kubeconfig).map_err(unreadable)?;
    let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
    let config = config.map_err(unreadable)?;
    let (server, began) = (ApiServer::connect(config.clone())?, Instant::now());
    loop {
        let is_up = server.is_up().await;
        if is_up && server.takes_pods().await {
            return Ok(config);
        }
        tend(is_up).await?;
        if began.elapsed() > LONGEST_START {
            return Err(BackendError::new(format!(
                "the cluster was not ready after {} seconds; use fewer --jobs",
                LONGEST_START.as_secs()
            )));
        }
        tokio::time::sleep(POLL).await;
    }
}
