//! The part of each object's state that verdicts rest on.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// An Auto Scaling group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupFact {
    /// Its name.
    pub name: String,
    /// `MinSize`.
    pub min: usize,
    /// `MaxSize`.
    pub max: usize,
    /// `DesiredCapacity`.
    pub desired: usize,
}

/// An instance in a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstanceFact {
    /// Its id.
    pub id: String,
    /// Its group.
    pub group: String,
    /// The name that its node has, or will have.
    pub node: String,
    /// Where it is in its life.
    pub state: InstanceState,
    /// Whether it is protected from scale-in.
    pub protected: bool,
}

impl InstanceFact {
    /// Whether it counts towards its group's desired capacity.
    pub fn is_live(&self) -> bool {
        self.state != InstanceState::Terminating
    }
}

/// An instance's `LifecycleState`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[expect(missing_docs, reason = "the names are AWS's own")]
pub enum InstanceState {
    Pending,
    InService,
    Terminating,
}

/// A node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeFact {
    /// Its name.
    pub name: String,
    /// Whether its `Ready` condition is true.
    pub ready: bool,
    /// Whether it is marked unschedulable.
    pub cordoned: bool,
    /// The keys of its taints.
    pub taints: BTreeSet<String>,
}

/// A pod.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PodFact {
    /// Its `namespace/name`.
    pub name: String,
    /// The name of its controller.
    pub owner: Option<String>,
    /// Its `app` label, if it has no controller.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub app: Option<String>,
    /// The seconds that it was given to stop, once it is stopping.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grace: Option<i64>,
    /// The node that it is bound to.
    pub node: Option<String>,
    /// Where it is in its life.
    pub phase: PodPhase,
    /// What a drain owes it.
    pub class: PodClass,
}

impl PodFact {
    /// The name by which scenarios know it: its controller's, or else its `app` label.
    pub fn workload(&self) -> Option<&str> {
        self.owner.as_deref().or(self.app.as_deref())
    }

    /// Whether ending its node now would cut it off without an eviction.
    pub fn needs_eviction(&self) -> bool {
        matches!(self.phase, PodPhase::Pending | PodPhase::Running)
            && !matches!(self.class, PodClass::DaemonSet | PodClass::Mirror | PodClass::Expendable)
    }
}

/// Where a pod is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum PodPhase {
    /// Not started.
    Pending,
    /// Started and ready.
    Running,
    /// Deleted or evicted, and in its grace period.
    Stopping,
    /// Succeeded or failed.
    Finished,
}

/// What a drain owes a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PodClass {
    /// A controller will replace it, so it may be evicted.
    Replicated,
    /// Nothing would replace it.
    Bare,
    /// Annotated as not safe to evict.
    Pinned,
    /// Belongs to its node.
    DaemonSet,
    /// Stands for a static pod of its node.
    Mirror,
    /// Its priority is so low that it may die with its node.
    Expendable,
}

/// A pod disruption budget.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BudgetFact {
    /// Its `namespace/name`.
    pub name: String,
    /// How many more pods may be disrupted.
    pub allowed: usize,
    /// The pods that it covers.
    pub pods: BTreeSet<String>,
}

impl fmt::Display for GroupFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, min, max, desired } = self;
        write!(f, "group {name} has desired capacity {desired} (min {min}, max {max})")
    }
}

impl fmt::Display for InstanceFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protection = if self.protected { ", protected from scale-in" } else { "" };
        write!(f, "instance {} ({}) is {}{protection}", self.id, self.node, self.state)
    }
}

impl fmt::Display for NodeFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {} is {}", self.name, if self.ready { "ready" } else { "unready" })?;
        if self.cordoned {
            f.write_str(", cordoned")?;
        }
        self.taints.iter().try_for_each(|key| write!(f, ", tainted {key}"))
    }
}

impl fmt::Display for PodFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pod {} is {}", self.name, self.phase)?;
        self.node.iter().try_for_each(|node| write!(f, " on {node}"))
    }
}

impl fmt::Display for BudgetFact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "budget {} allows {} disruptions", self.name, self.allowed)
    }
}
