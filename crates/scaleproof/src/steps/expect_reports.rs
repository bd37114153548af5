//! Checks on what the subject tells people.

use scaleproof_world::World;
use serde_json::Value;

use super::Role::Check;
use super::Vocabulary;
use super::arguments::Word;
use super::patience::removal_patience;
use crate::judge::Judge;
use crate::settings::Timer;
use crate::source::variant;
use crate::stage::Stage;
use crate::verdict::{Outcome, Verdict};

/// How the status began before Cluster Autoscaler 1.30 made it YAML.
const PROSE_STATUS: &str = "Cluster-autoscaler status at";

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Check,
        "the event {string} is reported on {word} {string}",
        "The subject records an event with this reason on a `workload`'s pod, a `node` or a `configmap`.",
        reported,
    );
    steps.add(
        Check,
        "the status shows {string} as {string}",
        "The ConfigMap cluster-autoscaler-status comes to have this value at a path such as `nodeGroups.general.health.status`.",
        shows,
    );
}

#[derive(Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
enum About {
    Workload,
    Node,
    ConfigMap,
}

impl Word for About {
    fn parse(word: &str) -> Result<Self, String> {
        variant("kind of object", word)
    }
}

async fn reported(stage: &mut Stage, (reason, about, wanted): (String, About, String)) -> Outcome {
    let is_it = |(kind, name, given): &(String, String, String)| {
        *given == reason
            && match about {
                About::Workload => {
                    kind == "Pod" && name.rsplit_once('-').is_some_and(|(base, _)| base == wanted)
                }
                About::Node => kind == "Node" && *name == wanted,
                About::ConfigMap => kind == "ConfigMap" && *name == wanted,
            }
    };
    let observed = |judge: &Judge| {
        let seen = judge
            .deeds
            .notices
            .iter()
            .take(8)
            .map(|(_, name, reason)| format!("{reason} on {name}"));
        format!("its events were: [{}]", seen.collect::<Vec<_>>().join(", "))
    };
    let patience = removal_patience(stage) + stage.timing.timer(Timer::ProvisionTime);
    stage.expect(patience, |judge| judge.deeds.notices.iter().any(is_it), observed).await
}

async fn shows(stage: &mut Stage, (path, wanted): (String, String)) -> Outcome {
    let world = stage.world.clone();
    let text = || status_text(&world);
    let is_prose = || text().starts_with(PROSE_STATUS);
    let done = |_: &Judge| is_prose() || status_field(&text(), &path).as_ref() == Some(&wanted);
    let observed = |_: &Judge| match status_field(&text(), &path) {
        Some(value) => format!("it showed {value}"),
        None => "it showed nothing there".to_owned(),
    };
    stage.expect(stage.timing.scale_up(), done, observed).await?;
    match is_prose() {
        true => Err(Verdict::Skipped(
            "needs a status in YAML, and this one is in the older prose".to_owned(),
        )),
        false => Ok(()),
    }
}

pub(crate) fn status_text(world: &World) -> String {
    world.published("kube-system", "cluster-autoscaler-status", "status").unwrap_or_default()
}

/// In a list, a part of the path picks the entry of that name.
pub(crate) fn status_field(status: &str, path: &str) -> Option<String> {
    let status: Value = serde_saphyr::from_str(status).ok()?;
    let value = path.split('.').try_fold(&status, |value, part| match value {
        Value::Array(entries) => entries.iter().find(|entry| entry["name"] == part),
        _ => value.get(part),
    })?;
    Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}
