//! Keeping the two taints in step with what is unneeded and what is leaving.

use crate::cluster::Cluster;
use crate::{HARD_TAINT, Marks, Pass, Plan, RemovalCriteria, SOFT_TAINT};

pub(super) fn reconcile(
    pass: Pass<'_>,
    cluster: &Cluster<'_>,
    criteria: &RemovalCriteria,
    plan: &Plan,
) -> Marks {
    let actuation = &pass.snapshot.actuation;
    let mut marks = Marks::default();
    for site in cluster.sites.iter().filter(|site| site.member.is_some()) {
        let (name, shape) = (site.node.name(), &site.node.shape);
        if shape.has_taint(HARD_TAINT) {
            if !site.leaving && !actuation.unmarking.contains(name) {
                marks.lift_hard.push(name.clone());
            }
        } else if criteria.unneeded_since.contains_key(name) {
            if !shape.has_taint(SOFT_TAINT) && plan.staying.contains_key(name) {
                marks.add_soft.push(name.clone());
            }
        } else if shape.has_taint(SOFT_TAINT) || actuation.soft_marked.contains(name) {
            marks.lift_soft.push(name.clone());
        }
    }
    marks
}
