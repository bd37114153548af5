//! Versioned storage of objects as JSON, with the recent history that watches and paged lists need.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Notify;

use super::error::{ApiError, ApiResult};
use super::kinds::Kind;
use super::object::{Object, json_text};

/// Changes kept for each kind. A watch that falls further behind expires, as on a real server.
const HISTORY: usize = 20_000;

/// An object's namespace (empty where it has none) and name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn global(name: &str) -> Self {
        Self::new("", name)
    }

    pub fn of(object: &Value) -> Self {
        let field = |name: &str| object["metadata"][name].as_str().unwrap_or("");
        Self::new(field("namespace"), field("name"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.name),
            namespace => write!(f, "{namespace}/{}", self.name),
        }
    }
}

/// One write. A creation has no `before`, and a deletion no `after`.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub kind: &'static Kind,
    pub key: Key,
    pub version: u64,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

#[derive(Debug, Default)]
struct Shelf {
    objects: BTreeMap<Key, Object>,
    history: VecDeque<Change>,
    /// The version of the newest change that has left `history`.
    forgotten: u64,
    changed: Arc<Notify>,
}

#[derive(Debug, Default)]
pub(crate) struct Store {
    shelves: BTreeMap<&'static Kind, Shelf>,
    version: u64,
    /// Changes that the controllers have not seen yet.
    journal: Vec<Change>,
}

impl Store {
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn get(&self, kind: &Kind, key: &Key) -> ApiResult<&Object> {
        let object = self.shelves.get(kind).and_then(|shelf| shelf.objects.get(key));
        object.ok_or_else(|| ApiError::not_found(kind, key))
    }

    /// Stores an object under a new version. Writing what is there already changes nothing.
    pub fn put(&mut self, kind: &'static Kind, key: &Key, mut object: Value) -> Object {
        if let Ok(stored) = self.get(kind, key)
            && **stored == object
        {
            return stored.clone();
        }
        object["metadata"]["resourceVersion"] = (self.version + 1).to_string().into();
        let object = Object::from(object);
        self.write(kind, key, Some(object.clone()));
        object
    }

    /// Changes an object in place, if it exists.
    pub fn edit(&mut self, kind: &'static Kind, key: &Key, edit: impl FnOnce(&mut Value)) {
        if let Ok(stored) = self.get(kind, key) {
            let mut object = Value::clone(stored);
            edit(&mut object);
            self.put(kind, key, object);
        }
    }

    pub fn remove(&mut self, kind: &'static Kind, key: &Key) {
        if self.get(kind, key).is_ok() {
            self.write(kind, key, None);
        }
    }

    /// Stores an object as it stands, or its deletion.
    pub fn write(&mut self, kind: &'static Kind, key: &Key, after: Option<Object>) {
        let change = self.shelve(kind, key, after, HISTORY);
        self.journal.push(change);
    }

    /// Stores an object, or its deletion, for clients alone: the controllers and the trace never
    /// hear of it. A watch does not expire for any number of these.
    pub fn write_inert(&mut self, kind: &'static Kind, key: &Key, object: Option<&mut Value>) {
        let text = object.map(|object| {
            object["metadata"]["resourceVersion"] = (self.version + 1).to_string().into();
            Object::from_text(json_text(object))
        });
        self.shelve(kind, key, text, usize::MAX);
    }

    /// Drops the history, which no client may still need.
    pub fn compact(&mut self) {
        for shelf in self.shelves.values_mut() {
            shelf.forgotten = shelf.history.back().map_or(shelf.forgotten, |last| last.version);
            shelf.history = VecDeque::new();
        }
    }

    fn shelve(
        &mut self,
        kind: &'static Kind,
        key: &Key,
        after: Option<Object>,
        kept: usize,
    ) -> Change {
        self.version += 1;
        let shelf = self.shelves.entry(kind).or_default();
        let before = match &after {
            Some(object) => shelf.objects.insert(key.clone(), object.clone()),
            None => shelf.objects.remove(key),
        };
        let change = Change { kind, key: key.clone(), version: self.version, before, after };
        if shelf.history.len() >= kept
            && let Some(oldest) = shelf.history.pop_front()
        {
            shelf.forgotten = oldest.version;
        }
        shelf.history.push_back(change.clone());
        shelf.changed.notify_waiters();
        change
    }

    /// The changes to a kind after `version`, oldest first.
    pub fn changes_since(
        &self,
        kind: &Kind,
        version: u64,
    ) -> ApiResult<impl DoubleEndedIterator<Item = &Change>> {
        let shelf = self.shelves.get(kind);
        if shelf.is_some_and(|shelf| version < shelf.forgotten) {
            return Err(ApiError::expired(version));
        }
        Ok(shelf.into_iter().flat_map(move |shelf| {
            shelf.history.range(shelf.history.partition_point(|change| change.version <= version)..)
        }))
    }

    /// A kind's objects from `first` on, as they were at `version`, so that all pages of a list agree.
    pub fn objects_at<'a>(
        &'a self,
        kind: &Kind,
        version: u64,
        first: &'a Key,
    ) -> ApiResult<impl Iterator<Item = (&'a Key, &'a Object)>> {
        let since = self.changes_since(kind, version)?.rev().filter(|change| change.key >= *first);
        let mut earlier = BTreeMap::new();
        since.for_each(|change| _ = earlier.insert(&change.key, change.before.as_ref()));
        let mut earlier = earlier.into_iter().peekable();
        let mut present = self
            .shelves
            .get(kind)
            .into_iter()
            .flat_map(move |shelf| shelf.objects.range(first..))
            .peekable();
        let merged = std::iter::from_fn(move || {
            let next = present.peek().map(|(key, _)| *key);
            match earlier.next_if(|(key, _)| next.is_none_or(|next| *key <= next)) {
                Some(restored) => {
                    present.next_if(|(key, _)| *key == restored.0);
                    Some(restored)
                }
                None => present.next().map(|(key, object)| (key, Some(object))),
            }
        });
        Ok(merged.filter_map(|(key, object)| Some((key, object?))))
    }

    /// Notified on each change to a kind.
    pub fn signal(&mut self, kind: &'static Kind) -> Arc<Notify> {
        self.shelves.entry(kind).or_default().changed.clone()
    }

    pub fn take_journal(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.journal)
    }
}
