//! Nodes, and the rules that choose among them.

use serde_json::{Value, json};

use super::{Dice, present};

pub const HOST: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const OLD_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const RACK: &str = "rack";
pub const GPU: &str = "example.com/gpu";
pub const ZONES: [&str; 3] = ["a", "b", "c"];
const RACKS: [&str; 3] = ["1", "2", ""];
const TAINT_KEYS: [&str; 2] = ["dedicated", "spot"];
const TAINT_VALUES: [&str; 2] = ["", "yes"];
const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];

/// A resource that only this node has. Unlike a selector, a request leaves a spread's domains alone.
pub fn pin(node: &str) -> String {
    format!("example.com/{node}")
}

pub fn node(name: &str, labels: Value, allocatable: Value) -> Value {
    let ready = json!({"type": "Ready", "status": "True"});
    json!({
        "metadata": {"name": name, "labels": labels},
        "status": {"capacity": allocatable, "allocatable": allocatable, "conditions": [ready]},
    })
}

pub fn random(dice: &mut Dice, name: &str) -> Value {
    let labels = json!({
        HOST: name,
        ZONE: dice.maybe(88, |dice| dice.pick(&ZONES)),
        OLD_ZONE: dice.maybe(10, |dice| dice.pick(&ZONES)),
        REGION: dice.maybe(30, |_| "east"),
        RACK: dice.maybe(80, |dice| dice.pick(&RACKS)),
    });
    let allocatable = json!({
        "cpu": dice.pick(&["1", "1500m", "2", "3"]),
        "memory": dice.pick(&["1536Mi", "2G", "3Gi", "4Gi"]),
        "pods": dice.pick(&["6", "9", "110", "110", "110", "110"]),
        "ephemeral-storage": dice.pick(&["2Gi", "3Gi"]),
        GPU: dice.maybe(70, |dice| dice.pick(&["1", "2", "4"])),
        pin(name): "100",
    });
    let taints = dice.maybe(20, |dice| {
        let taint = |key| json!({"key": key, "value": dice.pick(&TAINT_VALUES), "effect": dice.pick(&EFFECTS)});
        TAINT_KEYS.map(taint)[..dice.within(1..=2)].to_vec()
    });
    let mut node = node(name, present(labels), present(allocatable));
    node["spec"] = json!({"taints": taints, "unschedulable": dice.chance(4)});
    node
}

pub fn toleration(dice: &mut Dice) -> Value {
    let effect = dice.maybe(30, |dice| dice.pick(&EFFECTS));
    let key = dice.pick(&TAINT_KEYS);
    match dice.within(0..=7) {
        0..=3 => json!({"operator": "Exists", "effect": effect}),
        4 => {
            json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": effect})
        }
        5 => json!({"key": key, "operator": "Exists", "effect": effect}),
        _ => json!({"key": key, "value": dice.pick(&TAINT_VALUES), "effect": effect}),
    }
}

pub fn selector(dice: &mut Dice) -> Value {
    match dice.chance(50) {
        true => json!({ZONE: dice.pick(&ZONES)}),
        false => json!({RACK: dice.pick(&RACKS)}),
    }
}

pub fn affinity(dice: &mut Dice, nodes: &[String]) -> Value {
    let terms = dice.few(|dice| {
        let labels = dice.maybe(85, |dice| dice.few(|dice| requirement(dice, nodes)));
        let fields = dice.maybe(20, |dice| {
            json!([{"key": "metadata.name", "operator": dice.pick(&["In", "NotIn"]), "values": [dice.pick(nodes)]}])
        });
        json!({"matchExpressions": labels, "matchFields": fields})
    });
    json!({"nodeSelectorTerms": terms})
}

fn requirement(dice: &mut Dice, nodes: &[String]) -> Value {
    let membership = dice.pick(&["In", "NotIn", "NotIn"]);
    match dice.within(0..=4) {
        0 | 1 => json!({"key": ZONE, "operator": membership, "values": dice.few_of(&ZONES)}),
        2 => json!({"key": HOST, "operator": membership, "values": dice.few_of(nodes)}),
        3 => json!({"key": RACK, "operator": dice.pick(&["Exists", "Exists", "DoesNotExist"])}),
        _ => {
            json!({"key": RACK, "operator": dice.pick(&["Gt", "Lt"]), "values": [dice.pick(&["0", "1", "2"])]})
        }
    }
}
