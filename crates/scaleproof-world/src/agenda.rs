//! What the world will do later, in the order in which it will do it.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::cluster::Key;

/// Something that takes time.
#[derive(Debug)]
pub(crate) enum Task {
    /// Auto Scaling compares a group's instances with its desired capacity.
    ReconcileGroup(String),
    PutInService(String),
    JoinCluster(String),
    FinishShutdown(String),
    /// A pod's containers have exited. The uid tells it from a later pod of the same name.
    StopPod {
        key: Key,
        uid: String,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Agenda {
    /// Keyed by due time, then by order of arrival.
    tasks: BTreeMap<(Duration, u64), Task>,
    added: u64,
}

impl Agenda {
    pub fn add(&mut self, due: Duration, task: Task) {
        self.added += 1;
        self.tasks.insert((due, self.added), task);
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.tasks.first_key_value().map(|((due, _), _)| *due)
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<Task> {
        self.tasks.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
