//! Removing nodes: pick candidates, simulate, wait for the criteria, then pace the removals.

mod candidates;
pub(crate) mod criteria;
pub(crate) mod drain;
pub(crate) mod explain;
mod marks;
mod unneeded;

use crate::cluster::Cluster;
use crate::{CooldownCause, Headroom, Memory, Pass, Plan, Removal, RemovedNode, Stay, Unneeded};

pub(crate) fn find_unneeded<'a>(
    pass: Pass<'a>,
    cluster: &mut Cluster<'a>,
    memory: &mut Memory,
    plan: &mut Plan,
) {
    let candidates = candidates::select(pass, cluster, memory, plan);
    let unneeded = unneeded::simulate(pass, &candidates, cluster, plan);
    memory.criteria.update(unneeded, headroom(pass, cluster, plan), pass.now);
}

pub(crate) fn decide(pass: Pass<'_>, cluster: &Cluster<'_>, memory: &mut Memory, plan: &mut Plan) {
    plan.cooldown = memory.cooldowns.in_force(None, pass.now);
    let mut slots = Slots::free(pass);
    for (unit, verdict) in memory.criteria.removable_at(pass.now) {
        let cooldown = memory.cooldowns.in_force(Some(unit.group.clone()), pass.now);
        let rested = cooldown.or(plan.cooldown).map_or(Ok(()), |_| Err(Stay::Cooldown));
        match verdict.and(rested).and_then(|()| start(pass, unit, &mut slots, plan)) {
            Ok(removal) => plan.removals.push(removal),
            Err(stay) => {
                let names = unit.nodes.iter().map(|member| member.node.name().clone());
                plan.staying.extend(names.map(|name| (name, stay.clone())));
            }
        }
    }
    for Removal { group, .. } in &plan.removals {
        memory.cooldowns.start(CooldownCause::AfterDelete, group.clone(), pass.now, pass.settings);
    }
    plan.marks = marks::reconcile(pass, cluster, memory, plan);
}

fn headroom(pass: Pass<'_>, cluster: &Cluster<'_>, plan: &Plan) -> Headroom {
    let total = cluster.totals(|site| !site.leaving && !site.is_abandoned());
    let instances = pass.snapshot.groups.iter().map(|group| {
        let unjoined = plan.unjoined.iter().filter(|u| u.group == group.name).count();
        let surplus = group.surplus(&pass.snapshot.actuation) as usize;
        let sites = cluster.sites_of(group);
        let abandoned = sites.filter(|site| site.is_abandoned()).count();
        (group.name.clone(), surplus.saturating_sub(unjoined + abandoned))
    });
    Headroom {
        instances: instances.collect(),
        cpu_milli: total.cpu_milli.saturating_sub(pass.settings.cpu_milli_total.min),
        memory: total.memory.saturating_sub(pass.settings.memory_total.min),
    }
}

/// Turns a removable unit into a removal, unless now is the wrong moment.
fn start(pass: Pass<'_>, unit: &Unneeded, slots: &mut Slots, plan: &Plan) -> Result<Removal, Stay> {
    if plan.grows(&unit.group) || pass.snapshot.actuation.growing_to(&unit.group).is_some() {
        return Err(Stay::GroupGrowing);
    }
    let nodes = unit.nodes.iter().map(|member| RemovedNode {
        node: member.node.name().clone(),
        instance: member.instance.clone(),
        ready: member.node.is_ready(pass.settings),
        pods: member.pods.clone(),
    });
    let removal =
        Removal { group: unit.group.clone(), atomic: unit.atomic, nodes: nodes.collect() };
    // An atomic group cannot be split to fit the limits, so only a limit of zero stops it.
    let admitted = match unit.atomic {
        true => Slots::all(pass).take(removal.drains()),
        false => slots.take(removal.drains()),
    };
    admitted.then_some(removal).ok_or(Stay::Parallelism)
}

/// How many more removals and drains may start.
struct Slots {
    removals: usize,
    drains: usize,
}

impl Slots {
    fn all(pass: Pass<'_>) -> Self {
        Self { removals: pass.settings.max_removals, drains: pass.settings.max_drains }
    }

    fn free(pass: Pass<'_>) -> Self {
        let mut slots = Self::all(pass);
        for deletion in pass.snapshot.actuation.deletions.values().filter(|d| d.limited) {
            slots.occupy(deletion.drains);
        }
        slots
    }

    fn take(&mut self, drains: bool) -> bool {
        let available = self.removals > 0 && (!drains || self.drains > 0);
        if available {
            self.occupy(drains);
        }
        available
    }

    fn occupy(&mut self, drains: bool) {
        self.removals = self.removals.saturating_sub(1);
        self.drains = self.drains.saturating_sub(drains.into());
    }
}
