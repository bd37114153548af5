//! Pure autoscaling decisions: a snapshot in, a plan with reasons out.
//!
//! [`plan`] does no I/O and reads no clock. What must outlive one call is in [`Memory`], and the
//! same inputs always give the same [`Plan`].

mod actuation;
mod backoff;
mod cluster;
mod cooldown;
mod first_fit;
mod group;
mod health;
mod inquiry;
mod launches;
mod memory;
mod objects;
mod owned_groups;
mod plan;
mod pods;
mod protection;
mod reasons;
mod room;
mod scale_down;
mod scale_up;
mod settings;
mod snapshot;
mod time;
mod utilization;

use jiff::Timestamp;
use scaleproof_fit::Name;

pub use actuation::{ActuationStatus, Deletion, GroupOperation, Outcome};
pub use backoff::Setback;
pub use cooldown::{Cooldown, CooldownCause};
pub use group::{
    DecreaseError, EksTraits, Group, Instance, InstanceState, Launch, Machine, Sizing,
};
pub use health::{Health, Status};
pub use inquiry::{Inquiry, Phase};
pub use memory::Memory;
pub use objects::{Budget, Controller, DaemonSet, HARD_TAINT, Node, Pod, SOFT_TAINT};
pub use owned_groups::OWNER_TAG;
pub use plan::{
    GiveUp, GroupCreation, Marks, Plan, ProtectionLift, Removal, RemovedNode, ScaleUp, Unjoined,
    UnneededCount,
};
pub use pods::Pods;
pub use reasons::{Blocker, ClusterLimit, Refusal, Shortfall, Stay, Wait};
pub use scale_down::criteria::{Headroom, RemovalCriteria, Unneeded, UnneededNode};
pub use scale_down::drain::{Disposition, DrainRules};
pub use scale_down::explain::Fate;
pub use settings::{
    Creation, DrainPolicy, Expander, GrowthPolicy, Likeness, Limits, Settings, Tolerances,
};
pub use snapshot::{Snapshot, Workloads};

/// Decides everything that one loop of the autoscaler should do.
pub fn plan(snapshot: &Snapshot, memory: &mut Memory, settings: &Settings, now: Timestamp) -> Plan {
    plan_with(snapshot, memory, settings, now, Inquiry { explain: &[], on_phase: &mut |_| {} })
}

/// Like [`plan`], for a caller who wants to know more. The decisions are the same.
pub fn plan_with(
    snapshot: &Snapshot,
    memory: &mut Memory,
    settings: &Settings,
    now: Timestamp,
    Inquiry { explain, on_phase }: Inquiry<'_>,
) -> Plan {
    let pass = Pass { snapshot, settings, now, explain };
    let mut workshop = scale_up::Workshop::default();
    let mut cluster = cluster::Cluster::new(pass, &memory.criteria);
    let mut plan = Plan::default();
    memory.forget_absent_groups(pass);
    let supply = launches::review(pass, &cluster, memory, &mut plan);
    plan.status = health::assess(pass, &cluster, memory);
    on_phase(Phase::UpdateClusterState);
    scale_up::decide(pass, &mut workshop, &mut cluster, &supply, memory, &mut plan);
    protection::keep_latecomers(pass, memory, &mut plan);
    on_phase(Phase::ScaleUp);
    scale_down::find_unneeded(pass, &mut cluster, memory, &mut plan);
    on_phase(Phase::FindUnneeded);
    scale_down::decide(pass, &cluster, memory, &mut plan);
    owned_groups::delete_empty(pass, &mut plan);
    protection::lift_settled(pass, memory, &mut plan);
    health::add_activity(pass, &cluster, &supply, memory, &mut plan);
    on_phase(Phase::ScaleDown);
    plan
}

/// The inputs that stay fixed while one plan is made.
#[derive(Clone, Copy)]
struct Pass<'a> {
    snapshot: &'a Snapshot,
    settings: &'a Settings,
    now: Timestamp,
    explain: &'a [Name],
}
