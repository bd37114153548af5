//! Every pod, kept by node, so that a plan need not look at those of a node that has not changed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use scaleproof_fit::Name;

use crate::utilization::Load;
use crate::{Pass, Pod};

/// A cluster's pods. What it gives out does not depend on the order in which it was filled.
#[derive(Debug, Clone, Default)]
pub struct Pods {
    by_node: FxHashMap<Name, Residents>,
    unbound: BTreeMap<Name, Pod>,
    /// The node of each pod that has one.
    homes: FxHashMap<Name, Name>,
}

/// The pods that are bound to one node.
#[derive(Debug, Clone, Default)]
pub(crate) struct Residents {
    /// In order of id.
    pods: Vec<Pod>,
    /// Of all that are unfinished. It is worked out anew after a change.
    load: OnceLock<Load>,
}

impl Pods {
    /// Adds a pod, in place of any with its id.
    pub fn put(&mut self, pod: Pod) {
        let Some(node) = pod.node.clone() else {
            self.remove(&pod.id);
            self.unbound.insert(pod.id.clone(), pod);
            return;
        };
        self.remove(&pod.id);
        self.homes.insert(pod.id.clone(), node.clone());
        let Residents { pods, load } = self.by_node.entry(node).or_default();
        // Doubling would leave a quarter of a large cluster's largest allocation unused.
        if pods.len() == pods.capacity() {
            pods.reserve_exact(pods.len() / 4 + 2);
        }
        pods.insert(pods.partition_point(|other| other.id < pod.id), pod);
        load.take();
    }

    /// Takes out the pod with this id, if there is one.
    pub fn remove(&mut self, id: &str) {
        let Some(node) = self.homes.remove(id) else {
            self.unbound.remove(id);
            return;
        };
        if let Some(Residents { pods, load }) = self.by_node.get_mut(&node) {
            pods.retain(|pod| &*pod.id != id);
            load.take();
            if pods.is_empty() {
                self.by_node.remove(&node);
            }
        }
    }

    /// The pod with this id.
    pub fn get(&self, id: &str) -> Option<&Pod> {
        match self.homes.get(id) {
            Some(node) => self.on(node).iter().find(|pod| &*pod.id == id),
            None => self.unbound.get(id),
        }
    }

    /// All of them, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = &Pod> {
        self.by_node.values().flat_map(|residents| &residents.pods).chain(self.unbound())
    }

    /// Those that have no node, in order of id.
    pub fn unbound(&self) -> impl Iterator<Item = &Pod> {
        self.unbound.values()
    }

    /// Those that are bound to a node, in order of id.
    pub fn on(&self, node: &str) -> &[Pod] {
        self.by_node.get(node).map_or(&[], |residents| &residents.pods)
    }

    /// A node's pods, and what those that count add up to.
    pub(crate) fn with_load(&self, node: &str, pass: Pass<'_>) -> (&[Pod], Cow<'_, Load>) {
        let Some(Residents { pods, load }) = self.by_node.get(node) else {
            return Default::default();
        };
        let whole =
            load.get_or_init(|| Load::of(pods.iter().filter(|pod| !pod.finished), |_| true));
        if whole.is_all_counted(pass.settings) {
            debug_assert_eq!(*whole, Load::counted(pods, pass));
            return (pods, Cow::Borrowed(whole));
        }
        (pods, Cow::Owned(Load::counted(pods, pass)))
    }
}
