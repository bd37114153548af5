//! The state of a world, added up from its trace alone.

use std::collections::{BTreeMap, BTreeSet};

use super::{BudgetFact, Event, GroupFact, InstanceFact, NodeFact, PodFact};

/// The latest fact about each object that exists.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    groups: BTreeMap<String, GroupFact>,
    instances: BTreeMap<String, InstanceFact>,
    nodes: BTreeMap<String, NodeFact>,
    pods: BTreeMap<String, PodFact>,
    budgets: BTreeMap<String, BudgetFact>,
    instance_by_node: BTreeMap<String, String>,
    pods_by_node: BTreeMap<String, BTreeSet<String>>,
}

impl Ledger {
    /// Takes in the next event.
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Group(group) => drop(self.groups.insert(group.name.clone(), group.clone())),
            Event::GroupGone(name) => drop(self.groups.remove(name)),
            Event::Instance(instance) => {
                self.instance_by_node.insert(instance.node.clone(), instance.id.clone());
                self.instances.insert(instance.id.clone(), instance.clone());
            }
            Event::InstanceGone(id) => drop(self.instances.remove(id)),
            Event::Node(node) => drop(self.nodes.insert(node.name.clone(), node.clone())),
            Event::NodeGone(name) => drop(self.nodes.remove(name)),
            Event::Pod(pod) => {
                self.forget_pod(&pod.name);
                if let Some(node) = &pod.node {
                    self.pods_by_node.entry(node.clone()).or_default().insert(pod.name.clone());
                }
                self.pods.insert(pod.name.clone(), pod.clone());
            }
            Event::PodGone(name) => self.forget_pod(name),
            Event::Budget(budget) => drop(self.budgets.insert(budget.name.clone(), budget.clone())),
            Event::BudgetGone(name) => drop(self.budgets.remove(name)),
            _ => {}
        }
    }

    fn forget_pod(&mut self, name: &str) {
        let node = self.pods.remove(name).and_then(|pod| pod.node);
        if let Some(names) = node.and_then(|node| self.pods_by_node.get_mut(&node)) {
            names.remove(name);
        }
    }

    /// Whether `event` is a fact that the ledger holds already.
    pub(crate) fn knows(&self, event: &Event) -> bool {
        match event {
            Event::Group(group) => self.group(&group.name) == Some(group),
            Event::Instance(instance) => self.instance(&instance.id) == Some(instance),
            Event::Pod(pod) => self.pod(&pod.name) == Some(pod),
            Event::Budget(budget) => self.budgets.get(&budget.name) == Some(budget),
            _ => false,
        }
    }

    /// The group of this name.
    pub fn group(&self, name: &str) -> Option<&GroupFact> {
        self.groups.get(name)
    }

    /// Every group, by name.
    pub fn groups(&self) -> impl Iterator<Item = &GroupFact> {
        self.groups.values()
    }

    /// The instance with this id.
    pub fn instance(&self, id: &str) -> Option<&InstanceFact> {
        self.instances.get(id)
    }

    /// The instance behind a node. A node from outside any group has none.
    pub fn instance_of(&self, node: &str) -> Option<&InstanceFact> {
        self.instance(self.instance_by_node.get(node)?)
    }

    /// A group's instances, terminating ones included.
    pub fn instances_in<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a InstanceFact> {
        self.instances.values().filter(move |instance| instance.group == group)
    }

    /// The node of this name.
    pub fn node(&self, name: &str) -> Option<&NodeFact> {
        self.nodes.get(name)
    }

    /// Every node, by name.
    pub fn nodes(&self) -> impl Iterator<Item = &NodeFact> {
        self.nodes.values()
    }

    /// The pod of this `namespace/name`.
    pub fn pod(&self, name: &str) -> Option<&PodFact> {
        self.pods.get(name)
    }

    /// Every pod, by name.
    pub fn pods(&self) -> impl Iterator<Item = &PodFact> {
        self.pods.values()
    }

    /// The pods bound to a node.
    pub fn pods_on(&self, node: &str) -> impl Iterator<Item = &PodFact> {
        self.pods_by_node.get(node).into_iter().flatten().filter_map(|name| self.pod(name))
    }

    /// The budgets that cover a pod.
    pub fn budgets_of<'a>(&'a self, pod: &'a str) -> impl Iterator<Item = &'a BudgetFact> {
        self.budgets.values().filter(move |budget| budget.pods.contains(pod))
    }
}
