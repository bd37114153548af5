//! Waiting until the scheduler has seen every write so far.
//!
//! It follows each kind of object in order, but the kinds apart from each other. So one more
//! object of each kind is written, a beacon, and pods are sent whose verdicts prove them seen.

use std::time::Instant;

use serde_json::{Value, json};

use super::api::{Api, CSI_NODES, NAMESPACES, NODES, PATIENCE, PODS, Verdict, name_of};
use super::generate::{DRIVERS, claim, csi_node, node, volume};
use super::stage::add_claim;

const NAMESPACE: &str = "kube-system";

pub async fn await_scheduler(api: Api<'_>, round: u64) {
    let name = format!("r{round}-beacon");
    let labels = json!({"beacon": name});
    let pod = |name: &str, mut spec: Value| {
        spec["containers"] = json!([{"name": "c", "image": "c"}]);
        spec["tolerations"] = json!([{"operator": "Exists"}]);
        json!({"metadata": {"name": name, "namespace": NAMESPACE}, "spec": spec})
    };

    let patch = json!({"metadata": {"labels": labels}});
    api.patch(&format!("{NAMESPACES}/{NAMESPACE}"), &patch).await;
    // It is in no probe's topology, and the beacon pod and the last sentinel fill it.
    api.create(NODES, &node(&name, labels.clone(), json!({"pods": "2"}))).await;
    let limit = api.create(CSI_NODES, &csi_node(&name, &[(DRIVERS[0], Some(0))])).await;
    let source = json!({"csi": {"driver": DRIVERS[0], "volumeHandle": name}});
    let volume = volume(&name, "ReadWriteOnce", source);
    add_claim(api, &claim(NAMESPACE, &name, Some(&volume)), Some(&volume)).await;
    let mut beacon = pod(&name, json!({"nodeName": name}));
    beacon["metadata"]["labels"] = labels.clone();
    api.create(PODS, &beacon).await;

    let sentinel = |role: &str, topology_key: &str| {
        let selector = json!({"matchLabels": labels});
        let term = json!({"topologyKey": topology_key, "labelSelector": selector, "namespaceSelector": selector});
        let spec = json!({
            "nodeSelector": labels,
            "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": name}}],
            "affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
        });
        pod(&format!("{name}-{role}"), spec)
    };
    // An attach limit shows only as a refusal. Until it does, a later filter keeps this pod off.
    let over_limit = |verdict: &Verdict| matches!(verdict, Verdict::Unschedulable(why) if why.contains("max volume count"));
    send_until(api, &sentinel("refused", "absent"), over_limit).await;
    api.delete(&limit).await;
    send_until(api, &sentinel("bound", "beacon"), |verdict| matches!(verdict, Verdict::Bound(_)))
        .await;
}

/// A new pod gets an answer at once, where the same one would sit out the scheduler's back-off.
async fn send_until(api: Api<'_>, sentinel: &Value, is_proof: impl Fn(&Verdict) -> bool) {
    let began = Instant::now();
    for attempt in 0.. {
        let mut pod = sentinel.clone();
        pod["metadata"]["name"] = format!("{}-{attempt}", name_of(sentinel)).into();
        let verdict = api.place(&pod).await.verdict;
        if is_proof(&verdict) {
            return;
        }
        assert!(began.elapsed() < PATIENCE, "the scheduler did not catch up: {verdict:?}");
    }
}
