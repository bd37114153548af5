//! An Auto Scaling group as the cloud describes it.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use scaleproof_fit::{Name, Resources, Taint, parse_duration};

use crate::{ActuationStatus, Settings};

const TEMPLATE_TAG_PREFIX: &str = "k8s.io/cluster-autoscaler/node-template/";

/// A managed group.
#[derive(Debug, Clone, Default)]
pub struct Group {
    /// The group's name.
    pub name: Name,
    /// The higher of the configured minimum and the cloud's.
    pub min: u32,
    /// The lower of the configured maximum and the cloud's.
    pub max: u32,
    /// The desired capacity.
    pub desired: u32,
    /// Every instance that the cloud lists.
    pub instances: Vec<Instance>,
    /// The group's availability zones.
    pub zones: Vec<Name>,
    /// The group's tags.
    pub tags: BTreeMap<String, String>,
    /// What the group launches.
    pub sizing: Sizing,
    /// The labels and taints that EKS gives its nodes, if it is a managed node group.
    pub eks: EksTraits,
    /// Its rank for the priority expander, if it has one.
    pub priority: Option<i64>,
    /// Its latest finished launches. Needed only while it has placeholders.
    pub launches: Vec<Launch>,
    /// Whether the cloud is deleting the group.
    pub being_deleted: bool,
}

/// What EKS gives the nodes of a managed node group.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct EksTraits {
    /// Their labels.
    pub labels: BTreeMap<String, String>,
    /// Their taints.
    pub taints: Vec<Taint>,
}

/// An instance of a group.
#[derive(Debug, Clone)]
pub struct Instance {
    /// The instance id.
    pub id: Name,
    /// Where it is in its life.
    pub state: InstanceState,
    /// Whether it has scale-in protection, whoever set it.
    pub protected: bool,
}

/// The lifecycle states that decisions tell apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InstanceState {
    /// Launched but not yet in service.
    Pending,
    /// In service.
    InService,
    /// Terminating or terminated.
    Terminating,
    /// On standby, detaching or the like: not counted, and left alone.
    Other,
}

/// What is known of the machines that a group launches.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Sizing {
    /// The cloud has not answered yet.
    #[default]
    Awaited,
    /// The cloud would not or could not say.
    Unknown,
    /// The group launches this.
    Known(Machine),
}

/// An instance type.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Machine {
    /// The type's name.
    pub instance_type: Name,
    /// The value of its nodes' `kubernetes.io/arch` label.
    pub architecture: Name,
    /// Its cpu, memory and GPUs.
    pub capacity: Resources,
}

/// A finished attempt to launch an instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    /// When the attempt began.
    pub started: Timestamp,
    /// Whether it failed.
    pub failed: bool,
}

/// Why a group's desired capacity may not be lowered as asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum DecreaseError {
    /// The change is zero or an increase.
    #[error("a decrease must be negative")]
    NotADecrease,
    /// The cloud would terminate instances of its own choice.
    #[error("the decrease would go below the real instances")]
    BelowRealInstances,
    /// The group would end below its minimum.
    #[error("the decrease would go below the minimum")]
    BelowMinimum,
}

impl InstanceState {
    /// Whether an instance in this state counts towards desired capacity.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::InService)
    }
}

impl Group {
    /// The number of real instances that are pending or in service.
    pub fn live(&self) -> u32 {
        self.count(|instance| instance.state.is_live())
    }

    /// Desired capacity that no instance stands behind.
    pub fn placeholders(&self) -> u32 {
        self.desired.saturating_sub(self.live())
    }

    /// Whether the group scales only between zero and its maximum.
    pub fn is_atomic(&self) -> bool {
        self.option("zeroormaxnodescaling") == Some("true")
    }

    /// The desired capacity after a change by `delta`, which may drop only placeholders.
    pub fn decreased_by(&self, delta: i64) -> Result<u32, DecreaseError> {
        if delta >= 0 {
            return Err(DecreaseError::NotADecrease);
        }
        match u32::try_from(i64::from(self.desired) + delta) {
            Ok(target) if target >= self.live().max(self.min) => Ok(target),
            Ok(target) if target >= self.live() => Err(DecreaseError::BelowMinimum),
            _ => Err(DecreaseError::BelowRealInstances),
        }
    }

    /// The desired capacity without the placeholders above the minimum, if there are any.
    pub fn without_placeholders(&self) -> Option<u32> {
        let floor = self.live().max(self.min);
        self.decreased_by(i64::from(floor) - i64::from(self.desired)).ok()
    }

    /// How many more instances can go before the group is at its minimum.
    pub(crate) fn surplus(&self, actuation: &ActuationStatus) -> u32 {
        // With desired capacity below the live count, the cloud is about to take the difference.
        (self.live().min(self.desired))
            .saturating_sub(actuation.deletions_in(self))
            .saturating_sub(self.min)
    }

    pub(crate) fn count(&self, wanted: impl Fn(&Instance) -> bool) -> u32 {
        let count = self.instances.iter().filter(|instance| wanted(instance)).count();
        u32::try_from(count).unwrap_or(u32::MAX)
    }

    /// How long one of the group's nodes must be unneeded before it goes.
    pub(crate) fn removal_wait(&self, ready: bool, settings: &Settings) -> Duration {
        let (option, default) = match ready {
            true => ("scaledownunneededtime", settings.unneeded_time),
            false => ("scaledownunreadytime", settings.unready_time),
        };
        self.option(option).and_then(|text| parse_duration(text).ok()).unwrap_or(default)
    }

    pub(crate) fn utilization_threshold(&self, gpus: bool, settings: &Settings) -> f64 {
        let (option, default) = match gpus {
            true => ("scaledowngpuutilizationthreshold", settings.gpu_utilization_threshold),
            false => ("scaledownutilizationthreshold", settings.utilization_threshold),
        };
        (self.option(option).and_then(|text| text.parse().ok()))
            .filter(|threshold| (0.0..=1.0).contains(threshold))
            .unwrap_or(default)
    }

    pub(crate) fn ignores_daemon_utilization(&self, settings: &Settings) -> bool {
        (self.option("ignoredaemonsetsutilization").and_then(|text| text.parse().ok()))
            .unwrap_or(settings.ignore_daemon_utilization)
    }

    /// The node-template tags of one section, such as `label`, without their prefix.
    pub(crate) fn template_tags(&self, section: &str) -> impl Iterator<Item = (&str, &str)> {
        self.tags.iter().filter_map(move |(key, value)| {
            let key = key.strip_prefix(TEMPLATE_TAG_PREFIX)?.strip_prefix(section)?;
            Some((key.strip_prefix('/')?, value.as_str()))
        })
    }

    fn option(&self, name: &str) -> Option<&str> {
        let mut options = self.template_tags("autoscaling-options");
        options.find_map(|(key, value)| (key == name).then_some(value))
    }
}
