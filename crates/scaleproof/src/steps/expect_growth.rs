//! Checks on what is ordered, and when.

use std::time::Duration;

use super::Role::Check;
use super::Vocabulary;
use super::arguments::Name;
use super::expect_groups::size;
use crate::judge::{Judge, Order};
use crate::settings::{Setting, Timer};
use crate::stage::Stage;
use crate::timing::roughly;
use crate::verdict::{Outcome, Verdict};

/// Kubernetes rounds a pod's creation time down to this.
const TIMESTAMP_STEP: Duration = Duration::from_secs(1);

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "group {string} grows to {int} node(s)",
        "It reaches this many nodes, and the subject orders no more.",
        async |stage, (group, count): (Name, usize)| {
            size(stage, &group)?;
            grows(stage, Some(&group), count).await
        },
    );
    steps.add(
        Check,
        "the cluster grows to {int} node(s)",
        "The same, for all groups together.",
        async |stage, count: usize| grows(stage, None, count).await,
    );
    steps.add(
        Check,
        "the first order for group {string} is for {int} node(s)",
        "The subject's first increase of the group is by this much.",
        async |stage, (group, count): (Name, usize)| match first_order(
            stage,
            &group,
            Duration::ZERO,
        )
        .await?
        {
            Order { from, to, .. } if to - from == count => Ok(()),
            Order { from, to, entry, .. } => {
                Err(stage.broken(format!("it was for {}", to - from), [entry]))
            }
        },
    );
    steps.add(
        Check,
        "group {string} grows once the {timer} has passed",
        "Its first increase comes no sooner than the `new pod delay` after a pod, or the `backoff time` after a failed increase.",
        async |stage, timed| grows_on_time(stage, timed).await,
    ).slow();
    steps.add(
        Check,
        "group {string} does not grow",
        "The subject has never raised it, and does not in its next loops.",
        async |stage, group: Name| {
            size(stage, &group)?;
            stays(stage, Some(&group)).await
        },
    );
    steps.add(
        Check,
        "all of the growth is in one group",
        "The subject has raised one group so far, and no other.",
        async |stage, ()| match stage.judge.deeds.orders.split_first() {
            None => Err(stage.unmet("no group had been raised".to_owned())),
            Some((first, rest)) => match rest.iter().find(|order| order.group != first.group) {
                Some(other) => {
                    Err(stage.broken("it raised two".to_owned(), [first.entry, other.entry]))
                }
                None => Ok(()),
            },
        },
    );
    steps.add(Check, "no group grows", "The same, for every group.", async |stage, ()| {
        stays(stage, None).await
    });
}

/// `None` stands for every group.
async fn grows(stage: &mut Stage, group: Option<&str>, count: usize) -> Outcome {
    let concerns = move |name: &str| group.is_none_or(|group| group == name);
    let total = |judge: &Judge, of: fn(&Judge, &str, usize) -> usize| -> usize {
        judge
            .ledger
            .groups()
            .filter(|g| concerns(&g.name))
            .map(|g| of(judge, &g.name, g.desired))
            .sum()
    };
    let nodes = |judge: &Judge| total(judge, |judge, group, _| judge.live_nodes(group).count());
    let what = group.map_or("the cluster".to_owned(), |group| format!("group {group}"));
    if !stage
        .while_progressing(stage.timing.scale_up(), |judge| count.saturating_sub(nodes(judge)))
        .await?
    {
        return Err(stage.unmet(format!("{what} had {} nodes", nodes(&stage.judge))));
    }
    let since = stage.last_change;
    // An order for too many counts even if it has been taken back.
    let beyond = |judge: &Judge| {
        let mut orders = judge.deeds.orders.iter().filter(|order| concerns(&order.group));
        let last = orders.next_back()?;
        let brief = orders.chain([last]).find(|order| order.entry > since && order.to > count);
        let desired = total(judge, |_, _, desired| desired);
        brief
            .map(|order| (order.to, order.entry))
            .or((desired > count).then_some((desired, last.entry)))
    };
    if let Some((desired, order)) = stage.watch_for(stage.timing.reaction(), beyond).await? {
        return Err(stage.broken(format!("the subject took {what} to {desired}"), [order]));
    }
    match stage.judge.deeds.orders.iter().any(|order| concerns(&order.group)) {
        true => Ok(()),
        false => Err(Verdict::cannot_stage(format!(
            "{what} has its nodes without any order by the subject"
        ))),
    }
}

async fn first_order(stage: &mut Stage, group: &str, wait: Duration) -> Outcome<Order> {
    size(stage, group)?;
    let first =
        |judge: &Judge| judge.deeds.orders.iter().find(|order| order.group == group).cloned();
    stage.within(wait + stage.timing.scale_up(), |judge| first(judge).is_some()).await?;
    first(&stage.judge).ok_or_else(|| stage.unmet(format!("group {group} had not been raised")))
}

async fn grows_on_time(stage: &mut Stage, (group, timer): (Name, Timer)) -> Outcome {
    stage.require(Setting::Timer(timer))?;
    let (wait, name, deeds) = (stage.timing.timer(timer), timer.in_words(), &stage.judge.deeds);
    let (since, leeway) = match (timer, deeds.growth_failed) {
        (Timer::NewPodDelay, _) => (deeds.pod_appeared, TIMESTAMP_STEP + stage.timing.reaction()),
        (Timer::BackoffTime, Some(failed)) => (failed, Duration::ZERO),
        _ => return Err(Verdict::cannot_stage(format!("nothing has started the {name}"))),
    };
    let order = first_order(stage, &group, wait).await?;
    match order.at.saturating_sub(since) {
        waited if waited + leeway >= wait => Ok(()),
        waited => {
            let observed = format!(
                "it was raised after {}, and the {name} is {}",
                roughly(waited),
                roughly(wait)
            );
            Err(stage.broken(observed, [order.entry]))
        }
    }
}

async fn stays(stage: &mut Stage, group: Option<&str>) -> Outcome {
    let first = |judge: &Judge| {
        judge
            .deeds
            .orders
            .iter()
            .find(|order| group.is_none_or(|group| order.group == group))
            .cloned()
    };
    match stage.watch_for(stage.timing.reaction() * 2, first).await? {
        Some(Order { group, to, entry, .. }) => {
            Err(stage.broken(format!("the subject raised group {group} to {to}"), [entry]))
        }
        None => Ok(()),
    }
}
