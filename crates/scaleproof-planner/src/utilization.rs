//! How much of a node is in use.

use scaleproof_fit::Resources;

use crate::Pass;
use crate::cluster::Site;
use crate::objects::GPU;

/// The larger of the requested shares of cpu and memory, or the share of GPUs if the node has any.
pub(crate) fn of(pass: Pass<'_>, site: &Site<'_>) -> f64 {
    let ignore_daemons =
        site.member.is_some_and(|(group, _)| group.ignores_daemon_utilization(pass.settings));
    let (mut requested, mut available) =
        (Resources::default(), site.node.shape.allocatable.clone());
    for pod in site.residents.iter().filter(|pod| !pod.is_stuck(pass.settings, pass.now)) {
        let requests = &pod.tenant.shape.requests;
        if (ignore_daemons && pod.is_daemon())
            || (pass.settings.ignore_mirror_utilization && pod.mirror)
        {
            available.subtract(requests);
        } else {
            requested.add(requests);
        }
    }
    if has_gpus(site) {
        return share(requested.other_amount(GPU), available.other_amount(GPU));
    }
    let (cpu, memory) = shares(&requested, &available);
    cpu.max(memory)
}

pub(crate) fn has_gpus(site: &Site<'_>) -> bool {
    site.node.shape.allocatable.other_amount(GPU) > 0
}

/// The shares of `whole`'s cpu and memory that `part` amounts to.
pub(crate) fn shares(part: &Resources, whole: &Resources) -> (f64, f64) {
    (share(part.cpu_milli, whole.cpu_milli), share(part.memory, whole.memory))
}

fn share(part: i64, whole: i64) -> f64 {
    part as f64 / whole.max(1) as f64
}
