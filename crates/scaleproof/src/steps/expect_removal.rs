//! Checks on whether, when and how nodes are removed.

use std::time::Duration;

use scaleproof_world::trace::PodPhase;

use super::Role::Check;
use super::Vocabulary;
use super::arguments::{Name, Word};
use super::expect_nodes::known;
use super::patience::{completion_patience, cooldown, removal_patience, ripening};
use crate::judge::Judge;
use crate::profile::Lag;
use crate::settings::{Policy, Setting, Timer};
use crate::source::variant;
use crate::stage::Stage;
use crate::timing::roughly;
use crate::verdict::{Outcome, Verdict};

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "node {string} is removed",
        "The subject ends its instance, and the node goes.",
        async |stage, node: Name| removed(stage, &node).await,
    );
    steps.add(
        Check,
        "node {string} is removed once the {timer} has passed",
        "Its removal begins no sooner than that long after it became unneeded or the cooldown began, and soon after.",
        removed_on_time,
    );
    steps.add(
        Check,
        "node {string} has been removed",
        "The subject has ended its instance by now, or does with no timer to wait for.",
        async |stage, node: Name| {
            known(stage, &node)?;
            let patience = stage.timing.removal_start() + stage.timing.lag(Lag::Drain);
            let ended = |judge: &Judge| judge.deeds.ended.contains_key(&*node);
            stage.expect(patience, ended, |_| format!("node {node} was still there")).await
        },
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
        "instance {string} is terminated",
        "The subject ends the instance that has, or would have had, this node name. It may wait out the provision time first.",
        async |stage, node: Name| {
            known_instance(stage, &node)?;
            let timing = &stage.timing;
            let patience = removal_patience(stage)
                + timing.timer(Timer::ProvisionTime)
                + timing.cloud_reaction() * 3;
            stage.expect(
                patience,
                |judge| judge.deeds.ended.contains_key(&*node),
                |_| "it was still running".to_owned(),
            ).await
        },
    ).slow();
    steps.add(
        Check,
        "instance {string} is not terminated",
        "The subject has not ended it, and does not for as long as a drain usually takes.",
        async |stage, node: Name| {
            known_instance(stage, &node)?;
            let timing = &stage.timing;
            let window = timing.removal_start() + timing.lag(Lag::Drain) + timing.pace().pod_stop;
            match stage.watch_for(window, |judge| judge.deeds.ended.get(&*node).copied()).await? {
                Some(entry) => Err(stage.broken("the subject ended it".to_owned(), [entry])),
                None => Ok(()),
            }
        },
    );
    steps.add(
        Check,
        "the removal of node {string} ends, one way or the other",
        "Soon after the longest grace period, its instance is terminated or its mark is lifted.",
        async |stage, node: Name| concluded(stage, &node).await,
    ).slow();
    steps.add(
        Check,
        "{int} node(s) is/are being {word} at once, and never more",
        "`removed`, which is from the mark to the terminate, or `drained`.",
        async |stage, counted| at_once(stage, counted).await,
    );
}

fn known_instance(stage: &Stage, node: &str) -> Outcome {
    match stage.judge.history.instances_seen.contains(node) {
        true => Ok(()),
        false => Err(Verdict::cannot_stage(format!("there has been no instance {node}"))),
    }
}

async fn removed(stage: &mut Stage, node: &str) -> Outcome {
    known(stage, node)?;
    let gone = |judge: &Judge| judge.ledger.node(node).is_none();
    stage
        .expect(completion_patience(stage), gone, |_| format!("node {node} was still there"))
        .await?;
    match stage.judge.deeds.ended.contains_key(node) {
        true => Ok(()),
        false => Err(Verdict::cannot_stage(format!(
            "node {node} went, but the subject did not end its instance"
        ))),
    }
}

