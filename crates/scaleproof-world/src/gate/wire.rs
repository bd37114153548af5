//! Between HTTP and the world: who is asking for what, and the reply in that API's form.

use std::collections::BTreeMap;
use std::convert::Infallible;

use bytes::Bytes;
use futures::{Stream, StreamExt};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, Response, StatusCode};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Frame;

use super::{Door, SECRET_WITHHELD};
use crate::cloud::AwsError;
use crate::cluster::{self, Answer, ApiError, Forwarded};
use crate::trace::{AwsCall, AwsService, Call, Seq, Verb};
use crate::{BackendError, Backends, World};

/// The body of a reply. A watch's goes on until the watch ends.
pub type Body = UnsyncBoxBody<Bytes, Infallible>;

const JSON: &str = "application/json";

/// A request from someone who knows the secret.
pub(super) enum Asked {
    Kubernetes(Box<cluster::Request>),
    Aws(AwsCall),
}

pub(super) struct Outcome {
    pub response: Response<Body>,
    pub error: Option<String>,
}

impl Asked {
    /// The error says what kind of request was turned away, and never repeats its credentials.
    pub fn read(door: Door, request: Request<Bytes>, secret: &str) -> Result<Self, String> {
        let request = withholding(secret, request);
        let authorization = request
            .headers()
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok())
            .unwrap_or("");
        if door == Door::Kubernetes {
            if authorization.strip_prefix("Bearer ") != Some(secret) {
                return Err("a Kubernetes request without this run's token".to_owned());
            }
            return Ok(Self::Kubernetes(Box::new(cluster::Request::new(request))));
        }
        // AWS4-HMAC-SHA256 Credential=<key id>/<date>/<region>/<service>/aws4_request, ...
        let scope: Vec<_> = authorization
            .split_once("Credential=")
            .map_or("", |(_, scope)| scope)
            .split('/')
            .collect();
        let service = match scope[..] {
            [key_id, _, _, service, ..] if key_id == secret => service,
            _ => return Err("an AWS request without this run's access key".to_owned()),
        };
        let service =
            service.parse().map_err(|_| format!("a request to the AWS service {service}"))?;
        if let (AwsService::Eks, ["", "clusters", cluster, "node-groups", name]) =
            (service, &request.uri().path().split('/').collect::<Vec<_>>()[..])
            && request.method() == Method::GET
        {
            let fields = [("clusterName", *cluster), ("nodegroupName", *name)];
            return Ok(Self::Aws(AwsCall::new(service, "DescribeNodegroup", &fields)));
        }
        let query = form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes());
        let mut parameters: BTreeMap<_, _> = query
            .chain(form_urlencoded::parse(request.body()))
            .map(|(name, value)| (name.into_owned(), value.into_owned()))
            .collect();
        parameters.remove("Version");
        let action = parameters.remove("Action").ok_or("an AWS request without an Action")?;
        Ok(Self::Aws(AwsCall { service, action, parameters }))
    }

    pub fn call(&self) -> Call {
        match self {
            Self::Kubernetes(request) => Call::Kubernetes(request.call()),
            Self::Aws(call) => Call::Aws(call.clone()),
        }
    }

    pub async fn serve(&self, world: &World, seq: Seq) -> Result<Outcome, BackendError> {
        let Backends { cluster, cloud } = world.backends();
        Ok(match (self, cluster) {
            // The trace could not say which objects such a call had removed.
            (Self::Kubernetes(request), _)
                if request.verb == Verb::Delete && request.call().object.is_none() =>
            {
                kubernetes_error(&ApiError::unsupported("deleting a collection"))
            }
            (Self::Kubernetes(request), Some(server)) => {
                match server.forward(world, request, seq).await? {
                    Forwarded::Whole { status, text, error } => {
                        world.take_notice(request, &text, seq);
                        Outcome { response: response(status, JSON, text), error }
                    }
                    Forwarded::Watch(events) => streamed(events),
                }
            }
            (Self::Kubernetes(request), None) => {
                match world.change(Some(seq), |state| state.cluster.serve(request)) {
                    Ok(Answer::Json(status, object)) => {
                        let text = object.text().to_owned();
                        world.take_notice(request, &text, seq);
                        Outcome { response: response(status, JSON, text), error: None }
                    }
                    Ok(Answer::Watch(watch)) => streamed(watch.into_stream(world.clone())),
                    Err(error) => kubernetes_error(&error),
                }
            }
            (Self::Aws(call), _) => {
                let reply = match cloud {
                    Some(emulator) => emulator.serve(world, call, seq).await?,
                    None => world.change(Some(seq), |state| state.cloud.serve(call)),
                };
                match reply {
                    Ok(text) => Outcome {
                        response: response(StatusCode::OK, media_type(call), text),
                        error: None,
                    },
                    Err(error) => self.fail(&error),
                }
            }
        })
    }

    /// The reply to a call that fails with `error`, in the form of the API that was called.
    pub fn fail(&self, error: &AwsError) -> Outcome {
        match self {
            Self::Kubernetes(_) => {
                kubernetes_error(&ApiError::new(error.status, error.code, &error.message))
            }
            Self::Aws(call) => Outcome {
                response: response(error.status, media_type(call), error.to_body(call.service)),
                error: Some(error.to_string()),
            },
        }
    }
}

/// Whatever a subject sends can end up in a report, and people share those.
fn withholding(secret: &str, request: Request<Bytes>) -> Request<Bytes> {
    let without = |text: &str| text.contains(secret).then(|| text.replace(secret, SECRET_WITHHELD));
    let (mut parts, body) = request.into_parts();
    if let Some(uri) = without(&parts.uri.to_string()) {
        parts.uri = uri.parse().unwrap_or_default();
    }
    let body = without(&String::from_utf8_lossy(&body)).map_or(body, Bytes::from);
    Request::from_parts(parts, body)
}

fn media_type(call: &AwsCall) -> &'static str {
    if call.service == AwsService::Eks { JSON } else { "text/xml" }
}

fn streamed(chunks: impl Stream<Item = Bytes> + Send + 'static) -> Outcome {
    let body = StreamBody::new(chunks.map(|chunk| Ok(Frame::data(chunk)))).boxed_unsync();
    Outcome { response: response(StatusCode::OK, JSON, String::new()).map(|_| body), error: None }
}

fn kubernetes_error(error: &ApiError) -> Outcome {
    Outcome {
        response: response(error.status, JSON, error.to_status().to_string()),
        error: Some(error.to_string()),
    }
}

pub(super) fn response(
    status: StatusCode,
    content_type: &'static str,
    body: String,
) -> Response<Body> {
    let mut response = Response::new(Full::new(Bytes::from(body)).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
