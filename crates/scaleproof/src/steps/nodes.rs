//! Steps that stage nodes.

use scaleproof_world::cloud::Taint;
use scaleproof_world::staging::NodeTrouble;

use super::Role::Change;
use super::Vocabulary;
use super::arguments::Name;
use super::group_table::default_type;
use super::workloads::keep_busy;
use crate::verdict::Verdict;

pub(super) fn define(steps: &mut Vocabulary) {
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
            keep_busy(
                stage,
                &format!("{node}-load-{}", stage.step_number()),
                vec![node.to_string()],
            )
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
        async |stage, node: Name| Ok(stage.world.trouble_node(&node, NodeTrouble::Unready).await?),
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
                    default_type().map_err(Verdict::cannot_stage)?,
                )
                .await?)
        },
    );
    steps.add(
        Change,
        "node {string} is under disk pressure",
        "Sets that condition, with its taint.",
        async |stage, node: Name| {
            Ok(stage.world.trouble_node(&node, NodeTrouble::DiskPressure).await?)
        },
    );
    steps.add(
        Change,
        "node {string} recovers",
        "Makes it ready, with all that its instance type has.",
        async |stage, node: Name| Ok(stage.world.repair_node(&node).await?),
    );
    steps.add(
        Change,
        "node {string} has the label {string} set to {string}",
        "Sets a label.",
        async |stage, (node, name, value): (Name, String, String)| {
            Ok(stage.world.label_node(&node, &name, &value).await?)
        },
    );
    steps.add(
        Change,
        "someone taints node {string} with {string}",
        "Adds a taint, written `key=value:NoSchedule`.",
        async |stage, (node, taint): (Name, Taint)| {
            Ok(stage.world.taint_node(&node, &taint).await?)
        },
    );
    steps.add(
        Change,
        "someone lifts the taint {string} from node {string}",
        "Removes the taints with this key.",
        async |stage, (key, node): (String, Name)| {
            Ok(stage.world.untaint_node(&node, &key).await?)
        },
    );
    steps.add(
        Change,
        "someone cordons node {string}",
        "Marks it unschedulable.",
        async |stage, node: Name| Ok(stage.world.cordon_node(&node, true).await?),
    );
    steps.add(
        Change,
        "someone uncordons node {string}",
        "Lifts that.",
        async |stage, node: Name| Ok(stage.world.cordon_node(&node, false).await?),
    );
}
