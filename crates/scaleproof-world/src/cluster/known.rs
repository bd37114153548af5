//! The controllers' typed view of the store, and the facts that it gives the trace.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use k8s_openapi::api::apps::v1::ReplicaSet;
use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use scaleproof_fit::{Interner, NodeShape, Occupancy, PodShape, Selector};
use serde::Deserialize;

use super::kinds;
use super::manifests::NOT_READY_TAINT;
use super::store::{Change, Key};
use crate::trace::{BudgetFact, Event, NodeFact, PodClass, PodFact, PodPhase};

/// Pods below this priority may be left to die with their node, by Cluster Autoscaler's convention.
const EXPENDABLE_BELOW: i32 = -10;
pub(crate) const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

#[derive(Debug, Default)]
pub(crate) struct Known {
    pub pods: BTreeMap<Key, KnownPod>,
    pub nodes: BTreeMap<String, KnownNode>,
    pub replica_sets: BTreeMap<Key, ReplicaSet>,
    pub budgets: BTreeMap<Key, PodDisruptionBudget>,
    pub occupancy: BTreeMap<String, Occupancy>,
    /// Whether anything that a controller reads has changed since they last ran.
    pub changed: bool,
    interner: Interner,
}

#[derive(Debug)]
pub(crate) struct KnownPod {
    pub object: Pod,
    pub shape: Arc<PodShape>,
    pub fact: PodFact,
}

impl KnownPod {
    pub fn is_marked_unschedulable(&self) -> bool {
        let mut conditions =
            self.object.status.iter().flat_map(|status| status.conditions.iter().flatten());
        conditions.any(|condition| condition.reason.as_deref() == Some("Unschedulable"))
    }
}

#[derive(Debug)]
pub(crate) struct KnownNode {
    pub shape: NodeShape,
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
        let mut stopping = None;
        let event = match *kind {
            kinds::PODS => {
                let before = self.pods.remove(key);
                before.iter().for_each(|pod| self.count(pod, Occupancy::remove));
                Some(match after.and_then(|pod| Pod::deserialize(pod).ok()) {
                    Some(object) => {
                        let fact = pod_fact(key, &object);
                        if fact.phase == PodPhase::Stopping
                            && before.is_none_or(|pod| pod.fact.phase != fact.phase)
                        {
                            stopping = Some((
                                key.clone(),
                                object.metadata.uid.clone().unwrap_or_default(),
                            ));
                        }
                        let pod = KnownPod {
                            shape: self.interner.pod(&object),
                            fact: fact.clone(),
                            object,
                        };
                        self.count(&pod, Occupancy::add);
                        self.pods.insert(key.clone(), pod);
                        Event::Pod(fact)
                    }
                    None => Event::PodGone(key.to_string()),
                })
            }
            kinds::NODES => Some(match after.and_then(|node| Node::deserialize(node).ok()) {
                Some(object) => {
                    let fact = node_fact(key, &object);
                    let node = KnownNode { shape: self.interner.node(&object), ready: fact.ready };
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
            kinds::REPLICA_SETS => {
                match after.and_then(|set| ReplicaSet::deserialize(set).ok()) {
                    Some(set) => self.replica_sets.insert(key.clone(), set),
                    None => self.replica_sets.remove(key),
                };
                None
            }
            _ => return None,
        };
        self.changed = true;
        Some(Sighting { event: event?, stopping })
    }

    fn count(&mut self, pod: &KnownPod, count: fn(&mut Occupancy, &PodShape)) {
        if let Some(node) = pod.fact.node.as_ref().filter(|_| pod.fact.phase != PodPhase::Finished)
        {
            count(self.occupancy.entry(node.clone()).or_default(), &pod.shape);
        }
    }

    /// The pods that a controller owns.
    pub fn pods_of<'a>(&'a self, owner: &'a Key) -> impl Iterator<Item = (&'a Key, &'a KnownPod)> {
        self.pods.iter().filter(|(key, pod)| {
            key.namespace == owner.namespace && pod.fact.owner.as_ref() == Some(&owner.name)
        })
    }

    /// Whether scheduler and kubelet have done what they can for a pod.
    pub fn is_settled(&self, pod: &KnownPod) -> bool {
        match &pod.fact.node {
            _ if pod.fact.phase != PodPhase::Pending => true,
            Some(node) => self.nodes.get(node).is_some_and(|node| !node.ready),
            None => pod.is_marked_unschedulable(),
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

fn pod_fact(key: &Key, pod: &Pod) -> PodFact {
    let controller =
        pod.metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
    let annotation = |name| pod.metadata.annotations.as_ref()?.get(name).map(String::as_str);
    let priority = pod.spec.as_ref().and_then(|spec| spec.priority).unwrap_or(0);
    let class = match (controller, annotation(SAFE_TO_EVICT)) {
        _ if annotation("kubernetes.io/config.mirror").is_some() => PodClass::Mirror,
        (Some(owner), _) if owner.kind == "DaemonSet" => PodClass::DaemonSet,
        _ if priority < EXPENDABLE_BELOW => PodClass::Expendable,
        (_, Some("false")) => PodClass::Pinned,
        (Some(_), _) | (None, Some("true")) => PodClass::Replicated,
        (None, _) => PodClass::Bare,
    };
    let phase = match pod.status.as_ref().and_then(|status| status.phase.as_deref()) {
        Some("Succeeded" | "Failed") => PodPhase::Finished,
        _ if pod.metadata.deletion_timestamp.is_some() => PodPhase::Stopping,
        Some("Running") => PodPhase::Running,
        _ => PodPhase::Pending,
    };
    PodFact {
        name: key.to_string(),
        owner: controller.map(|owner| owner.name.clone()),
        node: pod
            .spec
            .as_ref()
            .and_then(|spec| spec.node_name.clone())
            .filter(|node| !node.is_empty()),
        phase,
        class,
    }
}

fn node_fact(key: &Key, node: &Node) -> NodeFact {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let taints = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    NodeFact {
        name: key.name.clone(),
        ready: conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True"),
        cordoned: node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true)),
        taints: taints.map(|taint| taint.key.clone()).collect::<BTreeSet<_>>(),
    }
}
