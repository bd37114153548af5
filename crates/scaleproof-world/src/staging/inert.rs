//! Objects by the hundred thousand, for benchmarks. The embedded API server serves them, and
//! nothing else knows of them: no controller acts on them, and the trace leaves them out.

use serde_json::Value;

use crate::World;
use crate::clock::kubernetes_time;
use crate::cluster::kinds::{self, Kind};
use crate::cluster::{Key, Store, manifests};

/// The store, for objects that are taken as they are. One of an unknown kind is passed over.
pub struct Inert<'a>(&'a mut Store);

impl Inert<'_> {
    /// Adds or replaces an object, and gives it its resource version.
    pub fn put(&mut self, object: &mut Value) {
        if let Some(kind) = kind_of(object) {
            self.0.write_inert(kind, &Key::of(object), Some(object));
        }
    }

    /// Deletes an object.
    pub fn remove(&mut self, object: &Value) {
        if let Some(kind) = kind_of(object) {
            self.0.write_inert(kind, &Key::of(object), None);
        }
    }

    /// Frees the history of changes. A watch that is behind expires.
    pub fn compact(&mut self) {
        self.0.compact();
    }
}

fn kind_of(object: &Value) -> Option<&'static Kind> {
    kinds::ALL.iter().copied().find(|kind| object["kind"] == kind.name)
}

impl World {
    /// Changes inert objects. Clients see all of the changes at once.
    pub fn change_inert(&self, change: impl FnOnce(&mut Inert<'_>)) {
        self.change(None, |state| change(&mut Inert(&mut state.cluster.store)));
    }

    /// A node of a group as it is or would be. `number` counts from 1.
    pub fn node_of(&self, group: &str, number: usize) -> Option<Value> {
        let (name, now) = (format!("{group}-{number}"), kubernetes_time(self.clock().now()));
        self.read(|state| {
            let group = state.cloud.group(group)?;
            let mut node = manifests::node(&name, "", group.instance_type, &group.traits, &now);
            node["metadata"]["name"] = name.into();
            Some(node)
        })
    }
}
