//! The status ConfigMap.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{ConfigMap, ObjectReference};
use kube::api::{DeleteParams, ObjectMeta, PostParams};
use kube::{Api, Client, Resource};
use parking_lot::Mutex;
use scaleproof_planner::{Health, Setback};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing::warn;

use super::Scan;
use crate::Options;
use crate::scan::Skip;

const CONDITIONS: [&str; 3] = ["health", "scaleUp", "scaleDown"];

/// Publishes each loop's status in the background. A slow API server gets only the latest.
pub(crate) struct StatusMap {
    latest: watch::Sender<Value>,
    /// `None` if no status is kept.
    writer: Option<Writer>,
    task: JoinSet<()>,
}

#[derive(Clone)]
struct Writer {
    api: Api<ConfigMap>,
    name: String,
    /// For events. It gains its uid with the first write.
    reference: Arc<Mutex<ObjectReference>>,
}

impl StatusMap {
    pub(crate) fn start(client: &Client, options: &Options, now: Timestamp) -> Self {
        let first = json!({"time": go_time(now), "autoscalerStatus": "Initializing"});
        let ((latest, receiver), mut task) = (watch::channel(first), JoinSet::new());
        let writer = (options.write_status_configmap && !options.dry_run).then(|| {
            let name = options.status_config_map_name.clone();
            let mut map = ConfigMap::default();
            (map.metadata.name, map.metadata.namespace) =
                (Some(name.clone()), Some(options.namespace.clone()));
            let reference = Arc::new(Mutex::new(map.object_ref(&())));
            Writer { api: Api::namespaced(client.clone(), &options.namespace), name, reference }
        });
        if let Some(writer) = &writer {
            task.spawn(writer.clone().follow(receiver));
        }
        Self { latest, writer, task }
    }

    pub(crate) fn reference(&self) -> Option<Arc<Mutex<ObjectReference>>> {
        self.writer.as_ref().map(|writer| writer.reference.clone())
    }

    /// A loop that was skipped leaves the conditions as they were, and says why.
    pub(crate) fn publish(
        &self,
        scan: &Result<Arc<Scan>, Skip>,
        missing: &[String],
        now: Timestamp,
    ) {
        if self.writer.is_none() {
            return;
        }
        self.latest.send_modify(|status| {
            if let Ok(scan) = scan {
                *status = describe_scan(scan, status, now);
            }
            status["time"] = go_time(now).into();
            let problems = scan.as_ref().err().map(Skip::to_string).into_iter();
            let problems: Vec<_> = problems.chain(missing.iter().cloned()).collect();
            if !problems.is_empty() {
                status["message"] = problems.join("; ").into();
            }
        });
    }

    /// A status that nobody keeps up would mislead.
    pub(crate) async fn withdraw(&mut self) {
        // The writer ends with its channel, so that no write of its own can land afterwards.
        self.latest = watch::Sender::default();
        self.task.join_next().await;
        if let Some(Writer { api, name, .. }) = &self.writer
            && let Err(error) = api.delete(name, &DeleteParams::default()).await
        {
            warn!(%error, "cannot delete the ConfigMap {name}");
        }
    }
}

fn describe_scan(scan: &Scan, before: &Value, now: Timestamp) -> Value {
    let now = json!(format!("{now:.0}"));
    let earlier = before["nodeGroups"].as_array().into_iter().flatten();
    let earlier: BTreeMap<_, _> = earlier.map(|group| (group["name"].as_str(), group)).collect();
    let groups = scan.groups.iter().filter_map(|group| {
        let before = earlier.get(&Some(&*group.name)).copied().unwrap_or(&Value::Null);
        let mut described = describe(scan.plan.status.groups.get(&group.name)?, before, &now);
        described["name"] = json!(group.name);
        described["health"]["cloudProviderTarget"] = group.desired.into();
        described["health"]["minSize"] = group.min.into();
        described["health"]["maxSize"] = group.max.into();
        Some(described)
    });
    let mut status = json!({"autoscalerStatus": "Running"});
    status["clusterWide"] = describe(&scan.plan.status.cluster, &before["clusterWide"], &now);
    status["nodeGroups"] = groups.collect();
    status
}

fn describe(health: &Health, before: &Value, now: &Value) -> Value {
    let scale_up = match health {
        Health { unhealthy: true, .. } => "Unhealthy",
        Health { backoff: Some(_), .. } => "Backoff",
        Health { growing: true, .. } => "InProgress",
        _ => "NoActivity",
    };
    let scale_down = if health.candidates > 0 { "CandidatesPresent" } else { "NoCandidates" };
    let mut described = json!({
        "health": {
            "status": if health.unhealthy { "Unhealthy" } else { "Healthy" },
            "nodeCounts": {
                "registered": {
                    "total": health.nodes(),
                    "ready": health.ready + health.draining,
                    "notStarted": health.starting,
                    "beingDeleted": health.leaving - health.draining,
                    "unready": {"total": health.unready},
                },
                "unregistered": health.unregistered,
                "longUnregistered": health.long_unregistered,
            },
        },
        "scaleUp": {"status": scale_up},
        "scaleDown": {"status": scale_down, "candidates": health.candidates},
    });
    if let Some(setback) = health.backoff {
        described["scaleUp"]["backoffInfo"] =
            json!({"errorCode": error_code(setback), "errorMessage": setback.to_string()});
    }
    for name in CONDITIONS {
        let (condition, before) = (&mut described[name], &before[name]);
        let is_same = condition["status"] == before["status"];
        condition["lastTransitionTime"] =
            if is_same { &before["lastTransitionTime"] } else { now }.clone();
        condition["lastProbeTime"] = now.clone();
    }
    described
}

/// Cluster Autoscaler's word for it.
pub(super) fn error_code(setback: Setback) -> &'static str {
    match setback {
        Setback::Refused => "cloudProviderError",
        Setback::LaunchFailed => "placeholder-cannot-be-fulfilled",
        Setback::TimedOut => "timeout",
    }
}

fn go_time(time: Timestamp) -> String {
    time.strftime("%F %T%.f +0000 UTC").to_string()
}

impl Writer {
    async fn follow(self, mut latest: watch::Receiver<Value>) {
        latest.mark_changed();
        while latest.changed().await.is_ok() {
            let map = self.render(&latest.borrow_and_update());
            match self.write(&map).await {
                Ok(written) => self.reference.lock().uid = written.metadata.uid,
                Err(error) => warn!(%error, "cannot write the ConfigMap {}", self.name),
            }
        }
    }

    fn render(&self, status: &Value) -> ConfigMap {
        let entry = |key: &str, value| Some(BTreeMap::from([(key.to_owned(), value)]));
        let time = status["time"].as_str().unwrap_or_default().to_owned();
        let yaml = serde_saphyr::to_string(status).unwrap_or_else(|error| error.to_string());
        ConfigMap {
            metadata: ObjectMeta {
                name: Some(self.name.clone()),
                annotations: entry("cluster-autoscaler.kubernetes.io/last-updated", time),
                ..ObjectMeta::default()
            },
            data: entry("status", yaml),
            ..ConfigMap::default()
        }
    }

    async fn write(&self, map: &ConfigMap) -> kube::Result<ConfigMap> {
        match self.api.replace(&self.name, &PostParams::default(), map).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => {
                self.api.create(&PostParams::default(), map).await
            }
            replaced => replaced,
        }
    }
}
