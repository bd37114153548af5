//! Following a real server's objects, and telling which call caused each change.
//!
//! A watch may report a write before its reply arrives. So an object's changes are held back while
//! a write to it is under way, until the reply says which of them is the write's own.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;

use bytes::Bytes;
use futures::TryStreamExt;
use futures::future::try_join_all;
use http::{Method, StatusCode};
use serde_json::Value;

use super::client::{JSON, lines, refused};
use super::{ApiServer, Place};
use crate::backend::in_time;
use crate::cluster::Key;
use crate::cluster::kinds::{self, Kind};
use crate::trace::Seq;
use crate::world::State;
use crate::{BackendError, World};

#[derive(Debug, Default)]
pub(super) struct Mirror {
    /// The newest version that each kind's watch has reported.
    cursors: BTreeMap<&'static Kind, u64>,
    contested: BTreeMap<Place, Contested>,
}

/// An object with writes that the mirror does not show yet.
#[derive(Debug, Default)]
struct Contested {
    unanswered: usize,
    held: Vec<Seen>,
    signs: Vec<(Sign, Seq)>,
}

/// One change. A deleted object has no value.
#[derive(Debug)]
struct Seen {
    version: u64,
    object: Option<Value>,
}

/// How to know a write's change among the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sign {
    Version(u64),
    /// The object is told to stop, or is gone.
    Deletion,
}

pub(super) fn version_of(object: &Value) -> Option<u64> {
    object["metadata"]["resourceVersion"].as_str()?.parse().ok()
}

fn is_ending(object: Option<&Value>) -> bool {
    object.is_none_or(|object| !object["metadata"]["deletionTimestamp"].is_null())
}

impl ApiServer {
    pub(super) async fn follow_all(&self, world: &World) -> Result<Vec<Infallible>, BackendError> {
        try_join_all(kinds::KNOWN.iter().map(|kind| self.follow(world, kind))).await
    }

    async fn follow(&self, world: &World, kind: &'static Kind) -> Result<Infallible, BackendError> {
        let path = kind.path(&Key::global(""));
        let (status, mut list) = self.call(Method::GET, &path, &Value::Null).await?;
        let listed = version_of(&list).filter(|_| status.is_success());
        let mut version = listed.ok_or_else(|| refused(&format!("list {path}"), status, &list))?;
        world.change(None, |state| {
            for item in list["items"].as_array_mut().into_iter().flatten() {
                item["apiVersion"] = kind.api_version.into();
                item["kind"] = kind.name.into();
                state.see(kind, Key::of(item), Seen { version, object: Some(item.take()) });
            }
            state.mirror().cursors.insert(kind, version);
        });
        loop {
            let watch = format!("{path}?watch=true&resourceVersion={version}");
            let response = self.send(Method::GET, &watch, [JSON, ""], Bytes::new()).await?;
            let status = response.status();
            let mut events = pin!(lines(response.into_body()));
            while let Some(line) = events.try_next().await? {
                let mut event: Value = serde_json::from_str(&line).unwrap_or_default();
                let object = event["object"].take();
                version = version_of(&object)
                    .ok_or_else(|| refused(&format!("watch {path}"), status, &object))?;
                let key = Key::of(&object);
                let object = (event["type"] != "DELETED").then_some(object);
                world.change(None, |state| {
                    state.see(kind, key, Seen { version, object });
                    state.mirror().cursors.insert(kind, version);
                });
            }
            if status != StatusCode::OK {
                return Err(refused(&format!("watch {path}"), status, &Value::Null));
            }
        }
    }
}

impl World {
    /// Makes a write to a real server, and waits until the mirror shows it as the work of `cause`.
    pub(super) async fn mirrored<T>(
        &self,
        place: Place,
        cause: Option<Seq>,
        write: impl Future<Output = Result<(T, Option<Sign>), BackendError>>,
    ) -> Result<T, BackendError> {
        let (kind, key) = (place.0, &place.1);
        if !kinds::KNOWN.contains(&kind) {
            return Ok(write.await?.0);
        }
        let uid = |state: &State| {
            state.cluster.store.get(kind, key).ok().map(|object| object["metadata"]["uid"].clone())
        };
        let written = self.change(None, |state| {
            state.mirror().contested.entry(place.clone()).or_default().unanswered += 1;
            uid(state)
        });
        let (reply, sign) = write.await?;
        self.change(None, |state| state.answered(&place, sign.zip(cause)));
        let shown = self.until(|state| match sign {
            None => true,
            Some(Sign::Deletion) => {
                uid(state) != written
                    || is_ending(state.cluster.store.get(kind, key).ok().map(|object| &**object))
            }
            Some(Sign::Version(version)) => state.shows(&place, version),
        });
        in_time(&format!("a watch to report {} {key}", kind.plural), async {
            shown.await;
            Ok(())
        })
        .await?;
        self.change(None, |state| state.forget(&place, cause));
        Ok(reply)
    }
}

impl State {
    fn mirror(&mut self) -> &mut Mirror {
        &mut self.cluster.remote.get_or_insert_default().mirror
    }

    fn see(&mut self, kind: &'static Kind, key: Key, seen: Seen) {
        let place = (kind, key);
        let mut cause = None;
        if let Some(contested) = self.mirror().contested.get_mut(&place) {
            if contested.unanswered > 0 {
                return contested.held.push(seen);
            }
            let own = contested.signs.iter().position(|(sign, _)| match sign {
                Sign::Version(version) => *version == seen.version,
                Sign::Deletion => is_ending(seen.object.as_ref()),
            });
            cause = own.map(|index| contested.signs.remove(index).1);
        }
        self.cluster.store.write(kind, &place.1, seen.object.map(Into::into));
        self.record_cluster_changes(cause);
    }

    fn answered(&mut self, place: &Place, sign: Option<(Sign, Seq)>) {
        let Some(contested) = self.mirror().contested.get_mut(place) else { return };
        contested.unanswered -= 1;
        contested.signs.extend(sign);
        for seen in std::mem::take(&mut contested.held) {
            self.see(place.0, place.1.clone(), seen);
        }
    }

    fn shows(&self, place: &Place, version: u64) -> bool {
        self.cluster.remote.as_ref().map(|remote| &remote.mirror).is_some_and(|mirror| {
            let mut held = mirror.contested.get(place).into_iter().flat_map(|each| &each.held);
            mirror.cursors.get(place.0).is_some_and(|cursor| *cursor >= version)
                && held.all(|seen| seen.version > version)
        })
    }

    /// A write that changed nothing must not be blamed for a later change.
    fn forget(&mut self, place: &Place, cause: Option<Seq>) {
        let all = &mut self.mirror().contested;
        let Some(contested) = all.get_mut(place) else { return };
        contested.signs.retain(|(_, call)| Some(*call) != cause);
        if contested.unanswered == 0 && contested.signs.is_empty() {
            all.remove(place);
        }
    }
}
