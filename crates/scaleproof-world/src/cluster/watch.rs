//! Watches, including the kind that begins with the objects that exist.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::sync::Notify;

use super::error::ApiResult;
use super::kinds::Kind;
use super::object::Object;
use super::request::Request;
use super::selector::Filter;
use super::store::{Change, Key, Store};
use crate::World;

/// How long a watch lasts if its client does not say.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1800);

/// A watch reads the store's history at its own pace, so a slow client costs no memory.
#[derive(Debug)]
pub(crate) struct Watch {
    kind: &'static Kind,
    filter: Filter,
    /// The version up to which changes are in `unsent`, or were sent.
    cursor: u64,
    unsent: String,
    expired: bool,
    changed: Arc<Notify>,
    timeout: Duration,
}

impl Watch {
    pub fn open(store: &mut Store, kind: &'static Kind, request: &Request) -> ApiResult<Self> {
        let from = request.number("resourceVersion")?.filter(|version| *version > 0);
        let streams_list = request.parameter("sendInitialEvents") == "true";
        let timeout = request.number("timeoutSeconds")?.filter(|seconds| *seconds > 0);
        let mut watch = Self {
            kind,
            filter: request.filter(kind)?,
            cursor: from.filter(|_| !streams_list).unwrap_or(store.version()),
            unsent: String::new(),
            expired: false,
            changed: store.signal(kind),
            timeout: timeout.map_or(DEFAULT_TIMEOUT, Duration::from_secs),
        };
        if streams_list || (from.is_none() && request.parameter("sendInitialEvents").is_empty()) {
            for (_, object) in store.objects_at(kind, watch.cursor, &Key::global(""))? {
                if watch.filter.admits(object) {
                    watch.queue("ADDED", object);
                }
            }
        }
        if streams_list {
            // Clients wait for this bookmark, silently and for ever, before they trust their cache.
            let metadata = json!({
                "resourceVersion": watch.cursor.to_string(),
                "annotations": {"k8s.io/initial-events-end": "true"},
            });
            let bookmark =
                json!({"kind": kind.name, "apiVersion": kind.api_version, "metadata": metadata});
            watch.queue("BOOKMARK", &bookmark.into());
        }
        Ok(watch)
    }

    pub fn into_stream(self, world: World) -> impl Stream<Item = Bytes> + Send {
        let timeout = tokio::time::sleep(self.timeout);
        let chunks = stream::unfold((self, world), async |(mut watch, world)| {
            let changed = watch.changed.clone();
            while watch.unsent.is_empty() {
                if watch.expired {
                    return None;
                }
                let next_change = changed.notified();
                world.read(|state| watch.catch_up(&state.cluster.store));
                if watch.unsent.is_empty() {
                    next_change.await;
                }
            }
            Some((Bytes::from(std::mem::take(&mut watch.unsent)), (watch, world)))
        });
        chunks.take_until(timeout)
    }

    fn catch_up(&mut self, store: &Store) {
        match store.changes_since(self.kind, self.cursor) {
            Ok(changes) => changes.for_each(|change| self.queue_change(change)),
            Err(expired) => {
                self.queue("ERROR", &expired.to_status().into());
                self.expired = true;
            }
        }
        self.cursor = self.cursor.max(store.version());
    }

    /// An object that enters or leaves the filter is added or deleted, as far as this watch knows.
    fn queue_change(&mut self, change: &Change) {
        let [before, after] = [&change.before, &change.after]
            .map(|object| object.as_ref().filter(|object| self.filter.admits(object)));
        match (before, after) {
            (None, Some(object)) => self.queue("ADDED", object),
            (Some(_), Some(object)) => self.queue("MODIFIED", object),
            (Some(object), None) => {
                let mut last = object.glance().into_owned();
                last["metadata"]["resourceVersion"] = change.version.to_string().into();
                self.queue("DELETED", &last.into());
            }
            (None, None) => {}
        }
    }

    fn queue(&mut self, event: &str, object: &Object) {
        self.unsent.extend([r#"{"type":""#, event, r#"","object":"#, object.text(), "}\n"]);
    }
}
