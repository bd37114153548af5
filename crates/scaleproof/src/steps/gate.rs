//! Steps that stage races and failures at the gate.

use std::time::Duration;

use scaleproof_world::cloud::AwsError;
use scaleproof_world::gate::{Effect, Rule, Times};

use super::Role::{Change, Wait};
use super::Vocabulary;
use super::arguments::Word;
use super::patience::removal_patience;
use crate::call_kind::CallKind;
use crate::settings::Timer;
use crate::source::unknown;
use crate::stage::Stage;
use crate::timing::roughly;
use crate::verdict::{Outcome, Verdict};

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Change,
        "the gate will hold {word} {call} call",
        "Holds `one` or `every` such call before it takes effect.",
        async |stage, order| give(stage, order, Effect::HoldRequest),
    );
    steps.add(
        Change,
        "the gate will hold the reply to {word} {call} call",
        "Carries the call out and holds its reply, which goes stale meanwhile.",
        async |stage, order| give(stage, order, Effect::HoldReply),
    );
    steps.add(
        Change,
        "the gate will lose the reply to {word} {call} call",
        "Carries the call out, then drops the connection.",
        async |stage, order| give(stage, order, Effect::LoseReply),
    );
    steps.add(
        Change,
        "the cloud will refuse {word} {call} call",
        "Answers `ScalingActivityInProgress`, which SDKs do not retry.",
        async |stage, order| give(stage, order, Effect::Fail(AwsError::activity_in_progress())),
    );
    steps.add(
        Change,
        "the cloud will throttle {word} {call} call",
        "Answers `Throttling`.",
        async |stage, order| give(stage, order, Effect::Fail(AwsError::throttled())),
    );
    steps.add(
        Change,
        "the cloud will deny {word} {call} call",
        "Answers `AccessDenied`.",
        async |stage, order| give(stage, order, Effect::Fail(AwsError::access_denied())),
    );
    steps.add(
        Change,
        "the API server will refuse {word} {call} call",
        "Answers 403 to a `mark` or `evict` call.",
        async |stage, order| give(stage, order, Effect::Fail(AwsError::access_denied())),
    );
    steps.add(
        Wait,
        "the {call} call arrives",
        "Waits for the gate to catch the call. Inconclusive if it never comes.",
        async |stage, kind: CallKind| match wait_for(stage, kind).await? {
            Arrival::Caught => Ok(()),
            Arrival::Absent(waited) => {
                Err(Verdict::cannot_stage(format!("no {kind} call came in {}", roughly(waited))))
            }
        },
    );
    steps
        .add(
            Wait,
            "the {call} call arrives, if it ever does",
            "Waits for a call that a sound autoscaler need not make. Without it, the scenario goes on with a note.",
            async |stage, kind: CallKind| {
                let meanwhile = if stage.judge.history.held_by_scenario() { " while its other call was held" } else { "" };
                if let Arrival::Absent(waited) = wait_for(stage, kind).await? {
                    rule(stage, kind)?.lift();
                    stage.notes.push(format!("the race cannot arise: the subject made no {kind} call in {}{meanwhile}", roughly(waited)));
                }
                Ok(())
            },
        )
        .slow();
    steps.add(
        Change,
        "the gate releases the {call} call(s)",
        "Ends the order about such calls, lets go of those held, and gives the subject a moment with the answer.",
        async |stage, kind: CallKind| {
            let rule = rule(stage, kind)?;
            rule.lift();
            let caught = rule.caught();
            stage.run_for(stage.timing.stall(), |judge| caught.iter().all(|call| !judge.history.held.contains(call))).await?;
            stage.run_for(stage.timing.timer(Timer::ScanInterval), |_| false).await.map(drop)
        },
    );
    define_watches(steps);
}

fn define_watches(steps: &mut Vocabulary) {
    steps.add(
        Change,
        "the API server drops its watches",
        "Ends every watch that is open.",
        async |stage, ()| {
            stage.gate.watches().drop_all();
            Ok(())
        },
    );
    for (step, meaning, behind) in [
        (
            "the watches fall behind",
            "They stay open and deliver nothing, so caches go stale.",
            true,
        ),
        ("the watches catch up", "They deliver what they held back.", false),
    ] {
        steps.add(Change, step, meaning, async move |stage, ()| {
            stage.gate.watches().set_behind(behind);
            Ok(())
        });
    }
}

impl Word for Times {
    fn parse(word: &str) -> Result<Self, String> {
        match word {
            "one" => Ok(Self::Once),
            "every" => Ok(Self::Always),
            _ => Err(unknown("number of calls", word, ["one", "every"])),
        }
    }
}

fn give(stage: &mut Stage, (times, kind): (Times, CallKind), effect: Effect) -> Outcome {
    let rule = stage.gate.add_rule(effect, times, move |call, ledger| kind.matches(call, ledger));
    if let Some(earlier) = stage.rules.insert(kind, rule) {
        earlier.lift();
    }
    Ok(())
}

fn rule(stage: &Stage, kind: CallKind) -> Outcome<Rule> {
    stage.rules.get(&kind).cloned().ok_or_else(|| {
        Verdict::cannot_stage(format!("no earlier step gave an order about {kind} calls"))
    })
}

enum Arrival {
    Caught,
    Absent(Duration),
}

async fn wait_for(stage: &mut Stage, kind: CallKind) -> Outcome<Arrival> {
    let rule = rule(stage, kind)?;
    let timing = &stage.timing;
    let patience = match kind {
        CallKind::Terminate | CallKind::Mark | CallKind::Evict => removal_patience(stage),
        CallKind::Decrease | CallKind::Protect => {
            timing.timer(Timer::ProvisionTime) + timing.cloud_reaction()
        }
        _ => timing.cloud_reaction(),
    };
    let caught = stage.within(patience, |_| !rule.caught().is_empty()).await?;
    Ok(if caught { Arrival::Caught } else { Arrival::Absent(patience) })
}
