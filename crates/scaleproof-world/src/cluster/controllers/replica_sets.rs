//! Keeps each replica set at its size.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::cluster::known::Known;
use crate::cluster::{Cluster, Key, kinds, manifests};
use crate::trace::PodPhase;

/// By namespace and owner, the pods that count, each with whether it lacks a node.
fn active(known: &Known) -> BTreeMap<(&str, &str), Vec<(bool, &Key)>> {
    let mut active = BTreeMap::<_, Vec<_>>::new();
    for (key, pod) in &known.pods {
        if let (Some(owner), PodPhase::Pending | PodPhase::Running) =
            (&pod.fact.owner, pod.fact.phase)
        {
            active
                .entry((&*key.namespace, &**owner))
                .or_default()
                .push((pod.fact.node.is_none(), key));
        }
    }
    active
}

fn replicas(set: &Value) -> usize {
    set["spec"]["replicas"].as_u64().unwrap_or(1).try_into().unwrap_or(0)
}

pub(super) fn has_work(known: &Known) -> bool {
    let active = active(known);
    (known.replica_sets.iter()).any(|(key, set)| {
        active.get(&(&*key.namespace, &*key.name)).map_or(0, Vec::len) != replicas(set)
    })
}

pub(super) fn run(cluster: &mut Cluster) {
    let mut active = active(&cluster.known);
    let mut missing: Vec<(Key, usize)> = Vec::new();
    let mut surplus: Vec<Key> = Vec::new();
    for (key, set) in &cluster.known.replica_sets {
        let wanted = replicas(set);
        let mut pods =
            active.remove(&(key.namespace.as_str(), key.name.as_str())).unwrap_or_default();
        let status =
            json!({"replicas": pods.len(), "observedGeneration": set["metadata"]["generation"]});
        cluster.store.edit(kinds::REPLICA_SETS, key, |set| set["status"] = status);
        // Pods without a node sort last, and so go first.
        pods.sort();
        surplus.extend(pods.iter().skip(wanted).map(|(_, key)| (*key).clone()));
        missing.push((key.clone(), wanted.saturating_sub(pods.len())));
    }
    // A refusal leaves the set short or long, as it would on a real cluster.
    for key in surplus {
        cluster.delete(kinds::PODS, &key, &json!({})).ok();
    }
    for (key, count) in missing {
        for _ in 0..count {
            if let Ok(set) = cluster.store.get(kinds::REPLICA_SETS, &key) {
                cluster.create(kinds::PODS, &key.namespace, manifests::pod_of(set)).ok();
            }
        }
    }
}
