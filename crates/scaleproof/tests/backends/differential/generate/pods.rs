//! Pods.

use serde_json::{Value, json};

use super::nodes::{self, GPU};
use super::{Cluster, Dice, POD_NAMESPACES, peers, present};
use crate::differential::api::name_of;

const RUNTIME_CLASS: &str = "sandbox";

/// A pod can have overhead only through its class.
pub fn runtime_class() -> Value {
    let overhead = json!({"podFixed": {"cpu": "250m", "memory": "256Mi"}});
    json!({"metadata": {"name": RUNTIME_CLASS}, "handler": RUNTIME_CLASS, "overhead": overhead})
}

pub fn resident(dice: &mut Dice, cluster: &Cluster, name: &str) -> Value {
    let mut pod = occupant(dice, cluster, name);
    // Or else a NoExecute taint would evict it while the probes run.
    pod["spec"]["tolerations"] = json!([{"operator": "Exists"}]);
    pod["spec"]["affinity"] = json!({"podAntiAffinity": dice.maybe(10, peers::affinity)});
    pod["metadata"]["finalizers"] = json!(dice.maybe(25, |_| ["example.com/hold"]));
    pod
}

pub fn probe(dice: &mut Dice, cluster: &Cluster, name: &str) -> Value {
    let mut pod = occupant(dice, cluster, name);
    let spreads = dice.maybe(40, peers::spreads);
    // A pod's choice of nodes is also its spreads' choice of domains.
    let choosy = if spreads.is_some() { 21 } else { 6 };
    let node_affinity = dice.maybe(choosy, |dice| {
        json!({"requiredDuringSchedulingIgnoredDuringExecution": nodes::affinity(dice, &cluster.node_names())})
    });
    let spec = &mut pod["spec"];
    spec["topologySpreadConstraints"] = spreads.into();
    spec["nodeSelector"] = dice.maybe(choosy / 3, nodes::selector).into();
    spec["tolerations"] = dice.maybe(80, |dice| dice.few(nodes::toleration)).into();
    spec["affinity"] = json!({
        "nodeAffinity": node_affinity,
        "podAffinity": dice.maybe(15, peers::affinity),
        "podAntiAffinity": dice.maybe(12, peers::affinity),
    });
    pod
}

/// A pod that takes room, ports and volumes, and has no rules.
fn occupant(dice: &mut Dice, cluster: &Cluster, name: &str) -> Value {
    let hungry = dice.chance(25);
    let mut containers: Vec<_> =
        (0..dice.within(1..=2)).map(|n| container(dice, &format!("main{n}"), hungry)).collect();
    containers[0]["ports"] = dice.maybe(25, host_ports).into();
    let init_containers: Vec<_> = (0..dice.pick(&[0, 0, 1, 2, 3]))
        .map(|n| {
            let mut container = container(dice, &format!("init{n}"), hungry);
            container["restartPolicy"] = dice.maybe(50, |_| "Always").into();
            container["ports"] = dice.maybe(10, host_ports).into();
            container
        })
        .collect();
    // The server refuses less than the containers ask for together.
    let floor = containers.len() + init_containers.len();
    let pod_level = dice.maybe(20, |dice| match dice.chance(50) {
        true => json!({"requests": {"cpu": format!("{}m", 500 * floor)}}),
        false => json!({"requests": {"memory": format!("{}Mi", 512 * floor)}}),
    });
    let volumes = dice.maybe(30, |dice| volumes(dice, cluster));
    // In any other namespace, its claims are missing.
    let with_claims = volumes.is_some() && dice.chance(90);
    let namespace = if with_claims { POD_NAMESPACES[0] } else { peers::namespace(dice) };
    json!({
        "metadata": {"name": name, "namespace": namespace, "labels": peers::labels(dice)},
        "spec": {
            "containers": containers,
            "initContainers": init_containers,
            "resources": pod_level.filter(|_| hungry),
            "runtimeClassName": dice.maybe(25, |_| RUNTIME_CLASS).filter(|_| hungry),
            "hostNetwork": dice.chance(10),
            "volumes": volumes,
            "automountServiceAccountToken": false,
        },
    })
}

fn container(dice: &mut Dice, name: &str, hungry: bool) -> Value {
    let mut container = json!({"name": name, "image": "c"});
    if hungry {
        let amounts = json!({
            "cpu": dice.maybe(70, |dice| dice.pick(&["0", "250m", "0.5"])),
            "memory": dice.maybe(70, |dice| dice.pick(&["256Mi", "512Mi", "5e8"])),
            "ephemeral-storage": dice.maybe(15, |_| "1Gi"),
        });
        container["resources"][dice.pick(&["requests", "limits"])] = present(amounts);
        if dice.chance(12) {
            container["resources"]["limits"][GPU] = dice.pick(&["0", "1", "2"]).into();
        }
    }
    container
}

fn host_ports(dice: &mut Dice) -> Value {
    let port = dice.pick(&[80, 80, 80, 443]);
    json!([{
        "containerPort": port,
        "hostPort": dice.maybe(85, |_| port),
        "protocol": dice.maybe(30, |dice| dice.pick(&["TCP", "UDP"])),
        "hostIP": dice.maybe(50, |dice| dice.pick(&["0.0.0.0", "192.0.2.1", "192.0.2.2"])),
    }])
}

fn volumes(dice: &mut Dice, cluster: &Cluster) -> Vec<Value> {
    let claims = dice.few(|dice| name_of(&dice.pick(&cluster.claims).0).to_owned());
    let volume = |(n, claim)| json!({"name": format!("v{n}"), "persistentVolumeClaim": {"claimName": claim}});
    claims.into_iter().enumerate().map(volume).collect()
}
