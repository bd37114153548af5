//! Checks on the state in which nodes are left.

use std::collections::BTreeSet;

use scaleproof_world::trace::NodeFact;

use super::Role::Check;
use super::Vocabulary;
use super::arguments::Name;
use super::patience::removal_patience;
use crate::judge::Judge;
use crate::settings::Timer;
use crate::stage::Stage;
use crate::verdict::{Outcome, Verdict};

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "node {string} gets the taint {string}",
        "It has a taint with this key, or does within the time of a removal.",
        async |stage, (node, key): (Name, String)| {
            becomes(stage, &node, |node| node.taints.contains(&key)).await
        },
    );
    steps.add(
        Check,
        "node {string} is free of the taint {string}",
        "It has no taint with this key, or loses it within that time.",
        async |stage, (node, key): (Name, String)| {
            becomes(stage, &node, |node| !node.taints.contains(&key)).await
        },
    );
    steps.add(
        Check,
        "node {string} is cordoned",
        "It is, or is within that time.",
        async |stage, node: Name| becomes(stage, &node, |node| node.cordoned).await,
    );
    steps.add(
        Check,
        "node {string} is not cordoned",
        "It is not, or is uncordoned within that time.",
        async |stage, node: Name| becomes(stage, &node, |node| !node.cordoned).await,
    );
    steps.add(
        Check,
        "in the end the nodes protected from scale-in are {string}",
        "Exactly these, separated by commas. The list may be empty.",
        async |stage, nodes: Vec<Name>| {
            nodes.iter().try_for_each(|node| known(stage, node))?;
            let expected: BTreeSet<String> = nodes.iter().map(Name::to_string).collect();
            let protected = |judge: &Judge| -> BTreeSet<String> {
                let instances =
                    judge.ledger.nodes().filter_map(|node| judge.ledger.instance_of(&node.name));
                instances
                    .filter(|instance| instance.protected)
                    .map(|instance| instance.node.clone())
                    .collect()
            };
            let patience = stage.timing.timer(Timer::ProvisionTime) + stage.timing.cloud_reaction();
            match stage.within(patience, |judge| protected(judge) == expected).await? {
                true => Ok(()),
                false => {
                    Err(stage
                        .unmet(format!("the protected nodes were {:?}", protected(&stage.judge))))
                }
            }
        },
    );
}

/// A check on a node that never existed would hold whatever the subject did.
pub(super) fn known(stage: &Stage, node: &str) -> Outcome {
    match stage.judge.history.has_seen(node) {
        true => Ok(()),
        false => Err(Verdict::cannot_stage(format!("there has been no node {node}"))),
    }
}

async fn becomes(stage: &mut Stage, node: &str, wanted: impl Fn(&NodeFact) -> bool) -> Outcome {
    known(stage, node)?;
    let observed = |judge: &Judge| {
        judge.ledger.node(node).map_or(format!("node {node} was gone"), NodeFact::to_string)
    };
    stage
        .expect(
            removal_patience(stage),
            |judge| judge.ledger.node(node).is_some_and(&wanted),
            observed,
        )
        .await
}
