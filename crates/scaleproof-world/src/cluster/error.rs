//! Refusals, in the form of Kubernetes' `Status`.

use http::StatusCode;
use serde_json::{Value, json};

use super::Key;
use super::kinds::Kind;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{reason}: {message}")]
pub(crate) struct ApiError {
    pub status: StatusCode,
    pub reason: &'static str,
    pub message: String,
}

pub(crate) type ApiResult<T> = Result<T, ApiError>;

impl ApiError {
    pub fn new(status: StatusCode, reason: &'static str, message: impl ToString) -> Self {
        Self { status, reason, message: message.to_string() }
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "BadRequest", message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, "Invalid", message)
    }

    pub fn not_found(kind: &Kind, key: &Key) -> Self {
        let message = format!("{} \"{}\" not found", kind.plural, key.name);
        Self::new(StatusCode::NOT_FOUND, "NotFound", message)
    }

    pub fn conflict(kind: &Kind, key: &Key) -> Self {
        let message = format!("{} \"{}\" has changed since it was read", kind.plural, key.name);
        Self::new(StatusCode::CONFLICT, "Conflict", message)
    }

    pub fn expired(version: u64) -> Self {
        Self::new(StatusCode::GONE, "Expired", format!("too old resource version: {version}"))
    }

    /// Something that a real server does and this one does not.
    pub fn unsupported(what: impl ToString) -> Self {
        Self::new(StatusCode::NOT_IMPLEMENTED, "NotImplemented", what)
    }

    pub fn to_status(&self) -> Value {
        json!({
            "kind": "Status",
            "apiVersion": "v1",
            "metadata": {},
            "status": "Failure",
            "message": self.message,
            "reason": self.reason,
            "code": self.status.as_u16(),
        })
    }
}
