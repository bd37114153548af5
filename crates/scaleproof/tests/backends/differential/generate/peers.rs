//! Pods' labels, and their rules about each other.

use serde_json::{Value, json};

use super::nodes::{HOST, RACK, ZONE};
use super::{Dice, POD_NAMESPACES, TEAMS, present};

const APPS: [&str; 3] = ["web", "web", "db"];
const TOPOLOGY_KEYS: [&str; 5] = [HOST, HOST, ZONE, ZONE, RACK];

/// Mostly the same one, so that pods meet.
pub fn namespace(dice: &mut Dice) -> &'static str {
    dice.maybe(30, |dice| dice.pick(&POD_NAMESPACES)).unwrap_or(POD_NAMESPACES[0])
}

pub fn labels(dice: &mut Dice) -> Value {
    present(json!({
        "app": dice.maybe(90, |dice| dice.pick(&APPS)),
        "revision": dice.maybe(80, |dice| dice.pick(&["1", "2"])),
        "tenant": dice.maybe(80, |dice| dice.pick(&["x", "y"])),
    }))
}

pub fn affinity(dice: &mut Dice) -> Value {
    json!({"requiredDuringSchedulingIgnoredDuringExecution": dice.few(term)})
}

fn term(dice: &mut Dice) -> Value {
    let selector = dice.maybe(95, |dice| selector(dice, "app", &APPS));
    let mut keys = |key| dice.maybe(25, |_| [key]).filter(|_| selector.is_some());
    json!({
        "matchLabelKeys": keys("revision"),
        "mismatchLabelKeys": keys("tenant"),
        "labelSelector": selector,
        "topologyKey": dice.pick(&TOPOLOGY_KEYS),
        "namespaces": dice.maybe(25, |dice| dice.few_of(&POD_NAMESPACES)),
        "namespaceSelector": dice.maybe(30, |dice| self::selector(dice, "team", &TEAMS)),
    })
}

pub fn spreads(dice: &mut Dice) -> Vec<Value> {
    let spread = |dice: &mut Dice, key| {
        let (hard, selector) = (dice.chance(92), dice.maybe(96, |d| selector(d, "app", &APPS)));
        let mut policy = || dice.maybe(60, |dice| dice.pick(&["Honor", "Ignore"]));
        json!({
            "nodeAffinityPolicy": policy(),
            "nodeTaintsPolicy": policy(),
            "topologyKey": key,
            "maxSkew": dice.pick(&[1, 1, 1, 2]),
            "whenUnsatisfiable": if hard { "DoNotSchedule" } else { "ScheduleAnyway" },
            "minDomains": dice.maybe(35, |dice| dice.within(2..=4)).filter(|_| hard),
            "matchLabelKeys": dice.maybe(25, |_| ["revision"]).filter(|_| selector.is_some()),
            "labelSelector": selector,
        })
    };
    dice.few_of(&TOPOLOGY_KEYS).into_iter().map(|key| spread(dice, key)).collect()
}

fn selector(dice: &mut Dice, key: &str, values: &[&str]) -> Value {
    let expression = match dice.within(0..=9) {
        0 => return json!({}),
        1..=4 => return json!({"matchLabels": {key: dice.pick(values)}}),
        5 | 6 => json!({"key": key, "operator": "In", "values": dice.few_of(values)}),
        7 => json!({"key": key, "operator": "NotIn", "values": [dice.pick(values)]}),
        _ => json!({"key": key, "operator": dice.pick(&["Exists", "Exists", "DoesNotExist"])}),
    };
    json!({"matchExpressions": [expression]})
}