async fn removed_on_time(stage: &mut Stage, (node, timer): (Name, Timer)) -> Outcome {
    known(stage, &node)?;
    stage.require(Setting::Timer(timer))?;
    let group = stage.judge.history.group_of(&node).unwrap_or_default().to_owned();
    let (wait, name) = (stage.group_timer(&group, timer), timer.in_words());
    let is_cooldown =
        matches!(timer, Timer::DelayAfterAdd | Timer::DelayAfterDelete | Timer::DelayAfterFailure);
    // The subject may have been late to see the node, but it has seen it by the time this wait starts.
    let besides = if is_cooldown { ripening(stage) } else { cooldown(stage) };
    let has_begun = |judge: &Judge| judge.history.given_up.contains_key(&*node);
    let unmet = |_: &Judge| {
        format!("the removal of node {node} had not begun, and the {name} is {}", roughly(wait))
    };
    stage.expect(wait + besides + stage.timing.removal_start(), has_begun, unmet).await?;

    let Judge { history, deeds, .. } = &stage.judge;
    let call = history.given_up[&*node];
    let began = stage.world.trace(|trace| trace.entries()[call.0].at());
    let others = deeds.removal_began.iter().filter(|(other, _)| **other != *node);
    let since = match timer {
        Timer::DelayAfterAdd => deeds.orders.iter().rfind(|o| o.entry < call).map(|o| o.decided),
        Timer::DelayAfterDelete => others.map(|(_, at)| *at).min(),
        Timer::DelayAfterFailure => deeds.removal_failed,
        _ => Some(history.unneeded_since(&node, stage.timing.reaction())),
    };
    let since =
        since.ok_or_else(|| Verdict::cannot_stage(format!("nothing started the {name}")))?;
    let waited = began.saturating_sub(since);
    if waited < wait {
        let observed = format!(
            "its removal began after at most {}, and the {name} is {}",
            roughly(waited),
            roughly(wait)
        );
        return Err(stage.broken(observed, [call]));
    }
    removed(stage, &node).await
}

/// Watches these nodes for longer than the removal of one would take to begin.
pub(super) async fn kept(stage: &mut Stage, nodes: &[String]) -> Outcome {
    let touched =
        |judge: &Judge| nodes.iter().find(|node| judge.history.given_up.contains_key(*node));
    stage.watch_for(ripening(stage) + stage.timing.removal_start(), touched).await?;
    untouched(stage, nodes)
}

fn untouched(stage: &Stage, nodes: &[String]) -> Outcome {
    let Judge { history, ledger, .. } = &stage.judge;
    if let Some((node, call)) = nodes.iter().find_map(|node| history.given_up.get_key_value(node)) {
        return Err(stage.broken(format!("the subject began to remove node {node}"), [*call]));
    }
    match nodes.iter().find(|node| ledger.node(node).is_none()) {
        Some(node) => Err(Verdict::cannot_stage(format!(
            "node {node} is gone, through no call of the subject's"
        ))),
        None => Ok(()),
    }
}

async fn concluded(stage: &mut Stage, node: &str) -> Outcome {
    known(stage, node)?;
    let Some(&mark) = stage.judge.history.marked.get(node) else {
        return Err(Verdict::Skipped(format!(
            "needs node {node} to carry the profile's removal-mark"
        )));
    };
    let grace =
        stage.timing.settings.policy(Policy::LongestGraceSeconds).and_then(|s| s.parse().ok());
    let timing = &stage.timing;
    let patience = grace.map_or(stage.world.slowest_stop(), Duration::from_secs)
        + timing.timer(Timer::EvictionTime)
        + timing.lag(Lag::StuckPod)
        + timing.removal_finish();
    let over = |judge: &Judge| {
        judge.history.marked.get(node) != Some(&mark) || judge.deeds.ended.contains_key(node)
    };
    stage
        .expect(patience, over, |_| format!("node {node} was still marked, and still running"))
        .await
}

#[derive(Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
enum Phase {
    Removed,
    Drained,
}

impl Word for Phase {
    fn parse(word: &str) -> Result<Self, String> {
        variant("phase", word)
    }
}

async fn at_once(stage: &mut Stage, (count, phase): (usize, Phase)) -> Outcome {
    if matches!(phase, Phase::Removed) && stage.subject.profile.removal_mark.is_none() {
        return Err(Verdict::Skipped(
            "needs a removal-mark, which the profile does not give".to_owned(),
        ));
    }
    let peak = move |judge: &Judge| match phase {
        Phase::Removed => judge.deeds.most_marked,
        Phase::Drained => judge.deeds.most_draining,
    };
    let most = move |judge: &Judge| peak(judge).map_or(0, |(most, _)| most);
    let unmet = |judge: &Judge| format!("at most {} had been", most(judge));
    stage.expect(removal_patience(stage), |judge| most(judge) >= count, unmet).await?;
    // A subject that is stalled by a held call removes no more either.
    stage
        .within(ripening(stage) + stage.timing.removal_start(), |judge| most(judge) > count)
        .await?;
    match peak(&stage.judge).filter(|(most, _)| *most > count) {
        Some((most, entry)) => Err(stage.broken(format!("{most} were"), [entry])),
        None => Ok(()),
    }
}
