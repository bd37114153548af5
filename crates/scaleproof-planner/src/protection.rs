//! When the scale-in protection that guarded a decrease can be lifted.

use std::collections::BTreeSet;

use crate::time::after;
use crate::{Memory, Pass, Plan, ProtectionLift};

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
