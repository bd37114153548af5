//! Removing nodes, and instances that never became one.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use k8s_openapi::api::core::v1 as core;
use kube::Api;
use kube::api::ListParams;
use scaleproof_fit::Interner;
use scaleproof_planner::{Node, Outcome, Removal, RemovedNode, Unjoined};
use tracing::{info, warn};

use super::failure::Failure;
use super::ledger::Claim;
use super::{Context, concurrently, drain, taints};
use crate::aws::CloudError;

/// Marks and drains every node before terminating any, and unmarks what is left after a failure.
pub(super) async fn remove(context: &Context, removal: &Removal) -> Result<(), Failure> {
    let mut marked = Vec::new();
    let result = attempt(context, &removal.nodes, &mut marked).await;
    if result.as_ref().is_err_and(|failure| !failure.is_change_of_mind()) {
        context.report(Outcome::RemovalFailed);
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

    tokio::time::sleep(context.options.node_delete_delay_after_taint).await;
    drain::drain(context, nodes).await?;

    let first_error = OnceLock::new();
    let staying =
        concurrently(nodes.iter().map(|node| terminate(context, node, &first_error)).collect())
            .await;
    *marked = staying.into_iter().flatten().collect();
    first_error.into_inner().map_or(Ok(()), |error| Err(error.into()))
}

/// Returns the node if it is certain to be staying. Without a usable reply it keeps its mark and
/// the call is not resent: the next description shows whether the instance is terminating.
async fn terminate<'a>(
    context: &Context,
    node: &'a RemovedNode,
    first_error: &OnceLock<CloudError>,
) -> Option<&'a RemovedNode> {
    if first_error.get().is_some() {
        return Some(node);
    }
    let error = context.cloud.terminate(&node.instance, true).await.err()?;
    let staying = !matches!(error, CloudError::Uncertain(_));
    first_error.get_or_init(|| error);
    staying.then_some(node)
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
            context.cloud.terminate(&unjoined.instance, unjoined.decrement).await
        })
        .collect();
    Ok(concurrently(calls).await.into_iter().collect::<Result<(), _>>()?)
}
