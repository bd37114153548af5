//! Sharing of strings and pod shapes, of which a large cluster has few distinct ones.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Node, Pod, PodSpec, PodStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rustc_hash::FxHashSet;

use crate::{Identity, Labels, NodeShape, PodShape, Tenant};

/// A string that is cheap to clone.
pub type Name = Arc<str>;

/// Converts Kubernetes objects to compact form, sharing whatever it has seen before.
#[derive(Debug, Default)]
pub struct Interner {
    names: FxHashSet<Name>,
    identities: FxHashSet<Arc<Identity>>,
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

    /// An object's labels.
    pub fn labels(&mut self, labels: Option<&BTreeMap<String, String>>) -> Labels {
        labels.into_iter().flatten().map(|(k, v)| (self.name(k), self.name(v))).collect()
    }

    /// `pod` as the scheduler sees it. Pods that ask the same, or are labelled the same, share that.
    pub fn pod(&mut self, pod: &Pod) -> Tenant {
        self.tenant(&pod.metadata, pod.spec.as_ref(), pod.status.as_ref())
    }

    /// Like [`Interner::pod`], from a pod's parts.
    pub fn tenant(
        &mut self,
        meta: &ObjectMeta,
        spec: Option<&PodSpec>,
        status: Option<&PodStatus>,
    ) -> Tenant {
        let identity = Identity {
            namespace: self.name(meta.namespace.as_deref().unwrap_or_default()),
            labels: self.labels(meta.labels.as_ref()),
        };
        let (name, empty) = (meta.name.as_deref().unwrap_or_default(), PodSpec::default());
        let shape = PodShape::convert(name, &identity, spec.unwrap_or(&empty), status, self);
        Tenant {
            shape: share(&mut self.pods, shape),
            identity: share(&mut self.identities, identity),
            terminating: meta.deletion_timestamp.is_some(),
        }
    }

    /// What `node` offers to pods.
    pub fn node(&mut self, node: &Node) -> NodeShape {
        NodeShape::convert(node, self)
    }

    /// Frees everything that only the interner still holds.
    pub fn sweep(&mut self) {
        self.pods.retain(|shape| Arc::strong_count(shape) > 1);
        self.identities.retain(|identity| Arc::strong_count(identity) > 1);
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
