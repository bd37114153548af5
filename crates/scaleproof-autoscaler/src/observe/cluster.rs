//! The cluster as the watches have it, and whether that can be trusted.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use futures::FutureExt;
use kube::Client;
use parking_lot::Mutex;
use scaleproof_fit::Name;
use scaleproof_planner::{Expander, Group, Node, Settings, Snapshot, Workloads};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::watch::Watch;
use super::{EachKind, Kept, Objects, priorities};
use crate::Options;

pub(crate) struct ClusterCache {
    shared: Arc<Shared>,
    namespace: String,
}

pub(super) struct Shared {
    pub(super) objects: Mutex<Objects>,
    /// For each kind, the span in which it is taken to be current. `None` until it is first listed.
    trust: Mutex<BTreeMap<String, Option<Range<Instant>>>>,
    trust_changed: Notify,
    pub(super) urgent: Notify,
    pub(super) settings: Settings,
}

/// A kind whose watch is failing, or is still catching up.
#[derive(Debug, thiserror::Error)]
#[error("the cache of {0} is stale")]
pub(crate) struct Stale(String);

impl ClusterCache {
    /// Starts the watches in `tasks`.
    pub(crate) fn start(
        client: &Client,
        options: &Options,
        settings: &Settings,
        tasks: &mut JoinSet<()>,
    ) -> Self {
        let shared = Arc::new(Shared {
            objects: Mutex::default(),
            trust: Mutex::default(),
            trust_changed: Notify::new(),
            urgent: Notify::new(),
            settings: settings.clone(),
        });
        Objects::each_kind(&mut Starter { client, options, shared: &shared, tasks });
        Self { shared, namespace: options.namespace.clone() }
    }

    /// Returns once every kind has been listed.
    pub(crate) async fn filled(&self) {
        while self.shared.trust.lock().values().any(Option::is_none) {
            self.shared.trust_changed.notified().await;
        }
    }

    /// Returns once a pod has been found unschedulable that no snapshot has shown so.
    pub(crate) async fn pending_pod(&self) {
        self.shared.urgent.notified().await;
    }

    pub(crate) fn snapshot(&self, groups: Vec<Group>) -> Result<Snapshot, Stale> {
        let now = Instant::now();
        for (kind, trust) in self.shared.trust.lock().iter() {
            if !trust.as_ref().is_some_and(|span| span.contains(&now)) {
                return Err(Stale(kind.clone()));
            }
        }
        self.pending_pod().now_or_never();
        Ok(self.shared.objects.lock().snapshot(groups, &self.namespace))
    }

    pub(crate) fn has_unbound_pod(&self) -> bool {
        self.shared.objects.lock().has_unbound_pod()
    }

    pub(crate) fn node(&self, name: &Name) -> Option<Arc<Node>> {
        self.shared.objects.lock().node(name)
    }

    pub(crate) fn workloads(&self) -> Workloads {
        self.shared.objects.lock().workloads()
    }

    /// Frees the strings and shapes of objects that are gone.
    pub(crate) fn sweep(&self) {
        self.shared.objects.lock().interner.sweep();
    }
}

impl Shared {
    pub(super) fn trust<K: Kept>(&self, span: Range<Instant>) {
        self.trust.lock().insert(K::plural(&()).into_owned(), Some(span));
        self.trust_changed.notify_one();
    }

    pub(super) fn distrust<K: Kept>(&self) {
        if let Some(Some(span)) = self.trust.lock().get_mut(&*K::plural(&())) {
            span.end = span.start;
        }
    }
}

struct Starter<'a> {
    client: &'a Client,
    options: &'a Options,
    shared: &'a Arc<Shared>,
    tasks: &'a mut JoinSet<()>,
}

impl EachKind for Starter<'_> {
    fn visit<K: Kept>(&mut self) {
        let only = match &*K::plural(&()) {
            "configmaps" if !self.options.expander.contains(&Expander::Priority) => return,
            "configmaps" => Some((&*self.options.namespace, priorities::CONFIG_MAP)),
            _ => None,
        };
        self.shared.trust.lock().insert(K::plural(&()).into_owned(), None);
        self.tasks.spawn(Watch::new::<K>(self.client, only, self.shared).follow::<K>());
    }
}
