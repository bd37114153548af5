//! Checks that a group comes to rest, whatever has happened to it.

use std::time::Duration;

use super::Role::Check;
use super::Vocabulary;
use super::arguments::Name;
use super::expect_groups::size;
use super::patience::completion_patience;
use crate::judge::Judge;
use crate::settings::Timer;
use crate::stage::Stage;
use crate::verdict::Outcome;

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "the idle nodes of group {string} go",
        "It comes to have no node without pods, or to be at its minimum.",
        async |stage, group: Name| idle_nodes_go(stage, &group).await,
    );
    steps
        .add(
            Check,
            "the capacity that group {string} cannot get is given up",
            "Its desired capacity comes down to its nodes, or to its minimum.",
            async |stage, group: Name| {
                size(stage, &group)?;
                let lacking = |judge: &Judge| shortfall(judge, &group);
                // A subject may have just ordered more, and tries once more after a backoff.
                match stage.while_progressing(failed_attempt(stage) * 2, lacking).await? {
                    true => Ok(()),
                    false => Err(stage.unmet(format!(
                        "{}, and lacked {}",
                        size(stage, &group)?,
                        lacking(&stage.judge)
                    ))),
                }
            },
        )
        .slow();
}

/// From an order that the cloud does not fill to the end of the backoff.
fn failed_attempt(stage: &Stage) -> Duration {
    let timing = &stage.timing;
    timing.timer(Timer::ProvisionTime) + timing.cloud_reaction() + timing.timer(Timer::BackoffTime)
}

fn shortfall(judge: &Judge, group: &str) -> usize {
    let Some(size) = judge.ledger.group(group) else { return 0 };
    size.desired.saturating_sub(size.min.max(judge.live_nodes(group).count()))
}

/// The nodes without pods that the group's minimum lets go.
fn spare_nodes<'a>(judge: &'a Judge, group: &'a str) -> Vec<&'a str> {
    let min = judge.ledger.group(group).map_or(0, |size| size.min);
    let is_empty = |node: &&str| !judge.ledger.pods_on(node).any(|pod| pod.needs_eviction());
    let above = judge.live_nodes(group).count().saturating_sub(min);
    judge.live_nodes(group).filter(is_empty).take(above).collect()
}

async fn idle_nodes_go(stage: &mut Stage, group: &str) -> Outcome {
    size(stage, group)?;
    let is_done = |judge: &Judge| spare_nodes(judge, group).is_empty();
    // Any removal or order is a reason to wait afresh, since it may fill a cap or begin a cooldown.
    let deeds = |judge: &Judge| judge.deeds.ended.len() + judge.deeds.orders.len();
    let nodes = stage.judge.ledger.nodes().count();
    for _ in 0..=nodes * 2 {
        let judge = &stage.judge;
        let is_short = judge.history.managed.keys().any(|group| shortfall(judge, group) > 0);
        let trouble = if is_short { failed_attempt(stage) } else { Duration::ZERO };
        let (before, patience) = (deeds(judge), completion_patience(stage) + trouble);
        let moved = stage.within(patience, |judge| is_done(judge) || deeds(judge) > before).await?;
        if is_done(&stage.judge) {
            return Ok(());
        } else if !moved {
            break;
        }
    }
    Err(stage.unmet(format!("it still had {}", spare_nodes(&stage.judge, group).join(", "))))
}
