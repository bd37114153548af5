//! Steps that stage pods and nodes.

use scaleproof_world::staging::WorkloadSpec;

use super::Role::Change;
use super::Vocabulary;
use super::arguments::{Cpu, Memory, Name, Word};
use super::cloud::DEFAULT_TYPE;
use super::tables::{FromRow, Row, Table};
use crate::stage::Stage;
use crate::verdict::{Outcome, Verdict};

const DEFAULT_MEMORY: i64 = 256 << 20;
/// The share of its node's cpu that a busy node's pod asks for: above any usual threshold, and
/// too much to move to another busy node.
const BUSY_PERCENT: i64 = 75;

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Change,
        "the workloads:",
        "Adds replica sets and their pods, from a table.",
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
            Ok(stage.world.add_workload(&workload(name.to_string(), pods, cpu_milli)).await?)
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
        async |stage, name: Name| Ok(stage.world.set_slow_to_stop(&name, true)?),
    );
    steps.add(
        Change,
        "the pods of {string} stop promptly",
        "Ends the slowness.",
        async |stage, name: Name| Ok(stage.world.set_slow_to_stop(&name, false)?),
    );
    steps.add(
        Change,
        "a disruption budget keeps {int} pod(s) of {string} available",
        "Gives a workload a budget with this `minAvailable`, or changes it.",
        async |stage, (pods, name): (usize, Name)| Ok(stage.world.set_budget(&name, pods).await?),
    );
    steps.add(
        Change,
        "node {string} becomes busy",
        "Binds to it a pod that asks for 75% of its cpu.",
        async |stage, node: Name| {
            if stage.judge.history.marked.contains_key(&*node)
                || stage.judge.history.given_up.contains_key(&*node)
            {
                return Err(Verdict::cannot_stage(format!("node {node} is being removed already")));
            }
            keep_busy(stage, format!("{node}-load-{}", stage.step_number()), vec![node.to_string()])
                .await
        },
    );
    steps.add(
        Change,
        "node {string} becomes idle",
        "Deletes its pods, and shrinks their replica sets to match.",
        async |stage, node: Name| Ok(stage.world.clear_node(&node).await?),
    );
    steps.add(
        Change,
        "node {string} is unready",
        "Sets its Ready condition to false.",
        async |stage, node: Name| Ok(stage.world.break_node(&node).await?),
    );
    steps.add(
        Change,
        "node {string} has the annotation {string} set to {string}",
        "Sets an annotation.",
        async |stage, (node, name, value): (Name, String, String)| {
            Ok(stage.world.annotate_node(&node, &name, Some(&value)).await?)
        },
    );
    steps.add(
        Change,
        "node {string} loses the annotation {string}",
        "Removes an annotation.",
        async |stage, (node, name): (Name, String)| {
            Ok(stage.world.annotate_node(&node, &name, None).await?)
        },
    );
    steps.add(
        Change,
        "a node {string} outside any group, with the provider id {string}",
        "Adds a ready node of 4 cpu that no instance stands behind.",
        async |stage, (node, provider_id): (Name, String)| {
            Ok(stage
                .world
                .add_foreign_node(
                    &node,
                    &provider_id,
                    Word::parse(DEFAULT_TYPE).map_err(Verdict::cannot_stage)?,
                )
                .await?)
        },
    );
}

fn workload(name: String, pods: usize, cpu_milli: i64) -> WorkloadSpec {
    WorkloadSpec { name, pods, cpu_milli, memory: DEFAULT_MEMORY, nodes: Vec::new(), pinned: false }
}

/// Adds a workload that keeps each of these nodes, all of one size, busy.
pub(super) async fn keep_busy(stage: &Stage, name: String, nodes: Vec<String>) -> Outcome {
    let Some(first) = nodes.first() else { return Ok(()) };
    let workload =
        workload(name, nodes.len(), stage.world.node_cpu_milli(first)? * BUSY_PERCENT / 100);
    Ok(stage.world.add_workload(&WorkloadSpec { nodes, ..workload }).await?)
}

impl FromRow for WorkloadSpec {
    const COLUMNS: &[&str] = &["name", "pods", "cpu", "memory", "on", "safe to evict"];

    fn from_row(row: &Row) -> Result<Self, String> {
        let nodes: Vec<Name> = row.get("on")?.unwrap_or_default();
        let pinned = match row.get::<String>("safe to evict")?.as_deref() {
            None => false,
            Some("false") => true,
            Some(other) => {
                return Err(format!("`safe to evict` is `false` or empty, not `{other}`"));
            }
        };
        Ok(Self {
            name: row.require::<Name>("name")?.to_string(),
            pods: row.get("pods")?.unwrap_or(nodes.len().max(1)),
            cpu_milli: row.require::<Cpu>("cpu")?.0,
            memory: row.get("memory")?.map_or(DEFAULT_MEMORY, |Memory(bytes)| bytes),
            nodes: nodes.iter().map(Name::to_string).collect(),
            pinned,
        })
    }
}
