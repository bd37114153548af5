//! The decisions of one loop.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use scaleproof_fit::Name;
use serde::{Serialize, Serializer};

use crate::{Cooldown, Fate, Setback, Shortfall, Status, Stay, Wait};

/// Everything to do now, and why everything else is left as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Plan {
    /// Groups to grow.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scale_ups: Vec<ScaleUp>,
    /// Groups to create.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub group_creations: Vec<GroupCreation>,
    /// Groups whose placeholders are to be given up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub give_ups: Vec<GiveUp>,
    /// Scale-in protection that has served its purpose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protection_lifts: Vec<ProtectionLift>,
    /// Instances to terminate because they never joined the cluster.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unjoined: Vec<Unjoined>,
    /// Nodes to remove.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub removals: Vec<Removal>,
    /// Empty groups of the autoscaler's own to delete.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub group_deletions: Vec<Name>,
    /// Taints to change, apart from those of `removals`.
    pub marks: Marks,
    /// The cooldown that holds back node removal in every group, if any.
    pub cooldown: Option<Cooldown>,
    /// How many nodes are unneeded.
    pub unneeded: UnneededCount,
    /// Why each node that is not in `removals` stays.
    #[serde(serialize_with = "in_order")]
    pub staying: FxHashMap<Name, Stay>,
    /// What each pod without a node is waiting for.
    #[serde(serialize_with = "in_order")]
    pub waiting: FxHashMap<Name, Wait>,
    /// What removing each node that was asked about would mean for each of its pods.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub explained: BTreeMap<Name, BTreeMap<Name, Fate>>,
    /// The groups whose launches this plan is the first to find failed.
    #[serde(skip)]
    pub setbacks: Vec<(Name, Setback)>,
    /// The state of the cluster, for reports.
    #[serde(skip)]
    pub status: Status,
}

/// An increase of a group's desired capacity.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ScaleUp {
    /// The group.
    pub group: Name,
    /// The desired capacity that the decision rests on.
    pub from: u32,
    /// The new desired capacity.
    pub to: u32,
    /// How many pending pods the new nodes are for.
    pub pods: usize,
}

/// A new group, for pods that no existing group fits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct GroupCreation {
    /// The group's name.
    pub group: Name,
    /// What it launches.
    pub instance_type: Name,
    /// Its first desired capacity.
    pub desired: u32,
    /// Its maximum size.
    pub max: u32,
    /// How many pending pods it is for.
    pub pods: usize,
}

/// A decrease of desired capacity that drops placeholders and nothing else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct GiveUp {
    /// The group.
    pub group: Name,
    /// The desired capacity that the decision rests on.
    pub from: u32,
    /// The new desired capacity, unless more instances launch first.
    pub to: u32,
    /// Why the placeholders are not expected to become instances.
    pub reason: Shortfall,
}

/// The end of the guard around a decrease.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ProtectionLift {
    /// The group, whose record is to be dropped afterwards.
    pub group: Name,
    /// The recorded instances that are still protected.
    pub instances: Vec<Name>,
}

/// An instance that has had no node for the provision time.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Unjoined {
    /// Its group.
    pub group: Name,
    /// Its id.
    pub instance: Name,
    /// False at the group's minimum, where the cloud is left to replace it.
    pub decrement: bool,
}

/// Nodes that go together or not at all: one ordinary node, or a whole atomic group.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Removal {
    /// Their group.
    pub group: Name,
    /// Whether the group is atomic.
    pub atomic: bool,
    /// The nodes.
    pub nodes: Vec<RemovedNode>,
}

/// One node of a [`Removal`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RemovedNode {
    /// The node's name.
    pub node: Name,
    /// Its instance.
    pub instance: Name,
    /// Whether it is ready.
    #[serde(skip)]
    pub ready: bool,
    /// The pods that must leave first. Any other such pod on the node voids the decision.
    pub pods: Vec<Name>,
}

/// Changes to taints.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Marks {
    /// Nodes left with the hard taint of an abandoned removal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lift_hard: Vec<Name>,
    /// Nodes that are needed again. These go before `add_soft`, so that the cap always holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lift_soft: Vec<Name>,
    /// Unneeded nodes that lack the soft taint.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub add_soft: Vec<Name>,
}

/// How many nodes are unneeded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct UnneededCount {
    /// Those that count against the cap.
    pub ordinary: usize,
    /// Those in atomic groups, which do not.
    pub atomic: usize,
}

impl Plan {
    pub(crate) fn grows(&self, group: &Name) -> bool {
        self.scale_ups.iter().any(|scale_up| scale_up.group == *group)
    }
}

impl Removal {
    /// Whether any pod has to leave first.
    pub fn drains(&self) -> bool {
        self.nodes.iter().any(|node| !node.pods.is_empty())
    }
}

fn in_order<S: Serializer>(
    map: &FxHashMap<Name, impl Serialize>,
    out: S,
) -> Result<S::Ok, S::Error> {
    BTreeMap::from_iter(map).serialize(out)
}
