//! From an HTTP request to what it asks of the API server.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use http::{Method, StatusCode, header};
use serde_json::{Value, json};

use super::Key;
use super::error::{ApiError, ApiResult};
use super::kinds::{self, Kind};
use super::selector::Filter;
use crate::trace::{KubernetesCall, Verb};

#[derive(Debug)]
pub(crate) struct Request {
    pub verb: Verb,
    pub path: String,
    /// Absent for discovery and other paths that name no resource.
    pub target: Option<Target>,
    pub content_type: String,
    pub method: Method,
    /// The path with its query.
    pub uri: String,
    pub accept: String,
    pub body: Bytes,
    query: BTreeMap<String, String>,
}

/// The resource part of a path.
#[derive(Debug)]
pub(crate) struct Target {
    api_version: String,
    plural: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub subresource: Option<String>,
}

impl Request {
    pub fn new(request: http::Request<Bytes>) -> Self {
        let (parts, body) = request.into_parts();
        let header =
            |name| parts.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or("");
        let query: BTreeMap<String, String> =
            form_urlencoded::parse(parts.uri.query().unwrap_or("").as_bytes())
                .into_owned()
                .collect();
        let target = Target::parse(parts.uri.path());
        let verb = match parts.method {
            Method::POST => Verb::Create,
            Method::PUT => Verb::Update,
            Method::PATCH => Verb::Patch,
            Method::DELETE => Verb::Delete,
            _ if target.as_ref().is_none_or(|target| target.name.is_some()) => Verb::Get,
            _ if query.get("watch").is_some_and(|watch| watch == "true" || watch == "1") => {
                Verb::Watch
            }
            _ => Verb::List,
        };
        Self {
            verb,
            path: parts.uri.path().to_owned(),
            target,
            content_type: header(header::CONTENT_TYPE).split(';').next().unwrap_or("").to_owned(),
            method: parts.method.clone(),
            uri: parts.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
            query,
            accept: header(header::ACCEPT).to_owned(),
            body,
        }
    }

    /// The request as the trace records it.
    pub fn call(&self) -> KubernetesCall {
        let Some(target) = &self.target else {
            return KubernetesCall {
                verb: self.verb,
                resource: self.path.clone(),
                object: None,
                taints: BTreeSet::new(),
            };
        };
        let resource = match &target.subresource {
            Some(subresource) => format!("{}/{subresource}", target.plural),
            None => target.plural.clone(),
        };
        let mut taints = BTreeSet::new();
        if resource == kinds::NODES.plural {
            collect_hard_taints(&self.json().unwrap_or_default(), &mut taints);
        }
        KubernetesCall {
            verb: self.verb,
            taints,
            resource,
            object: target.key().map(|key| key.to_string()),
        }
    }

    /// A query parameter, or the empty string.
    pub fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> ApiResult<Option<u64>> {
        match self.parameter(name) {
            "" => Ok(None),
            text => text
                .parse()
                .map(Some)
                .map_err(|_| ApiError::bad_request(format!("invalid {name}: {text}"))),
        }
    }

    pub fn filter(&self, kind: &Kind) -> ApiResult<Filter> {
        let namespace = self.target.as_ref().and_then(|target| target.namespace.as_deref());
        Filter::parse(
            kind,
            namespace,
            self.parameter("labelSelector"),
            self.parameter("fieldSelector"),
        )
    }

    /// The body as JSON; null if there is none.
    pub fn json(&self) -> ApiResult<Value> {
        if self.body.is_empty() {
            return Ok(Value::Null);
        }
        if !self.content_type.is_empty() && !self.content_type.ends_with("json") {
            return Err(ApiError::unsupported(format!(
                "request bodies of type {}",
                self.content_type
            )));
        }
        serde_json::from_slice(&self.body).map_err(ApiError::bad_request)
    }

    /// A deletion's options, which clients send in the body or in the query.
    pub fn delete_options(&self) -> ApiResult<Value> {
        match self.number("gracePeriodSeconds")? {
            Some(seconds) if self.body.is_empty() => Ok(json!({"gracePeriodSeconds": seconds})),
            _ => self.json(),
        }
    }

    /// Refuses options that would change the outcome if they were silently ignored.
    pub fn check_options(&self) -> ApiResult<()> {
        let plain_json = |range: &str| {
            !range.contains("as=")
                && matches!(
                    range.split(';').next().unwrap_or("").trim(),
                    "" | "*/*" | "application/json"
                )
        };
        if !self.accept.split(',').any(plain_json) {
            return Err(ApiError::unsupported(format!("replies of type {}", self.accept)));
        }
        match self.parameter("dryRun") {
            "" => Ok(()),
            _ => Err(ApiError::unsupported("dry runs")),
        }
    }
}

/// Finds them in a whole node and in any kind of patch.
fn collect_hard_taints(body: &Value, keys: &mut BTreeSet<String>) {
    match body {
        Value::Object(_) if body["effect"] == "NoSchedule" => {
            keys.extend(body["key"].as_str().map(str::to_owned));
        }
        Value::Object(fields) => fields.values().for_each(|each| collect_hard_taints(each, keys)),
        Value::Array(items) => items.iter().for_each(|each| collect_hard_taints(each, keys)),
        _ => {}
    }
}

impl Target {
    fn parse(path: &str) -> Option<Self> {
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (api_version, rest) = match &segments[..] {
            ["api", version, rest @ ..] => ((*version).to_owned(), rest),
            ["apis", group, version, rest @ ..] => (format!("{group}/{version}"), rest),
            _ => return None,
        };
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (Some(*namespace), rest),
            _ => (None, rest),
        };
        let (plural, rest) = rest.split_first()?;
        Some(Self {
            api_version,
            plural: (*plural).to_owned(),
            namespace: namespace.map(str::to_owned),
            name: rest.first().map(|name| (*name).to_owned()),
            subresource: (rest.len() > 1).then(|| rest[1..].join("/")),
        })
    }

    pub fn kind(&self) -> ApiResult<&'static Kind> {
        kinds::find(&self.api_version, &self.plural).ok_or_else(|| {
            let resource = format!("{} in {}", self.plural, self.api_version);
            if kinds::is_built_in(&self.api_version) {
                ApiError::unsupported(resource)
            } else {
                ApiError::new(StatusCode::NOT_FOUND, "NotFound", format!("there are no {resource}"))
            }
        })
    }

    pub fn key(&self) -> Option<Key> {
        Some(Key::new(self.namespace.as_deref().unwrap_or(""), self.name.as_ref()?))
    }
}
