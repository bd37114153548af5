//! Which pods need a node that does not exist yet.

use std::cmp::Reverse;

use crate::cluster::{Cluster, size};
use crate::time::after;
use crate::{Pass, Plan, Pod, Wait};

/// Reserves room on existing nodes for every pod that is about to need it, and returns the
/// unschedulable pods for which there is none.
pub(super) fn place_on_existing_nodes<'a>(
    pass: Pass<'a>,
    cluster: &mut Cluster<'a>,
    plan: &mut Plan,
) -> Vec<&'a Pod> {
    let mut unbound = std::mem::take(&mut cluster.unbound);
    plan.waiting.reserve(unbound.len());
    unbound.sort_by_cached_key(|pod| (pod.nominated_node.is_none(), Reverse(size(pod))));
    unbound.retain(|pod| match wait_without_scale_up(pass, cluster, pod) {
        Some(wait) => {
            plan.waiting.insert(pod.id.clone(), wait);
            false
        }
        None => true,
    });
    // The pods of a drain in flight have a claim on the room that their removal counted on.
    let leaving: Vec<_> = (0..cluster.sites.len()).filter(|&i| cluster.sites[i].leaving).collect();
    for index in leaving {
        let displaced: Vec<_> =
            cluster.sites[index].residents().filter(|pod| !pod.belongs_to_node()).collect();
        cluster.lay_out();
        displaced.iter().for_each(|pod| cluster.layout.unbind(index, &pod.tenant));
        for pod in displaced.into_iter().filter(|pod| pod.deletion_due.is_none()) {
            cluster.place(pod);
        }
    }
    unbound
}

fn wait_without_scale_up<'a>(
    pass: Pass<'a>,
    cluster: &mut Cluster<'a>,
    pod: &'a Pod,
) -> Option<Wait> {
    if pod.is_expendable(pass.settings) {
        return Some(Wait::Expendable);
    }
    if pod.belongs_to_node() {
        return Some(Wait::OwnNode);
    }
    if pod.gated {
        return Some(Wait::Scheduler);
    }
    let growth = &pass.settings.growth;
    if !(growth.allowed_schedulers.is_empty() || growth.allowed_schedulers.contains(&pod.scheduler))
    {
        return Some(Wait::OtherScheduler);
    }
    let fits =
        |cluster: &Cluster, index: usize| Wait::FitsNode(cluster.sites[index].node.name().clone());
    if let Some(index) = pod.nominated_node.as_ref().and_then(|name| cluster.index_of_node(name)) {
        cluster.host(index, pod);
        return Some(fits(cluster, index));
    }
    let due = after(pod.created, growth.pod_delay.max(pod.scale_up_delay));
    match (cluster.place(pod), pod.tenant.shape.unevaluated.first()) {
        _ if !pod.needs_node(pass.settings) => Some(Wait::Scheduler),
        (Some(_), Some(&constraint)) => Some(Wait::Unevaluated(constraint)),
        (Some(index), None) => Some(fits(cluster, index)),
        (None, _) => (pass.now < due).then_some(Wait::TooNewUntil(due)),
    }
}
