//! Checks on pods.

use std::time::Duration;

use scaleproof_world::trace::{Event, PodPhase, Seq};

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
        "the pods of {string} run",
        "All of them run within the time that a scale-up takes.",
        async |stage, workload: Name| pods_run(stage, &workload, stage.timing.scale_up()).await,
    );
    steps
        .add(
            Check,
            "the pods of {string} run, however late",
            "The same, with time for each group to be tried, given up and backed off first.",
            async |stage, workload: Name| {
                let attempt =
                    stage.timing.timer(Timer::ProvisionTime) + stage.timing.cloud_reaction() * 2;
                let groups = u32::try_from(stage.judge.history.managed.len()).unwrap_or(1);
                pods_run(
                    stage,
                    &workload,
                    attempt * groups
                        + stage.timing.timer(Timer::BackoffTime)
                        + stage.timing.scale_up(),
                )
                .await
            },
        )
        .slow();
    steps.add(
        Check,
        "a pod of {string} is evicted",
        "The subject has told one to stop, or does within the time of a removal.",
        async |stage, workload: Name| evicted(stage, &workload).await.map(drop),
    );
    steps.add(
        Check,
        "a pod of {string} is given {int} second(s) to stop",
        "It is evicted with this grace period.",
        async |stage, (workload, seconds): (Name, i32)| match evicted(stage, &workload).await? {
            (grace, _) if grace == Some(seconds.into()) => Ok(()),
            (grace, entry) => {
                Err(stage.broken(format!("it was given {}", grace.unwrap_or(0)), [entry]))
            }
        },
    );
    steps.add(
        Check,
        "no pod of {string} has been evicted",
        "Not by the subject, so far.",
        async |stage, workload: Name| {
            known(stage, &workload)?;
            match stage.judge.deeds.evictions.iter().find(|each| each.workload == *workload) {
                Some(eviction) => Err(stage.broken("one was".to_owned(), [eviction.entry])),
                None => Ok(()),
            }
        },
    );
}

/// A check on pods that never existed would hold whatever the subject did.
fn known(stage: &Stage, workload: &str) -> Outcome {
    let is_its_pod =
        |event: &Event| matches!(event, Event::Pod(pod) if pod.workload() == Some(workload));
    match stage.world.trace(|trace| trace.entries().iter().any(|entry| is_its_pod(&entry.event))) {
        true => Ok(()),
        false => Err(Verdict::cannot_stage(format!("there have been no pods of {workload}"))),
    }
}

async fn evicted(stage: &mut Stage, workload: &str) -> Outcome<(Option<i64>, Seq)> {
    known(stage, workload)?;
    let first = |judge: &Judge| {
        let eviction = judge.deeds.evictions.iter().find(|each| each.workload == workload)?;
        Some((eviction.grace, eviction.entry))
    };
    stage.within(removal_patience(stage), |judge| first(judge).is_some()).await?;
    first(&stage.judge).ok_or_else(|| stage.unmet(format!("no pod of {workload} had been evicted")))
}

async fn pods_run(stage: &mut Stage, workload: &str, patience: Duration) -> Outcome {
    let count = |judge: &Judge, phase| {
        judge
            .ledger
            .pods()
            .filter(|pod| pod.workload() == Some(workload) && pod.phase == phase)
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
