//! The shared handle on one scenario's world.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use crate::agenda::{Agenda, Task};
use crate::backend::Lag;
use crate::cloud::{Cloud, Mishap};
use crate::cluster::{Cluster, Key, Remote, Sighting};
use crate::staging::Stopping;
use crate::trace::{Event, Seq, Trace};
use crate::{BackendError, Backends, Clock, Pace};

/// A cluster and a cloud, and the trace of what happens in them. Clones share one world.
#[derive(Clone, Debug)]
pub struct World(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    state: Mutex<State>,
    clock: Clock,
    changed: Notify,
    backends: Backends,
}

#[derive(Debug)]
pub(crate) struct State {
    pub clock: Clock,
    pub pace: Pace,
    pub random: fastrand::Rng,
    pub trace: Trace,
    pub cluster: Cluster,
    pub cloud: Cloud,
    /// Instances that have registered a node. One whose node is deleted does not register again.
    pub joined: BTreeSet<String>,
    /// What goes wrong as these instances start.
    pub mishaps: BTreeMap<String, Mishap>,
    /// Instances that left their group and kept running.
    pub detached: BTreeSet<String>,
    /// How these workloads' pods stop.
    pub stopping: BTreeMap<String, Stopping>,
    /// The data of the ConfigMaps that the subject has written.
    pub published: BTreeMap<Key, serde_json::Value>,
    pub lag: Lag,
    /// How a backend failed a subject's call.
    pub trouble: Option<BackendError>,
    agenda: Agenda,
}

impl World {
    /// An empty world. Nothing that takes time happens in it unless [`World::run`] is polled.
    pub fn new(clock: Clock, pace: Pace, seed: u64, backends: Backends) -> Self {
        let state = State {
            clock,
            pace,
            random: fastrand::Rng::with_seed(seed),
            trace: Trace::default(),
            cluster: Cluster::new(clock, backends.cluster.as_ref().map(|_| Remote::default())),
            cloud: Cloud::new(clock, backends.cloud.is_some()),
            joined: BTreeSet::new(),
            mishaps: BTreeMap::new(),
            detached: BTreeSet::new(),
            stopping: BTreeMap::new(),
            published: BTreeMap::new(),
            lag: Lag::default(),
            trouble: None,
            agenda: Agenda::default(),
        };
        Self(Arc::new(Shared { state: Mutex::new(state), clock, changed: Notify::new(), backends }))
    }

    /// The world's clock.
    pub fn clock(&self) -> Clock {
        self.0.clock
    }

    /// How long the backends have kept things waiting so far. The embedded world never does.
    pub fn lag(&self) -> Duration {
        self.read(|state| state.lag.total(self.clock().elapsed()))
    }

    /// Whether one is keeping anything waiting now.
    pub fn is_lagging(&self) -> bool {
        self.read(|state| state.lag.is_running())
    }

    pub(crate) fn backends(&self) -> &Backends {
        &self.0.backends
    }

    /// Keeps the world going. It ends only if a backend fails.
    pub async fn run(self) -> BackendError {
        let Backends { cluster, cloud } = self.backends();
        let cluster = OptionFuture::from(cluster.as_ref().map(|server| server.serve(&self)));
        let cloud = OptionFuture::from(cloud.as_ref().map(|emulator| emulator.follow(&self)));
        tokio::select! {
            biased;
            error = self.keep_agenda() => error,
            Some(error) = cluster => error,
            Some(Err(error)) = cloud => error,
        }
    }

    /// Boots and shuts down machines and pods as their times come.
    async fn keep_agenda(&self) -> BackendError {
        loop {
            let changed = self.changed();
            if let Some(error) = self.read(|state| state.trouble.clone()) {
                return error;
            }
            match self.read(|state| state.agenda.next_due()) {
                Some(due) if due <= self.clock().elapsed() => self.change(None, State::perform_due),
                Some(due) => drop(
                    tokio::time::timeout(due.saturating_sub(self.clock().elapsed()), changed).await,
                ),
                None => changed.await,
            }
        }
    }

    /// Resolves at the first change after this call, even if it is first polled later.
    pub fn changed(&self) -> Notified<'_> {
        self.0.changed.notified()
    }

    /// Reads the trace. The world stands still meanwhile.
    pub fn trace<T>(&self, read: impl FnOnce(&Trace) -> T) -> T {
        self.read(|state| read(&state.trace))
    }

    /// Adds to the trace something that happened outside the world.
    pub fn record(&self, event: Event) -> Seq {
        self.change(None, |state| state.record(None, event))
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&self.0.state.lock())
    }

    pub(crate) async fn until(&self, done: impl Fn(&State) -> bool) {
        loop {
            let changed = self.changed();
            if self.read(&done) {
                return;
            }
            changed.await;
        }
    }

    /// Makes a change on behalf of the call `cause`, and lets its consequences run their course.
    pub(crate) fn change<T>(&self, cause: Option<Seq>, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.state.lock();
        let outcome = change(&mut state);
        state.settle(cause);
        let behind = state.is_behind();
        state.lag.update(self.clock().elapsed(), behind);
        drop(state);
        self.0.changed.notify_waiters();
        outcome
    }
}

impl State {
    pub fn record(&mut self, cause: Option<Seq>, event: Event) -> Seq {
        self.trace.record(self.clock.elapsed(), cause, event)
    }

    pub fn later(&mut self, wait: Duration, task: Task) {
        let wait = wait.mul_f64(1.0 - self.random.f64() / 5.0);
        self.agenda.add(self.clock.elapsed() + wait, task);
    }

    /// Whether any change of the world's own has yet to reach a backend.
    pub fn has_writes(&self) -> bool {
        self.cloud.unsynced || self.cluster.remote.as_ref().is_some_and(Remote::has_writes)
    }

    pub fn is_behind(&self) -> bool {
        self.has_writes()
            || self.cluster.remote.as_ref().is_some_and(|remote| remote.controllers_behind)
    }

    fn perform_due(&mut self) {
        let now = self.clock.elapsed();
        while let Some(task) = self.agenda.pop_due(now) {
            let cause = self.perform(task).unwrap_or(None);
            self.settle(cause);
        }
    }

    /// Records what has changed as the work of `cause`, then runs the controllers until nothing moves.
    fn settle(&mut self, cause: Option<Seq>) {
        for fact in self.cloud.take_journal() {
            self.follow_up(&fact, cause);
            self.record_if_new(cause, fact);
        }
        self.record_cluster_changes(cause);
        if !self.cluster.known.changed {
            return;
        }
        while self.cluster.known.changed {
            self.cluster.run_controllers();
            self.record_cluster_changes(None);
        }
        // The pods under a budget can change while its object does not.
        let known = &self.cluster.known;
        let budgets: Vec<_> =
            known.budgets.iter().map(|(key, budget)| known.budget_fact(key, budget)).collect();
        budgets.into_iter().for_each(|budget| self.record_if_new(None, Event::Budget(budget)));
    }

    pub fn record_cluster_changes(&mut self, cause: Option<Seq>) {
        for change in self.cluster.store.take_journal() {
            if let Some(Sighting { event, stopping }) = self.cluster.known.take_in(&change) {
                self.record_if_new(cause, event);
                if let Some((key, uid)) = stopping {
                    self.later(self.pace.pod_stop, Task::StopPod { key, uid });
                }
            }
        }
    }

    pub fn record_if_new(&mut self, cause: Option<Seq>, fact: Event) {
        if !self.trace.ledger().knows(&fact) {
            self.record(cause, fact);
        }
    }
}
