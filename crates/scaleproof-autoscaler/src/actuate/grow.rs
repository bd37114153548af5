//! Adding capacity.

use scaleproof_planner::{Group, GroupCreation, Outcome, ScaleUp, Setback};

use super::Context;
use super::failure::Failure;
use crate::aws::{Action, CloudError, NewGroup, Placement};
use crate::report::About;

const ATTEMPTS: u32 = 3;

pub(super) async fn scale_up(context: &Context, planned: &ScaleUp) -> Result<(), Failure> {
    let mut result = raise(context, planned).await;
    for _ in 1..ATTEMPTS {
        if result.as_ref().is_err_and(CloudError::is_transient) {
            result = raise(context, planned).await;
        }
    }
    let (group, about) = (&planned.group, About::Status(planned.group.clone()));
    match &result {
        Ok(()) => {
            context.report(Outcome::Grew(group.clone()));
            context.monitor.metrics.count_scale_up(planned.to.saturating_sub(planned.from));
            context.events.normal(
                about,
                "ScaledUpGroup",
                format_args!("{group} is raised to {}", planned.to),
            );
        }
        Err(error) => {
            context.report(Outcome::GrowthFailed(group.clone()));
            context.monitor.metrics.count_setback(Setback::Refused);
            context.events.warning(about, "FailedToScaleUpGroup", format_args!("{group}: {error}"));
        }
    }
    Ok(result?)
}

/// Desired capacity is written as an absolute value, so it is read again just before.
async fn raise(context: &Context, planned: &ScaleUp) -> Result<(), CloudError> {
    context.cloud.pacer.take_turn(Action::SetDesiredCapacity).await;
    let group = context.cloud.group(&planned.group).await?;
    match group.and_then(|group| target(planned, &group)) {
        Some(desired) => context.cloud.set_desired(&planned.group, desired).await,
        None => Ok(()),
    }
}

/// Nothing if the group has been raised meanwhile, by someone else or by an attempt whose reply
/// was lost: the next plan orders what is still missing.
fn target(planned: &ScaleUp, group: &Group) -> Option<u32> {
    let removed_meanwhile = planned.from.checked_sub(group.desired)?;
    let target = match group.is_atomic() {
        true => group.max,
        false => planned.to.saturating_sub(removed_meanwhile).min(group.max),
    };
    (target > group.desired).then_some(target)
}

pub(super) async fn create(
    context: &Context,
    planned: &GroupCreation,
    copied: Option<Placement>,
) -> Result<(), Failure> {
    let result = send_creation(context, planned, copied).await;
    match &result {
        Ok(()) => {
            context.report(Outcome::Grew(planned.group.clone()));
            context.monitor.metrics.count_scale_up(planned.desired);
        }
        // Deleting an empty group frees the quota, so the next loop tries again.
        Err(Failure::Cloud(error)) if error.is_quota() || error.is_transient() => {}
        Err(_) => context.report(Outcome::GrowthFailed(planned.group.clone())),
    }
    result
}

async fn send_creation(
    context: &Context,
    planned: &GroupCreation,
    copied: Option<Placement>,
) -> Result<(), Failure> {
    let options = &context.options;
    let placement = match options.create_groups_subnets.as_slice() {
        [] => copied.ok_or(Failure::NoPlacement)?,
        subnets => Placement::Subnets(subnets.join(",")),
    };
    let new = NewGroup {
        planned,
        launch_template: options.create_groups_launch_template.as_deref().unwrap_or_default(),
        cluster_name: options.creating_for().unwrap_or_default(),
        placement,
    };
    Ok(context.cloud.create_group(new).await?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stale_scale_up_never_lowers_a_group() {
        let planned = ScaleUp { group: "a".into(), from: 3, to: 5, pods: 2 };
        for (desired, max, expected) in [
            (3, 9, Some(5)),
            (2, 9, Some(4)),
            (3, 4, Some(4)),
            (3, 2, None),
            (5, 9, None),
            (8, 9, None),
        ] {
            let group = Group { desired, max, ..Group::default() };
            assert_eq!(target(&planned, &group), expected, "desired {desired}, max {max}");
        }
    }
}
