//! A real control plane behind the gate.
//!
//! The store then holds a mirror of it, fed by watches, so facts reach the trace as they do from
//! the embedded server. No write is answered before the mirror shows it: whatever its sender does
//! next comes after it in the trace.

mod ages;
mod client;
mod mirror;
mod proxy;
mod reset;
mod writer;

use std::collections::{BTreeMap, VecDeque};

pub use self::client::ApiServer;
use self::mirror::Mirror;
pub(crate) use self::proxy::Forwarded;
use super::Key;
use super::kinds::Kind;
use super::outbox::{Action, Write};
use crate::{BackendError, World};

type Place = (&'static Kind, Key);

#[derive(Debug, Default)]
pub(crate) struct Remote {
    mirror: Mirror,
    outbox: VecDeque<Write>,
    /// How many writes to each object are in the outbox or on their way.
    unfinished: BTreeMap<Place, usize>,
    /// Whether the real controllers have yet to do what the embedded ones would have done.
    pub controllers_behind: bool,
}

impl Remote {
    pub fn queue(&mut self, kind: &'static Kind, key: &Key, action: Action) {
        *self.unfinished.entry((kind, key.clone())).or_default() += 1;
        self.outbox.push_back(Write { kind, key: key.clone(), action });
    }

    pub fn is_writing(&self, kind: &'static Kind, key: &Key) -> bool {
        self.unfinished.contains_key(&(kind, key.clone()))
    }

    pub fn has_writes(&self) -> bool {
        !self.unfinished.is_empty()
    }
}

impl ApiServer {
    /// Keeps the mirror fresh and the outbox empty, until the server fails.
    pub(crate) async fn serve(&self, world: &World) -> BackendError {
        tokio::select! {
            Err(error) = self.follow_all(world) => error,
            Err(error) = self.send_outbox(world) => error,
        }
    }
}
