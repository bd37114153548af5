//! A subject as a process, cut off from everything but the gate.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{fs, io};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustix::process::{Pid, Signal, kill_process_group};
use scaleproof_world::cloud::REGION;
use scaleproof_world::gate::{Gate, Listeners};
use serde_json::json;
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Exit, Log, Subject};
use crate::profile::Values;

const HELP_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a dead subject's last output may take to arrive.
const LOG_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) struct Process {
    group: ProcessGroup,
    _listeners: Listeners,
    _home: TempDir,
}

impl Process {
    pub(super) async fn start(
        program: &Path,
        subject: &Subject,
        gate: &Gate,
        values: Values<'_>,
        log: &Log,
    ) -> io::Result<Self> {
        let listeners = Listeners::open(gate, &subject.credentials).await?;
        let (home, aws_url) = (new_home()?, listeners.aws_url());
        let values = Values { home: Some(home.path()), aws_url: Some(&aws_url), ..values };
        for (name, template) in &subject.profile.files {
            fs::write(home.path().join(&name.0), template.text(&values).unwrap_or_default())?;
        }
        let kubeconfig = home.path().join(Values::KUBECONFIG);
        fs::write(&kubeconfig, kubeconfig_text(subject, &listeners))?;

        let mut command = isolated(program, home.path());
        command.args(subject.arguments(&values));
        command.envs(
            subject
                .profile
                .env
                .iter()
                .filter_map(|(name, value)| Some((name, value.text(&values)?))),
        );
        // These come last, so that no profile can lead a subject past the gate.
        command.env("KUBECONFIG", kubeconfig).envs([
            ("AWS_ACCESS_KEY_ID", subject.credentials.secret()),
            ("AWS_SECRET_ACCESS_KEY", "unused"),
            ("AWS_REGION", REGION),
            ("AWS_DEFAULT_REGION", REGION),
            ("AWS_ENDPOINT_URL", &aws_url),
        ]);
        for (name, value) in
            [("HTTP_PROXY", aws_url.as_str()), ("HTTPS_PROXY", &aws_url), ("NO_PROXY", "127.0.0.1")]
        {
            command.env(name, value).env(name.to_lowercase(), value);
        }
        Ok(Self {
            group: ProcessGroup::spawn(command, log.clone())?,
            _listeners: listeners,
            _home: home,
        })
    }

    pub(super) async fn exited(&mut self) -> Exit {
        match self.group.leader.wait().await {
            Ok(status) => Exit { code: status.code(), how: status.to_string() },
            Err(error) => Exit { code: None, how: error.to_string() },
        }
    }

    pub(super) async fn kill(self) {
        self.group.kill().await;
    }
}

/// The names, without dashes, of the flags that a program's `--help` mentions.
pub(super) async fn listed_flags(program: &Path) -> io::Result<BTreeSet<String>> {
    let (home, log) = (new_home()?, Log::default());
    let mut command = isolated(program, home.path());
    command.arg("--help");
    let mut group = ProcessGroup::spawn(command, log.clone())?;
    // The status says nothing: Go programs exit with 2 after printing their help.
    let finished = timeout(HELP_TIMEOUT, group.leader.wait()).await;
    group.kill().await;
    finished
        .map_err(|_| io::Error::other(format!("it did not exit within {HELP_TIMEOUT:?}")))??;
    let help = log.text("\0");
    // Only where a line lists the flag: descriptions mention flags that no longer exist.
    let listed = help.lines().flat_map(|line| {
        line.split([' ', '\t', ','])
            .filter(|word| !word.is_empty())
            .take_while(|word| word.starts_with('-'))
    });
    Ok(listed
        .filter_map(|word| word.trim_start_matches('-').split(['=', '[']).next())
        .map(str::to_owned)
        .collect())
}

fn new_home() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("scaleproof-").tempdir()
}

/// A command that inherits nothing from the user's shell, whose credentials may be for production.
fn isolated(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().current_dir(home).env("HOME", home).envs([
        ("PATH", "/usr/local/bin:/usr/bin:/bin"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
    ]);
    command
}

fn kubeconfig_text(subject: &Subject, listeners: &Listeners) -> String {
    let authority = BASE64_STANDARD.encode(subject.credentials.authority_pem());
    let cluster =
        json!({"server": listeners.kubernetes_url(), "certificate-authority-data": authority});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "gate",
        "clusters": [{"name": "gate", "cluster": cluster}],
        "users": [{"name": "gate", "user": {"token": subject.credentials.secret()}}],
        "contexts": [{"name": "gate", "context": {"cluster": "gate", "user": "gate"}}],
    });
    config.to_string()
}

/// A process and whatever it starts. Dropping it kills them all, so a panic leaves none behind.
struct ProcessGroup {
    leader: Child,
    id: Option<Pid>,
    logging: JoinHandle<()>,
}

impl ProcessGroup {
    fn spawn(mut command: Command, log: Log) -> io::Result<Self> {
        let (output, input) = io::pipe()?;
        let mut output = pipe::Receiver::from_owned_fd(OwnedFd::from(output))?;
        let leader = command
            .stdin(Stdio::null())
            .stdout(input.try_clone()?)
            .stderr(input)
            .process_group(0)
            .spawn()?;
        let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let logging = tokio::spawn(async move {
            let mut buffer = vec![0; 16 << 10];
            while let Ok(count @ 1..) = output.read(&mut buffer).await {
                log.append(&buffer[..count]);
            }
        });
        Ok(Self { leader, id, logging })
    }

    async fn kill(mut self) {
        self.signal();
        self.leader.wait().await.ok();
        timeout(LOG_TIMEOUT, &mut self.logging).await.ok();
    }

    fn signal(&mut self) {
        if let Some(id) = self.id.take() {
            // It fails only if the group is gone already.
            kill_process_group(id, Signal::KILL).ok();
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal();
        self.logging.abort();
    }
}
