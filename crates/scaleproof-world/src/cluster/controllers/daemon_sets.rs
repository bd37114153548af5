//! Gives each node the pods of the daemon sets that it admits.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Pod;
use scaleproof_fit::admits;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cluster::{Cluster, kinds, manifests};

/// The node conditions that Kubernetes makes every daemon pod tolerate.
const TOLERATED: [(&str, &str); 6] = [
    ("not-ready", "NoExecute"),
    ("unreachable", "NoExecute"),
    ("disk-pressure", "NoSchedule"),
    ("memory-pressure", "NoSchedule"),
    ("pid-pressure", "NoSchedule"),
    ("unschedulable", "NoSchedule"),
];
const TARGET: &str = "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/0/matchFields/0/values/0";

pub(super) fn run(cluster: &mut Cluster) {
    for (key, set) in cluster.known.daemon_sets.clone() {
        let mut pod = manifests::pod_of(&set);
        let mut tolerations = pod["spec"]["tolerations"].as_array().cloned().unwrap_or_default();
        tolerations.extend(TOLERATED.map(|(name, effect)| {
            json!({"key": format!("node.kubernetes.io/{name}"), "operator": "Exists", "effect": effect})
        }));
        pod["spec"]["tolerations"] = tolerations.into();
        let Ok(typed) = Pod::deserialize(&pod) else { continue };
        let shape = cluster.known.interner.pod(&typed).shape;

        let (mut served, mut stranded) = (BTreeSet::new(), Vec::new());
        for (key, _) in cluster.known.pods_of(&key.name) {
            let target =
                cluster.store.get(kinds::PODS, key).ok().and_then(|pod| pod.pointer(TARGET));
            match target
                .and_then(Value::as_str)
                .filter(|node| cluster.known.nodes.contains_key(*node))
            {
                Some(node) => drop(served.insert(node.to_owned())),
                None => stranded.push(key.clone()),
            }
        }
        let lacking: Vec<_> = (cluster.known.nodes.iter())
            .filter(|(name, node)| !served.contains(*name) && admits(&shape, &node.shape).is_ok())
            .map(|(name, _)| name.clone())
            .collect();
        let status = json!({
            "observedGeneration": set["metadata"]["generation"],
            "desiredNumberScheduled": served.len() + lacking.len(),
            "currentNumberScheduled": served.len(),
            "numberMisscheduled": 0,
            "numberReady": served.len(),
        });
        cluster.store.edit(kinds::DAEMON_SETS, &key, |set| set["status"] = status);
        stranded.iter().for_each(|pod| cluster.remove(kinds::PODS, pod));
        for node in lacking {
            let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
            pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                json!({"nodeSelectorTerms": [term]});
            cluster.create(kinds::PODS, &key.namespace, pod.clone()).ok();
        }
    }
}
