//! Which pods need a node that does not exist yet.

use std::cmp::Reverse;

use crate::cluster::Cluster;
use crate::{Plan, Pod, Wait};

/// Reserves room on existing nodes for every pod that is about to need it, and returns the
/// unschedulable pods for which there is none.
pub(super) fn place_on_existing_nodes<'a>(
    cluster: &mut Cluster<'a>,
    plan: &mut Plan,
) -> Vec<&'a Pod> {
    let mut unbound = std::mem::take(&mut cluster.unbound);
    unbound.sort_by_key(|pod| {
        let requests = &pod.shape.requests;
        (pod.nominated_node.is_none(), Reverse((requests.cpu_milli, requests.memory)))
    });
    unbound.retain(|pod| match wait_without_scale_up(cluster, pod) {
        Some(wait) => {
            plan.waiting.insert(pod.id.clone(), wait);
            false
        }
        None => true,
    });

    // The pods of a drain in flight have a claim on the room that their removal counted on.
    let displaced: Vec<_> = (cluster.sites.iter().filter(|site| site.leaving))
        .flat_map(|site| site.residents.iter().copied())
        .filter(|pod| !pod.belongs_to_node() && pod.deletion_due.is_none())
        .collect();
    for pod in displaced {
        cluster.place(pod);
    }
    unbound
}

fn wait_without_scale_up<'a>(cluster: &mut Cluster<'a>, pod: &'a Pod) -> Option<Wait> {
    if pod.expendable {
        return Some(Wait::Expendable);
    }
    if pod.belongs_to_node() {
        return Some(Wait::OwnNode);
    }
    if pod.gated {
        return Some(Wait::Scheduler);
    }
    if let Some(index) = pod.nominated_node.as_ref().and_then(|name| cluster.index_of_node(name)) {
        return Some(Wait::FitsNode(cluster.host(index, pod).name().clone()));
    }
    match (cluster.place(pod), pod.shape.unevaluated.first()) {
        _ if !pod.unschedulable => Some(Wait::Scheduler),
        (Some(_), Some(&constraint)) => Some(Wait::Unevaluated(constraint)),
        (Some(node), None) => Some(Wait::FitsNode(node.name().clone())),
        (None, _) => None,
    }
}
