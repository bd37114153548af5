//! Binds each waiting pod to a node, or says that none can take it.

use std::cmp::Reverse;

use scaleproof_fit::{Layout, PodShape, TaintEffect};
use serde_json::json;

use super::preemption;
use crate::clock::kubernetes_time;
use crate::cluster::known::{Known, KnownPod};
use crate::cluster::{Cluster, Key, kinds};

pub(super) fn run(cluster: &mut Cluster) {
    let Cluster { known, store, clock, .. } = cluster;
    let mut waiting: Vec<_> = known.pods.iter().filter(|(_, pod)| pod.awaits_scheduler()).collect();
    if waiting.is_empty() {
        return;
    }
    // A daemon pod has only one node to go to.
    waiting.sort_by_key(|(_, pod)| (Reverse(pod.priority()), pod.fact.needs_eviction()));
    let least_priority = known.pods.values().map(KnownPod::priority).min();
    let (mut layout, numbers) = known.layout();
    let mut preempted: Vec<Key> = Vec::new();
    for (key, pod) in waiting {
        let demand = layout.demand(&pod.tenant);
        let best = (0..numbers.len())
            .filter(|&node| layout.fits(&demand, node).is_ok())
            .min_by_key(|&node| reluctance(&pod.tenant.shape, &layout, node));
        let mut condition =
            json!({"type": "PodScheduled", "lastTransitionTime": kubernetes_time(clock.now())});
        if let Some(node) = best {
            layout.bind(node, &pod.tenant);
            condition["status"] = "True".into();
            store.edit(kinds::PODS, key, |pod| {
                pod["spec"]["nodeName"] = json!(layout.node(node).name);
                pod["status"] = json!({"phase": "Pending", "conditions": [condition]});
            });
            continue;
        }
        let room = (least_priority < Some(pod.priority()))
            .then(|| preemption::victims(known, pod, &mut layout, &numbers));
        let nominee = room.flatten().map(|(node, victims)| {
            layout.bind(node, &pod.tenant);
            preempted.extend(victims.into_iter().cloned());
            layout.node(node).name.to_string()
        });
        let nominated = pod.object.status.as_ref().and_then(|s| s.nominated_node_name.as_ref());
        if !pod.is_marked_unschedulable() || nominated != nominee.as_ref() {
            condition["status"] = "False".into();
            condition["reason"] = "Unschedulable".into();
            condition["message"] = "no node can run this pod".into();
            let status = json!({"conditions": [condition], "nominatedNodeName": nominee});
            store.edit(kinds::PODS, key, |pod| json_patch::merge(&mut pod["status"], &status));
        }
    }
    for key in preempted {
        cluster.delete(kinds::PODS, &key, &json!({})).ok();
    }
}

/// Like kube-scheduler's defaults: avoid soft taints first, then prefer the emptiest node.
fn reluctance(pod: &PodShape, layout: &Layout<'_>, number: usize) -> (usize, i64) {
    let node = layout.node(number);
    let soft = (node.taints.iter())
        .filter(|taint| taint.effect == TaintEffect::PreferNoSchedule && !pod.tolerates(taint));
    let cpu = layout.occupancy(number).requested().cpu_milli.saturating_add(pod.requests.cpu_milli);
    (soft.count(), cpu.saturating_mul(1000) / node.allocatable.cpu_milli.max(1))
}

/// Whether a pod without a node could have one, or has yet to hear that it cannot.
pub(super) fn has_work(known: &Known) -> bool {
    let mut laid_out = None;
    known.pods.values().filter(|pod| pod.awaits_scheduler()).any(|pod| {
        let (layout, numbers) = laid_out.get_or_insert_with(|| known.layout());
        let demand = layout.demand(&pod.tenant);
        !known.is_settled(pod) || (0..numbers.len()).any(|node| layout.fits(&demand, node).is_ok())
    })
}
