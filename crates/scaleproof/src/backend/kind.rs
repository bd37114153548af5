//! A cluster that kind makes, under a name and a kubeconfig of its own.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use scaleproof_world::BackendError;
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::pool::{CONTROLLER_FLAGS, SCHEDULER_FLAGS, await_ready};
use super::{Started, find_programs, quoting, unique_name};
use crate::log::Log;
use crate::process_group::{ProcessGroup, private_folder};

/// How long Docker may go on making a container for a `kind create` that was killed.
const LAST_GASP: Duration = Duration::from_secs(2);

/// Dropping it deletes the cluster.
pub(super) struct KindCluster {
    program: PathBuf,
    name: String,
    folder: TempDir,
    state: State,
}

#[derive(PartialEq)]
enum State {
    Creating,
    Created,
    Kept,
}

impl KindCluster {
    pub fn program(folder: Option<&Path>) -> Started<PathBuf> {
        let remedy = "install it (conda-forge has kubernetes-kind, and `just install-backends` \
                      fetches that), or name its folder with --programs";
        find_programs(["kind"], folder, remedy).map(|[program]| program)
    }

    pub async fn create(program: &Path, image: Option<&str>) -> Started<(Self, kube::Config)> {
        let failed = |error| BackendError::caused("cannot run kind", &error);
        let folder = private_folder().map_err(failed)?;
        let settings = folder.path().join("kind.json");
        fs::write(&settings, self::settings().to_string()).map_err(failed)?;
        let mut cluster =
            Self { program: program.into(), name: unique_name()?, folder, state: State::Creating };
        let (mut command, log) = (cluster.command("create"), Log::default());
        command.arg("--config").arg(settings).args(image.map(|image| format!("--image={image}")));
        let mut kind = ProcessGroup::spawn(command.into(), log.clone()).map_err(failed)?;
        let status = kind.leader.wait().await.map_err(failed)?;
        kind.kill().await;
        cluster.state = State::Created;
        if !status.success() {
            let what = "kind could not create a cluster; check that Docker is running, may start \
                        privileged containers, and has or can pull the image (--kind-image)";
            return Err(quoting(what.to_owned(), &log.whole()));
        }
        let kubeconfig = fs::read_to_string(cluster.kubeconfig()).map_err(failed)?;
        let config = await_ready(&kubeconfig, async |_| Ok(())).await?;
        Ok((cluster, config))
    }

    /// Leaves the cluster running, and says how to reach it.
    pub fn keep(mut self) -> String {
        self.state = State::Kept;
        self.folder.disable_cleanup(true);
        let (name, kubeconfig) = (&self.name, self.kubeconfig());
        format!(
            "the cluster is kept: reach it with --kubeconfig {0}, and end it with \
             `kind delete cluster --name {name} --kubeconfig {0}`",
            kubeconfig.display()
        )
    }

    fn kubeconfig(&self) -> PathBuf {
        self.folder.path().join("kubeconfig")
    }

    /// Without `--kubeconfig`, kind would write to the user's.
    fn command(&self, verb: &str) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args([verb, "cluster", "--name", &self.name, "--kubeconfig"])
            .arg(self.kubeconfig());
        command
    }
}

impl Drop for KindCluster {
    fn drop(&mut self) {
        match self.state {
            State::Kept => return,
            State::Creating => std::thread::sleep(LAST_GASP),
            State::Created => {}
        }
        // In a process group of its own, so that a second Ctrl-C does not cut it short.
        let deleted = self.command("delete").process_group(0).stdin(Stdio::null()).output();
        if self.kubeconfig().exists() && !deleted.is_ok_and(|output| output.status.success()) {
            eprintln!("warning: `kind delete cluster --name {}` failed", self.name);
        }
    }
}

/// No pod really runs, so the cluster needs no network. kind applies the patch whose version is
/// that of the node image's kubeadm.
fn settings() -> Value {
    type Flags = &'static [(&'static str, &'static str)];
    let as_map = |flags: Flags| {
        Map::from_iter(flags.iter().map(|(name, value)| ((*name).into(), (*value).into()))).into()
    };
    let as_list = |flags: Flags| {
        flags.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
    };
    let patch = |version: &str, arguments: fn(Flags) -> Value| {
        let patch = json!({
            "kind": "ClusterConfiguration",
            "apiVersion": format!("kubeadm.k8s.io/{version}"),
            "controllerManager": {"extraArgs": arguments(&CONTROLLER_FLAGS)},
            "scheduler": {"extraArgs": arguments(&SCHEDULER_FLAGS)},
        });
        patch.to_string()
    };
    json!({
        "kind": "Cluster",
        "apiVersion": "kind.x-k8s.io/v1alpha4",
        "networking": {"apiServerAddress": "127.0.0.1", "disableDefaultCNI": true, "kubeProxyMode": "none"},
        "kubeadmConfigPatches": [patch("v1beta3", as_map), patch("v1beta4", as_list)],
    })
}
