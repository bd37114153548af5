//! Why an action did not complete.

use scaleproof_fit::Name;
use scaleproof_planner::Blocker;

use crate::aws::CloudError;
use crate::report::ErrorType;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Cloud(#[from] CloudError),
    #[error(transparent)]
    Kube(#[from] kube::Error),
    #[error("{0} has changed since the decision")]
    Outdated(Name),
    #[error("the pod {0} has arrived since the decision")]
    NewPod(Name),
    #[error("the pod {0} may not be evicted: {1}")]
    Blocked(Name, Blocker),
    #[error("the pod {0} could not be evicted in time")]
    NotEvicted(Name),
    #[error("the pod {0} has outlived its grace period")]
    StillRunning(Name),
    #[error("instances keep entering service unprotected")]
    Unguarded,
    #[error("a permission that is needed to protect its instances was denied a moment ago")]
    Unprotectable,
    #[error("the autoscaler is shutting down")]
    Stopping,
    #[error("no managed group to copy subnets from: give --create-groups-subnets")]
    NoPlacement,
}

impl Failure {
    /// Whether the cluster merely moved on, as opposed to something going wrong.
    pub(super) fn is_change_of_mind(&self) -> bool {
        matches!(self, Self::Outdated(_) | Self::NewPod(_) | Self::Blocked(..))
    }

    pub(super) fn is_denial(&self) -> bool {
        match self {
            Self::Kube(error) => has_status(error, http::StatusCode::FORBIDDEN),
            _ => matches!(self, Self::Cloud(CloudError::Denied(_))),
        }
    }

    pub(super) fn error_type(&self) -> Option<ErrorType> {
        match self {
            Self::Cloud(_) => Some(ErrorType::CloudProviderError),
            Self::Kube(_) => Some(ErrorType::ApiCallError),
            _ if self.is_change_of_mind() => None,
            _ => Some(ErrorType::TransientError),
        }
    }
}

/// Whether the API server answered with this HTTP status.
pub(super) fn has_status(error: &kube::Error, code: http::StatusCode) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code.as_u16())
}
