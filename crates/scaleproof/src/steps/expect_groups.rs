//! Checks on groups.

use scaleproof_world::trace::GroupFact;

use super::Role::Check;
use super::Vocabulary;
use super::arguments::Name;
use super::expect_removal::kept;
use super::patience::{completion_patience, removal_patience};
use crate::judge::Judge;
use crate::settings::Timer;
use crate::stage::Stage;
use crate::verdict::{Outcome, Verdict};

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "group {string} shrinks to {int} node(s)",
        "It comes down to this many nodes, and they are then kept.",
        shrinks,
    );
    steps.add(
        Check,
        "group {string} goes all at once",
        "Once one of its instances is terminating, the rest are before a node could ripen anew.",
        goes_at_once,
    );
    steps.add(
        Check,
        "group {string} keeps its nodes",
        "Each node that it has had so far is kept.",
        async |stage, group: Name| {
            let nodes: Vec<String> =
                stage.judge.history.nodes_of(&group).map(str::to_owned).collect();
            if nodes.is_empty() {
                return Err(Verdict::cannot_stage(format!("group {group} has had no node")));
            }
            kept(stage, &nodes).await
        },
    );
    steps
        .add(
            Check,
            "the desired capacity of group {string} comes to {int}",
            "It gets there within the provision time.",
            async |stage, (group, desired): (Name, usize)| {
                size(stage, &group)?;
                let patience = stage.timing.timer(Timer::ProvisionTime)
                    + stage.timing.cloud_reaction()
                    + stage.timing.reaction();
                let reached = |judge: &Judge| {
                    judge.ledger.group(&group).is_some_and(|size| size.desired == desired)
                };
                match stage.within(patience, reached).await? {
                    true => Ok(()),
                    false => Err(stage.unmet(size(stage, &group)?.to_string())),
                }
            },
        )
        .slow();
    steps.add(
        Check,
        "the autoscaler has not lowered the desired capacity of group {string}",
        "Except by terminating an instance.",
        async |stage, group: Name| {
            size(stage, &group)?;
            match stage.judge.history.decreases.get(&*group) {
                Some(decrease) => Err(stage.broken("it did".to_owned(), [*decrease])),
                None => Ok(()),
            }
        },
    );
    steps.add(
        Check,
        "the cloud has to end no instance",
        "No decrease by the subject has left a group with too many.",
        async |stage, ()| {
            stage.pass(stage.timing.pace().cloud_reaction + stage.timing.reaction()).await?;
            match stage.judge.history.cloud_victims.clone() {
                victims if victims.is_empty() => Ok(()),
                victims => Err(stage.broken(
                    "the subject lowered a desired capacity below the number of instances"
                        .to_owned(),
                    victims,
                )),
            }
        },
    );
    steps.add(
        Check,
        "at most {int} node(s) of group {string} was/were ever a candidate at once",
        "Counts the nodes that carry the profile's candidate mark and not its removal mark.",
        capped,
    );
    steps.add(
        Check,
        "the autoscaler creates a group",
        "It does so within the time that a scale-up takes.",
        async |stage, ()| match stage
            .within(stage.timing.scale_up(), |judge| !judge.history.created.is_empty())
            .await?
        {
            true => Ok(()),
            false => Err(stage.unmet("it had created none".to_owned())),
        },
    );
    steps.add(
        Check,
        "the autoscaler creates no group",
        "It has not, and does not for as long as a scale-up takes.",
        async |stage, ()| match stage
            .watch_for(stage.timing.scale_up(), |judge| judge.history.created.clone().pop_first())
            .await?
        {
            Some((group, call)) => Err(stage.broken(format!("it created group {group}"), [call])),
            None => Ok(()),
        },
    );
    steps.add(
        Check,
        "the groups that it created are deleted",
        "They go once their nodes have been removed.",
        async |stage, ()| {
            let left = |judge: &Judge| {
                judge
                    .history
                    .created
                    .keys()
                    .filter(|group| judge.ledger.group(group).is_some())
                    .count()
            };
            if stage.judge.history.created.is_empty() {
                return Err(Verdict::cannot_stage("the autoscaler has created no group"));
            }
            match stage
                .while_progressing(removal_patience(stage) + stage.timing.cloud_reaction(), left)
                .await?
            {
                true => Ok(()),
                false => Err(stage.unmet(format!("{} of them remained", left(&stage.judge)))),
            }
        },
    );
    steps.add(
        Check,
        "group {string} is deleted",
        "It goes soon after its last instance does, with no timer to wait for.",
        async |stage, group: Name| {
            known(stage, &group)?;
            let patience = stage.timing.pace().cloud_reaction
                + stage.timing.removal_finish()
                + stage.timing.cloud_reaction();
            match stage.within(patience, |judge| judge.ledger.group(&group).is_none()).await? {
                true => Ok(()),
                false => Err(stage.unmet(format!("group {group} was still there"))),
            }
        },
    );
    steps.add(
        Check,
        "group {string} is not deleted",
        "The subject does not try to, for as long as it would have to do so.",
        async |stage, group: Name| {
            known(stage, &group)?;
            let (window, since) = (
                stage.timing.removal_finish() + stage.timing.cloud_reaction(),
                stage.step_number(),
            );
            let attempt = |judge: &Judge| {
                let call = judge.history.deletions.get(&*group).copied();
                call.filter(|call| call.0 > since || judge.ledger.group(&group).is_none())
            };
            match stage.watch_for(window, attempt).await? {
                Some(call) => {
                    Err(stage.broken(format!("the subject tried to delete group {group}"), [call]))
                }
                None => Ok(()),
            }
        },
    );
}

