//! Lowering desired capacity without letting the cloud pick a busy instance as its victim.

use scaleproof_fit::Name;
use scaleproof_planner::{GiveUp, InstanceState, ProtectionLift};
use tracing::info;

use super::Context;
use super::failure::Failure;
use crate::aws::Action;

/// Each round protects the instances that entered service during the one before.
const ROUNDS: u32 = 4;

/// An instance that launches while the decrease is in flight puts the group over its new size. By
/// then every other instance in service is protected, so the cloud can only take the late one.
pub(super) async fn give_up(context: &Context, planned: &GiveUp) -> Result<(), Failure> {
    for _ in 0..ROUNDS {
        context.cloud.pacer.take_turn(Action::SetDesiredCapacity).await;
        let group = (context.cloud.group(&planned.group).await?)
            .filter(|group| group.desired <= planned.from)
            .ok_or_else(|| Failure::Outdated(planned.group.clone()))?;
        let Some(desired) = group.without_placeholders() else {
            return Ok(());
        };
        let exposed: Vec<_> = (group.instances.iter())
            .filter(|instance| instance.state == InstanceState::InService && !instance.protected)
            .map(|instance| instance.id.clone())
            .collect();
        if exposed.is_empty() {
            info!(group = %group.name, from = group.desired, to = desired, ?planned.reason, "giving up placeholders");
            return Ok(context.cloud.set_desired(&group.name, desired).await?);
        }
        if context.guards.was_denied(&group.name, context.settings.lost_call_time()) {
            return Err(Failure::Unprotectable);
        }
        let protected = protect(context, &group.name, &exposed).await;
        if protected.as_ref().is_err_and(Failure::is_denial) {
            context.guards.note_denial(&group.name);
        }
        protected?;
    }
    Err(Failure::Unguarded)
}

async fn protect(context: &Context, group: &Name, instances: &[Name]) -> Result<(), Failure> {
    // Recorded first, so that a crash cannot leave protection that nobody will lift.
    context.guards.record(group, instances).await?;
    Ok(context.cloud.set_protection(group, instances, true).await?)
}

pub(super) async fn lift_protection(
    context: &Context,
    lift: &ProtectionLift,
    recorded: &[Name],
) -> Result<(), Failure> {
    context.cloud.set_protection(&lift.group, &lift.instances, false).await?;
    Ok(context.guards.forget(recorded).await?)
}
