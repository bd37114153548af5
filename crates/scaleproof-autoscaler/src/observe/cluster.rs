//! Watched Kubernetes objects, reduced to compact form as they arrive.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::apps::v1::{ReplicaSet, StatefulSet};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{
    ConfigMap, Namespace, PersistentVolume, PersistentVolumeClaim, ReplicationController,
};
use k8s_openapi::api::storage::v1 as storage;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, Resource, ResourceExt};
use parking_lot::Mutex;
use scaleproof_fit::{AttachLimits, Catalog, Claim, Interner, Labels, Name, StorageClass, Volume};
use scaleproof_planner::{Budget, Controller, DaemonSet, Expander, Node, Pod, Workloads};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tracing::warn;

use super::priorities::{self, Priorities};
use crate::Options;

/// The objects of one kind, by namespace and name.
type Store<T> = Arc<Mutex<BTreeMap<(Name, Name), Arc<T>>>>;

pub(crate) struct ClusterCache {
    nodes: Store<Node>,
    pods: Store<Pod>,
    budgets: Store<Budget>,
    daemon_sets: Store<DaemonSet>,
    controllers: [Store<(Controller, Option<i32>)>; 4],
    namespaces: Store<Labels>,
    claims: Store<Claim>,
    volumes: Store<Volume>,
    classes: Store<StorageClass>,
    attach_limits: Store<AttachLimits>,
    priorities: Store<Priorities>,
    interner: Arc<Mutex<Interner>>,
}

impl ClusterCache {
    /// Starts the watches in `tasks`, and returns once each has seen every existing object.
    pub(crate) async fn fill(
        client: &Client,
        options: &Options,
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
                watches.start(|set: &ReplicaSet, interner| {
                    (controller(set, interner), set.spec.as_ref().and_then(|spec| spec.replicas))
                }),
                watches.start(|set: &ReplicationController, interner| {
                    (controller(set, interner), set.spec.as_ref().and_then(|spec| spec.replicas))
                }),
                watches.start(|set: &StatefulSet, interner| (controller(set, interner), None)),
                watches.start(|job: &Job, interner| (controller(job, interner), None)),
            ],
            namespaces: watches.start(|space: &Namespace, interner| {
                interner.labels(space.metadata.labels.as_ref())
            }),
            claims: watches.start(|claim: &PersistentVolumeClaim, _| claim.into()),
            volumes: watches.start(|volume: &PersistentVolume, _| volume.into()),
            classes: watches.start(|class: &storage::StorageClass, _| class.into()),
            attach_limits: watches.start(|node: &storage::CSINode, _| node.into()),
            priorities: match options.expander.contains(&Expander::Priority) {
                false => Store::default(),
                true => watches.follow(
                    Api::<ConfigMap>::namespaced(client.clone(), &options.namespace),
                    &format!("metadata.name={}", priorities::CONFIG_MAP),
                    |map, _| Priorities::new(map),
                ),
            },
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

    pub(crate) fn node(&self, name: &Name) -> Option<Arc<Node>> {
        self.nodes.lock().get(&(Name::default(), name.clone())).cloned()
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

    pub(crate) fn catalog(&self) -> Catalog {
        Catalog {
            namespaces: by_name(&self.namespaces),
            claims: self.claims.lock().clone().into_iter().collect(),
            volumes: by_name(&self.volumes),
            classes: by_name(&self.classes),
            attach_limits: by_name(&self.attach_limits),
        }
    }

    pub(crate) fn priority(&self, group: &str) -> Option<i64> {
        self.priorities.lock().values().next()?.of(group)
    }

    /// Frees the strings and shapes of objects that are gone.
    pub(crate) fn sweep(&self) {
        self.interner.lock().sweep();
    }
}

fn contents<T>(store: &Store<T>) -> Vec<Arc<T>> {
    store.lock().values().cloned().collect()
}

fn by_name<T, M: FromIterator<(Name, Arc<T>)>>(store: &Store<T>) -> M {
    store.lock().iter().map(|((_, name), object)| (name.clone(), object.clone())).collect()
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

trait Watched: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static {}
impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static> Watched
    for K
{
}

impl Watches<'_> {
    fn start<K: Watched, T: Send + Sync + 'static>(
        &mut self,
        reduce: fn(&K, &mut Interner) -> T,
    ) -> Store<T> {
        self.follow(Api::all(self.client.clone()), "", reduce)
    }

    fn follow<K: Watched, T: Send + Sync + 'static>(
        &mut self,
        api: Api<K>,
        fields: &str,
        reduce: fn(&K, &mut Interner) -> T,
    ) -> Store<T> {
        let (announce, filled) = oneshot::channel();
        self.filled.push(filled);
        let shared = Store::default();
        let (store, interner, retry_after) =
            (shared.clone(), self.interner.clone(), self.retry_after);
        let mut events = watcher::watcher(api, watcher::Config::default().fields(fields)).boxed();
        self.tasks.spawn(async move {
            let key = |object: &K| {
                (object.namespace().unwrap_or_default().into(), object.name_any().into())
            };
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
