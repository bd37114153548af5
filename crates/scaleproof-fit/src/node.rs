//! What a node offers to pods.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::{Interner, Labels, Name, Resources};

/// The parts of a node that decide which pods it can run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NodeShape {
    /// The node's name.
    pub name: Name,
    /// The node's labels.
    pub labels: Arc<Labels>,
    /// The node's taints.
    pub taints: Vec<Taint>,
    /// Whether `spec.unschedulable` is set.
    pub cordoned: bool,
    /// What pods may request in total.
    pub allocatable: Resources,
    /// The size of the machine.
    pub capacity: Resources,
}

/// A node taint.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Taint {
    /// The taint's key.
    pub key: Name,
    /// The taint's value, empty if it has none.
    pub value: Name,
    /// What it does to pods that do not tolerate it.
    pub effect: TaintEffect,
}

/// What a taint does to pods that do not tolerate it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TaintEffect {
    /// New pods stay away.
    NoSchedule,
    /// New pods go elsewhere if they can.
    PreferNoSchedule,
    /// New pods stay away and running ones are evicted.
    NoExecute,
}

impl TaintEffect {
    /// The effect that Kubernetes calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "NoSchedule" => Some(Self::NoSchedule),
            "PreferNoSchedule" => Some(Self::PreferNoSchedule),
            "NoExecute" => Some(Self::NoExecute),
            _ => None,
        }
    }
}

impl NodeShape {
    /// Whether the node has a taint with this key.
    pub fn has_taint(&self, key: &str) -> bool {
        self.taints.iter().any(|taint| &*taint.key == key)
    }

    pub(crate) fn convert(node: &Node, interner: &mut Interner) -> Self {
        let spec = node.spec.as_ref();
        let capacity = node.status.as_ref().and_then(|s| s.capacity.as_ref());
        let allocatable = node.status.as_ref().and_then(|s| s.allocatable.as_ref());
        let taints = spec.and_then(|s| s.taints.as_ref()).into_iter().flatten();
        let taints = taints.map(|taint| Taint {
            key: interner.name(&taint.key),
            value: interner.name(taint.value.as_deref().unwrap_or_default()),
            // An effect from a later Kubernetes is assumed to keep pods away.
            effect: TaintEffect::from_name(&taint.effect).unwrap_or(TaintEffect::NoSchedule),
        });
        Self {
            taints: taints.collect(),
            name: interner.name(node.metadata.name.as_deref().unwrap_or_default()),
            labels: interner.labels(node.metadata.labels.as_ref()).into(),
            cordoned: spec.and_then(|s| s.unschedulable).unwrap_or(false),
            allocatable: offered(allocatable.or(capacity)),
            capacity: offered(capacity.or(allocatable)),
        }
    }
}

fn offered(quantities: Option<&BTreeMap<String, Quantity>>) -> Resources {
    let mut resources = Resources::default();
    for (name, quantity) in quantities.into_iter().flatten() {
        // An unreadable amount stays zero, so no pod is promised any of it.
        resources.set(name, &quantity.0).ok();
    }
    resources
}
