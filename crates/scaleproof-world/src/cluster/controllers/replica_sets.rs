//! Keeps each replica set at its size.

use std::collections::BTreeMap;

use serde_json::json;

use crate::cluster::{Cluster, Key, kinds, manifests};
use crate::trace::PodPhase;

pub(super) fn run(cluster: &mut Cluster) {
    let mut active: BTreeMap<(&str, &str), Vec<_>> = BTreeMap::new();
    for (key, pod) in &cluster.known.pods {
        if let (Some(owner), PodPhase::Pending | PodPhase::Running) =
            (&pod.fact.owner, pod.fact.phase)
        {
            active.entry((&key.namespace, owner)).or_default().push((pod.fact.node.is_none(), key));
        }
    }
    let mut missing: Vec<(Key, usize)> = Vec::new();
    let mut surplus: Vec<Key> = Vec::new();
    for (key, set) in &cluster.known.replica_sets {
        let wanted = set.spec.as_ref().and_then(|spec| spec.replicas).unwrap_or(1);
        let wanted = usize::try_from(wanted).unwrap_or(0);
        let mut pods =
            active.remove(&(key.namespace.as_str(), key.name.as_str())).unwrap_or_default();
        let status = json!({"replicas": pods.len(), "observedGeneration": set.metadata.generation});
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
