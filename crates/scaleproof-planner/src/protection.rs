//! What follows a decrease: keeping the instances that it missed, and lifting the protection that
//! guarded it.

use std::collections::BTreeSet;

use crate::time::after;
use crate::{GroupOperation, Memory, Pass, Plan, ProtectionLift, ScaleUp};

/// An instance that launched while a decrease was on its way is one too many. The cloud may take
/// a minute to end it, and by then it has pods, so the group is raised to keep it.
pub(crate) fn keep_latecomers(pass: Pass<'_>, memory: &mut Memory, plan: &mut Plan) {
    memory.lowered.retain(|_, at| pass.now < after(*at, pass.settings.lost_call_time()));
    for group in &pass.snapshot.groups {
        let (name, keeps) = (&group.name, group.live().min(group.max));
        let operation = pass.snapshot.actuation.operations.get(name);
        if operation == Some(&GroupOperation::GiveUp)
            || plan.give_ups.iter().any(|give_up| give_up.group == *name)
        {
            memory.lowered.insert(name.clone(), pass.now);
        } else if keeps > group.desired
            && (memory.lowered.contains_key(name) || pass.snapshot.guarded.contains_key(name))
            && operation.is_none()
            && !plan.grows(name)
        {
            plan.scale_ups.push(ScaleUp {
                group: name.clone(),
                from: group.desired,
                to: keeps,
                pods: 0,
            });
        }
    }
}

/// A decrease can land late, and the cloud picks its victims later still, so protection outlasts both.
pub(crate) fn lift_settled(pass: Pass<'_>, memory: &mut Memory, plan: &mut Plan) {
    let before = std::mem::take(&mut memory.guards_quiet_since);
    for group in &pass.snapshot.groups {
        let Some(recorded) = pass.snapshot.guarded.get(&group.name) else {
            continue;
        };
        if pass.snapshot.actuation.operations.contains_key(&group.name)
            || plan.give_ups.iter().any(|give_up| give_up.group == group.name)
        {
            continue;
        }
        let quiet_since = before.get(&group.name).copied().unwrap_or(pass.now);
        memory.guards_quiet_since.insert(group.name.clone(), quiet_since);
        let settled = after(quiet_since, pass.settings.lost_call_time()) <= pass.now
            && group.live() <= group.desired;
        if settled && !plan.grows(&group.name) {
            let recorded: BTreeSet<_> = recorded.iter().collect();
            let instances = (group.instances.iter())
                .filter(|i| i.protected && i.state.is_live() && recorded.contains(&i.id))
                .map(|instance| instance.id.clone());
            plan.protection_lifts
                .push(ProtectionLift { group: group.name.clone(), instances: instances.collect() });
        }
    }
}
