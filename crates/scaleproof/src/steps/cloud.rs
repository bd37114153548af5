//! Steps that stage groups and instances.

use scaleproof_world::cloud::{Launches, Mishap};

use super::Role::Change;
use super::Vocabulary;
use super::arguments::{Name, Word};
use super::group_table::{StagedGroup, add_groups, default_type};
use super::tables::Table;
use crate::verdict::Verdict;

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Change,
        "the groups:",
        "Adds Auto Scaling groups with their nodes, from a table.",
        async |stage, Table(groups): Table<StagedGroup>| add_groups(stage, groups).await,
    );
    steps.add(
        Change,
        "the launch template {string}",
        "Adds a launch template.",
        async |stage, name: Name| {
            let instance_type = default_type().map_err(Verdict::cannot_stage)?;
            Ok(stage.world.add_launch_template(&name, instance_type).await?)
        },
    );
    steps.add(
        Change,
        "the account allows {int} group(s)",
        "Sets the quota beyond which creating a group fails.",
        async |stage, quota: usize| {
            stage.world.set_group_quota(quota);
            Ok(())
        },
    );
    steps.add(
        Change,
        "launches in group {string} {word}",
        "From now on they `succeed`, `fail` for lack of capacity, or `stall` with no sign of trouble.",
        async |stage, (group, launches): (Name, Launches)| Ok(stage.world.set_launches(&group, launches).await?),
    );
    steps.add(
        Change,
        "{int} missing instance(s) of group {string} launch(es)",
        "Delivers at once some of what a group lacks, if it still lacks any.",
        async |stage, (count, group): (usize, Name)| {
            Ok(stage.world.deliver_instances(&group, count).await?)
        },
    );
    steps.add(
        Change,
        "someone sets the desired capacity of group {string} to {int}",
        "Resizes a group behind the subject's back.",
        async |stage, (group, desired): (Name, usize)| {
            Ok(stage.world.resize_group(&group, desired).await?)
        },
    );
    steps.add(
        Change,
        "someone protects node {string} from scale-in",
        "Sets scale-in protection on a node's instance.",
        async |stage, node: Name| Ok(stage.world.protect_instance(&node).await?),
    );
    steps.add(
        Change,
        "group {string} has the tag {string} set to {string}",
        "Sets a tag. It changes nothing about the group's real nodes.",
        async |stage, (group, key, value): (Name, String, String)| {
            Ok(stage.world.tag_group(&group, key, value).await?)
        },
    );
    steps.add(
        Change,
        "someone sets the bounds of group {string} to {int} and {int}",
        "Sets its minimum and maximum in the cloud. Desired capacity is dragged into that range.",
        async |stage, (group, min, max): (Name, usize, usize)| {
            Ok(stage.world.bound_group(&group, min, max).await?)
        },
    );
    steps.add(
        Change,
        "someone deletes group {string}",
        "Deletes a group that has no instance.",
        async |stage, group: Name| Ok(stage.world.remove_group(&group).await?),
    );
    steps.add(
        Change,
        "the next instance of group {string} {mishap}",
        "It `never joins`, `joins unready`, `joins without its GPUs` or `joins with the taint KEY:NoSchedule`.",
        async |stage, (group, mishap): (Name, Mishap)| Ok(stage.world.add_mishap(&group, mishap).await?),
    );
    steps.add(
        Change,
        "instances of group {string} are slow to shut down",
        "They stay listed as Terminating, and keep their nodes, as under a lifecycle hook.",
        async |stage, group: Name| Ok(stage.world.set_slow_to_shut_down(&group, true).await?),
    );
    steps.add(
        Change,
        "the cloud reclaims node {string}",
        "Ends its instance without warning, as with Spot. The group launches another if it can.",
        async |stage, node: Name| Ok(stage.world.reclaim_instance(&node).await?),
    );
    steps.add(
        Change,
        "someone detaches node {string}",
        "Takes its instance out of its group, which shrinks by one. The node keeps running.",
        async |stage, node: Name| Ok(stage.world.detach_instance(&node).await?),
    );
}

impl Word for Mishap {
    fn parse(word: &str) -> Result<Self, String> {
        match (word, word.strip_prefix("joins with the taint ")) {
            ("never joins", _) => Ok(Self::NeverJoins),
            ("joins unready", _) => Ok(Self::Unready),
            ("joins without its GPUs", _) => Ok(Self::WithoutGpus),
            (_, Some(taint)) => taint.trim_matches('"').parse().map(Self::Tainted),
            _ => Err("an instance `never joins`, `joins unready`, `joins without its GPUs` or `joins with the taint KEY:NoSchedule`".to_owned()),
        }
    }
}
