//! Writing the two taints without disturbing anyone else's.

use http::StatusCode;
use k8s_openapi::api::core::v1::{self as core, Taint};
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, ResourceExt};
use scaleproof_fit::{Interner, Name};
use scaleproof_planner::{HARD_TAINT, Node, RemovedNode, SOFT_TAINT};
use serde_json::json;
use tracing::warn;

use super::failure::{Failure, has_status};
use super::{Context, concurrently};
use crate::report::About;

const ATTEMPTS_ON_CONFLICT: u32 = 5;
/// On a node that the autoscaler itself has cordoned, so that it lifts no one else's cordon. Its
/// value is the hard taint's, so one that outlives its taint means nothing.
const OWN_CORDON: &str = "scaleproof.dev/cordoned";

/// Puts the hard taint on a node, provided that the live object still agrees with the decision.
pub(super) async fn mark(context: &Context, planned: &RemovedNode) -> Result<(), Failure> {
    let outdated = || Failure::Outdated(planned.node.clone());
    let exists = edit(context, &planned.node, |live, taints| {
        let live = Node::new(live, &mut Interner::default());
        if live.shape.has_taint(HARD_TAINT)
            || live.opted_out
            || live.instance.as_ref() != Some(&planned.instance)
        {
            return Err(outdated());
        }
        taints.push(taint(context, HARD_TAINT, "NoSchedule"));
        Ok(())
    });
    exists.await?.then_some(()).ok_or_else(outdated)
}

/// Lifts both taints in one write. Left behind, the soft one could exceed the cap.
pub(super) async fn unmark(context: &Context, node: &Name) -> Result<(), Failure> {
    lift(context, node, &[HARD_TAINT, SOFT_TAINT]).await
}

/// Adds no soft taint until all that are due to go have gone.
pub(super) async fn move_soft_marks(
    context: &Context,
    from: &[Name],
    to: &[Name],
) -> Result<(), Failure> {
    let lifted = concurrently(from.iter().map(|node| lift_soft(context, node)).collect()).await;
    lifted.into_iter().collect::<Result<(), _>>()?;
    let added = concurrently(to.iter().map(|node| add_soft(context, node)).collect()).await;
    added.into_iter().collect()
}

async fn lift_soft(context: &Context, node: &Name) -> Result<(), Failure> {
    lift(context, node, &[SOFT_TAINT]).await?;
    context.ledger.forget_soft_mark(node);
    Ok(())
}

async fn add_soft(context: &Context, node: &Name) -> Result<(), Failure> {
    let edited = edit(context, node, |_, taints| {
        if taints.iter().all(|taint| taint.key != SOFT_TAINT) {
            taints.push(taint(context, SOFT_TAINT, "PreferNoSchedule"));
        }
        Ok(())
    });
    edited.await.map(drop)
}

async fn lift(context: &Context, node: &Name, keys: &[&str]) -> Result<(), Failure> {
    let edited = edit(context, node, |_, taints| {
        taints.retain(|taint| !keys.contains(&taint.key.as_str()));
        Ok(())
    });
    edited.await.map(drop)
}

fn taint(context: &Context, key: &str, effect: &str) -> Taint {
    Taint {
        key: key.to_owned(),
        effect: effect.to_owned(),
        value: Some(context.clock.now().as_second().to_string()),
        time_added: None,
    }
}

/// Changes the taints of the live node, never of a cached one, and cordons it along with the hard
/// one. Returns whether the node exists.
async fn edit(
    context: &Context,
    name: &str,
    change: impl Fn(&core::Node, &mut Vec<Taint>) -> Result<(), Failure>,
) -> Result<bool, Failure> {
    // Cluster Autoscaler's role allows an update and no patch. An update must keep every field,
    // also those of a later Kubernetes.
    let nodes: Api<DynamicObject> =
        Api::all_with(context.kube.clone(), &ApiResource::erase::<core::Node>(&()));
    let mut attempt = 1;
    loop {
        let Some(mut whole) = nodes.get_opt(name).await? else {
            return Ok(false);
        };
        let node: core::Node =
            serde_json::from_value(json!(whole)).map_err(kube::Error::SerdeError)?;
        let before = node.spec.as_ref().and_then(|spec| spec.taints.as_deref()).unwrap_or_default();
        let mut taints = before.to_vec();
        change(&node, &mut taints)?;
        let hard = |taints: &[Taint]| {
            taints.iter().find(|t| t.key == HARD_TAINT).map(|t| t.value.clone().unwrap_or_default())
        };
        let (old_mark, new_mark) = (hard(before), hard(&taints));
        let cordoned = node.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true));
        if taints == before {
            return Ok(true);
        }
        whole.data["spec"]["taints"] = json!(taints);
        let mut keeps_cordon = false;
        if new_mark != old_mark {
            let is_own = whole
                .annotations_mut()
                .remove(OWN_CORDON)
                .is_some_and(|mark| Some(mark) == old_mark);
            match new_mark {
                Some(mark) if !cordoned && context.options.cordon_node_before_terminating => {
                    whole.data["spec"]["unschedulable"] = true.into();
                    whole.annotations_mut().insert(OWN_CORDON.into(), mark);
                }
                None if is_own => whole.data["spec"]["unschedulable"] = false.into(),
                None => keeps_cordon = cordoned,
                Some(_) => {}
            }
        }
        // It fails if anyone has written since the read.
        match nodes.replace(name, &PostParams::default(), &whole).await {
            Ok(_) if keeps_cordon => {
                let message = "its taint is lifted; it stays cordoned, which someone else did";
                warn!(node = name, "{message}");
                context.events.warning(
                    About::Node(name.into()),
                    "ClusterAutoscalerCleanup",
                    message,
                );
                return Ok(true);
            }
            Ok(_) => return Ok(true),
            Err(error) if has_status(&error, StatusCode::NOT_FOUND) => return Ok(false),
            Err(error)
                if has_status(&error, StatusCode::CONFLICT) && attempt < ATTEMPTS_ON_CONFLICT =>
            {
                attempt += 1
            }
            Err(error) => return Err(error.into()),
        }
    }
}
