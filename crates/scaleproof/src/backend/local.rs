//! A real control plane as four processes, on loopback, with throwaway credentials.

use std::collections::VecDeque;
use std::error::Error;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use scaleproof_world::BackendError;
use scaleproof_world::gate::Credentials;
use tempfile::TempDir;
use tokio::process::Command;

use super::pool::{CONTROLLER_FLAGS, SCHEDULER_FLAGS, await_ready};
use super::{Started, find_programs, quoting};
use crate::kubeconfig;
use crate::log::Log;
use crate::process_group::{ProcessGroup, private_folder};

const PROGRAMS: [&str; 4] = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];
/// etcd checks no credentials, so it listens on sockets in a folder that only this user can enter.
const ETCD_FLAGS: [(&str, &str); 6] = [
    ("data-dir", "etcd"),
    ("listen-client-urls", "unix://client:0"),
    ("advertise-client-urls", "unix://client:0"),
    ("listen-peer-urls", "unix://peer:0"),
    ("initial-advertise-peer-urls", "unix://peer:0"),
    ("initial-cluster", "default=unix://peer:0"),
];
const API_SERVER_FLAGS: [(&str, &str); 15] = [
    ("etcd-servers", "unix://client:0"),
    ("bind-address", "127.0.0.1"),
    ("advertise-address", "127.0.0.1"),
    ("endpoint-reconciler-type", "none"),
    ("tls-cert-file", "server.crt"),
    ("tls-private-key-file", "server.key"),
    ("token-auth-file", "tokens.csv"),
    ("anonymous-auth", "false"),
    ("authorization-mode", "RBAC"),
    ("service-account-issuer", "https://scaleproof.invalid"),
    ("service-account-key-file", "accounts.pub"),
    ("service-account-signing-key-file", "accounts.key"),
    ("service-cluster-ip-range", "10.96.0.0/16"),
    ("enable-priority-and-fairness", "false"),
    // With its cache on, it streams lists only from etcd 3.4.31 and 3.5.13.
    ("watch-cache", "false"),
];
const CLIENT_FLAGS: [(&str, &str); 2] = [("kubeconfig", "kubeconfig"), ("secure-port", "0")];
/// A free port can be taken by someone else before the API server binds it.
const ATTEMPTS: usize = 3;

/// Dropping it kills the processes, and then deletes their folder.
pub(super) struct ControlPlane {
    servers: Vec<Server>,
    unstarted: VecDeque<(&'static str, Command)>,
    _folder: TempDir,
}

struct Server {
    name: &'static str,
    process: ProcessGroup,
    log: Log,
}

impl ControlPlane {
    pub fn programs(folder: Option<&Path>) -> Started<[PathBuf; 4]> {
        let remedy = "install them (conda-forge has etcd and kubernetes-server, and `just install-backends` \
                      fetches those), or name their folder with --programs";
        find_programs(PROGRAMS, folder, remedy)
    }

    pub async fn start(programs: &[PathBuf; 4]) -> Started<(Self, kube::Config)> {
        let mut attempt = 1;
        loop {
            let (mut plane, kubeconfig) = Self::prepare(programs)
                .map_err(|error| BackendError::caused("cannot start a control plane", &*error))?;
            match await_ready(&kubeconfig, async |is_up| plane.tend(is_up).await).await {
                Ok(config) => return Ok((plane, config)),
                Err(error)
                    if attempt < ATTEMPTS && error.to_string().contains("already in use") =>
                {
                    attempt += 1;
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Waits for the processes to be gone, so that none writes to the folder as it is deleted.
    pub async fn stop(self) {
        for server in self.servers {
            server.process.kill().await;
        }
    }

    fn prepare(programs: &[PathBuf; 4]) -> Result<(Self, String), Box<dyn Error>> {
        let folder = private_folder()?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port().to_string();
        let (credentials, accounts) = (Credentials::generate()?, rcgen::KeyPair::generate()?);
        let kubeconfig = kubeconfig::text(&format!("https://127.0.0.1:{port}"), &credentials);
        let [certificate, key] = credentials.server_pems();
        for (name, text) in [
            ("server.crt", certificate),
            ("server.key", key),
            ("accounts.key", &accounts.serialize_pem()),
            ("accounts.pub", &accounts.public_key_pem()),
            ("tokens.csv", &format!("{},admin,admin,system:masters\n", credentials.secret())),
            ("kubeconfig", &kubeconfig),
        ] {
            fs::write(folder.path().join(name), text)?;
        }
        // Left alone, it would make a folder for plug-ins below /usr.
        let plug_ins = [("flex-volume-plugin-dir", "plug-ins")];
        let flags = [
            ETCD_FLAGS.to_vec(),
            [&API_SERVER_FLAGS[..], &[("secure-port", &port)]].concat(),
            [&CLIENT_FLAGS[..], &CONTROLLER_FLAGS, &plug_ins].concat(),
            [&CLIENT_FLAGS[..], &SCHEDULER_FLAGS].concat(),
        ];
        let commands = programs.iter().zip(flags).map(|(program, flags)| {
            let mut command = Command::new(program);
            command.env_clear().current_dir(folder.path());
            command.args(flags.iter().map(|(name, value)| format!("--{name}={value}")));
            command
        });
        let unstarted = PROGRAMS.into_iter().zip(commands).collect();
        Ok((Self { servers: Vec::new(), unstarted, _folder: folder }, kubeconfig))
    }

    /// Starts the servers whose turn it is, and reports any that has ended. The controllers come
    /// after the API server, which they would wait only ten seconds for.
    async fn tend(&mut self, api_is_up: bool) -> Started<()> {
        while (api_is_up || self.servers.len() < 2)
            && let Some((name, command)) = self.unstarted.pop_front()
        {
            let log = Log::default();
            let process = ProcessGroup::spawn(command, log.clone())
                .map_err(|error| BackendError::caused(&format!("cannot start {name}"), &error))?;
            self.servers.push(Server { name, process, log });
        }
        let mut servers = self.servers.iter_mut().enumerate();
        let ended = servers
            .find_map(|(index, server)| Some((index, server.process.leader.try_wait().ok()??)));
        let Some((index, status)) = ended else { return Ok(()) };
        let Server { name, process, log } = self.servers.remove(index);
        process.kill().await;
        Err(quoting(format!("{name} exited at start ({status})"), &log.whole()))
    }
}
