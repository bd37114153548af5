//! Steps that stage groups and instances.

use scaleproof_world::cloud::{InstanceType, Launches};
use scaleproof_world::staging::GroupSpec;
use scaleproof_world::trace::{Event, GroupFact};

use super::Role::Change;
use super::Vocabulary;
use super::arguments::{Name, Word};
use super::tables::{FromRow, Row, Table};
use super::workloads::keep_busy;
use crate::profile::{GroupTrait, Values};
use crate::source::variant;
use crate::stage::Stage;
use crate::verdict::{Outcome, Verdict};

pub(super) const DEFAULT_TYPE: &str = "m5.xlarge";
const DEFAULT_MAX: usize = 10;

pub(super) fn define(steps: &mut Vocabulary) {
    steps.add(
        Change,
        "the groups:",
        "Adds Auto Scaling groups with their nodes, from a table.",
        async |stage, Table(groups): Table<StagedGroup>| {
            for group in groups {
                add_group(stage, group).await?;
            }
            Ok(())
        },
    );
    steps.add(
        Change,
        "the launch template {string}",
        "Adds a launch template.",
        async |stage, name: Name| {
            let instance_type = Word::parse(DEFAULT_TYPE).map_err(Verdict::cannot_stage)?;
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
}

#[derive(Clone)]
struct StagedGroup {
    size: GroupFact,
    instance_type: &'static InstanceType,
    nodes: usize,
    busy: usize,
    launches: Launches,
    kind: Kind,
}

/// What a group is to the subject.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
enum Kind {
    Ordinary,
    Atomic,
    /// Tagged as the subject tags the groups that it creates.
    Owned,
    /// Tagged as the same autoscaler in another cluster would tag it.
    OwnedElsewhere,
    Unmanaged,
}

impl Word for Kind {
    fn parse(word: &str) -> Result<Self, String> {
        variant("kind of group", word)
    }
}

impl FromRow for StagedGroup {
    const COLUMNS: &[&str] =
        &["name", "type", "min", "max", "desired", "nodes", "busy", "launches", "kind"];

    fn from_row(row: &Row) -> Result<Self, String> {
        let nodes = row.get("nodes")?.unwrap_or(0);
        let desired = row.get("desired")?.unwrap_or(nodes);
        let (min, max) =
            (row.get("min")?.unwrap_or(0), row.get("max")?.unwrap_or(DEFAULT_MAX.max(desired)));
        let busy = row.get("busy")?.unwrap_or(0);
        if !(min..=max).contains(&desired) {
            return Err(format!(
                "the desired capacity, {desired}, is not between min {min} and max {max}"
            ));
        }
        if busy > nodes || nodes > desired {
            return Err(format!(
                "busy ({busy}) cannot exceed nodes ({nodes}), nor nodes desired ({desired})"
            ));
        }
        Ok(Self {
            size: GroupFact { name: row.require::<Name>("name")?.to_string(), min, max, desired },
            instance_type: row.get("type")?.map_or_else(|| Word::parse(DEFAULT_TYPE), Ok)?,
            nodes,
            busy,
            launches: row.get("launches")?.unwrap_or(Launches::Succeed),
            kind: row.get("kind")?.unwrap_or(Kind::Ordinary),
        })
    }
}

async fn add_group(stage: &mut Stage, group: StagedGroup) -> Outcome {
    let StagedGroup { size, instance_type, nodes, busy, launches, kind } = group;
    let here = stage.values();
    let tags = match kind {
        Kind::Ordinary => stage.tags(GroupTrait::Managed, &here)?,
        Kind::Atomic => {
            [stage.tags(GroupTrait::Managed, &here)?, stage.tags(GroupTrait::Atomic, &here)?]
                .concat()
        }
        Kind::Owned => stage.tags(GroupTrait::Owned, &here)?,
        Kind::OwnedElsewhere => {
            stage.tags(GroupTrait::Owned, &Values { cluster_name: "elsewhere", ..here })?
        }
        Kind::Unmanaged => Vec::new(),
    };
    let name = size.name.clone();
    if matches!(kind, Kind::Ordinary | Kind::Atomic) {
        if stage.is_running() {
            return Err(Verdict::cannot_stage(format!(
                "the autoscaler is running, and so cannot be told of group {name}"
            )));
        }
        stage.configured_groups.push(size.clone());
    }
    if matches!(kind, Kind::Ordinary | Kind::Atomic | Kind::Owned) {
        stage.world.record(Event::Entrusted { group: name.clone(), owned: kind == Kind::Owned });
    }
    stage
        .world
        .add_group(GroupSpec {
            size,
            instance_type,
            nodes,
            launches,
            tags: tags.into_iter().collect(),
        })
        .await?;
    keep_busy(
        stage,
        format!("{name}-load"),
        (1..=busy).map(|number| format!("{name}-{number}")).collect(),
    )
    .await
}
