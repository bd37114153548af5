//! Getting the pods off marked nodes.

use std::time::Duration;

use http::StatusCode;
use k8s_openapi::api::core::v1 as core;
use kube::Api;
use kube::api::{DeleteParams, EvictParams, ListParams, Preconditions};
use scaleproof_fit::{Interner, Name};
use scaleproof_planner::{Disposition, DrainRules, Pod, RemovedNode};
use tokio::time::Instant;
use tracing::info;

use super::failure::{Failure, has_status};
use super::{Context, concurrently};
use crate::report::About;

/// A pod that has to be gone before its node goes.
struct Remaining {
    id: Name,
    uid: Option<String>,
    grace_seconds: u32,
    terminating: bool,
    /// A daemon pod is asked to stop, but cannot keep its node.
    daemon: bool,
}

impl Remaining {
    fn about(&self) -> About {
        About::Pod { id: self.id.clone(), uid: self.uid.as_deref().map(Name::from) }
    }
}

/// Returns once a fresh look at every node has found no pod that matters. Nothing is evicted from
/// any of the nodes unless all of them are still as the plan saw them.
pub(super) async fn drain(context: &Context, nodes: &[RemovedNode]) -> Result<(), Failure> {
    // The rules stay as they are now, or this drain's own evictions would exhaust the budgets.
    let workloads = context.cluster.workloads();
    let rules = DrainRules::new(&workloads, &context.settings, context.clock.now());
    let patience = Duration::from_secs(context.options.max_graceful_termination_sec.into())
        .saturating_add(context.settings.settling_time());
    let started = Instant::now();
    let (mut last_eviction, mut daemons_asked) = (None, None);
    loop {
        let mut remaining = Vec::new();
        for pods in
            concurrently(nodes.iter().map(|node| survey(context, &rules, node)).collect()).await
        {
            remaining.extend(pods?);
        }
        // Daemons go last, since the other pods may need them for their logs or their network.
        if remaining.iter().all(|pod| pod.daemon) {
            let running = remaining.iter().filter(|pod| !pod.terminating);
            if daemons_asked.is_none() {
                concurrently(running.map(|pod| evict(context, pod)).collect()).await;
            } else if remaining.iter().all(|pod| !pod.terminating) {
                return Ok(());
            }
            if daemons_asked.get_or_insert_with(Instant::now).elapsed() > patience {
                return Ok(());
            }
        }
        let running: Vec<_> =
            remaining.iter().filter(|pod| !pod.terminating && !pod.daemon).collect();
        match (running.first(), remaining.first()) {
            (_, None) => return Ok(()),
            (Some(pod), _)
                if last_eviction.is_some()
                    && started.elapsed() > context.options.max_pod_eviction_time =>
            {
                for pod in &running {
                    context.monitor.metrics.count_eviction(false);
                    context.events.warning(
                        pod.about(),
                        "ScaleDownFailed",
                        "it could not be evicted in time",
                    );
                }
                return Err(Failure::NotEvicted(pod.id.clone()));
            }
            (Some(_), _) => {
                concurrently(running.iter().map(|pod| evict(context, pod)).collect()).await;
                last_eviction = Some(Instant::now());
            }
            (None, Some(_)) if daemons_asked.is_some() => {}
            (None, Some(pod)) if last_eviction.unwrap_or(started).elapsed() > patience => {
                return Err(Failure::StillRunning(pod.id.clone()));
            }
            (None, Some(_)) => {}
        }
        tokio::time::sleep(context.settings.scan_interval / 2).await;
    }
}

/// Asks the API server, since the cache may not show a pod that was bound just before the taint.
async fn survey(
    context: &Context,
    rules: &DrainRules<'_>,
    node: &RemovedNode,
) -> Result<Vec<Remaining>, Failure> {
    let on_node = ListParams::default().fields(&format!("spec.nodeName={}", node.node));
    let pods = Api::<core::Pod>::all(context.kube.clone()).list(&on_node).await?;
    let mut interner = Interner::default();
    let mut remaining = Vec::new();
    for live in pods {
        let pod = Pod::new(&live, &mut interner);
        let terminating = match rules.disposition(&pod) {
            Disposition::Ignore if rules.evicts_daemon(&pod, node.pods.is_empty()) => {
                pod.tenant.terminating
            }
            Disposition::Ignore => continue,
            Disposition::Await => true,
            Disposition::Evict if node.pods.contains(&pod.id) => false,
            Disposition::Evict => return Err(Failure::NewPod(pod.id)),
            Disposition::Block(blocker) => return Err(Failure::Blocked(pod.id, blocker)),
        };
        remaining.push(Remaining {
            daemon: pod.is_daemon(),
            id: pod.id,
            uid: live.metadata.uid,
            grace_seconds: pod.grace_seconds,
            terminating,
        });
    }
    Ok(remaining)
}

/// One attempt. The next survey shows whether it worked.
async fn evict(context: &Context, pod: &Remaining) {
    let (namespace, name) = pod.id.split_once('/').unwrap_or_default();
    let parameters = EvictParams {
        delete_options: Some(DeleteParams {
            grace_period_seconds: Some(
                pod.grace_seconds.min(context.options.max_graceful_termination_sec),
            ),
            // A stateful set's replacement has the same name.
            preconditions: Some(Preconditions { uid: pod.uid.clone(), resource_version: None }),
            ..DeleteParams::default()
        }),
        ..EvictParams::default()
    };
    let pods = Api::<core::Pod>::namespaced(context.kube.clone(), namespace);
    match pods.evict(name, &parameters).await {
        Err(error) if !has_status(&error, StatusCode::NOT_FOUND) => {
            info!(pod = %pod.id, %error, "eviction refused")
        }
        Err(_) => {}
        Ok(_) => {
            context.monitor.metrics.count_eviction(true);
            context.events.normal(pod.about(), "ScaleDown", "its node is being removed");
        }
    }
}
