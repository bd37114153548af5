//! Passing a subject's request on to a real server.

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, future};
use http::StatusCode;
use serde_json::Value;

use super::client::{JSON, lines, unreachable};
use super::mirror::{Sign, version_of};
use super::{ApiServer, ages};
use crate::cluster::{Key, Request};
use crate::trace::{Seq, Verb};
use crate::{BackendError, World};

/// A real server's reply.
pub(crate) enum Forwarded {
    Whole { status: StatusCode, text: String, error: Option<String> },
    Watch(BoxStream<'static, Bytes>),
}

impl ApiServer {
    pub(crate) async fn forward(
        &self,
        world: &World,
        request: &Request,
        call: Seq,
    ) -> Result<Forwarded, BackendError> {
        let exchange = self.exchange(request);
        let written =
            request.target.as_ref().filter(|_| request.verb.writes()).and_then(|target| {
                let created = || {
                    let name = Key::of(&request.json().ok()?).name;
                    Some(Key { namespace: target.namespace.clone().unwrap_or_default(), name })
                };
                Some((target.kind().ok()?, target.key().or_else(created)?))
            });
        match written {
            Some(place) => world.mirrored(place, Some(call), exchange).await,
            None => Ok(exchange.await?.0),
        }
    }

    async fn exchange(&self, request: &Request) -> Result<(Forwarded, Option<Sign>), BackendError> {
        // Ages can be rewritten only in JSON, which every client that asks for protobuf takes too.
        let in_json = request.accept.split(',').filter(|range| range.trim().starts_with(JSON));
        // Clients tell aggregated discovery by the reply's media type, which the gate does not pass on.
        let in_json = in_json.filter(|range| !range.contains("apidiscovery"));
        let accept = in_json.chain([JSON]).collect::<Vec<_>>().join(",");
        let types = [accept.as_str(), &request.content_type];
        let (user, method) = (self.subject.as_deref(), request.method.clone());
        let response =
            self.send_as(user, method, &request.uri, types, request.body.clone()).await?;
        let status = response.status();
        if request.verb == Verb::Watch && status.is_success() {
            let events = lines(response.into_body()).scan((), |(), line| {
                future::ready(line.ok().map(|line| Bytes::from(ages::rewrite(line) + "\n")))
            });
            return Ok((Forwarded::Watch(events.boxed()), None));
        }
        let body = response.into_body().collect_bytes().await.map_err(unreachable)?;
        let text = ages::rewrite(String::from_utf8_lossy(&body).into_owned());
        if status.is_success() && !request.verb.writes() {
            return Ok((Forwarded::Whole { status, text, error: None }, None));
        }
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        self.note_creation(&request.method, &request.path, status, &reply);
        let field = |name: &str| reply[name].as_str().unwrap_or_default();
        let error =
            (!status.is_success()).then(|| format!("{}: {}", field("reason"), field("message")));
        let sign = sign(request, &reply).filter(|_| status.is_success());
        Ok((Forwarded::Whole { status, text, error }, sign))
    }
}

fn sign(request: &Request, reply: &Value) -> Option<Sign> {
    if request.verb == Verb::Delete || request.call().is_eviction() {
        return Some(Sign::Deletion);
    }
    // A write that changes nothing is answered with the version that it was sent with.
    let sent = request.json().ok().and_then(|body| version_of(&body));
    version_of(reply).filter(|version| Some(*version) != sent).map(Sign::Version)
}
