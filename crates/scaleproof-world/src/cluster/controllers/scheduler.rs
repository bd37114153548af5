//! Binds each waiting pod to a node, or says that none can take it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use scaleproof_fit::{NodeShape, Occupancy, PodShape, TaintEffect, fits};
use serde_json::json;

use crate::clock::kubernetes_time;
use crate::cluster::known::Known;
use crate::cluster::{Cluster, kinds};
use crate::trace::PodPhase;

pub(super) fn run(cluster: &mut Cluster) {
    let Cluster { known, store, clock, .. } = cluster;
    let mut waiting: Vec<_> = known
        .pods
        .iter()
        .filter(|(_, pod)| pod.fact.node.is_none() && pod.fact.phase == PodPhase::Pending)
        .collect();
    waiting
        .sort_by_key(|(_, pod)| Reverse(pod.object.spec.as_ref().and_then(|spec| spec.priority)));

    // The nodes that this pass has filled further; `known` learns of that only afterwards.
    let mut filled: BTreeMap<&str, Occupancy> = BTreeMap::new();
    let empty = Occupancy::default();
    for (key, pod) in waiting {
        let occupancy =
            |node: &str| filled.get(node).or(known.occupancy.get(node)).unwrap_or(&empty);
        let best = known
            .nodes
            .iter()
            .filter(|(name, node)| fits(&pod.shape, &node.shape, occupancy(name)).is_ok())
            .min_by_key(|(name, node)| reluctance(&pod.shape, &node.shape, occupancy(name)));
        let mut condition =
            json!({"type": "PodScheduled", "lastTransitionTime": kubernetes_time(clock.now())});
        if let Some((name, _)) = best {
            let mut occupancy = occupancy(name).clone();
            occupancy.add(&pod.shape);
            filled.insert(name, occupancy);
            condition["status"] = "True".into();
            store.edit(kinds::PODS, key, |pod| {
                pod["spec"]["nodeName"] = name.as_str().into();
                pod["status"]["conditions"] = json!([condition]);
            });
        } else if !pod.is_marked_unschedulable() {
            condition["status"] = "False".into();
            condition["reason"] = "Unschedulable".into();
            condition["message"] = "no node can run this pod".into();
            store.edit(kinds::PODS, key, |pod| pod["status"]["conditions"] = json!([condition]));
        }
    }
}

/// Like kube-scheduler's defaults: avoid soft taints first, then prefer the emptiest node.
fn reluctance(pod: &PodShape, node: &NodeShape, occupancy: &Occupancy) -> (usize, i64) {
    let soft = node
        .taints
        .iter()
        .filter(|taint| taint.effect == TaintEffect::PreferNoSchedule && !pod.tolerates(taint));
    let cpu = occupancy.requested().cpu_milli.saturating_add(pod.requests.cpu_milli);
    (soft.count(), cpu.saturating_mul(1000) / node.allocatable.cpu_milli.max(1))
}

/// Whether a pod without a node could have one, or has yet to hear that it cannot.
pub(super) fn has_work(known: &Known) -> bool {
    let empty = Occupancy::default();
    let mut waiting = known.pods.values().filter(|pod| pod.fact.node.is_none());
    waiting.any(|pod| {
        !known.is_settled(pod)
            || known.nodes.iter().any(|(name, node)| {
                fits(&pod.shape, &node.shape, known.occupancy.get(name).unwrap_or(&empty)).is_ok()
            })
    })
}
