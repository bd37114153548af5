//! From objects to the facts that the trace records.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Node, Pod};

use super::Key;
use crate::trace::{NodeFact, PodClass, PodFact, PodPhase};

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

pub(super) fn pod_fact(key: &Key, pod: &Pod, expendable_below: i32) -> PodFact {
    let controller =
        pod.metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true));
    let annotation = |name| pod.metadata.annotations.as_ref()?.get(name).map(String::as_str);
    let priority = pod.spec.as_ref().and_then(|spec| spec.priority).unwrap_or(0);
    let class = match (controller, annotation(SAFE_TO_EVICT)) {
        _ if annotation("kubernetes.io/config.mirror").is_some() => PodClass::Mirror,
        (Some(owner), _) if owner.kind == "DaemonSet" => PodClass::DaemonSet,
        _ if priority < expendable_below => PodClass::Expendable,
        (_, Some("false")) => PodClass::Pinned,
        (Some(_), _) | (None, Some("true")) => PodClass::Replicated,
        (None, _) => PodClass::Bare,
    };
    let phase = match pod.status.as_ref().and_then(|status| status.phase.as_deref()) {
        Some("Succeeded" | "Failed") => PodPhase::Finished,
        _ if pod.metadata.deletion_timestamp.is_some() => PodPhase::Stopping,
        Some("Running") => PodPhase::Running,
        _ => PodPhase::Pending,
    };
    PodFact {
        name: key.to_string(),
        app: (pod.metadata.labels.as_ref().filter(|_| controller.is_none()))
            .and_then(|labels| labels.get("app").cloned()),
        grace: pod.metadata.deletion_grace_period_seconds,
        owner: controller.map(|owner| owner.name.clone()),
        node: pod
            .spec
            .as_ref()
            .and_then(|spec| spec.node_name.clone())
            .filter(|node| !node.is_empty()),
        phase,
        class,
    }
}

pub(super) fn node_fact(key: &Key, node: &Node) -> NodeFact {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let taints = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten());
    NodeFact {
        name: key.name.clone(),
        ready: conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True"),
        cordoned: node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true)),
        taints: taints.map(|taint| taint.key.clone()).collect::<BTreeSet<_>>(),
    }
}
