//! The world's own writes: what a scenario stages, and what simulated kubelets do.

use std::fmt;

use serde_json::Value;

use super::kinds::Kind;
use super::write::Part;
use super::{ApiResult, Cluster, Key};

#[derive(Debug)]
pub(crate) struct Write {
    pub kind: &'static Kind,
    pub key: Key,
    pub action: Action,
}

pub(crate) enum Action {
    Create(Value),
    /// Runs again after a conflict.
    Edit(Part, Box<dyn Fn(&mut Value) + Send + Sync>),
    /// With no grace period.
    Remove,
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create(_) => "create",
            Self::Edit(..) => "update",
            Self::Remove => "delete",
        })
    }
}

/// The embedded server makes these writes at once. A real one makes them in the order given.
impl Cluster {
    pub fn add(&mut self, kind: &'static Kind, key: &Key, mut object: Value) -> ApiResult<()> {
        object["apiVersion"] = kind.api_version.into();
        object["kind"] = kind.name.into();
        object["metadata"]["name"] = key.name.as_str().into();
        match &mut self.remote {
            Some(remote) => remote.queue(kind, key, Action::Create(object)),
            None => drop(self.create(kind, &key.namespace, object)?),
        }
        Ok(())
    }

    /// Changes one part of an object, if it exists.
    pub fn edit(
        &mut self,
        kind: &'static Kind,
        key: &Key,
        part: Part,
        edit: impl Fn(&mut Value) + Send + Sync + 'static,
    ) {
        match &mut self.remote {
            Some(remote) => remote.queue(kind, key, Action::Edit(part, Box::new(edit))),
            None => {
                if let Ok(stored) = self.store.get(kind, key) {
                    let mut object = Value::clone(stored);
                    edit(&mut object);
                    self.replace(kind, key, object, part).ok();
                }
            }
        }
    }

    /// Deletes an object outright, if it exists.
    pub fn remove(&mut self, kind: &'static Kind, key: &Key) {
        match &mut self.remote {
            Some(remote) => remote.queue(kind, key, Action::Remove),
            None => self.store.remove(kind, key),
        }
    }

    /// Whether a write to this object is on its way to a real server.
    pub fn is_writing(&self, kind: &'static Kind, key: &Key) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.is_writing(kind, key))
    }
}
