//! Lists, in pages that all show the same moment.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::error::{ApiError, ApiResult};
use super::kinds::Kind;
use super::object::Object;
use super::request::Request;
use super::store::{Key, Store};

/// What a `continue` token stands for.
#[derive(Serialize, Deserialize)]
struct Resume {
    version: u64,
    first: Key,
}

impl Resume {
    fn encode(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(json!(self).to_string())
    }

    fn decode(token: &str) -> Option<Self> {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token).ok()?).ok()
    }
}

pub(crate) fn list(store: &Store, kind: &Kind, request: &Request) -> ApiResult<Object> {
    let filter = request.filter(kind)?;
    let Resume { version, first } = match request.parameter("continue") {
        "" => Resume { version: store.version(), first: Key::global("") },
        token => {
            Resume::decode(token).ok_or_else(|| ApiError::bad_request("invalid continue token"))?
        }
    };
    let limit = request.number("limit")?.and_then(|limit| usize::try_from(limit).ok());
    let limit = limit.filter(|limit| *limit > 0).unwrap_or(usize::MAX);

    let mut matching =
        store.objects_at(kind, version, &first)?.filter(|(_, object)| filter.admits(object));
    let items: Vec<_> = matching.by_ref().take(limit).map(|(_, object)| object.text()).collect();
    let mut metadata = json!({"resourceVersion": version.to_string()});
    if let Some((key, _)) = matching.next() {
        metadata["continue"] = Resume { version, first: key.clone() }.encode().into();
    }
    let (Kind { name, api_version, .. }, items) = (kind, items.join(","));
    Ok(Object::from_text(format!(
        r#"{{"kind":"{name}List","apiVersion":"{api_version}","metadata":{metadata},"items":[{items}]}}"#
    )))
}
