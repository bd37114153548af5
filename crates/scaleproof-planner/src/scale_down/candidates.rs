//! Which nodes are worth simulating, and in what order.

use jiff::Timestamp;

use crate::cluster::{Cluster, Site};
use crate::{Group, HARD_TAINT, Instance, Memory, Pass, Plan, Stay, utilization};

/// Nodes to be simulated as one: an ordinary node, or a whole atomic group.
pub(super) struct Candidate<'a> {
    pub(super) group: &'a Group,
    pub(super) atomic: bool,
    /// Indexes into the cluster's sites, each with its instance.
    pub(super) members: Vec<(usize, &'a Instance)>,
}

impl Candidate<'_> {
    /// Keeps every node that has no reason of its own to stay.
    pub(super) fn keep(&self, stay: &Stay, cluster: &Cluster<'_>, plan: &mut Plan) {
        for &(index, _) in &self.members {
            let name = cluster.sites[index].node.name().clone();
            plan.staying.entry(name).or_insert_with(|| stay.clone());
        }
    }
}

/// Nodes that are already unneeded come first, so that they keep their place under the cap, and
/// then the emptiest. Every other node gets its reason in the plan.
pub(super) fn select<'a>(
    pass: Pass<'a>,
    cluster: &Cluster<'a>,
    memory: &Memory,
    plan: &mut Plan,
) -> Vec<Candidate<'a>> {
    plan.staying.reserve(cluster.sites.len());
    for site in cluster.sites.iter().filter(|site| site.member.is_none()) {
        plan.staying.insert(site.node.name().clone(), Stay::Unmanaged);
    }
    let mut candidates = Vec::new();
    for group in &pass.snapshot.groups {
        let atomic = group.is_atomic();
        let at_minimum = group.live() <= group.min || (atomic && group.min > 0);
        let thresholds = [false, true].map(|gpus| group.utilization_threshold(gpus, pass.settings));
        let mut members = Vec::new();
        let mut first_staying = None;
        for (instance, index) in cluster.roster(group) {
            let Some(index) = index else { continue };
            let site = &cluster.sites[index];
            let threshold = thresholds[usize::from(utilization::has_gpus(site))];
            let stay = unavailable(pass, site, memory)
                .or(plan.status.cluster.unhealthy.then_some(Stay::ClusterUnhealthy))
                .or(at_minimum.then_some(Stay::GroupMinimum))
                .or((site.utilization > threshold).then_some(Stay::Utilization(site.utilization)));
            match stay {
                Some(stay) => {
                    plan.staying.insert(site.node.name().clone(), stay);
                    if instance.state.is_live() {
                        first_staying.get_or_insert(site.node.name());
                    }
                }
                None => members.push((index, instance)),
            }
        }

        if !atomic {
            candidates.extend(members.into_iter().map(|member| Candidate {
                group,
                atomic,
                members: vec![member],
            }));
            continue;
        }
        let whole = Candidate { group, atomic, members };
        if let Some(peer) = first_staying {
            whole.keep(&Stay::AtomicPeer(peer.clone()), cluster, plan);
        } else if u32::try_from(whole.members.len()) != Ok(group.desired.max(group.live())) {
            whole.keep(&Stay::AtomicIncomplete, cluster, plan);
        } else if !whole.members.is_empty() {
            candidates.push(whole);
        }
    }
    candidates.sort_by_cached_key(|candidate| {
        let rank = |&(index, _): &(usize, _)| {
            let site = &cluster.sites[index];
            let since = memory.criteria.unneeded_since.get(site.node.name());
            (since.copied().unwrap_or(Timestamp::MAX), site.load_rank(), index)
        };
        candidate.members.iter().map(rank).max()
    });
    candidates
}

/// What rules a node out however little it is used.
fn unavailable(pass: Pass<'_>, site: &Site<'_>, memory: &Memory) -> Option<Stay> {
    let Some((_, instance)) = site.member else {
        return Some(Stay::Unmanaged);
    };
    let node = site.node;
    if site.leaving {
        Some(Stay::Leaving)
    } else if node.shape.has_taint(HARD_TAINT)
        || pass.snapshot.actuation.unmarking.contains(node.name())
    {
        Some(Stay::AbandonedRemoval)
    } else if !instance.state.is_live() {
        Some(Stay::OutOfService)
    } else if memory.awaits(site) {
        Some(Stay::Starting)
    } else if !(pass.settings.scale_down && (site.ready || pass.settings.remove_unready)) {
        Some(Stay::Disabled)
    } else {
        node.opted_out.then_some(Stay::OptedOut)
    }
}
