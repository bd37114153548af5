//! What removing a node would mean for each of its pods.

use std::collections::BTreeMap;
use std::fmt;

use scaleproof_fit::Name;
use serde::Serialize;

use crate::cluster::Cluster;
use crate::{Blocker, Disposition, DrainRules, Pass, Plan, Pod};

/// What would become of a pod if its node were removed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fate {
    /// It is a daemon, mirror, finished, expendable or stuck pod.
    EndsWithNode,
    /// It is terminating already.
    Terminating,
    /// It may not be evicted.
    Blocks(Blocker),
    /// There is room for it on this node.
    MovesTo(Name),
    /// No node would take it. Each reason comes with the number of nodes that give it.
    NoRoom(BTreeMap<String, usize>),
}

/// Tries removing these nodes together, and changes nothing, if one of them was asked about.
pub(super) fn if_asked<'a>(
    pass: Pass<'a>,
    nodes: &[usize],
    cluster: &mut Cluster<'a>,
    rules: &DrainRules<'_>,
    plan: &mut Plan,
) {
    let name = |cluster: &Cluster, index: usize| cluster.sites[index].node.name().clone();
    let is_asked = |&index: &usize| pass.explain.contains(cluster.sites[index].node.name());
    let asked: Vec<_> = nodes.iter().copied().filter(is_asked).collect();
    if asked.is_empty() {
        return;
    }
    let (mut moving, mut guests) = (Vec::new(), Vec::new());
    for &index in nodes {
        let site = &cluster.sites[index];
        let evicted = site.residents().filter(|p| rules.disposition(p) == Disposition::Evict);
        moving.extend(evicted.map(|pod| (index, pod)));
        guests.extend(site.guests.iter().map(|&pod| (index, pod)));
    }
    let moved = cluster.vacate(nodes, [moving, guests].concat());
    for index in asked {
        let node = name(cluster, index);
        let own = cluster.sites[index].pods.iter().map(|pod| (pod, rules.disposition(pod)));
        let guests = cluster.sites[index].guests.iter().map(|&pod| (pod, Disposition::Evict));
        let pods: Vec<_> = own.chain(guests).collect();
        let fates = pods.into_iter().map(|(pod, disposition)| {
            let host = moved.hosted.iter().find(|(_, hosted)| hosted.id == pod.id);
            let fate = match (disposition, host) {
                (Disposition::Ignore, _) => Fate::EndsWithNode,
                (Disposition::Await, _) => Fate::Terminating,
                (Disposition::Block(blocker), _) => Fate::Blocks(blocker),
                (Disposition::Evict, Some(&(host, _))) => Fate::MovesTo(name(cluster, host)),
                (Disposition::Evict, None) => Fate::NoRoom(objections(cluster, pod)),
            };
            (pod.id.clone(), fate)
        });
        plan.explained.insert(node, fates.collect());
    }
    cluster.undo(moved);
}

/// Explains the nodes that the simulation never came to, as if each were the next.
pub(super) fn the_rest<'a>(
    pass: Pass<'a>,
    cluster: &mut Cluster<'a>,
    rules: &DrainRules<'_>,
    plan: &mut Plan,
) {
    // A pod's first host may have been found unneeded since, which moved the pod on.
    for (pod, fate) in plan.explained.values_mut().flatten() {
        let mut staying = cluster.sites.iter().filter(|site| site.open);
        if let Fate::MovesTo(host) = fate
            && let Some(site) = staying.find(|site| site.guests.iter().any(|g| g.id == *pod))
        {
            *host = site.node.name().clone();
        }
    }
    for name in pass.explain {
        if let Some(index) = cluster.index_of_node(name)
            && !plan.explained.contains_key(name)
        {
            if_asked(pass, &[index], cluster, rules, plan);
        }
    }
}

fn objections<'a>(cluster: &mut Cluster<'a>, pod: &'a Pod) -> BTreeMap<String, usize> {
    let (demand, mut reasons) = (cluster.layout.demand(&pod.tenant), BTreeMap::new());
    for index in (0..cluster.sites.len()).filter(|&index| cluster.sites[index].open) {
        if let Err(misfit) = cluster.layout.fits(&demand, index) {
            *reasons.entry(misfit.to_string()).or_default() += 1;
        }
    }
    reasons
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::EndsWithNode => f.write_str("ends with the node"),
            Self::Terminating => f.write_str("is terminating, and is waited for"),
            Self::Blocks(blocker) => write!(f, "may not be evicted: {blocker}"),
            Self::MovesTo(node) => write!(f, "fits on {node}"),
            Self::NoRoom(reasons) if reasons.is_empty() => {
                f.write_str("has no other node to go to")
            }
            Self::NoRoom(reasons) => {
                let counted = reasons.iter().map(|(reason, nodes)| format!("{reason} ({nodes})"));
                write!(f, "fits on no node that stays: {}", counted.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
