//! A plan as people read it: what would change, and why everything else would not.
//!
//! A loop removes only the nodes that have waited long enough. An outlook also lists the nodes
//! that will go if nothing changes.

mod table;

use std::collections::BTreeMap;
use std::error::Error;

use jiff::Timestamp;
use scaleproof_fit::Name;
use scaleproof_planner::{GiveUp, GroupCreation, Memory, Plan, ScaleUp, Snapshot, Unjoined};
use serde::Serialize;

pub(crate) use self::table::plain;

const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Table,
    Json,
    Yaml,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Outlook {
    version: u32,
    at: Timestamp,
    scale_ups: Vec<ScaleUp>,
    group_creations: Vec<GroupCreation>,
    give_ups: Vec<GiveUp>,
    unjoined: Vec<Unjoined>,
    group_deletions: Vec<Name>,
    pub(crate) removals: Vec<Going>,
    pub(crate) staying: Vec<NodeVerdict>,
    pub(crate) waiting: Vec<PodVerdict>,
    /// By node.
    pub(crate) explained: BTreeMap<Name, Vec<PodVerdict>>,
    pub(crate) gaps: Vec<Gap>,
}

#[derive(Serialize)]
pub(crate) struct Going {
    node: Name,
    group: Name,
    /// Those that would be evicted.
    pub(crate) pods: Vec<Name>,
    /// What it is still waiting for.
    #[serde(flatten)]
    why: Why,
}

#[derive(Serialize)]
pub(crate) struct NodeVerdict {
    pub(crate) node: Name,
    group: Option<Name>,
    #[serde(flatten)]
    pub(crate) why: Why,
}

#[derive(Serialize)]
pub(crate) struct PodVerdict {
    pub(crate) pod: Name,
    #[serde(flatten)]
    pub(crate) why: Why,
}

#[derive(Clone, Serialize)]
pub(crate) struct Why {
    /// For programs.
    pub(crate) reason: &'static str,
    pub(crate) message: String,
}

/// Something that a dump lacks.
#[derive(Serialize)]
pub(crate) struct Gap {
    pub(crate) problem: String,
    pub(crate) remedy: String,
}

impl Why {
    fn of<'a, T: ToString>(reason: &'a T) -> Self
    where
        &'a T: Into<&'static str>,
    {
        Self { reason: reason.into(), message: reason.to_string() }
    }
}

impl Outlook {
    /// `memory` is as the making of `plan` left it.
    pub(crate) fn new(plan: &Plan, snapshot: &Snapshot, memory: &Memory, now: Timestamp) -> Self {
        let mut staying = plan.staying.clone();
        let mut removals = Vec::new();
        for (unit, verdict) in memory.criteria.removable_in_time(now) {
            for member in &unit.nodes {
                let node = member.node.name().clone();
                let why = match (&verdict, staying.remove(&node)) {
                    (_, None) => Why { reason: "due", message: "it can go now".to_owned() },
                    (Ok(()), Some(stay)) => Why::of(&stay),
                    (Err(stay), Some(_)) => {
                        staying.insert(node, stay.clone());
                        continue;
                    }
                };
                let (group, pods) = (unit.group.clone(), member.pods.clone());
                removals.push(Going { node, group, pods, why });
            }
        }
        let groups: BTreeMap<_, _> = (snapshot.groups.iter())
            .flat_map(|group| group.instances.iter().map(|instance| (&instance.id, &group.name)))
            .collect();
        let staying = snapshot.nodes.iter().filter_map(|node| {
            let group = node.instance.as_ref().and_then(|id| groups.get(id).copied().cloned());
            Some(NodeVerdict {
                node: node.name().clone(),
                group,
                why: Why::of(staying.get(node.name())?),
            })
        });
        let explained =
            plan.explained.iter().map(|(node, fates)| (node.clone(), pod_verdicts(fates)));
        Self {
            version: FORMAT_VERSION,
            at: now,
            scale_ups: plan.scale_ups.clone(),
            group_creations: plan.group_creations.clone(),
            give_ups: plan.give_ups.clone(),
            unjoined: plan.unjoined.clone(),
            group_deletions: plan.group_deletions.clone(),
            removals,
            staying: staying.collect(),
            waiting: pod_verdicts(&plan.waiting),
            explained: explained.collect(),
            gaps: Vec::new(),
        }
    }

    pub(crate) fn render(&self, format: Format) -> Result<String, Box<dyn Error>> {
        Ok(match format {
            Format::Table => table::render(self)?,
            Format::Json => serde_json::to_string_pretty(self)? + "\n",
            Format::Yaml => serde_saphyr::to_string(self)?,
        })
    }

    /// Each change, in words that follow "would".
    pub(crate) fn intentions(&self) -> Vec<String> {
        let removals = self.removals.iter().map(|Going { node, group, pods, why }| {
            let when = if why.reason == "due" { "now" } else { "in time" };
            format!(
                "remove the node {node} of {group} {when}, evicting {}",
                counted(pods.len(), "pod")
            )
        });
        let changes =
            self.group_changes().map(|[group, change]| format!("change {group}: {change}"));
        changes.chain(removals).collect()
    }

    /// Each with its group.
    fn group_changes(&self) -> impl Iterator<Item = [String; 2]> {
        let grown = self.scale_ups.iter().map(|ScaleUp { group, from, to, pods }| {
            (
                group,
                format!(
                    "grow from {from} to {}, for {}",
                    counted(*to, "node"),
                    counted(*pods, "pod")
                ),
            )
        });
        let created = self.group_creations.iter().map(|new| {
            let GroupCreation { group, instance_type, desired, pods, .. } = new;
            (
                group,
                format!(
                    "create with {} of {instance_type}, for {}",
                    counted(*desired, "node"),
                    counted(*pods, "pod")
                ),
            )
        });
        let lowered = self.give_ups.iter().map(|GiveUp { group, from, to, .. }| {
            (group, format!("lower from {from} to {to}, giving up what has not launched"))
        });
        let ended = self.unjoined.iter().map(|Unjoined { group, instance, .. }| {
            (group, format!("terminate {instance}, which never joined"))
        });
        let deleted =
            self.group_deletions.iter().map(|group| (group, "delete, being empty".into()));
        (grown.chain(created).chain(lowered).chain(ended).chain(deleted))
            .map(|(group, change)| [group.to_string(), change])
    }
}

fn counted(count: impl ToString, noun: &str) -> String {
    match count.to_string() {
        one if one == "1" => format!("1 {noun}"),
        several => format!("{several} {noun}s"),
    }
}

fn pod_verdicts<'a, T: ToString + 'a>(
    reasons: impl IntoIterator<Item = (&'a Name, &'a T)>,
) -> Vec<PodVerdict>
where
    &'a T: Into<&'static str>,
{
    BTreeMap::from_iter(reasons)
        .into_iter()
        .map(|(pod, reason)| PodVerdict { pod: pod.clone(), why: Why::of(reason) })
        .collect()
}
