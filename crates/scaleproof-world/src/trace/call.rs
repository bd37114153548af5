//! A subject's call, as the gate understood it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// A call through the gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    /// To the Kubernetes API server.
    Kubernetes(KubernetesCall),
    /// To AWS.
    Aws(AwsCall),
}

impl Call {
    /// The name by which profiles refer to calls like this one: `DescribeAutoScalingGroups`,
    /// `update configmaps`, `create pods/eviction`.
    pub fn operation(&self) -> String {
        match self {
            Self::Kubernetes(call) => format!("{} {}", call.verb, call.resource),
            Self::Aws(call) => call.action.clone(),
        }
    }
}

/// A call to the Kubernetes API server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KubernetesCall {
    /// What it does.
    pub verb: Verb,
    /// The resource as RBAC names it (`pods`, `pods/eviction`), or the path of a discovery call.
    pub resource: String,
    /// The object's name, as `namespace/name` where it has a namespace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The keys of the `NoSchedule` taints that a write to a node carries.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub taints: BTreeSet<String>,
}

impl KubernetesCall {
    /// Whether it asks for a pod's eviction.
    pub fn is_eviction(&self) -> bool {
        self.verb == Verb::Create && self.resource == "pods/eviction"
    }
}

/// A Kubernetes verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "the names are Kubernetes' own")]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
}

impl Verb {
    /// Whether it can change anything.
    pub fn writes(self) -> bool {
        !matches!(self, Self::Get | Self::List | Self::Watch)
    }
}

/// A call to AWS, in its query protocol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AwsCall {
    /// The service that the call is signed for.
    pub service: AwsService,
    /// Its `Action`.
    pub action: String,
    /// Its other form fields.
    pub parameters: BTreeMap<String, String>,
}

impl AwsCall {
    /// A call with these form fields.
    pub fn new(service: AwsService, action: &str, fields: &[(&str, &str)]) -> Self {
        let parameters = fields.iter().map(|(name, value)| ((*name).into(), (*value).into()));
        Self { service, action: action.to_owned(), parameters: parameters.collect() }
    }

    /// A form field's value.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }

    /// The group that the call names.
    pub fn group(&self) -> Option<&str> {
        self.get("AutoScalingGroupName")
    }

    /// The desired capacity that the call asks for.
    pub fn desired_capacity(&self) -> Option<i64> {
        self.get("DesiredCapacity")?.parse().ok()
    }
}

/// An AWS service that the embedded cloud answers for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum AwsService {
    /// EC2 Auto Scaling.
    AutoScaling,
    /// EC2.
    Ec2,
    /// EKS. Its one call has a path in place of a form, which is recorded as if it had one.
    Eks,
}

impl AwsService {
    pub(crate) fn version(self) -> &'static str {
        match self {
            Self::AutoScaling => "2011-01-01",
            Self::Ec2 => "2016-11-15",
            Self::Eks => "2017-11-01",
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.operation())?;
        match self {
            Self::Kubernetes(call) => call.object.iter().try_for_each(|name| write!(f, " {name}")),
            Self::Aws(call) => {
                call.parameters.iter().try_for_each(|(name, value)| write!(f, " {name}={value}"))
            }
        }
    }
}
