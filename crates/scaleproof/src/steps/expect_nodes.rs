//! Checks on pods and on single nodes.

use std::collections::BTreeSet;
use std::time::Duration;

use scaleproof_world::trace::{PodFact, PodPhase};

use super::Role::Check;
use super::Vocabulary;
use super::arguments::Name;
use crate::judge::Judge;
use crate::settings::{Setting, Timer};
use crate::stage::Stage;
use crate::timing::roughly;
use crate::verdict::{Outcome, Verdict};

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "the pods of {string} run",
        "All of them run within the time that a scale-up takes.",
        async |stage, workload: Name| pods_run(stage, &workload, stage.timing.scale_up()).await,
    );
    steps
        .add(
            Check,
            "the pods of {string} run, however late",
            "The same, with time for each group to be tried and given up first.",
            async |stage, workload: Name| {
                let attempt =
                    stage.timing.timer(Timer::ProvisionTime) + stage.timing.cloud_reaction();
                let groups = u32::try_from(stage.judge.history.managed.len()).unwrap_or(1);
                pods_run(stage, &workload, attempt * groups + stage.timing.scale_up()).await
            },
        )
        .slow();
    steps.add(
        Check,
        "node {string} is removed",
        "Its instance ends and the node goes.",
        async |stage, node: Name| removed(stage, &node).await,
    );
    steps.add(
        Check,
        "node {string} is removed once the {timer} has passed",
        "Its removal begins no sooner than that long after it became unneeded, and soon after.",
        removed_on_time,
    );
    steps.add(
        Check,
        "node {string} is being drained",
        "The subject has evicted one of its pods.",
        async |stage, node: Name| {
            known(stage, &node)?;
            let draining = |judge: &Judge| {
                judge.ledger.pods_on(&node).any(|pod| pod.phase == PodPhase::Stopping)
            };
            match stage.within(removal_patience(stage), draining).await? {
                true => Ok(()),
                false => Err(stage.unmet(format!("no pod of node {node} had been evicted"))),
            }
        },
    );
    steps.add(
        Check,
        "node {string} is kept",
        "None of its pods is evicted and its instance is not terminated, for longer than a removal would take to begin.",
        async |stage, node: Name| {
            known(stage, &node)?;
            kept(stage, &[node.to_string()]).await
        },
    );
    steps.add(
        Check,
        "node {string} is still there",
        "Its removal has not begun by now.",
        async |stage, node: Name| {
            known(stage, &node)?;
            untouched(stage, &[node.to_string()])
        },
    );
    steps.add(
        Check,
        "in the end the nodes protected from scale-in are {string}",
        "Exactly these, separated by commas, or none.",
        async |stage, nodes: Vec<Name>| {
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

async fn pods_run(stage: &mut Stage, workload: &str, patience: Duration) -> Outcome {
    let count = |judge: &Judge, phase| {
        judge
            .ledger
            .pods()
            .filter(|pod: &&PodFact| pod.owner.as_deref() == Some(workload) && pod.phase == phase)
            .count()
    };
    if count(&stage.judge, PodPhase::Pending) + count(&stage.judge, PodPhase::Running) == 0 {
        return Err(Verdict::cannot_stage(format!("there are no pods of {workload}")));
    }
    if stage.while_progressing(patience, |judge| count(judge, PodPhase::Pending)).await? {
        return Ok(());
    }
    let (pending, running) =
        (count(&stage.judge, PodPhase::Pending), count(&stage.judge, PodPhase::Running));
    let sizes =
        stage.judge.history.managed.keys().filter_map(|group| stage.judge.ledger.group(group));
    let sizes: Vec<_> = sizes.map(|group| format!("{} {}", group.name, group.desired)).collect();
    let total = pending + running;
    Err(stage.unmet(format!(
        "{pending} of {total} pods of {workload} still had no node (desired capacities: {})",
        sizes.join(", ")
    )))
}

/// A check on a node that never existed would hold whatever the subject did.
fn known(stage: &Stage, node: &str) -> Outcome {
    match stage.judge.history.has_seen(node) {
        true => Ok(()),
        false => Err(Verdict::cannot_stage(format!("there has been no node {node}"))),
    }
}

/// The longest that a node which is unneeded now may take to become ripe for removal.
fn ripening(stage: &Stage) -> Duration {
    let (judge, timing) = (&stage.judge, &stage.timing);
    let any_unready = judge.ledger.nodes().any(|node| !node.ready);
    let timers = [Some(Timer::UnneededTime), any_unready.then_some(Timer::UnreadyTime)];
    let overrides = stage.group_timers.values().copied();
    let cooldown =
        (!judge.history.largest_order.is_empty()).then(|| timing.timer(Timer::DelayAfterAdd));
    timers
        .into_iter()
        .flatten()
        .map(|timer| timing.timer(timer))
        .chain(overrides)
        .chain(cooldown)
        .max()
        .unwrap_or_default()
}

/// How long a subject may take over its next removal, whatever cooldown is in force.
pub(super) fn removal_patience(stage: &Stage) -> Duration {
    let timing = &stage.timing;
    let cooldowns = timing.timer(Timer::DelayAfterDelete) + timing.timer(Timer::DelayAfterFailure);
    // A cooldown, or a failed attempt, may restart a node's clock.
    ripening(stage) * 2 + cooldowns + timing.removal_start() + timing.removal_finish()
}

async fn removed(stage: &mut Stage, node: &str) -> Outcome {
    known(stage, node)?;
    match stage.within(removal_patience(stage), |judge| judge.ledger.node(node).is_none()).await? {
        true => Ok(()),
        false => Err(stage.unmet(format!("node {node} was still there"))),
    }
}

async fn removed_on_time(stage: &mut Stage, (node, timer): (Name, Timer)) -> Outcome {
    known(stage, &node)?;
    stage.require(Setting::Timer(timer))?;
    let group = stage.judge.history.group_of(&node).unwrap_or_default().to_owned();
    let (wait, name) = (stage.group_timer(&group, timer), timer.in_words());
    // The subject may have been late to see the node, but it has seen it by the time this wait starts.
    stage
        .within(wait + stage.timing.removal_start(), |judge| {
            judge.history.given_up.contains_key(&*node)
        })
        .await?;
    let Some(&call) = stage.judge.history.given_up.get(&*node) else {
        return Err(stage.unmet(format!(
            "the removal of node {node} had not begun, and the {name} is {}",
            roughly(wait)
        )));
    };
    let began = stage
        .world
        .trace(|trace| trace.entries().get(call.0).map(|entry| entry.at()))
        .unwrap_or_default();
    let unneeded =
        began.saturating_sub(stage.judge.history.unneeded_since(&node, stage.timing.reaction()));
    if unneeded < wait {
        let observed = format!(
            "its removal began when it had been unneeded for at most {}, and the {name} is {}",
            roughly(unneeded),
            roughly(wait)
        );
        return Err(stage.broken(observed, [call]));
    }
    removed(stage, &node).await
}

/// Watches these nodes for longer than the removal of one would take to begin.
pub(super) async fn kept(stage: &mut Stage, nodes: &[String]) -> Outcome {
    let touched =
        |judge: &Judge| nodes.iter().any(|node| judge.history.given_up.contains_key(node));
    stage.within(ripening(stage) + stage.timing.removal_start(), touched).await?;
    untouched(stage, nodes)
}

fn untouched(stage: &Stage, nodes: &[String]) -> Outcome {
    match nodes.iter().find_map(|node| stage.judge.history.given_up.get_key_value(node)) {
        Some((node, call)) => {
            Err(stage.broken(format!("the subject began to remove node {node}"), [*call]))
        }
        None => Ok(()),
    }
}
