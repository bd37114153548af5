//! Kubernetes objects in compact form, whether they come from watches or from a dump.

use std::sync::Arc;

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::batch::v1 as batch;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::policy::v1 as policy;
use k8s_openapi::api::storage::v1 as storage;
use kube::Resource;
use scaleproof_fit::{AttachLimits, Catalog, Claim, Interner, Labels, Name, StorageClass, Volume};
use scaleproof_planner::{
    Budget, Controller, DaemonSet, Group, Node, Pod, Pods, Settings, Snapshot, Workloads,
};
use serde::de::DeserializeOwned;

use super::priorities::{self, Priorities};
use super::shelf::{Shelf, Sorted};
use super::slim::Slimmable;

/// An owner of pods, with its size if that matters.
type Owner = (Controller, Option<i32>);

/// A kind that decisions depend on.
pub(crate) trait Kept:
    Resource<DynamicType = ()> + Clone + DeserializeOwned + Slimmable + Send + 'static
{
    type Compact: Send + Sync;
    type Shelf: Shelf<Self::Compact>;

    fn reduce(&self, interner: &mut Interner) -> Self::Compact;

    fn shelf(objects: &mut Objects) -> &mut Self::Shelf;

    /// Whether the object is a reason to plan before the next scan is due.
    fn is_urgent(_: &Self::Compact, _: &Settings) -> bool {
        false
    }
}

/// Something to do for every such kind.
pub(crate) trait EachKind {
    fn visit<K: Kept>(&mut self);
}

macro_rules! shelf {
    ($compact:ty) => { Sorted<$compact> };
    ($compact:ty, $shelf:ty) => { $shelf };
}

macro_rules! kinds {
    ($($field:ident: $kind:ty => $compact:ty $(, on $shelf:ty)? = $reduce:expr $(, urgent if $urgent:expr)?;)*) => {
        #[derive(Default)]
        pub(crate) struct Objects {
            pub(super) interner: Interner,
            $($field: <$kind as Kept>::Shelf,)*
        }

        impl Objects {
            pub(crate) fn each_kind(visitor: &mut impl EachKind) {
                $(visitor.visit::<$kind>();)*
            }
        }

        $(impl Kept for $kind {
            type Compact = $compact;
            type Shelf = shelf!($compact $(, $shelf)?);

            fn reduce(&self, interner: &mut Interner) -> $compact {
                let reduce: fn(&Self, &mut Interner) -> $compact = $reduce;
                reduce(self, interner)
            }

            fn shelf(objects: &mut Objects) -> &mut Self::Shelf {
                &mut objects.$field
            }

            $(fn is_urgent(compact: &$compact, settings: &Settings) -> bool {
                $urgent(compact, settings)
            })?
        })*
    };
}

kinds! {
    nodes: core::Node => Node = Node::new;
    pods: core::Pod => Pod, on Arc<Pods> = Pod::new, urgent if Pod::needs_node;
    budgets: policy::PodDisruptionBudget => Budget = Budget::new;
    daemon_sets: apps::DaemonSet => DaemonSet = DaemonSet::new;
    replica_sets: apps::ReplicaSet => Owner =
        |set, interner| owner(set, set.spec.as_ref().and_then(|spec| spec.replicas), interner);
    replication_controllers: core::ReplicationController => Owner =
        |set, interner| owner(set, set.spec.as_ref().and_then(|spec| spec.replicas), interner);
    stateful_sets: apps::StatefulSet => Owner = |set, interner| owner(set, None, interner);
    jobs: batch::Job => Owner = |job, interner| owner(job, None, interner);
    namespaces: core::Namespace => Labels =
        |space, interner| interner.labels(space.metadata.labels.as_ref());
    claims: core::PersistentVolumeClaim => Claim = |claim, _| claim.into();
    volumes: core::PersistentVolume => Volume = |volume, _| volume.into();
    classes: storage::StorageClass => StorageClass = |class, _| class.into();
    attach_limits: storage::CSINode => AttachLimits = |node, _| node.into();
    priorities: core::ConfigMap => Priorities = |map, _| Priorities::new(map);
}

impl Objects {
    /// Adds or replaces an object.
    pub(crate) fn put<K: Kept>(&mut self, object: &K) {
        let compact = object.reduce(&mut self.interner);
        K::shelf(self).put(object.meta(), compact);
    }

    pub(super) fn has_unbound_pod(&self) -> bool {
        self.pods.unbound().next().is_some()
    }

    pub(super) fn node(&self, name: &Name) -> Option<Arc<Node>> {
        self.nodes.get(&(Name::default(), name.clone())).cloned()
    }

    /// The priority expander's ConfigMap.
    pub(crate) fn priorities(&self, namespace: &str) -> Option<&Priorities> {
        self.priorities.get(&(namespace.into(), priorities::CONFIG_MAP.into())).map(|map| &**map)
    }

    /// These objects and `groups`, with no work in flight.
    pub(crate) fn snapshot(&self, mut groups: Vec<Group>, namespace: &str) -> Snapshot {
        if let Some(priorities) = self.priorities(namespace) {
            groups.iter_mut().for_each(|group| group.priority = priorities.of(&group.name));
        }
        Snapshot {
            groups,
            nodes: contents(&self.nodes),
            pods: self.pods.clone(),
            workloads: self.workloads(),
            catalog: Catalog {
                namespaces: by_name(&self.namespaces),
                claims: self.claims.clone().into_iter().collect(),
                volumes: by_name(&self.volumes),
                classes: by_name(&self.classes),
                attach_limits: by_name(&self.attach_limits),
            },
            ..Snapshot::default()
        }
    }

    pub(super) fn workloads(&self) -> Workloads {
        let owners =
            [&self.replica_sets, &self.replication_controllers, &self.stateful_sets, &self.jobs];
        Workloads {
            budgets: contents(&self.budgets),
            daemon_sets: contents(&self.daemon_sets),
            controllers: owners
                .into_iter()
                .flatten()
                .map(|(_, owner)| Owner::clone(owner))
                .collect(),
        }
    }
}

fn contents<T>(shelf: &Sorted<T>) -> Vec<Arc<T>> {
    shelf.values().cloned().collect()
}

fn by_name<T, M: FromIterator<(Name, Arc<T>)>>(shelf: &Sorted<T>) -> M {
    shelf.iter().map(|((_, name), object)| (name.clone(), object.clone())).collect()
}

fn owner<K: Kept>(object: &K, replicas: Option<i32>, interner: &mut Interner) -> Owner {
    (Controller::new(&K::kind(&()), object.meta(), interner), replicas)
}
