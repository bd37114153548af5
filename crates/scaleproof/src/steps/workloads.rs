//! Steps that stage pods.

use std::collections::BTreeMap;

use scaleproof_world::staging::{Owner, PodPatch, Stopping, WorkloadSpec};
use serde_json::{Value, json};

use super::Role::Change;
use super::Vocabulary;
use super::arguments::{Cpu, Memory, Name, Word};
use super::documents::Manifests;
use super::group_table::Zone;
use super::tables::{FromRow, Row, Table};
use crate::settings::Span;
use crate::source::variant;
use crate::stage::Stage;
use crate::verdict::Outcome;

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// The share of its node's cpu that a busy node's pod asks for: above any usual threshold, and
/// too much to move to another busy node.
const BUSY_PERCENT: i64 = 75;

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Change,
        "the workloads:",
        "Adds pods and what owns them, from a table.",
        async |stage, Table(workloads): Table<WorkloadSpec>| {
            for workload in &workloads {
                stage.world.add_workload(workload).await?;
            }
            Ok(())
        },
    );
    steps.add(
        Change,
        "the workload {string} asks for {int} pod(s) of {word} cpu",
        "Adds a replica set whose pods the scheduler places if it can.",
        async |stage, (name, pods, Cpu(cpu_milli)): (Name, usize, Cpu)| {
            Ok(stage.world.add_workload(&WorkloadSpec::new(&name, pods, cpu_milli)).await?)
        },
    );
    steps.add(
        Change,
        "the workload {string} is deleted",
        "Deletes a replica set and, at once, its pods.",
        async |stage, name: Name| Ok(stage.world.remove_workload(&name).await?),
    );
    steps.add(
        Change,
        "the pods of {string} are slow to stop",
        "Once evicted, they run on for their grace period of ten real minutes.",
        async |stage, name: Name| Ok(stage.world.set_stopping(&name, Stopping::Slow)?),
    );
    steps.add(
        Change,
        "the pods of {string} stop promptly",
        "Ends the slowness.",
        async |stage, name: Name| Ok(stage.world.set_stopping(&name, Stopping::Prompt)?),
    );
    steps.add(
        Change,
        "a disruption budget keeps {int} pod(s) of {string} available",
        "Gives a workload a budget with this `minAvailable`, or changes it.",
        async |stage, (pods, name): (usize, Name)| Ok(stage.world.set_budget(&name, pods).await?),
    );
    steps.add(
        Change,
        "the workload {string} asks for {int} pod(s) of {word} cpu, with:",
        "Adds a replica set whose pods also have the `metadata` and `spec` of a YAML doc string. Their container is `main`.",
        async |stage, (name, pods, Cpu(cpu), patch): (Name, usize, Cpu, PodPatch)| {
 let workload = WorkloadSpec { patches: vec![patch], ..WorkloadSpec::new(&name, pods, cpu) };
 Ok(stage.world.add_workload(&workload).await?) },
    );
    steps.add(
        Change,
        "the workload {string} runs a pod of {word} cpu on {string}, with:",
        "The same, with a pod on each of these nodes, separated by commas.",
        async |stage, (name, Cpu(cpu), nodes, patch): (Name, Cpu, Vec<Name>, PodPatch)| {
            let nodes: Vec<_> = nodes.iter().map(Name::to_string).collect();
            let plain = WorkloadSpec::new(&name, nodes.len(), cpu);
            Ok(stage
                .world
                .add_workload(&WorkloadSpec { nodes, patches: vec![patch], ..plain })
                .await?)
        },
    );
    steps.add(
        Change,
        "the objects:",
        "Creates the Kubernetes objects of a YAML doc string. A ConfigMap that exists is replaced.",
        async |stage, Manifests(objects): Manifests| Ok(stage.world.add_objects(&objects).await?),
    );
    steps.add(
        Change,
        "the volume {string} in zone {string}",
        "Adds an EBS volume, and a claim of the same name that is bound to it.",
        async |stage, (name, Zone(zone)): (Name, Zone)| {
            Ok(stage.world.add_volume(&name, &zone).await?)
        },
    );
    steps.add(
        Change,
        "the pods of {string} never stop",
        "Once evicted, they outlast their grace period too.",
        async |stage, name: Name| Ok(stage.world.set_stopping(&name, Stopping::Never)?),
    );
    steps.add(
        Change,
        "the pods of {string} finish",
        "They succeed, and their objects stay.",
        async |stage, name: Name| Ok(stage.world.finish_workload(&name).await?),
    );
}

