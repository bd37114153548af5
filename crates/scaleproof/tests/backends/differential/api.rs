//! Requests to the real API server, all of which must work.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::bench::{self, Bench};

pub const NAMESPACES: &str = "/api/v1/namespaces";
pub const NODES: &str = "/api/v1/nodes";
pub const CSI_NODES: &str = "/apis/storage.k8s.io/v1/csinodes";
pub const VOLUMES: &str = "/api/v1/persistentvolumes";
pub const CLAIMS: &str = "/api/v1/persistentvolumeclaims";
pub const PODS: &str = "/api/v1/pods";

pub const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(4);

#[derive(Clone, Copy)]
pub struct Api<'a>(pub &'a Bench);

/// A pod as the server stored it, and what the scheduler did with it.
pub struct Placement {
    pub pod: Value,
    pub verdict: Verdict,
}

#[derive(Debug)]
pub enum Verdict {
    Bound(String),
    Unschedulable(String),
    /// The scheduler met an error, which says nothing about the pod.
    Failed(String),
}

impl Api<'_> {
    /// `None` if there is nothing at the path.
    async fn send(self, method: &str, path: &str, body: &Value) -> Option<Value> {
        let kind = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let text = if body.is_null() { String::new() } else { body.to_string() };
        let (status, reply) = bench::text(self.0.kubernetes(method, path, kind, text).await).await;
        assert!(status < 300 || status == 404, "{method} {path} {body}: {reply}");
        (status < 300).then(|| serde_json::from_str(&reply).unwrap())
    }

    pub async fn list(self, collection: &str) -> Vec<Value> {
        let mut list = self.send("GET", collection, &Value::Null).await.unwrap();
        serde_json::from_value(list["items"].take()).unwrap()
    }

    /// Returns the new object's path.
    pub async fn create(self, collection: &str, object: &Value) -> String {
        let path = path_of(collection, object);
        self.send("POST", path.rsplit_once('/').unwrap().0, object).await.unwrap();
        path
    }

    pub async fn patch(self, path: &str, patch: &Value) {
        self.send("PATCH", path, patch).await.unwrap();
    }

    pub async fn delete(self, path: &str) {
        self.send("DELETE", path, &json!({"gracePeriodSeconds": 0})).await;
    }

    /// Waits until an object exists and `find` finds something in it.
    pub async fn until<T>(self, path: &str, find: impl Fn(&Value) -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            let object = self.send("GET", path, &Value::Null).await;
            if let Some(found) = object.as_ref().and_then(&find) {
                return found;
            }
            assert!(began.elapsed() < PATIENCE, "{path} did not settle: {object:?}");
            tokio::time::sleep(POLL).await;
        }
    }

    /// Takes the scheduler's first answer for a pod. One that it does not bind is deleted, or else
    /// a later pod might let it in.
    pub async fn place(self, pod: &Value) -> Placement {
        let path = self.create(PODS, pod).await;
        let answered = |pod: &Value| Some(Placement { verdict: verdict(pod)?, pod: pod.clone() });
        let placement = self.until(&path, answered).await;
        if !matches!(placement.verdict, Verdict::Bound(_)) {
            self.delete(&path).await;
        }
        placement
    }
}

/// An object's path, from that of its kind's cluster-wide collection.
pub fn path_of(collection: &str, object: &Value) -> String {
    let (root, plural) = collection.rsplit_once('/').unwrap();
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{root}/namespaces/{namespace}/{plural}/{}", name_of(object)),
        None => format!("{collection}/{}", name_of(object)),
    }
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

fn verdict(pod: &Value) -> Option<Verdict> {
    if let Some(node) = pod["spec"]["nodeName"].as_str() {
        return Some(Verdict::Bound(node.into()));
    }
    let mut conditions = pod["status"]["conditions"].as_array()?.iter();
    let refusal = conditions.find(|each| each["type"] == "PodScheduled")?;
    let message = refusal["message"].as_str()?.into();
    Some(match refusal["reason"].as_str()? {
        "Unschedulable" => Verdict::Unschedulable(message),
        _ => Verdict::Failed(message),
    })
}
