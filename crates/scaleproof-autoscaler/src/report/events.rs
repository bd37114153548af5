//! Kubernetes events.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use parking_lot::Mutex;
use scaleproof_fit::Name;
use scaleproof_planner::{Plan, Wait};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Duration, Instant};
use tracing::warn;

use crate::Options;
use crate::clock::Clock;

/// Events beyond this many unsent ones are dropped, so that a burst of pods cannot flood the server.
const QUEUE: usize = 1000;
/// One object gets one event of each reason in this time.
const QUIET_TIME: Duration = Duration::from_secs(300);

/// What an event is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum About {
    /// A pod, by `namespace/name`.
    Pod(Name),
    Node(Name),
    /// A group or the cluster, for which the status ConfigMap stands.
    Status(Name),
}

pub(crate) struct Events {
    queue: mpsc::Sender<Event>,
    recent: Mutex<BTreeMap<(About, &'static str), Instant>>,
    status_map: Option<(String, String)>,
    clock: Clock,
}

impl Events {
    pub(crate) fn start(
        client: &Client,
        options: &Options,
        clock: Clock,
        tasks: &mut JoinSet<()>,
    ) -> Self {
        let (queue, mut queued) = mpsc::channel::<Event>(QUEUE);
        let client = client.clone();
        tasks.spawn(async move {
            while let Some(event) = queued.recv().await {
                let namespace = event.involved_object.namespace.as_deref().unwrap_or("default");
                let events = Api::namespaced(client.clone(), namespace);
                if let Err(error) = events.create(&PostParams::default(), &event).await {
                    warn!(%error, "cannot record an event");
                }
            }
        });
        let status_map = (options.namespace.clone(), options.status_config_map_name.clone());
        let status_map = options.write_status_configmap.then_some(status_map);
        Self { queue, recent: Mutex::default(), status_map, clock }
    }

    /// Records what a plan says of pods and of the cluster. Actions record their own outcomes.
    pub(crate) fn record_plan(&self, plan: &Plan) {
        self.recent.lock().retain(|_, sent| sent.elapsed() < QUIET_TIME);
        for (pod, wait) in &plan.waiting {
            let pod = About::Pod(pod.clone());
            match wait {
                Wait::ScaleUp(group) => self.normal(
                    pod,
                    "TriggeredScaleUp",
                    format_args!("{group} is being grown for it"),
                ),
                Wait::NoGroup(refusals) => {
                    self.normal(
                        pod,
                        "NotTriggerScaleUp",
                        format_args!("no group can help: {refusals:?}"),
                    );
                }
                _ => {}
            }
        }
        if plan.status.cluster.unhealthy {
            self.warning(
                About::Status("".into()),
                "ClusterUnhealthy",
                "too many nodes are unready",
            );
        }
    }

    pub(crate) fn normal(&self, about: About, reason: &'static str, message: impl ToString) {
        self.record("Normal", about, reason, message);
    }

    pub(crate) fn warning(&self, about: About, reason: &'static str, message: impl ToString) {
        self.record("Warning", about, reason, message);
    }

    fn record(&self, level: &str, about: About, reason: &'static str, message: impl ToString) {
        let (kind, namespace, name) = match (&about, &self.status_map) {
            (About::Pod(id), _) => {
                let (namespace, name) = id.split_once('/').unwrap_or_default();
                ("Pod", Some(namespace), name)
            }
            (About::Node(name), _) => ("Node", None, &**name),
            (About::Status(_), Some((namespace, name))) => {
                ("ConfigMap", Some(&**namespace), &**name)
            }
            (About::Status(_), None) => return,
        };
        let (mut recent, key) = (self.recent.lock(), (about.clone(), reason));
        let (false, Ok(place)) = (recent.contains_key(&key), self.queue.try_reserve()) else {
            return;
        };
        recent.insert(key, Instant::now());
        let now = Some(Time(self.clock.now()));
        place.send(Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{name}-")),
                ..ObjectMeta::default()
            },
            involved_object: ObjectReference {
                api_version: Some("v1".to_owned()),
                kind: Some(kind.to_owned()),
                namespace: namespace.map(str::to_owned),
                name: Some(name.to_owned()),
                ..ObjectReference::default()
            },
            type_: Some(level.to_owned()),
            reason: Some(reason.to_owned()),
            message: Some(message.to_string()),
            source: Some(EventSource { component: Some("cluster-autoscaler".into()), host: None }),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            ..Event::default()
        });
    }
}
