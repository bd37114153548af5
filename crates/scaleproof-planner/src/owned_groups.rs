//! Groups that the autoscaler creates for itself, and deletes once they are empty.

use scaleproof_fit::Name;

use crate::{Creation, Group, Machine, Pass, Plan, Removal, Sizing};

/// The tag, valued with the cluster's name, that marks a group as the autoscaler's own.
pub const OWNER_TAG: &str = "scaleproof.dev/created-by";

/// The groups that could be created and do not exist, as they would be at size zero.
pub(crate) fn blueprints(pass: Pass<'_>) -> Vec<Group> {
    let Some(creation) = &pass.settings.creation else {
        return Vec::new();
    };
    let blueprint = |machine: &Machine| Group {
        name: group_name(creation, machine),
        max: creation.max_size,
        sizing: Sizing::Known(machine.clone()),
        ..Group::default()
    };
    (pass.snapshot.creatable.iter().map(blueprint))
        .filter(|new| pass.snapshot.groups.iter().all(|group| group.name != new.name))
        .collect()
}

/// The name depends on nothing else, so a repeated creation cannot make a second group.
fn group_name(creation: &Creation, machine: &Machine) -> Name {
    format!("scaleproof-{}-{}", creation.cluster_name, machine.instance_type).into()
}

/// Neither cooldowns nor failing scale-ups hold this back: an empty group may be using the very
/// quota that a scale-up needs. A drain does, since its pods may turn out to need the group.
pub(crate) fn delete_empty(pass: Pass<'_>, plan: &mut Plan) {
    let actuation = &pass.snapshot.actuation;
    let Some(creation) = &pass.settings.creation else {
        return;
    };
    if actuation.deletions.values().any(|d| d.drains) || plan.removals.iter().any(Removal::drains) {
        return;
    }
    plan.group_deletions = (pass.snapshot.groups.iter())
        .filter(|group| group.tags.get(OWNER_TAG) == Some(&creation.cluster_name))
        .filter(|group| group.desired == 0 && group.instances.is_empty() && !group.being_deleted)
        .filter(|group| !actuation.operations.contains_key(&group.name) && !plan.grows(&group.name))
        // A pending pod may fit a group whose machines are not known yet.
        .filter(|group| group.sizing != Sizing::Awaited || plan.waiting.is_empty())
        .map(|group| group.name.clone())
        .collect();
}
