//! The status ConfigMap.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use scaleproof_planner::{Group, Health, Status};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing::warn;

use crate::Options;

/// Publishes each loop's status in the background. A slow API server gets only the latest.
pub(crate) struct StatusMap(watch::Sender<Value>);

impl StatusMap {
    pub(crate) fn start(client: &Client, options: &Options, tasks: &mut JoinSet<()>) -> Self {
        let (sender, mut latest) = watch::channel(Value::Null);
        let api = Api::namespaced(client.clone(), &options.namespace);
        let name = options.status_config_map_name.clone();
        if options.write_status_configmap {
            tasks.spawn(async move {
                while latest.changed().await.is_ok() {
                    let status = latest.borrow_and_update().clone();
                    if let Err(error) = write(&api, &name, &status).await {
                        warn!(%error, "cannot write the ConfigMap {name}");
                    }
                }
            });
        }
        Self(sender)
    }

    pub(crate) fn publish(&self, status: &Status, groups: &[Group], now: Timestamp) {
        let groups = groups.iter().filter_map(|group| {
            let mut described = describe(status.groups.get(&group.name)?);
            described["name"] = json!(group.name);
            described["health"]["cloudProviderTarget"] = group.desired.into();
            described["health"]["minSize"] = group.min.into();
            described["health"]["maxSize"] = group.max.into();
            Some(described)
        });
        self.0.send_replace(json!({
            "time": format!("{now:.0}"),
            "autoscalerStatus": "Running",
            "clusterWide": describe(&status.cluster),
            "nodeGroups": groups.collect::<Value>(),
        }));
    }
}

fn describe(health: &Health) -> Value {
    let registered = json!({
        "total": health.nodes(),
        "ready": health.ready,
        "notStarted": health.starting,
        "beingDeleted": health.leaving,
        "unready": {"total": health.unready},
    });
    let scale_up = match health {
        Health { unhealthy: true, .. } => "Unhealthy",
        Health { backed_off_until: Some(_), .. } => "Backoff",
        Health { growing: true, .. } => "InProgress",
        _ => "NoActivity",
    };
    let scale_down = if health.candidates > 0 { "CandidatesPresent" } else { "NoCandidates" };
    json!({
        "health": {
            "status": if health.unhealthy { "Unhealthy" } else { "Healthy" },
            "nodeCounts": {"registered": registered},
        },
        "scaleUp": {"status": scale_up},
        "scaleDown": {"status": scale_down, "candidates": health.candidates},
    })
}

async fn write(
    api: &Api<ConfigMap>,
    name: &str,
    status: &Value,
) -> Result<(), Box<dyn std::error::Error>> {
    let entry = |key: &str, value| Some(BTreeMap::from([(key.to_owned(), value)]));
    let time = status["time"].as_str().unwrap_or_default().to_owned();
    let map = ConfigMap {
        metadata: ObjectMeta {
            name: Some(name.to_owned()),
            annotations: entry("cluster-autoscaler.kubernetes.io/last-updated", time),
            ..ObjectMeta::default()
        },
        data: entry("status", serde_saphyr::to_string(status)?),
        ..ConfigMap::default()
    };
    match api.replace(name, &PostParams::default(), &map).await {
        Err(kube::Error::Api(status)) if status.is_not_found() => {
            api.create(&PostParams::default(), &map).await?
        }
        replaced => replaced?,
    };
    Ok(())
}
