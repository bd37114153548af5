//! Watched Kubernetes objects, reduced to compact form as they arrive.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::{ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::ReplicationController;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, Resource, ResourceExt};
use parking_lot::Mutex;
use scaleproof_fit::Interner;
use scaleproof_planner::{Budget, Controller, DaemonSet, Node, Pod, Workloads};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tracing::warn;

/// The objects of one kind, by namespace and name.
type Store<T> = Arc<Mutex<BTreeMap<(Option<String>, String), Arc<T>>>>;

pub(crate) struct ClusterCache {
    nodes: Store<Node>,
    pods: Store<Pod>,
    budgets: Store<Budget>,
    daemon_sets: Store<DaemonSet>,
    controllers: [Store<Controller>; 4],
    interner: Arc<Mutex<Interner>>,
}

impl ClusterCache {
    /// Starts the watches in `tasks`, and returns once each has seen every existing object.
    pub(crate) async fn fill(
        client: &Client,
        retry_after: Duration,
        tasks: &mut JoinSet<()>,
    ) -> Self {
        let mut watches =
            Watches { client, retry_after, tasks, interner: Arc::default(), filled: Vec::new() };
        let cache = Self {
            nodes: watches.start(Node::new),
            pods: watches.start(Pod::new),
            budgets: watches.start(Budget::new),
            daemon_sets: watches.start(DaemonSet::new),
            controllers: [
                watches.start(controller::<ReplicaSet>),
                watches.start(controller::<ReplicationController>),
                watches.start(controller::<StatefulSet>),
                watches.start(controller::<Job>),
            ],
            interner: watches.interner.clone(),
        };
        for filled in watches.filled {
            if filled.await.is_err() {
                // Only a runtime that is shutting down ends a watch. An empty cache must not be used.
                std::future::pending::<()>().await;
            }
        }
        cache
    }

    pub(crate) fn nodes(&self) -> Vec<Arc<Node>> {
        contents(&self.nodes)
    }

    pub(crate) fn pods(&self) -> Vec<Arc<Pod>> {
        contents(&self.pods)
    }

    pub(crate) fn workloads(&self) -> Workloads {
        Workloads {
            budgets: contents(&self.budgets),
            daemon_sets: contents(&self.daemon_sets),
            controllers: self
                .controllers
                .iter()
                .flat_map(contents)
                .map(Arc::unwrap_or_clone)
                .collect(),
        }
    }

    /// Frees the strings and shapes of objects that are gone.
    pub(crate) fn sweep(&self) {
        self.interner.lock().sweep();
    }
}

fn contents<T>(store: &Store<T>) -> Vec<Arc<T>> {
    store.lock().values().cloned().collect()
}

fn controller<K: Resource<DynamicType = ()>>(object: &K, interner: &mut Interner) -> Controller {
    Controller::new(&K::kind(&()), object.meta(), interner)
}

struct Watches<'a> {
    client: &'a Client,
    retry_after: Duration,
    tasks: &'a mut JoinSet<()>,
    interner: Arc<Mutex<Interner>>,
    filled: Vec<oneshot::Receiver<()>>,
}

impl Watches<'_> {
    fn start<K, T>(&mut self, reduce: fn(&K, &mut Interner) -> T) -> Store<T>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
        T: Send + Sync + 'static,
    {
        let (announce, filled) = oneshot::channel();
        self.filled.push(filled);
        let shared = Store::default();
        let (store, interner, retry_after) =
            (shared.clone(), self.interner.clone(), self.retry_after);
        let mut events =
            watcher::watcher(Api::<K>::all(self.client.clone()), watcher::Config::default())
                .boxed();
        self.tasks.spawn(async move {
            let key = |object: &K| (object.namespace(), object.name_any());
            let entry = |object: K| (key(&object), Arc::new(reduce(&object, &mut interner.lock())));
            let mut announce = Some(announce);
            // A new listing replaces the store only once it is complete.
            let mut listing = BTreeMap::new();
            while let Some(event) = events.next().await {
                match event {
                    Ok(Event::Apply(object)) => store.lock().extend([entry(object)]),
                    Ok(Event::Delete(object)) => drop(store.lock().remove(&key(&object))),
                    Ok(Event::Init) => listing.clear(),
                    Ok(Event::InitApply(object)) => listing.extend([entry(object)]),
                    Ok(Event::InitDone) => {
                        *store.lock() = std::mem::take(&mut listing);
                        announce.take().and_then(|announce| announce.send(()).ok());
                    }
                    Err(error) => {
                        warn!(kind = %K::kind(&()), %error, "a watch failed");
                        tokio::time::sleep(retry_after).await;
                    }
                }
            }
        });
        shared
    }
}
