//! Volumes, claims and attach limits.

use serde_json::{Value, json};

use super::nodes::{self, OLD_ZONE, REGION, ZONE, ZONES};
use super::{Dice, POD_NAMESPACES, present};

pub const DRIVERS: [&str; 2] = ["ebs.csi.aws.com", "other.example.com"];

pub fn volume(name: &str, access_mode: &str, mut spec: Value) -> Value {
    spec["accessModes"] = json!([access_mode]);
    spec["capacity"] = json!({"storage": "1Gi"});
    json!({"metadata": {"name": name}, "spec": spec})
}

/// Without a volume it stays pending, since no volume has its class.
pub fn claim(namespace: &str, name: &str, volume: Option<&Value>) -> Value {
    let mut spec = match volume {
        Some(volume) => {
            json!({"volumeName": volume["metadata"]["name"], "accessModes": volume["spec"]["accessModes"]})
        }
        None => json!({"storageClassName": "absent", "accessModes": ["ReadWriteOnce"]}),
    };
    spec["resources"] = json!({"requests": {"storage": "1Gi"}});
    json!({"metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn csi_node(name: &str, limits: &[(&str, Option<usize>)]) -> Value {
    let drivers = limits.iter().map(|(driver, limit)| {
        json!({"name": driver, "nodeID": name, "allocatable": limit.map(|count| json!({"count": count}))})
    });
    json!({"metadata": {"name": name}, "spec": {"drivers": drivers.collect::<Vec<_>>()}})
}

pub fn random_limits(dice: &mut Dice, node: &str) -> Option<Value> {
    let limits = DRIVERS.map(|driver| (driver, dice.maybe(85, |dice| dice.pick(&[0, 1, 1, 1, 2]))));
    dice.maybe(85, |_| csi_node(node, &limits))
}

pub fn random_claim(dice: &mut Dice, name: &str, nodes: &[String]) -> (Value, Option<Value>) {
    let volume = dice.maybe(95, |dice| random_volume(dice, name, nodes));
    (claim(POD_NAMESPACES[0], name, volume.as_ref()), volume)
}

fn random_volume(dice: &mut Dice, name: &str, nodes: &[String]) -> Value {
    // Volumes that share a handle are attached once.
    let handle = format!("vol-{}", dice.within(0..=5));
    let mut spec = match dice.within(0..=9) {
        0 => json!({"nfs": {"server": "nfs.invalid", "path": "/"}}),
        1 => json!({"awsElasticBlockStore": {"volumeID": handle}}),
        2 => json!({"awsElasticBlockStore": {"volumeID": format!("aws://a/{handle}")}}),
        3 => json!({"csi": {"driver": DRIVERS[1], "volumeHandle": handle}}),
        _ => json!({"csi": {"driver": DRIVERS[0], "volumeHandle": handle}}),
    };
    spec["nodeAffinity"] =
        dice.maybe(30, |d| json!({"required": nodes::affinity(d, nodes)})).into();
    let mut volume =
        volume(name, if dice.chance(25) { "ReadWriteOncePod" } else { "ReadWriteOnce" }, spec);
    volume["metadata"]["labels"] = present(json!({
        dice.pick(&[ZONE, OLD_ZONE]): dice.maybe(15, |dice| dice.few_of(&ZONES).join("__")),
        REGION: dice.maybe(6, |dice| dice.pick(&["east", "west"])),
    }));
    volume
}