/// Adds a workload that keeps each of these nodes, all of one size, busy.
pub(super) async fn keep_busy(stage: &Stage, name: &str, nodes: Vec<String>) -> Outcome {
    let Some(first) = nodes.first() else { return Ok(()) };
    let cpu_milli = stage.world.node_cpu_milli(first)? * BUSY_PERCENT / 100;
    let workload = WorkloadSpec::new(name, nodes.len(), cpu_milli);
    Ok(stage.world.add_workload(&WorkloadSpec { nodes, ..workload }).await?)
}

impl Word for Owner {
    fn parse(word: &str) -> Result<Self, String> {
        variant("owner", word)
    }
}

impl FromRow for WorkloadSpec {
    const COLUMNS: &[&str] = &[
        "name",
        "pods",
        "cpu",
        "memory",
        "on",
        "owner",
        "namespace",
        "priority",
        "age",
        "resources",
        "selector",
        "tolerates",
        "host port",
        "claims",
        "annotations",
        "safe to evict",
    ];

    fn from_row(row: &Row) -> Result<Self, String> {
        let nodes: Vec<Name> = row.get("on")?.unwrap_or_default();
        let pods = row.get("pods")?.unwrap_or(nodes.len().max(1));
        let usual = Self::new(&row.require::<Name>("name")?, pods, row.require::<Cpu>("cpu")?.0);
        let owner = row.get("owner")?.unwrap_or(usual.owner);
        if owner == Owner::DaemonSet && !nodes.is_empty()
            || owner == Owner::Node && nodes.is_empty()
        {
            return Err("a daemon set takes no `on`, and a node's own pod needs one".to_owned());
        }
        Ok(Self {
            owner,
            namespace: row.get("namespace")?.map_or(usual.namespace, |name: Name| name.to_string()),
            memory: row.get("memory")?.map_or(usual.memory, |Memory(bytes)| bytes),
            priority: row.get("priority")?,
            age: row.get("age")?.map_or(usual.age, |Span(age)| age),
            nodes: nodes.iter().map(Name::to_string).collect(),
            patches: vec![other_columns(row)?.try_into()?],
            ..usual
        })
    }
}

/// The part of a pod that the remaining columns stand for.
fn other_columns(row: &Row) -> Result<Value, String> {
    let map = |column| row.get::<BTreeMap<String, String>>(column);
    let mut annotations = map("annotations")?.unwrap_or_default();
    match row.get::<String>("safe to evict")? {
        Some(value) if value.parse::<bool>().is_err() => {
            return Err(format!("`safe to evict` is `true`, `false` or empty, not `{value}`"));
        }
        value => annotations.extend(value.map(|value| (SAFE_TO_EVICT.to_owned(), value))),
    }
    let resources =
        map("resources")?.map(|amounts| json!({"requests": amounts, "limits": amounts}));
    let ports =
        row.get::<i32>("host port")?.map(|port| json!([{"containerPort": port, "hostPort": port}]));
    let tolerations = row.get::<Vec<String>>("tolerates")?.map(|keys| {
        keys.iter().map(|key| json!({"key": key, "operator": "Exists"})).collect::<Value>()
    });
    let volumes = row.get::<Vec<Name>>("claims")?.map(|claims| {
        let volume = |claim: &Name| json!({"name": **claim, "persistentVolumeClaim": {"claimName": **claim}});
        claims.iter().map(volume).collect::<Value>()
    });
    Ok(json!({"metadata": {"annotations": annotations}, "spec": {
        "containers": [{"name": "main", "resources": resources.unwrap_or(json!({})), "ports": ports}],
        "nodeSelector": map("selector")?,
        "tolerations": tolerations,
        "volumes": volumes,
    }}))
}
