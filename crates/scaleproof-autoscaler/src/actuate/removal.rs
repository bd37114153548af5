//! Removing nodes, and instances that never became one.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1 as core;
use kube::Api;
use kube::api::ListParams;
use scaleproof_fit::Interner;
use scaleproof_planner::{Node, Outcome, Removal, RemovedNode, Unjoined};
use tokio::time::Instant;
use tracing::{info, warn};

use super::failure::Failure;
use super::ledger::Claim;
use super::{Context, concurrently, drain, taints};
use crate::aws::CloudError;
use crate::report::About;

const RETRIES_WHEN_THROTTLED: u32 = 6;

/// Marks and drains every node before terminating any, and unmarks what is left after a failure.
pub(super) async fn remove(context: &Context, removal: &Removal) -> Result<(), Failure> {
    let (mut marked, mut stopwatch) = (Vec::new(), context.monitor.metrics.stopwatch());
    let result = attempt(context, &removal.nodes, &mut marked).await;
    stopwatch.lap("scaleDown:nodeDeletion");
    if result.as_ref().is_err_and(|failure| !failure.is_change_of_mind()) {
        context.report(Outcome::RemovalFailed(removal.group.clone()));
    }
    for node in &removal.nodes {
        let about = About::Node(node.node.clone());
        match &result {
            Ok(()) => {
                context.events.normal(about, "ScaleDown", "its instance is being terminated");
                let reason = if node.pods.is_empty() { "ScaleDownEmpty" } else { "ScaleDown" };
                let message = format_args!("the node {} is removed", node.node);
                context.events.normal(About::Status(node.node.clone()), reason, message);
            }
            Err(failure) => context.events.warning(about, "ScaleDownFailed", failure),
        }
    }
    // A mark that cannot be lifted now is found abandoned by a later loop.
    let lifts =
        concurrently(marked.iter().map(|node| taints::unmark(context, &node.node)).collect()).await;
    if let Some(error) = lifts.into_iter().find_map(Result::err) {
        warn!(group = %removal.group, %error, "cannot lift a taint");
    }
    result
}

/// Leaves in `marked` the nodes that have the hard taint and are certain to be staying.
async fn attempt<'a>(
    context: &Context,
    nodes: &'a [RemovedNode],
    marked: &mut Vec<&'a RemovedNode>,
) -> Result<(), Failure> {
    let marks = concurrently(nodes.iter().map(|node| taints::mark(context, node)).collect()).await;
    marked.extend(nodes.iter().zip(&marks).filter(|(_, mark)| mark.is_ok()).map(|(node, _)| node));
    marks.into_iter().collect::<Result<(), _>>()?;

    let emptied = async {
        tokio::time::sleep(context.options.node_delete_delay_after_taint).await;
        drain::drain(context, nodes).await?;
        if respite(context, nodes).await {
            drain::drain(context, nodes).await?;
        }
        Ok(())
    };
    context.stopping.run_until_cancelled(emptied).await.unwrap_or(Err(Failure::Stopping))?;

    // Part of an atomic group is of no use, so one failure does not stop the other terminates.
    let results = concurrently(nodes.iter().map(|node| terminate(context, node)).collect()).await;
    // Without a usable reply a node keeps its mark, until a description shows what happened.
    let is_staying =
        |result: &Result<(), _>| !matches!(result, Ok(()) | Err(CloudError::Uncertain(_)));
    *marked = nodes
        .iter()
        .zip(&results)
        .filter(|(_, result)| is_staying(result))
        .map(|(node, _)| node)
        .collect();
    Ok(results.into_iter().collect::<Result<(), _>>()?)
}

/// Waits while an annotation asks for it, up to a limit. Returns whether any did.
async fn respite(context: &Context, nodes: &[RemovedNode]) -> bool {
    let (began, mut waited) = (Instant::now(), false);
    let asks =
        |node: &RemovedNode| context.cluster.node(&node.node).is_some_and(|n| n.delays_deletion);
    while began.elapsed() < context.options.node_deletion_delay_timeout && nodes.iter().any(asks) {
        tokio::time::sleep(context.settings.scan_interval / 2).await;
        waited = true;
    }
    waited
}

/// Resends the call only after throttling, the one passing failure that is certain to have had no effect.
async fn terminate(context: &Context, node: &RemovedNode) -> Result<(), CloudError> {
    let mut result = context.cloud.terminate(&node.instance, true).await;
    for _ in 0..RETRIES_WHEN_THROTTLED {
        if result == Err(CloudError::Throttled) {
            result = context.cloud.terminate(&node.instance, true).await;
        }
    }
    result.inspect(|()| context.monitor.metrics.count_scale_down(node))
}

/// Asks the API server first: a node cache that has fallen behind must not cost a working node.
pub(super) async fn terminate_unjoined(
    context: &Context,
    claimed: Vec<(Unjoined, Claim)>,
) -> Result<(), Failure> {
    let nodes = Api::<core::Node>::all(context.kube.clone()).list(&ListParams::default()).await?;
    let mut interner = Interner::default();
    let joined: BTreeSet<_> =
        nodes.into_iter().filter_map(|node| Node::new(&node, &mut interner).instance).collect();
    let calls = (claimed.into_iter().filter(|(unjoined, _)| !joined.contains(&unjoined.instance)))
        .map(|(unjoined, claim)| async move {
            let _claim = claim;
            info!(group = %unjoined.group, instance = %unjoined.instance, "terminating an instance that never joined");
            let message = format!("{} of {} never joined", unjoined.instance, unjoined.group);
            let about = About::Status(unjoined.instance.clone());
            let result = context.cloud.terminate(&unjoined.instance, unjoined.decrement).await;
            match &result {
                Ok(()) => context.events.normal(about, "DeleteUnregistered", message),
                Err(error) => context.events.warning(about, "DeleteUnregisteredFailed", format_args!("{message}: {error}")),
            }
            result.inspect(|()| context.monitor.metrics.count_unregistered())
        })
        .collect();
    Ok(concurrently(calls).await.into_iter().collect::<Result<(), _>>()?)
}
