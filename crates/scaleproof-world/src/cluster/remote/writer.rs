//! Sending the world's own writes to a real server.

use std::collections::btree_map::Entry;
use std::convert::Infallible;

use futures::future::try_join_all;
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::client::refused;
use super::mirror::{Sign, version_of};
use super::{ApiServer, Remote};
use crate::cluster::outbox::{Action, Write};
use crate::cluster::{Key, Part};
use crate::{BackendError, World};

const WRITES_AT_ONCE: usize = 32;

impl Remote {
    /// The next writes, as far as none of them can depend on another.
    fn take_batch(&mut self) -> Vec<Write> {
        let mut batch: Vec<Write> = Vec::new();
        while batch.len() < WRITES_AT_ONCE
            && let Some(next) = self.outbox.pop_front_if(|next| {
                batch.iter().all(|taken| taken.kind == next.kind && taken.key != next.key)
            })
        {
            batch.push(next);
        }
        batch
    }

    fn finish(&mut self, write: &Write) {
        if let Entry::Occupied(mut count) = self.unfinished.entry((write.kind, write.key.clone())) {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
    }
}

impl ApiServer {
    pub(super) async fn send_outbox(&self, world: &World) -> Result<Infallible, BackendError> {
        loop {
            world.until(|state| state.cluster.remote.iter().any(Remote::has_writes)).await;
            let batch = world.change(None, |state| {
                state.cluster.remote.as_mut().map(Remote::take_batch).unwrap_or_default()
            });
            let writes = batch.iter().map(|write| {
                world.mirrored((write.kind, write.key.clone()), None, self.write(write))
            });
            try_join_all(writes).await?;
            world.change(None, |state| {
                let remote = state.cluster.remote.get_or_insert_default();
                batch.iter().for_each(|write| remote.finish(write));
                // The kubelets leave an object alone while it is being written.
                state.cluster.known.changed = true;
            });
        }
    }

    async fn write(&self, write: &Write) -> Result<((), Option<Sign>), BackendError> {
        let Write { kind, key, action } = write;
        let (status, reply) = match action {
            Action::Create(object) => {
                let collection = kind.path(&Key::new(&key.namespace, ""));
                self.call(Method::POST, &collection, object).await?
            }
            Action::Edit(part, edit) => self.edit(&kind.path(key), *part, edit).await?,
            Action::Remove => self.remove(&kind.path(key)).await?,
        };
        let sign = match action {
            Action::Edit(..) | Action::Remove if status == StatusCode::NOT_FOUND => {
                Some(Sign::Deletion)
            }
            _ if !status.is_success() => {
                return Err(refused(&format!("{action:?} {} {key}", kind.plural), status, &reply));
            }
            // A deleted pod is answered with the version of its end; other kinds have none.
            _ => version_of(&reply).map(Sign::Version).or(Some(Sign::Deletion)),
        };
        Ok(((), sign))
    }

    async fn edit(
        &self,
        path: &str,
        part: Part,
        edit: &(dyn Fn(&mut Value) + Send + Sync),
    ) -> Result<(StatusCode, Value), BackendError> {
        let written = format!("{path}{}", if part == Part::Status { "/status" } else { "" });
        loop {
            let (status, mut object) = self.call(Method::GET, path, &Value::Null).await?;
            if !status.is_success() {
                return Ok((status, object));
            }
            edit(&mut object);
            match self.call(Method::PUT, &written, &object).await? {
                (StatusCode::CONFLICT, _) => {}
                reply => return Ok(reply),
            }
        }
    }

    pub(super) async fn remove(&self, path: &str) -> Result<(StatusCode, Value), BackendError> {
        let at_once = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        self.call(Method::DELETE, path, &at_once).await
    }
}
