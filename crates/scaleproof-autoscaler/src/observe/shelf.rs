//! Where the objects of one kind are kept.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::api::ObjectMeta;
use scaleproof_fit::Name;
use scaleproof_planner::{Pod, Pods};

/// Each method takes the metadata of the object that it is about.
pub(crate) trait Shelf<T>: Default + Send {
    fn get(&self, of: &ObjectMeta) -> Option<&T>;
    fn put(&mut self, of: &ObjectMeta, compact: T);
    fn remove(&mut self, of: &ObjectMeta);
}

/// By namespace and name.
pub(crate) type Sorted<T> = BTreeMap<(Name, Name), Arc<T>>;

fn names(of: &ObjectMeta) -> (&str, &str) {
    (of.namespace.as_deref().unwrap_or_default(), of.name.as_deref().unwrap_or_default())
}

fn key(of: &ObjectMeta) -> (Name, Name) {
    (names(of).0.into(), names(of).1.into())
}

impl<T: Send + Sync> Shelf<T> for Sorted<T> {
    fn get(&self, of: &ObjectMeta) -> Option<&T> {
        BTreeMap::get(self, &key(of)).map(|compact| &**compact)
    }

    fn put(&mut self, of: &ObjectMeta, compact: T) {
        self.insert(key(of), Arc::new(compact));
    }

    fn remove(&mut self, of: &ObjectMeta) {
        BTreeMap::remove(self, &key(of));
    }
}

fn pod_id(of: &ObjectMeta) -> String {
    let (namespace, name) = names(of);
    [namespace, "/", name].concat()
}

/// A snapshot shares them, and is gone before they next change, so they are never copied.
impl Shelf<Pod> for Arc<Pods> {
    fn get(&self, of: &ObjectMeta) -> Option<&Pod> {
        Pods::get(self, &pod_id(of))
    }

    fn put(&mut self, _: &ObjectMeta, pod: Pod) {
        Arc::make_mut(self).put(pod);
    }

    fn remove(&mut self, of: &ObjectMeta) {
        Arc::make_mut(self).remove(&pod_id(of));
    }
}
