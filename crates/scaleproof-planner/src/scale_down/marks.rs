//! Keeping the two taints in step with what is unneeded and what is leaving.

use crate::cluster::Cluster;
use crate::time::after;
use crate::{HARD_TAINT, Marks, Memory, Pass, Plan, SOFT_TAINT};

pub(super) fn reconcile(
    pass: Pass<'_>,
    cluster: &Cluster<'_>,
    memory: &mut Memory,
    plan: &Plan,
) -> Marks {
    let actuation = &pass.snapshot.actuation;
    let mut marks = Marks::default();
    let abandoned_before = std::mem::take(&mut memory.abandoned_since);
    for site in cluster.sites.iter().filter(|site| site.member.is_some()) {
        let (name, shape) = (site.node.name(), &site.node.shape);
        if shape.has_taint(HARD_TAINT) {
            if !site.leaving && !actuation.unmarking.contains(name) {
                let since = abandoned_before.get(name).copied().unwrap_or(pass.now);
                memory.abandoned_since.insert(name.clone(), since);
                // A drained node's terminate may be on its way, and would end any pod let in now.
                let undrained = site
                    .residents()
                    .any(|pod| !pod.belongs_to_node() && pod.deletion_due.is_none());
                if undrained || after(since, pass.settings.lost_call_time()) <= pass.now {
                    marks.lift_hard.push(name.clone());
                }
            }
        } else if memory.criteria.unneeded_since.contains_key(name) {
            if !shape.has_taint(SOFT_TAINT) && plan.staying.contains_key(name) {
                marks.add_soft.push(name.clone());
            }
        } else if shape.has_taint(SOFT_TAINT) || actuation.soft_marked.contains(name) {
            marks.lift_soft.push(name.clone());
        }
    }
    marks.add_soft.truncate(pass.settings.max_soft_marks);
    marks
}
