//! A cluster and its groups, from saved output of `kubectl` and `aws`.

mod cloud;
mod documents;
mod entries;
mod gaps;
mod replies;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use scaleproof_planner::Snapshot;

use self::cloud::CloudDump;
pub(crate) use self::gaps::Gaps;
use crate::Options;
use crate::input::{Input, InputError};
use crate::observe::Objects;

/// Twice what `kubectl` writes for 150,000 pods of the usual size.
const MOST_MEBIBYTES: u64 = 4096;

#[derive(Default)]
pub(crate) struct Dump {
    objects: Objects,
    /// The kinds that it has an object of, or a list that names the kind.
    kinds: BTreeSet<String>,
    cloud: CloudDump,
    /// The latest time at which an object was made or a node reported.
    pub(crate) latest: Option<Timestamp>,
    /// How many objects, lists and replies have been recognised.
    entries: usize,
}

impl Dump {
    /// Any file may hold either sort of output. Of two objects with one name, the later counts.
    pub(crate) fn read<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<Self, InputError> {
        let (mut dump, mut seen) = (Self::default(), BTreeSet::<&Path>::new());
        for path in paths.filter(|path| seen.insert(path)) {
            let (input, before) = (Input::read(path, MOST_MEBIBYTES)?, dump.entries);
            documents::read(&input, &mut dump)?;
            if dump.entries == before {
                return Err(
                    input.error(None, "it is empty; the command that wrote it may have failed")
                );
            }
        }
        Ok(dump)
    }

    pub(crate) fn snapshot(
        &mut self,
        options: &Options,
        gaps: &mut Gaps,
    ) -> Result<Snapshot, String> {
        let groups = self.cloud.groups(options, gaps)?;
        let mut snapshot = self.objects.snapshot(groups, &options.namespace);
        snapshot.creatable = self.cloud.creatable(options, gaps);
        let is_running = snapshot.groups.iter().any(|group| group.live() > 0);
        match (self.has("Node"), self.has("Pod")) {
            (_, false) => Err("the dump has no pod, so every node would look empty; add `kubectl get pods -A -o json`".into()),
            (false, _) if is_running => Err("the dump has no node; add `kubectl get nodes -o json`".into()),
            _ => Ok(snapshot),
        }
    }

    fn has(&self, kind: &str) -> bool {
        self.kinds.contains(kind)
    }
}
