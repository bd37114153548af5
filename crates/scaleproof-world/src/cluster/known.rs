//! The controllers' typed view of the store, and the facts that it gives the trace.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Namespace, Node, PersistentVolume, PersistentVolumeClaim, Pod};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::api::storage::v1::{CSINode, StorageClass};
use scaleproof_fit::{Catalog, Interner, Layout, Name, NodeShape, Selector, Tenant};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::facts::{node_fact, pod_fact};
use super::kinds;
use super::manifests::NOT_READY_TAINT;
use super::object::Object;
use super::store::{Change, Key};
use crate::trace::{BudgetFact, Event, PodFact, PodPhase};

/// Pods below this priority may be left to die with their node, by Cluster Autoscaler's convention.
const EXPENDABLE_BELOW: i32 = -10;

#[derive(Debug, Default)]
pub(crate) struct Known {
    pub pods: BTreeMap<Key, KnownPod>,
    pub nodes: BTreeMap<String, KnownNode>,
    pub replica_sets: BTreeMap<Key, Object>,
    pub daemon_sets: BTreeMap<Key, Object>,
    pub budgets: BTreeMap<Key, PodDisruptionBudget>,
    catalog: Catalog,
    expendable_below: Option<i32>,
    /// Whether anything that a controller reads has changed since they last ran.
    pub changed: bool,
    pub interner: Interner,
}

#[derive(Debug)]
pub(crate) struct KnownPod {
    pub object: Pod,
    pub tenant: Tenant,
    pub fact: PodFact,
}

impl KnownPod {
    pub fn priority(&self) -> i32 {
        self.object.spec.as_ref().and_then(|spec| spec.priority).unwrap_or(0)
    }

    /// Whether the default scheduler has to find it a node.
    pub fn awaits_scheduler(&self) -> bool {
        self.fact.node.is_none()
            && self.fact.phase == PodPhase::Pending
            && self.object.spec.as_ref().is_some_and(|spec| {
                spec.scheduler_name.as_deref().is_none_or(|name| name == "default-scheduler")
                    && spec.scheduling_gates.as_ref().is_none_or(Vec::is_empty)
            })
    }

    pub fn is_marked_unschedulable(&self) -> bool {
        let mut conditions =
            self.object.status.iter().flat_map(|status| status.conditions.iter().flatten());
        conditions.any(|condition| condition.reason.as_deref() == Some("Unschedulable"))
    }
}

#[derive(Debug)]
pub(crate) struct KnownNode {
    pub shape: Arc<NodeShape>,
    pub ready: bool,
}

/// What one change to the store means to the rest of the world.
pub(crate) struct Sighting {
    pub event: Event,
    /// The key and uid of a pod that has just been told to stop.
    pub stopping: Option<(Key, String)>,
}

impl Known {
    pub fn take_in(&mut self, change: &Change) -> Option<Sighting> {
        let Change { kind, key, after, .. } = change;
        let after = after.as_deref();
        let name = || Name::from(key.name.as_str());
        let mut stopping = None;
        let event = match *kind {
            kinds::PODS => {
                let before = self.pods.remove(key);
                Some(match after.and_then(|pod| Pod::deserialize(pod).ok()) {
                    Some(object) => {
                        let fact = pod_fact(
                            key,
                            &object,
                            self.expendable_below.unwrap_or(EXPENDABLE_BELOW),
                        );
                        if fact.phase == PodPhase::Stopping
                            && before.is_none_or(|pod| pod.fact.phase != fact.phase)
                        {
                            stopping = Some((
                                key.clone(),
                                object.metadata.uid.clone().unwrap_or_default(),
                            ));
                        }
                        let pod = KnownPod {
                            tenant: self.interner.pod(&object),
                            fact: fact.clone(),
                            object,
                        };
                        self.pods.insert(key.clone(), pod);
                        Event::Pod(fact)
                    }
                    None => Event::PodGone(key.to_string()),
                })
            }
            kinds::NODES => Some(match after.and_then(|node| Node::deserialize(node).ok()) {
                Some(object) => {
                    let fact = node_fact(key, &object);
                    let node =
                        KnownNode { shape: self.interner.node(&object).into(), ready: fact.ready };
                    self.nodes.insert(key.name.clone(), node);
                    Event::Node(fact)
                }
                None => {
                    self.nodes.remove(&key.name);
                    Event::NodeGone(key.name.clone())
                }
            }),
            kinds::BUDGETS => {
                Some(match after.and_then(|budget| PodDisruptionBudget::deserialize(budget).ok()) {
                    Some(budget) => {
                        let fact = self.budget_fact(key, &budget);
                        self.budgets.insert(key.clone(), budget);
                        Event::Budget(fact)
                    }
                    None => {
                        self.budgets.remove(key);
                        Event::BudgetGone(key.to_string())
                    }
                })
            }
            kinds::REPLICA_SETS | kinds::DAEMON_SETS => {
                let sets = if *kind == kinds::REPLICA_SETS {
                    &mut self.replica_sets
                } else {
                    &mut self.daemon_sets
                };
                match &change.after {
                    Some(set) => sets.insert(key.clone(), set.clone()),
                    None => sets.remove(key),
                };
                None
            }
            kinds::NAMESPACES => {
                file(&mut self.catalog.namespaces, name(), after, |space: &Namespace| {
                    self.interner.labels(space.metadata.labels.as_ref())
                })
            }
            kinds::CLAIMS => {
                let key = (key.namespace.as_str().into(), name());
                file(&mut self.catalog.claims, key, after, |o: &PersistentVolumeClaim| o.into())
            }
            kinds::VOLUMES => {
                file(&mut self.catalog.volumes, name(), after, |o: &PersistentVolume| o.into())
            }
            kinds::STORAGE_CLASSES => {
                file(&mut self.catalog.classes, name(), after, |o: &StorageClass| o.into())
            }
            kinds::CSI_NODES => {
                file(&mut self.catalog.attach_limits, name(), after, |o: &CSINode| o.into())
            }
            _ => return None,
        };
        self.changed = true;
        Some(Sighting { event: event?, stopping })
    }

