//! Failed AWS calls, told apart by what they say about the call's effect.

use aws_sdk_autoscaling::error::{DisplayErrorContext, ProvideErrorMetadata, SdkError};

use crate::fence::Fenced;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum CloudError {
    /// The call had no effect, and would be refused again.
    #[error("{code}: {message}")]
    Refused { code: String, message: String },
    /// The same, for want of a permission.
    #[error("access denied: {0}")]
    Denied(String),
    /// The call was not sent.
    #[error(transparent)]
    Fenced(#[from] Fenced),
    /// The call had no effect, and may work later.
    #[error("the request was throttled")]
    Throttled,
    /// The call may or may not have taken effect.
    #[error("no usable reply: {0}")]
    Uncertain(String),
}

impl CloudError {
    pub(super) fn from_reply(status: u16, code: &str, message: &str) -> Self {
        match (status, code) {
            (429, _) | (_, "Throttling" | "ThrottlingException" | "RequestLimitExceeded") => {
                Self::Throttled
            }
            (_, "AccessDenied" | "UnauthorizedOperation") => Self::Denied(message.to_owned()),
            (400..500, _) => Self::Refused { code: code.to_owned(), message: message.to_owned() },
            _ => Self::Uncertain(format!("HTTP {status} {code} {message}")),
        }
    }

    pub(super) fn uncertain(error: impl std::error::Error) -> Self {
        Self::Uncertain(DisplayErrorContext(error).to_string())
    }

    pub(crate) fn is_transient(&self) -> bool {
        matches!(self, Self::Throttled | Self::Uncertain(_))
    }

    pub(crate) fn is_quota(&self) -> bool {
        matches!(self, Self::Refused { code, .. } if code == "LimitExceeded")
    }

    /// Auto Scaling has no error code for this, only a message.
    pub(super) fn is_not_found(&self) -> bool {
        matches!(self, Self::Refused { code, message } if code == "ValidationError" && message.contains("not found"))
    }
}

impl<E: ProvideErrorMetadata + std::error::Error + 'static> From<SdkError<E>> for CloudError {
    fn from(error: SdkError<E>) -> Self {
        match &error {
            SdkError::ServiceError(reply) => Self::from_reply(
                reply.raw().status().as_u16(),
                reply.err().code().unwrap_or_default(),
                reply.err().message().unwrap_or_default(),
            ),
            _ => Self::uncertain(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_client_error_proves_that_nothing_happened() {
        assert_eq!(CloudError::from_reply(400, "Throttling", ""), CloudError::Throttled);
        assert!(matches!(
            CloudError::from_reply(500, "ResourceContention", ""),
            CloudError::Uncertain(_)
        ));
        assert!(CloudError::from_reply(400, "LimitExceeded", "").is_quota());
        assert!(
            CloudError::from_reply(400, "ValidationError", "Instance Id not found - ...")
                .is_not_found()
        );
        assert!(
            !CloudError::from_reply(400, "ValidationError", "desiredSize equals minSize")
                .is_not_found()
        );
    }
}
