//! Which nodes the cluster could do without, all at once.

use scaleproof_fit::Name;

use super::candidates::Candidate;
use super::explain;
use crate::cluster::Cluster;
use crate::{Disposition, DrainRules, Pass, Plan, Stay, Unneeded, UnneededNode};

/// Simulated moves and spent budgets accumulate, so no two nodes count on the same room.
pub(super) fn simulate<'a>(
    pass: Pass<'a>,
    candidates: &[Candidate<'a>],
    cluster: &mut Cluster<'a>,
    plan: &mut Plan,
) -> Vec<Unneeded> {
    if candidates.is_empty() && pass.explain.is_empty() {
        return Vec::new();
    }
    let mut rules = DrainRules::new(&pass.snapshot.workloads, pass.settings, pass.now);
    let mut unneeded = Vec::new();
    for candidate in candidates {
        let members: Vec<_> = candidate.members.iter().map(|(index, _)| *index).collect();
        explain::if_asked(pass, &members, cluster, &rules, plan);
        if !candidate.atomic && plan.unneeded.ordinary >= pass.settings.max_unneeded_nodes {
            candidate.keep(&Stay::Cap, cluster, plan);
            continue;
        }
        match vacate(pass, candidate, &members, cluster, &mut rules) {
            Ok(nodes) => {
                match candidate.atomic {
                    true => plan.unneeded.atomic += nodes.len(),
                    false => plan.unneeded.ordinary += nodes.len(),
                }
                unneeded.push(Unneeded {
                    group: candidate.group.name.clone(),
                    atomic: candidate.atomic,
                    nodes,
                });
            }
            Err((node, stay)) => {
                plan.staying.insert(node.clone(), stay);
                candidate.keep(&Stay::AtomicPeer(node), cluster, plan);
            }
        }
    }
    explain::the_rest(pass, cluster, &rules, plan);
    unneeded
}

/// Moves every pod off the candidate, or names the node that has to stay and changes nothing.
fn vacate<'a>(
    pass: Pass<'a>,
    candidate: &Candidate<'a>,
    members: &[usize],
    cluster: &mut Cluster<'a>,
    rules: &mut DrainRules<'_>,
) -> Result<Vec<UnneededNode>, (Name, Stay)> {
    let (mut nodes, mut evicted, mut guests) = (Vec::new(), Vec::new(), Vec::new());
    for &(index, instance) in &candidate.members {
        let site = &cluster.sites[index];
        let name = site.node.name();
        let mut pods = Vec::new();
        for pod in site.residents() {
            match rules.disposition(pod) {
                Disposition::Ignore => continue,
                Disposition::Await => {}
                Disposition::Evict => evicted.push((index, pod)),
                Disposition::Block(by) => {
                    return Err((name.clone(), Stay::Blocked { pod: pod.id.clone(), by }));
                }
            }
            pods.push(pod.id.clone());
        }
        guests.extend(site.guests.iter().map(|&pod| (index, pod)));
        nodes.push(UnneededNode {
            node: site.node.clone(),
            instance: instance.id.clone(),
            pods,
            wait: candidate.group.removal_wait(site.ready, pass.settings),
        });
    }

    let moved = cluster.vacate(members, [&evicted[..], &guests].concat());
    if let Some(&(index, pod)) = moved.stranded.first() {
        cluster.undo(moved);
        return Err((cluster.sites[index].node.name().clone(), Stay::NoRoomFor(pod.id.clone())));
    }
    evicted.iter().for_each(|(_, pod)| rules.spend(pod));
    Ok(nodes)
}
