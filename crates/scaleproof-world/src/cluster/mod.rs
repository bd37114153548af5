//! The embedded Kubernetes cluster: an API server for what autoscalers use, and minimal controllers.

mod controllers;
mod discovery;
mod error;
mod facts;
pub(crate) mod kinds;
mod known;
mod list;
pub(crate) mod manifests;
mod object;
mod outbox;
pub(crate) mod patch;
mod remote;
mod request;
mod selector;
mod store;
mod watch;
mod write;

use http::StatusCode;
use serde_json::{Value, json};

pub(crate) use self::error::{ApiError, ApiResult};
use self::known::Known;
pub(crate) use self::known::Sighting;
use self::object::Object;
pub use self::remote::ApiServer;
pub(crate) use self::remote::{Forwarded, Remote};
pub(crate) use self::request::Request;
pub(crate) use self::store::Key;
pub(crate) use self::store::Store;
pub(crate) use self::watch::Watch;
pub(crate) use self::write::Part;
use crate::Clock;
use crate::trace::Verb;

/// The namespace of what scenarios stage, unless they name another.
pub(crate) const NAMESPACE: &str = "default";
const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Debug)]
pub(crate) struct Cluster {
    pub store: Store,
    pub known: Known,
    /// Present if the store only mirrors a real server.
    pub remote: Option<Remote>,
    clock: Clock,
    /// Objects created so far; the source of uids and generated names.
    created: u64,
}

/// A successful reply.
#[derive(Debug)]
pub(crate) enum Answer {
    Json(StatusCode, Object),
    Watch(Watch),
}

impl Cluster {
    pub fn new(clock: Clock, remote: Option<Remote>) -> Self {
        let mut store = Store::default();
        for name in [NAMESPACE, "kube-system"] {
            let namespace = json!({"apiVersion": "v1", "kind": "Namespace",
                "metadata": {"name": name, "labels": {NAMESPACE_LABEL: name}}, "status": {"phase": "Active"}});
            store.put(kinds::NAMESPACES, &Key::global(name), namespace);
        }
        for (name, value) in
            [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)]
        {
            let class = json!({"apiVersion": kinds::PRIORITY_CLASSES.api_version, "kind": "PriorityClass",
                "metadata": {"name": name}, "value": value});
            store.put(kinds::PRIORITY_CLASSES, &Key::global(name), class);
        }
        Self { store, known: Known::default(), remote, clock, created: 0 }
    }

    pub fn serve(&mut self, request: &Request) -> ApiResult<Answer> {
        request.check_options()?;
        let ok = |object: Object| Answer::Json(StatusCode::OK, object);
        let created = |object: Object| Answer::Json(StatusCode::CREATED, object);
        let unsupported = || ApiError::unsupported(format!("{} {}", request.verb, request.path));
        let Some(target) = &request.target else {
            return match request.verb {
                Verb::Get => Ok(ok(discovery::get(&request.path)?.into())),
                _ => Err(unsupported()),
            };
        };
        let kind = target.kind()?;
        let subresource = target.subresource.as_deref();
        let part = if subresource.is_some() { Part::Status } else { Part::AllButStatus };
        Ok(match (request.verb, target.key(), subresource) {
            (Verb::List, None, None) => ok(list::list(&self.store, kind, request)?),
            (Verb::Watch, None, None) => {
                Answer::Watch(Watch::open(&mut self.store, kind, request)?)
            }
            (Verb::Get, Some(key), None | Some("status")) => {
                ok(self.store.get(kind, &key)?.clone())
            }
            (Verb::Create, None, None) => {
                let namespace = target.namespace.as_deref().unwrap_or("");
                created(self.create(kind, namespace, request.json()?)?)
            }
            (Verb::Create, Some(key), Some("eviction")) if kind == kinds::PODS => {
                created(self.evict(&key, &request.json()?)?.into())
            }
            (Verb::Update, Some(key), None | Some("status")) => {
                ok(self.update(kind, &key, request.json()?, part)?)
            }
            (Verb::Patch, Some(key), None | Some("status")) => {
                let mut object = Value::clone(self.store.get(kind, &key)?);
                patch::apply(&request.content_type, &mut object, request.json()?)?;
                ok(self.update(kind, &key, object, part)?)
            }
            (Verb::Delete, Some(key), None) => {
                ok(self.delete(kind, &key, &request.delete_options()?)?)
            }
            _ => return Err(unsupported()),
        })
    }
}