/// A check on a group that never existed would hold whatever the subject did.
fn known(stage: &Stage, group: &str) -> Outcome {
    if stage.judge.history.deletions.contains_key(group) {
        Ok(())
    } else {
        size(stage, group).map(drop)
    }
}

pub(super) fn size(stage: &Stage, group: &str) -> Outcome<GroupFact> {
    stage
        .judge
        .ledger
        .group(group)
        .cloned()
        .ok_or_else(|| Verdict::cannot_stage(format!("there is no group {group}")))
}

async fn shrinks(stage: &mut Stage, (group, count): (Name, usize)) -> Outcome {
    known(stage, &group)?;
    let nodes = |judge: &Judge| judge.live_nodes(&group).count();
    if !stage
        .while_progressing(completion_patience(stage), |judge| nodes(judge).saturating_sub(count))
        .await?
    {
        return Err(stage.unmet(format!("group {group} still had {} nodes", nodes(&stage.judge))));
    }
    let left: Vec<String> = stage.judge.live_nodes(&group).map(str::to_owned).collect();
    if left.len() < count {
        let history = &stage.judge.history;
        let calls =
            history.nodes_of(&group).filter_map(|node| history.given_up.get(node)).copied().take(8);
        return Err(stage.broken(format!("group {group} came down to {} nodes", left.len()), calls));
    }
    if left.is_empty() {
        return Ok(());
    }
    kept(stage, &left).await
}

async fn goes_at_once(stage: &mut Stage, group: Name) -> Outcome {
    known(stage, &group)?;
    let all = stage.judge.history.nodes_of(&group).count();
    let nodes = |judge: &Judge| judge.live_nodes(&group).count();
    if !stage.within(removal_patience(stage), |judge| nodes(judge) < all).await? {
        return Err(stage.unmet(format!("group {group} still had all its {all} nodes")));
    }
    let patience = stage.timing.removal_finish() + stage.timing.timer(Timer::UnneededTime) / 2;
    match stage.within(patience, |judge| nodes(judge) == 0).await? {
        true => Ok(()),
        false => Err(stage.unmet(format!(
            "group {group} was left with {} of its {all} nodes",
            nodes(&stage.judge)
        ))),
    }
}

async fn capped(stage: &mut Stage, (cap, group): (usize, Name)) -> Outcome {
    known(stage, &group)?;
    if stage.subject.profile.candidate_mark.is_none() {
        return Err(Verdict::Skipped(
            "needs a candidate-mark, which the profile does not give".to_owned(),
        ));
    }
    match stage.judge.history.most_candidates.get(&*group) {
        Some((most, _)) if *most <= cap => Ok(()),
        Some((most, entry)) => Err(stage.broken(format!("{most} were"), [*entry])),
        None => Err(Verdict::cannot_stage(format!(
            "no node of group {group} ever carried the profile's candidate-mark"
        ))),
    }
}
