//! Following one kind: list it, watch it, and say for how long the result can be trusted.
//!
//! kube's own watcher does not tell when a failed watch has resumed, and that is needed here.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::Client;
use kube::api::{ListParams, ObjectList, WatchEvent, WatchParams};
use kube::core::Request;
use tokio::time::error::Elapsed;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::warn;

use super::Kept;
use super::cluster::Shared;
use super::shelf::Shelf;
use super::slim::Slim;
use crate::backoff;
use crate::fence::LONGEST_CALL;

const PAGE: u32 = 500;
/// A connection can die without a sign. The server is asked to end each watch after this long, and
/// one that goes on is dead. Pods and nodes matter most.
const SHORT_WATCH: Duration = Duration::from_secs(60);
const LONG_WATCH: Duration = Duration::from_secs(240);
const OVERTIME: Duration = Duration::from_secs(15);

pub(super) struct Watch {
    client: Client,
    request: Request,
    fields: Option<String>,
    shared: Arc<Shared>,
    /// Where the next watch begins. Without it, the kind has to be listed.
    version: Option<String>,
    failures: u32,
}

#[derive(Debug, thiserror::Error)]
enum Broken {
    #[error(transparent)]
    Kube(#[from] kube::Error),
    #[error(transparent)]
    Request(#[from] kube::core::request::Error),
    #[error("the server has fallen silent")]
    Silent(#[from] Elapsed),
    #[error("the server ended it at once")]
    Stillborn,
}

impl Watch {
    /// Of all objects of the kind, or `only` of the one with this namespace and name.
    pub(super) fn new<K: Kept>(
        client: &Client,
        only: Option<(&str, &str)>,
        shared: &Arc<Shared>,
    ) -> Self {
        Self {
            client: client.clone(),
            request: Request::new(K::url_path(&(), only.map(|(namespace, _)| namespace))),
            fields: only.map(|(_, name)| format!("metadata.name={name}")),
            shared: shared.clone(),
            version: None,
            failures: 0,
        }
    }

    pub(super) async fn follow<K: Kept>(mut self) {
        loop {
            let round = match self.version.clone() {
                Some(version) => self.watch::<K>(&version).await,
                None => self.list::<K>().await,
            };
            if let Err(error) = round {
                self.shared.distrust::<K>();
                if matches!(&error, Broken::Kube(kube::Error::Api(status)) if status.code == 410) {
                    self.version = None;
                }
                warn!(kind = %K::plural(&()), %error, "a watch failed");
                self.failures = self.failures.saturating_add(1);
                sleep(backoff::pause(self.failures, self.shared.settings.scan_interval)).await;
            }
        }
    }

    /// A new listing replaces the old only once it is complete.
    async fn list<K: Kept>(&mut self) -> Result<(), Broken> {
        let mut listing = K::Shelf::default();
        let mut parameters = ListParams::default().limit(PAGE);
        parameters.field_selector = self.fields.clone();
        loop {
            let page = self.client.request::<ObjectList<Slim<K>>>(self.request.list(&parameters)?);
            let ObjectList { metadata, items, .. } = timeout(LONGEST_CALL, page).await??;
            let mut objects = self.shared.objects.lock();
            for Slim(item) in items {
                listing.put(item.meta(), item.reduce(&mut objects.interner));
            }
            parameters.continue_token = metadata.continue_.filter(|token| !token.is_empty());
            if parameters.continue_token.is_none() {
                *K::shelf(&mut objects) = listing;
                self.version = Some(metadata.resource_version.unwrap_or_default());
                self.trust_until_reopened::<K>();
                return Ok(());
            }
        }
    }

    async fn watch<K: Kept>(&mut self, version: &str) -> Result<(), Broken> {
        let lasts =
            if matches!(&*K::plural(&()), "pods" | "nodes") { SHORT_WATCH } else { LONG_WATCH };
        let mut parameters = WatchParams::default().timeout(lasts.as_secs() as u32);
        parameters.field_selector = self.fields.clone();
        let events =
            self.client.request_events::<Slim<K>>(self.request.watch(&parameters, version)?);
        let mut events = pin!(events.await?);

        let (opened, scan_interval) = (Instant::now(), self.shared.settings.scan_interval);
        let dead = opened + lasts + OVERTIME;
        // Nothing marks the end of what was missed meanwhile, so it gets time to arrive.
        let catching_up = if self.failures > 0 { scan_interval / 2 } else { Duration::ZERO };
        self.shared.trust::<K>(opened + catching_up..dead);
        while let Some(event) = timeout_at(dead, events.next()).await? {
            self.apply(event?)?;
            self.failures = 0;
        }
        if opened.elapsed() < scan_interval.min(lasts) / 10 {
            return Err(Broken::Stillborn);
        }
        self.failures = 0;
        self.trust_until_reopened::<K>();
        Ok(())
    }

    fn apply<K: Kept>(&mut self, event: WatchEvent<Slim<K>>) -> kube::Result<()> {
        let Shared { objects, urgent, settings, .. } = &*self.shared;
        self.version = match event {
            WatchEvent::Added(Slim(mut object)) | WatchEvent::Modified(Slim(mut object)) => {
                let mut objects = objects.lock();
                let (compact, is_urgent) =
                    (object.reduce(&mut objects.interner), |c| K::is_urgent(c, settings));
                let shelf = K::shelf(&mut objects);
                if is_urgent(&compact) && !shelf.get(object.meta()).is_some_and(is_urgent) {
                    urgent.notify_one();
                }
                shelf.put(object.meta(), compact);
                object.meta_mut().resource_version.take()
            }
            WatchEvent::Deleted(Slim(mut object)) => {
                K::shelf(&mut objects.lock()).remove(object.meta());
                object.meta_mut().resource_version.take()
            }
            WatchEvent::Bookmark(bookmark) => Some(bookmark.metadata.resource_version),
            WatchEvent::Error(status) => {
                self.version = None;
                return Err(kube::Error::Api(status));
            }
        };
        Ok(())
    }

    fn trust_until_reopened<K: Kept>(&self) {
        let now = Instant::now();
        self.shared.trust::<K>(now..now + self.shared.settings.scan_interval);
    }
}
