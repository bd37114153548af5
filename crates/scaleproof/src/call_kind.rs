//! The kinds of call that scenarios name, by what they do.

use scaleproof_world::trace::{Call, Ledger};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum CallKind {
    /// Reads groups and their sizes.
    DescribeGroups,
    /// Reads a group's scaling activities.
    DescribeActivities,
    /// Raises a group's desired capacity.
    Increase,
    /// Lowers a group's desired capacity, without naming an instance.
    Decrease,
    /// Ends one instance.
    Terminate,
    /// Protects instances from scale-in, or lifts that.
    Protect,
    CreateGroup,
    DeleteGroup,
    /// Adds a `NoSchedule` taint to a node.
    Mark,
    /// Asks for a pod's eviction.
    Evict,
}

impl CallKind {
    pub fn is_read(self) -> bool {
        matches!(self, Self::DescribeGroups | Self::DescribeActivities)
    }

    pub fn is_kubernetes(self) -> bool {
        matches!(self, Self::Mark | Self::Evict)
    }

    /// Whether a call is of this kind, in the state that it finds.
    pub fn matches(self, call: &Call, ledger: &Ledger) -> bool {
        let call = match (self, call) {
            (Self::Evict, Call::Kubernetes(call)) => return call.is_eviction(),
            (Self::Mark, Call::Kubernetes(call)) => {
                let node = call.object.as_deref().and_then(|node| ledger.node(node));
                return node.is_some_and(|node| !call.taints.is_subset(&node.taints));
            }
            (_, Call::Kubernetes(_)) => return false,
            (_, Call::Aws(call)) => call,
        };
        let change = || {
            let desired = i64::try_from(ledger.group(call.group()?)?.desired).ok()?;
            Some(call.desired_capacity()?.saturating_sub(desired))
        };
        match self {
            Self::DescribeGroups => call.action == "DescribeAutoScalingGroups",
            Self::DescribeActivities => call.action == "DescribeScalingActivities",
            Self::Increase => {
                call.action == "SetDesiredCapacity" && change().is_some_and(i64::is_positive)
            }
            Self::Decrease => {
                call.action == "SetDesiredCapacity" && change().is_some_and(i64::is_negative)
            }
            Self::Terminate => call.action == "TerminateInstanceInAutoScalingGroup",
            Self::Protect => call.action == "SetInstanceProtection",
            Self::CreateGroup => call.action == "CreateAutoScalingGroup",
            Self::DeleteGroup => call.action == "DeleteAutoScalingGroup",
            Self::Mark | Self::Evict => false,
        }
    }
}
