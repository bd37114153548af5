//! Sharing of strings and pod shapes, of which a large cluster has few distinct ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Node, Pod, PodSpec};
use rustc_hash::FxHashSet;

use crate::{Labels, NodeShape, PodShape};

/// A string that is cheap to clone.
pub type Name = Arc<str>;

/// Converts Kubernetes objects to compact form, sharing whatever it has seen before.
#[derive(Debug, Default)]
pub struct Interner {
    names: FxHashSet<Name>,
    labels: FxHashSet<Arc<Labels>>,
    pods: FxHashSet<Arc<PodShape>>,
}

impl Interner {
    /// The shared copy of `text`.
    pub fn name(&mut self, text: &str) -> Name {
        if let Some(known) = self.names.get(text) {
            return known.clone();
        }
        let name = Name::from(text);
        self.names.insert(name.clone());
        name
    }

    /// The shared copy of an object's labels.
    pub fn labels(&mut self, labels: Option<&BTreeMap<String, String>>) -> Arc<Labels> {
        let pairs = labels.into_iter().flatten();
        let labels = pairs.map(|(k, v)| (self.name(k), self.name(v))).collect();
        share(&mut self.labels, labels)
    }

    /// What `pod` asks of a node. Pods that ask the same get the same allocation.
    pub fn pod(&mut self, pod: &Pod) -> Arc<PodShape> {
        match &pod.spec {
            Some(spec) => self.pod_spec(spec),
            None => self.pod_spec(&PodSpec::default()),
        }
    }

    /// Like [`Interner::pod`], for a pod template.
    pub fn pod_spec(&mut self, spec: &PodSpec) -> Arc<PodShape> {
        let shape = PodShape::convert(spec, self);
        share(&mut self.pods, shape)
    }

    /// What `node` offers to pods.
    pub fn node(&mut self, node: &Node) -> NodeShape {
        NodeShape::convert(node, self)
    }

    /// Frees everything that only the interner still holds.
    pub fn sweep(&mut self) {
        self.pods.retain(|shape| Arc::strong_count(shape) > 1);
        self.labels.retain(|labels| Arc::strong_count(labels) > 1);
        self.names.retain(|name| Arc::strong_count(name) > 1);
    }
}

fn share<T: Eq + std::hash::Hash>(known: &mut FxHashSet<Arc<T>>, value: T) -> Arc<T> {
    if let Some(shared) = known.get(&value) {
        return shared.clone();
    }
    let shared = Arc::new(value);
    known.insert(shared.clone());
    shared
}
