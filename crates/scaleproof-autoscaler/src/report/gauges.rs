//! The metrics that describe the latest good loop. They are worked out when they are asked for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use scaleproof_planner::{Group, Health, OWNER_TAG, Setback, Settings, Stay, Wait};

use super::Scan;
use super::monitor::Latest;
use super::status::error_code;

pub(super) struct Gauges {
    pub(super) latest: Arc<Mutex<Latest>>,
    pub(super) settings: Settings,
    pub(super) per_group: bool,
}

type Sample<'a> = (Vec<(&'a str, &'a str)>, f64);

struct Writer<'a>(DescriptorEncoder<'a>);

impl Writer<'_> {
    fn many<'s>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = Sample<'s>>,
    ) -> fmt::Result {
        let mut metric = self.0.encode_descriptor(name, help, None, MetricType::Gauge)?;
        samples
            .into_iter()
            .try_for_each(|(labels, value)| metric.encode_family(&labels)?.encode_gauge(&value))
    }

    fn by<'s>(
        &mut self,
        name: &str,
        help: &str,
        label: &'s str,
        values: impl IntoIterator<Item = (&'s str, f64)>,
    ) -> fmt::Result {
        self.many(name, help, values.into_iter().map(|(each, value)| (vec![(label, each)], value)))
    }

    fn one(&mut self, name: &str, help: &str, value: impl Into<f64>) -> fmt::Result {
        self.0.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value.into())
    }
}

impl Collector for Gauges {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let (latest, mut out) = (self.latest.lock(), Writer(encoder));
        out.one(
            "missing_permissions_count",
            "Permissions found lacking",
            latest.missing.len() as f64,
        )?;
        let Some(scan) = &latest.scan else { return Ok(()) };
        nodes(&mut out, scan)?;
        self.limits(&mut out, scan)?;
        if self.per_group {
            groups(&mut out, scan)?;
        }
        Ok(())
    }
}

fn nodes(out: &mut Writer<'_>, Scan { plan, deletions, .. }: &Scan) -> fmt::Result {
    let health = &plan.status.cluster;
    out.one("cluster_safe_to_autoscale", "Whether enough nodes are ready", !health.unhealthy)?;
    let states = [
        ("ready", health.ready + health.draining),
        ("unready", health.unready),
        ("notStarted", health.starting),
        ("unregistered", health.unregistered),
        ("longUnregistered", health.long_unregistered),
    ];
    out.by(
        "nodes_count",
        "Nodes in each state",
        "state",
        states.map(|(state, n)| (state, n as f64)),
    )?;

    let (mut pods, mut kept) = (BTreeMap::from([("unschedulable", 0.0)]), BTreeMap::new());
    for wait in plan.waiting.values() {
        let kind = if *wait == Wait::Scheduler { "scheduler_unprocessed" } else { "unschedulable" };
        *pods.entry(kind).or_default() += 1.0;
    }
    out.by("unschedulable_pods_count", "Pods without a node", "type", pods)?;
    for stay in plan.staying.values().filter(|stay| !matches!(stay, Stay::Leaving)) {
        *kept.entry(stay.into()).or_default() += 1.0;
    }
    out.by("unremovable_nodes_count", "Nodes that stay, by reason", "reason", kept)?;
    out.one(
        "unneeded_nodes_count",
        "Nodes whose pods all fit elsewhere",
        health.candidates as f64,
    )?;
    out.one("pending_node_deletions", "Removals in flight", *deletions as f64)?;
    out.one("scale_down_in_cooldown", "Whether node removal is paused", plan.cooldown.is_some())
}

impl Gauges {
    fn limits(&self, out: &mut Writer<'_>, Scan { plan, groups, .. }: &Scan) -> fmt::Result {
        let created = groups.iter().filter(|group| group.tags.contains_key(OWNER_TAG)).count();
        let kinds =
            [("autoscaled", (groups.len() - created) as f64), ("autoprovisioned", created as f64)];
        out.by("node_groups_count", "Managed groups", "node_group_type", kinds)?;
        let in_groups: f64 = groups.iter().map(|group| f64::from(group.max)).sum();
        let most =
            self.settings.growth.max_nodes.map_or(in_groups, |most| in_groups.min(most.into()));
        out.one("max_nodes_count", "The most nodes that the groups and the flags allow", most)?;
        let (cores, memory) = (self.settings.cpu_milli_total, self.settings.memory_total);
        out.one(
            "cluster_cpu_current_cores",
            "Cores of all nodes",
            plan.status.cpu_milli as f64 / 1e3,
        )?;
        let bounds = [("minimum", cores.min as f64 / 1e3), ("maximum", cores.max as f64 / 1e3)];
        out.by("cpu_limits_cores", "Bounds on the cores", "direction", bounds)?;
        out.one("cluster_memory_current_bytes", "Memory of all nodes", plan.status.memory as f64)?;
        let bounds = [("minimum", memory.min as f64), ("maximum", memory.max as f64)];
        out.by("memory_limits_bytes", "Bounds on the memory", "direction", bounds)
    }
}

fn groups(out: &mut Writer<'_>, Scan { plan, groups, .. }: &Scan) -> fmt::Result {
    type Measure = fn(&Group, &Health) -> f64;
    let all = groups.iter().filter_map(|group| Some((group, plan.status.groups.get(&group.name)?)));
    let measures: [(_, _, Measure); 4] = [
        ("node_group_min_count", "A group's minimum", |group, _| group.min.into()),
        ("node_group_max_count", "A group's maximum", |group, _| group.max.into()),
        ("node_group_target_count", "A group's desired capacity", |group, _| group.desired.into()),
        ("node_group_healthiness", "Whether enough of a group is ready", |_, health| {
            (!health.unhealthy).into()
        }),
    ];
    for (name, help, measure) in measures {
        let values = all.clone().map(|(group, health)| (&*group.name, measure(group, health)));
        out.by(name, help, "node_group", values)?;
    }
    let backoffs = all.flat_map(|(group, health)| {
        [Setback::Refused, Setback::LaunchFailed, Setback::TimedOut].map(|setback| {
            let labels = vec![("node_group", &*group.name), ("reason", error_code(setback))];
            (labels, (health.backoff == Some(setback)).into())
        })
    });
    out.many("node_group_backoff_status", "Whether a group is backed off for this reason", backoffs)
}

impl fmt::Debug for Gauges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gauges").finish_non_exhaustive()
    }
}
