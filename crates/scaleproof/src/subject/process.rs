//! A subject as a process.

use std::path::Path;
use std::{fs, io};

use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::process::Command;

use super::Exit;
use super::launch::Launch;
use crate::log::Log;
use crate::process_group::{ProcessGroup, private_folder};

pub(crate) struct Process {
    group: ProcessGroup,
    _home: TempDir,
}

impl Process {
    /// `launch` is told the home folder.
    pub(super) fn start(
        program: &Path,
        launch: impl FnOnce(&Path) -> Launch,
        log: &Log,
    ) -> io::Result<Self> {
        let home = private_folder()?;
        let Launch { args, env, files } = launch(home.path());
        files.iter().try_for_each(|(name, text)| fs::write(home.path().join(name), text))?;
        let mut command = Command::new(program);
        command.args(args).current_dir(home.path());
        command.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").envs(env);
        Ok(Self { group: ProcessGroup::spawn(command, log.clone())?, _home: home })
    }

    pub(super) fn id(&self) -> Option<u32> {
        self.group.leader.id()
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

/// Tells one build from another, as an image's id does.
pub(super) fn digest(program: &Path) -> Option<String> {
    Some(format!("sha256:{}", hex::encode(Sha256::digest(fs::read(program).ok()?))))
}
