//! HTTP to a real API server.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Response, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use crate::BackendError;
use crate::backend::in_time;

pub(super) const JSON: &str = "application/json";

/// A connection to a real API server, for one runtime. Clones share it.
#[derive(Clone)]
pub struct ApiServer {
    client: kube::Client,
    /// The paths of the objects that were created through this connection.
    pub(super) created: Arc<Mutex<Vec<String>>>,
    /// Whom the subject's requests are made as.
    pub(super) subject: Option<Arc<str>>,
}

impl fmt::Debug for ApiServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ApiServer").finish_non_exhaustive()
    }
}

pub(super) fn unreachable(error: impl std::error::Error) -> BackendError {
    BackendError::caused("the API server did not answer", &error)
}

impl ApiServer {
    /// Connects as an administrator. Call it inside the runtime that will use it.
    pub fn connect(mut config: kube::Config) -> Result<Self, BackendError> {
        // A refusal is the subject's to see, and a quiet watch is not a broken one.
        config.default_retry = false;
        config.read_timeout = None;
        config.proxy_url = None;
        let client = config.try_into().map_err(unreachable)?;
        Ok(Self { client, created: Arc::default(), subject: None })
    }

    /// Makes the subject's requests as this user, and not as an administrator.
    pub fn for_subject(self, user: Option<&str>) -> Self {
        Self { subject: user.map(Arc::from), ..self }
    }

    /// Creates roles and bindings, which outlast a reset.
    pub async fn grant(&self, objects: impl Iterator<Item = &Value>) -> Result<(), BackendError> {
        for object in objects {
            let (kind, metadata) =
                (object["kind"].as_str().unwrap_or_default(), &object["metadata"]);
            let scope = metadata["namespace"].as_str().map(|name| format!("/namespaces/{name}"));
            let path = format!(
                "/apis/rbac.authorization.k8s.io/v1{}/{}s",
                scope.unwrap_or_default(),
                kind.to_lowercase()
            );
            let (status, reply) = self.call(Method::POST, &path, object).await?;
            if !status.is_success() {
                return Err(refused(
                    &format!("create the {kind} {}", metadata["name"]),
                    status,
                    &reply,
                ));
            }
        }
        self.created.lock().clear();
        Ok(())
    }

    /// Whether the server says that it is ready.
    pub async fn is_up(&self) -> bool {
        self.has("/readyz").await
    }

    /// Whether its controllers have made the accounts without which it refuses pods.
    pub async fn takes_pods(&self) -> bool {
        self.has("/api/v1/namespaces/default/serviceaccounts/default").await
            && self.has("/api/v1/namespaces/kube-system/serviceaccounts/default").await
    }

    async fn has(&self, path: &str) -> bool {
        matches!(self.call(Method::GET, path, &Value::Null).await, Ok((StatusCode::OK, _)))
    }

    pub(super) async fn send(
        &self,
        method: Method,
        path: &str,
        types: [&str; 2],
        body: Bytes,
    ) -> Result<Response<Body>, BackendError> {
        self.send_as(None, method, path, types, body).await
    }

    pub(super) async fn send_as(
        &self,
        user: Option<&str>,
        method: Method,
        path: &str,
        [accept, content_type]: [&str; 2],
        body: Bytes,
    ) -> Result<Response<Body>, BackendError> {
        let mut request = http::Request::builder().method(method).uri(path).header(ACCEPT, accept);
        if !content_type.is_empty() {
            request = request.header(CONTENT_TYPE, content_type);
        }
        if let Some(user) = user {
            request = request.header("impersonate-user", user);
        }
        let request = request.body(Body::from(body)).map_err(unreachable)?;
        in_time("the API server", async { self.client.send(request).await.map_err(unreachable) })
            .await
    }

    /// One exchange of JSON. A reply that is not JSON reads as null.
    pub(super) async fn call(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<(StatusCode, Value), BackendError> {
        let body = if body.is_null() { Bytes::new() } else { body.to_string().into() };
        let response = self.send(method.clone(), path, [JSON; 2], body).await?;
        let status = response.status();
        let bytes = response.into_body().collect_bytes().await.map_err(unreachable)?;
        let reply = serde_json::from_slice(&bytes).unwrap_or_default();
        self.note_creation(&method, path, status, &reply);
        Ok((status, reply))
    }

    pub(super) fn note_creation(
        &self,
        method: &Method,
        path: &str,
        status: StatusCode,
        reply: &Value,
    ) {
        if let (StatusCode::CREATED, Some(name)) = (status, reply["metadata"]["name"].as_str()) {
            let posted = *method == Method::POST;
            self.created.lock().push(if posted { format!("{path}/{name}") } else { path.into() });
        }
    }
}

/// The events of a watch, one a line.
pub(super) fn lines(body: Body) -> impl Stream<Item = Result<String, BackendError>> + Send {
    let bytes = StreamReader::new(body.into_data_stream().map_err(std::io::Error::other));
    FramedRead::new(bytes, LinesCodec::new()).map_err(unreachable)
}

pub(super) fn refused(what: &str, status: StatusCode, reply: &Value) -> BackendError {
    let message = reply["message"].as_str().unwrap_or(status.as_str());
    BackendError::new(format!("the API server refused to {what}: {message}"))
}