    /// Sets the priority below which pods are expendable. Returns the facts that follow.
    pub fn set_expendable_below(&mut self, priority: i32) -> Vec<Event> {
        self.expendable_below = Some(priority);
        let facts = self.pods.iter_mut().map(|(key, pod)| {
            pod.fact = pod_fact(key, &pod.object, priority);
            Event::Pod(pod.fact.clone())
        });
        facts.collect()
    }

    /// The nodes in order of name, with their pods, and each node's number.
    pub fn layout(&self) -> (Layout<'_>, BTreeMap<&str, usize>) {
        let mut layout = Layout::new(&self.catalog);
        let numbers: BTreeMap<_, _> = (self.nodes.iter())
            .map(|(name, node)| (name.as_str(), layout.add_node(node.shape.clone())))
            .collect();
        for pod in self.pods.values().filter(|pod| pod.fact.phase != PodPhase::Finished) {
            if let Some(&number) = pod.fact.node.as_deref().and_then(|node| numbers.get(node)) {
                layout.bind(number, &pod.tenant);
            }
        }
        (layout, numbers)
    }

    pub fn pods_of<'a>(
        &'a self,
        workload: &'a str,
    ) -> impl Iterator<Item = (&'a Key, &'a KnownPod)> {
        self.pods.iter().filter(move |(_, pod)| pod.fact.workload() == Some(workload))
    }

    /// Whether scheduler and kubelet have done what they can for a pod.
    pub fn is_settled(&self, pod: &KnownPod) -> bool {
        match &pod.fact.node {
            _ if pod.fact.phase != PodPhase::Pending => true,
            Some(node) => self.nodes.get(node).is_some_and(|node| !node.ready),
            None => pod.is_marked_unschedulable() || !pod.awaits_scheduler(),
        }
    }

    pub fn has_unadmitted_node(&self) -> bool {
        self.nodes.values().any(|node| node.ready && node.shape.has_taint(NOT_READY_TAINT))
    }

    /// Whether a budget's status is up to date.
    pub fn is_counted(&self, budget: &PodDisruptionBudget) -> bool {
        let pods = self.pods_covered_by(budget);
        let healthy = pods.filter(|pod| pod.fact.phase == PodPhase::Running).count();
        budget.status.as_ref().is_some_and(|status| {
            status.observed_generation == budget.metadata.generation
                && usize::try_from(status.current_healthy) == Ok(healthy)
        })
    }

    pub fn pods_covered_by<'a>(
        &'a self,
        budget: &'a PodDisruptionBudget,
    ) -> impl Iterator<Item = &'a KnownPod> {
        let covers = coverage(budget);
        self.pods.values().filter(move |pod| covers(pod))
    }

    /// The budgets that an eviction of this pod must satisfy. Only a running pod counts against one.
    pub fn budgets_guarding<'a>(
        &'a self,
        pod: &'a KnownPod,
    ) -> impl Iterator<Item = &'a PodDisruptionBudget> {
        self.budgets
            .values()
            .filter(move |budget| pod.fact.phase == PodPhase::Running && coverage(budget)(pod))
    }

    pub fn budget_fact(&self, key: &Key, budget: &PodDisruptionBudget) -> BudgetFact {
        let allowed = budget.status.as_ref().map_or(0, |status| status.disruptions_allowed);
        BudgetFact {
            name: key.to_string(),
            allowed: usize::try_from(allowed).unwrap_or(0),
            pods: self.pods_covered_by(budget).map(|pod| pod.fact.name.clone()).collect(),
        }
    }
}

fn coverage(budget: &PodDisruptionBudget) -> impl Fn(&KnownPod) -> bool {
    let selector = budget.spec.as_ref().and_then(|spec| spec.selector.as_ref()).map(Selector::from);
    move |pod| {
        let metadata = &pod.object.metadata;
        let labels = metadata.labels.as_ref().unwrap_or(const { &BTreeMap::new() });
        metadata.namespace == budget.metadata.namespace
            && selector.as_ref().is_some_and(|selector| selector.matches(labels))
    }
}

/// Puts an object's compact form in a map of the catalog, or takes it out.
fn file<K: Hash + Eq, O: DeserializeOwned, T>(
    map: &mut HashMap<K, Arc<T>, impl BuildHasher>,
    key: K,
    object: Option<&Value>,
    reduce: impl FnOnce(&O) -> T,
) -> Option<Event> {
    match object.and_then(|object| O::deserialize(object).ok()) {
        Some(object) => map.insert(key, reduce(&object).into()),
        None => map.remove(&key),
    };
    None
}
