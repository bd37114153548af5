//! Kubernetes events.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client};
use parking_lot::Mutex;
use scaleproof_fit::Name;
use scaleproof_planner::{ClusterLimit, Plan, Setback, Snapshot, Wait};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Duration, Instant};
use tracing::warn;

use super::limits_reached;
use crate::Options;
use crate::clock::Clock;

/// Events beyond this many unsent ones are dropped, so that a burst of pods cannot flood the server.
const QUEUE: usize = 1000;
/// The part of the queue that pending pods leave for everything else.
const RESERVE: usize = 100;
/// Twenty a second, at the default interval.
const EVENTS_PER_SCAN: u32 = 200;
/// One object gets one event of each reason in this time.
const QUIET_TIME: Duration = Duration::from_secs(300);

/// What an event is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum About {
    /// `kubectl describe` shows only the events that have the pod's uid.
    Pod {
        id: Name,
        uid: Option<Name>,
    },
    Node(Name),
    /// Anything else of this name, for which the status ConfigMap stands.
    Status(Name),
}

pub(crate) struct Events {
    queue: mpsc::Sender<Event>,
    recent: Mutex<BTreeMap<(About, &'static str), Instant>>,
    repeats: bool,
    status_map: Option<Arc<Mutex<ObjectReference>>>,
    clock: Clock,
}

impl Events {
    pub(crate) fn start(
        client: &Client,
        options: &Options,
        clock: Clock,
        status_map: Option<Arc<Mutex<ObjectReference>>>,
        tasks: &mut JoinSet<()>,
    ) -> Self {
        let (queue, mut queued) = mpsc::channel::<Event>(QUEUE);
        let (client, gap) = (client.clone(), options.scan_interval / EVENTS_PER_SCAN);
        if !options.dry_run {
            tasks.spawn(async move {
                while let Some(event) = queued.recv().await {
                    let namespace = event.involved_object.namespace.as_deref().unwrap_or("default");
                    let events = Api::namespaced(client.clone(), namespace);
                    if let Err(error) = events.create(&PostParams::default(), &event).await {
                        warn!(%error, "cannot record an event");
                    }
                    tokio::time::sleep(gap).await;
                }
            });
        }
        let repeats = options.record_duplicated_events;
        Self { queue, recent: Mutex::default(), repeats, status_map, clock }
    }

    /// Records what a plan says of pods and of the cluster. Actions record their own outcomes.
    pub(crate) fn record_plan(&self, plan: &Plan, snapshot: &Snapshot) {
        self.recent.lock().retain(|_, sent| sent.elapsed() < QUIET_TIME);
        let cluster = || About::Status("".into());
        if plan.status.cluster.unhealthy {
            self.warning(cluster(), "ClusterUnhealthy", "too many nodes are unready");
        }
        if limits_reached(plan).contains(&ClusterLimit::Nodes) {
            self.warning(
                cluster(),
                "MaxNodesTotalReached",
                "pods wait, and --max-nodes-total is reached",
            );
        }
        for (group, setback) in &plan.setbacks {
            let reason =
                if *setback == Setback::TimedOut { "ScaleUpTimedOut" } else { "ScaleUpFailed" };
            self.warning(About::Status(group.clone()), reason, format_args!("{group}: {setback}"));
        }
        for pod in snapshot.pods.unbound().take_while(|_| self.queue.capacity() > RESERVE) {
            let (reason, wait) = match plan.waiting.get(&pod.id) {
                Some(wait @ Wait::ScaleUp(_)) => ("TriggeredScaleUp", wait),
                Some(wait @ (Wait::NoGroup(_) | Wait::Unevaluated(_))) => {
                    ("NotTriggerScaleUp", wait)
                }
                _ => continue,
            };
            self.normal(About::Pod { id: pod.id.clone(), uid: pod.uid.clone() }, reason, wait);
        }
    }

    pub(crate) fn record_missing(&self, permissions: &[String]) {
        for lack in permissions {
            self.warning(About::Status(lack.as_str().into()), "MissingPermission", lack);
        }
    }

    pub(crate) fn normal(&self, about: About, reason: &'static str, message: impl ToString) {
        self.record("Normal", about, reason, message);
    }

    pub(crate) fn warning(&self, about: About, reason: &'static str, message: impl ToString) {
        self.record("Warning", about, reason, message);
    }

    fn record(&self, level: &str, about: About, reason: &'static str, message: impl ToString) {
        let reference =
            |kind: &str, namespace: Option<&str>, name: &str, uid: Option<&str>| ObjectReference {
                api_version: Some("v1".to_owned()),
                kind: Some(kind.to_owned()),
                namespace: namespace.map(str::to_owned),
                name: Some(name.to_owned()),
                uid: uid.map(str::to_owned),
                ..ObjectReference::default()
            };
        let (mut recent, key) = (self.recent.lock(), (about.clone(), reason));
        let (false, Ok(place)) = (recent.contains_key(&key), self.queue.try_reserve()) else {
            return;
        };
        let involved_object = match (&about, &self.status_map) {
            (About::Pod { id, uid }, _) => {
                let (namespace, name) = id.split_once('/').unwrap_or_default();
                reference("Pod", Some(namespace), name, uid.as_deref())
            }
            // As in the kubelet's events, a node's name stands for its uid.
            (About::Node(name), _) => reference("Node", None, name, Some(name)),
            (About::Status(_), Some(map)) => map.lock().clone(),
            (About::Status(_), None) => return,
        };
        if !self.repeats {
            recent.insert(key, Instant::now());
        }
        let now = Some(Time(self.clock.now()));
        place.send(Event {
            metadata: ObjectMeta {
                generate_name: involved_object.name.as_ref().map(|name| format!("{name}-")),
                ..ObjectMeta::default()
            },
            involved_object,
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
