//! Putting a generated cluster on the API server, and taking it off again.

use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::api::{Api, CLAIMS, CSI_NODES, NAMESPACES, NODES, PATIENCE, PODS, VOLUMES, path_of};
use super::generate::{Cluster, POD_NAMESPACES, runtime_class};

const NUDGE: Duration = Duration::from_millis(300);

/// Makes what all clusters share.
pub async fn prepare(api: Api<'_>) {
    api.create("/apis/node.k8s.io/v1/runtimeclasses", &runtime_class()).await;
    for namespace in POD_NAMESPACES {
        api.until(&format!("{NAMESPACES}/{namespace}/serviceaccounts/default"), |_| Some(())).await;
    }
}

/// Returns once the controllers have made every change that bears on placement.
pub async fn build(api: Api<'_>, cluster: &Cluster) {
    for (namespace, labels) in POD_NAMESPACES.iter().zip(&cluster.namespace_labels) {
        let patch = json!({"metadata": {"labels": labels}});
        api.patch(&format!("{NAMESPACES}/{namespace}"), &patch).await;
    }
    join_all(cluster.nodes.iter().map(|node| add_node(api, node))).await;
    join_all(cluster.csi_nodes.iter().map(|node| api.create(CSI_NODES, node))).await;
    join_all(cluster.claims.iter().map(|(claim, volume)| add_claim(api, claim, volume.as_ref())))
        .await;
    join_all(cluster.residents.iter().map(async |pod| {
        let path = api.create(PODS, pod).await;
        if has_finalizer(pod) {
            api.delete(&path).await;
        }
    }))
    .await;
}

/// A new node is tainted as not ready until a controller has seen it, which also taints a cordon.
async fn add_node(api: Api<'_>, node: &Value) {
    let cordoned = node["spec"]["unschedulable"] == true;
    let settled = |node: &Value| {
        let taints = node["spec"]["taints"].as_array();
        let has = |key: &str| taints.into_iter().flatten().any(|taint| taint["key"] == key);
        !has("node.kubernetes.io/not-ready") && has("node.kubernetes.io/unschedulable") == cordoned
    };
    api.until(&api.create(NODES, node).await, |node| settled(node).then_some(())).await;
}

pub async fn add_claim(api: Api<'_>, claim: &Value, volume: Option<&Value>) {
    let add = async |collection, object, phase: &str| {
        let reached = |object: &Value| (object["status"]["phase"] == phase).then_some(());
        let path = api.create(collection, object).await;
        // After a write conflict, the volume controller waits 15 seconds unless the object changes.
        for nudge in 0..PATIENCE.div_duration_f64(NUDGE) as u32 {
            if timeout(NUDGE, api.until(&path, reached)).await.is_ok() {
                return;
            }
            let annotations = json!({"nudge": nudge.to_string()});
            api.patch(&path, &json!({"metadata": {"annotations": annotations}})).await;
        }
        panic!("{path} did not become {phase}");
    };
    let Some(volume) = volume else { return add(CLAIMS, claim, "Pending").await };
    add(VOLUMES, volume, "Available").await;
    add(CLAIMS, claim, "Bound").await;
}

/// Claims and volumes linger for a moment. No later cluster uses their names.
pub async fn clear(api: Api<'_>) {
    for collection in [PODS, CLAIMS, VOLUMES, CSI_NODES, NODES] {
        join_all(api.list(collection).await.iter().map(async |object| {
            let path = path_of(collection, object);
            if collection == PODS && has_finalizer(object) {
                api.patch(&path, &json!({"metadata": {"finalizers": null}})).await;
            }
            api.delete(&path).await;
        }))
        .await;
    }
}

fn has_finalizer(pod: &Value) -> bool {
    pod["metadata"]["finalizers"].is_array()
}
