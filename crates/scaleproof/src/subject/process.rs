//! A subject as a process, cut off from everything but the gate.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use scaleproof_world::cloud::REGION;
use scaleproof_world::gate::{Gate, Listeners};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::timeout;

use super::{Exit, Subject};
use crate::kubeconfig;
use crate::log::Log;
use crate::process_group::{ProcessGroup, private_folder};
use crate::profile::Values;

const HELP_TIMEOUT: Duration = Duration::from_secs(30);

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
        let (home, aws_url) = (private_folder()?, listeners.aws_url());
        let values = Values { home: Some(home.path()), aws_url: Some(&aws_url), ..values };
        for (name, template) in &subject.profile.files {
            fs::write(home.path().join(&name.0), template.text(&values).unwrap_or_default())?;
        }
        let kubeconfig = home.path().join(Values::KUBECONFIG);
        let text = kubeconfig::text(&listeners.kubernetes_url(), &subject.credentials);
        fs::write(&kubeconfig, text)?;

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
    let (home, log) = (private_folder()?, Log::default());
    let mut command = isolated(program, home.path());
    command.arg("--help");
    let mut group = ProcessGroup::spawn(command, log.clone())?;
    // The status says nothing: Go programs exit with 2 after printing their help.
    let finished = timeout(HELP_TIMEOUT, group.leader.wait()).await;
    group.kill().await;
    finished
        .map_err(|_| io::Error::other(format!("it did not exit within {HELP_TIMEOUT:?}")))??;
    let help = log.whole();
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
