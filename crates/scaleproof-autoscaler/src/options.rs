//! The command line. Flags that Cluster Autoscaler also has keep its names and defaults.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use scaleproof_fit::parse_duration;
use scaleproof_planner::{Creation, Limits, Settings};

/// Scales a Kubernetes cluster's AWS Auto Scaling groups to fit its pods.
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "scaleproof-autoscaler", version, args_override_self = true)]
pub struct Options {
    /// The kubeconfig to use instead of the inferred configuration
    #[arg(long, value_name = "PATH")]
    pub kubeconfig: Option<PathBuf>,
    /// The namespace of the autoscaler's own ConfigMap
    #[arg(long, default_value = "kube-system")]
    pub(crate) namespace: String,
    /// The cluster's name, which marks created groups as its own
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) cluster_name: Option<String>,
    /// A group to manage, with its bounds; may be repeated
    #[arg(long, value_name = "MIN:MAX:NAME")]
    pub(crate) nodes: Vec<NamedGroup>,
    /// Manage the groups that have all of these tags; may be repeated
    #[arg(long, value_name = "asg:tag=KEY[=VALUE],...")]
    pub(crate) node_group_auto_discovery: Vec<TagQuery>,
    /// The time between two loops
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = positive_duration)]
    scan_interval: Duration,
    /// How long a ready node must be unneeded before it is removed
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    scale_down_unneeded_time: Duration,
    /// How long an unready node must be unneeded before it is removed
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = parse_duration)]
    scale_down_unready_time: Duration,
    /// The largest requested share of cpu or memory at which a node can be unneeded
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = share)]
    scale_down_utilization_threshold: f64,
    /// The pause in node removal after a scale-up
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = parse_duration)]
    scale_down_delay_after_add: Duration,
    /// The pause in node removal after a removal starts
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = parse_duration)]
    scale_down_delay_after_delete: Duration,
    /// The pause in node removal after a removal fails
    #[arg(long, value_name = "DURATION", default_value = "3m", value_parser = parse_duration)]
    scale_down_delay_after_failure: Duration,
    /// How long an instance may take to launch, and then to join the cluster
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = positive_duration)]
    pub(crate) max_node_provision_time: Duration,
    /// The wait between tainting a node and checking its pods again
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = parse_duration)]
    pub(crate) node_delete_delay_after_taint: Duration,
    /// The most ordinary nodes being removed at once
    #[arg(long, value_name = "NODES", default_value = "10")]
    max_scale_down_parallelism: usize,
    /// The most ordinary nodes being drained at once
    #[arg(long, value_name = "NODES", default_value = "1")]
    max_drain_parallelism: usize,
    /// The longest grace period that an evicted pod gets
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    pub(crate) max_graceful_termination_sec: u32,
    /// How long refused evictions are retried
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration)]
    pub(crate) max_pod_eviction_time: Duration,
    /// A group's first backoff after it fails to grow
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration)]
    initial_node_group_backoff_duration: Duration,
    /// A group's longest backoff
    #[arg(long, value_name = "DURATION", default_value = "30m", value_parser = parse_duration)]
    max_node_group_backoff_duration: Duration,
    /// Bounds on the cluster's cores
    #[arg(long, value_name = "MIN:MAX", default_value = "0:320000")]
    cores_total: Bounds,
    /// Bounds on the cluster's memory, in GiB
    #[arg(long, value_name = "MIN:MAX", default_value = "0:6400000")]
    memory_total: Bounds,
    /// The most ordinary nodes held as unneeded at once [default: as many as can be removed in the
    /// unneeded time, plus one loop's worth]
    #[arg(long, value_name = "NODES")]
    max_unneeded_nodes: Option<usize>,
    /// Create groups of these instance types for pods that no group fits
    #[arg(long, value_name = "TYPE,...", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    #[arg(requires_all = ["create_groups_launch_template", "cluster_name"])]
    create_groups_instance_types: Vec<String>,
    /// The launch template of created groups
    #[arg(long, value_name = "NAME", requires = "create_groups_instance_types")]
    pub(crate) create_groups_launch_template: Option<String>,
    /// The subnets of created groups [default: those of a managed group]
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    pub(crate) create_groups_subnets: Vec<String>,
    /// The maximum size of each created group
    #[arg(long, value_name = "NODES", default_value = "100")]
    create_groups_max_size: u32,
}

impl Options {
    pub(crate) fn settings(&self) -> Settings {
        let mut instance_types: Vec<_> =
            self.create_groups_instance_types.iter().map(|t| t.as_str().into()).collect();
        instance_types.sort();
        instance_types.dedup();
        Settings {
            scan_interval: self.scan_interval,
            unneeded_time: self.scale_down_unneeded_time,
            unready_time: self.scale_down_unready_time,
            utilization_threshold: self.scale_down_utilization_threshold,
            delay_after_add: self.scale_down_delay_after_add,
            delay_after_delete: self.scale_down_delay_after_delete,
            delay_after_failure: self.scale_down_delay_after_failure,
            provision_time: self.max_node_provision_time,
            max_removals: self.max_scale_down_parallelism,
            max_drains: self.max_drain_parallelism,
            max_unneeded_nodes: self.max_unneeded_nodes.unwrap_or_else(|| self.default_cap()),
            initial_backoff: self.initial_node_group_backoff_duration,
            max_backoff: self.max_node_group_backoff_duration,
            cpu_milli_total: self.cores_total.times(1000),
            memory_total: self.memory_total.times(1 << 30),
            creation: self.creating_for().map(|cluster_name| Creation {
                cluster_name: cluster_name.to_owned(),
                instance_types,
                max_size: self.create_groups_max_size,
            }),
        }
    }

    /// The cluster's name, if group creation is enabled.
    pub(crate) fn creating_for(&self) -> Option<&str> {
        self.create_groups_launch_template.as_ref().and(self.cluster_name.as_deref())
    }

    /// Just enough unneeded nodes to keep removals running at full parallelism.
    fn default_cap(&self) -> usize {
        let scans = self.scale_down_unneeded_time.as_nanos() / self.scan_interval.as_nanos().max(1);
        usize::try_from(scans.max(1) + 1)
            .unwrap_or(usize::MAX)
            .saturating_mul(self.max_scale_down_parallelism)
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) min: u32,
    pub(crate) max: u32,
}

impl Bounds {
    fn times(self, unit: i64) -> Limits {
        Limits {
            min: unit.saturating_mul(self.min.into()),
            max: unit.saturating_mul(self.max.into()),
        }
    }
}

impl FromStr for Bounds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':').map(|(min, max)| (min.parse(), max.parse())) {
            Some((Ok(min), Ok(max))) if min <= max => Ok(Self { min, max }),
            Some((Ok(_), Ok(_))) => Err("the minimum is above the maximum"),
            _ => Err("expected MIN:MAX in whole numbers"),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct NamedGroup {
    pub(crate) name: String,
    pub(crate) bounds: Bounds,
}

impl FromStr for NamedGroup {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.rsplit_once(':') {
            Some((bounds, name)) if bounds.contains(':') && !name.is_empty() => {
                Ok(Self { name: name.to_owned(), bounds: bounds.parse()? })
            }
            _ => Err("expected MIN:MAX:NAME"),
        }
    }
}

/// Tags that a group must all have. A key without a value accepts any.
#[derive(Debug, Clone)]
pub(crate) struct TagQuery(pub(crate) Vec<(String, Option<String>)>);

impl FromStr for TagQuery {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let tags = text.strip_prefix("asg:tag=").ok_or("expected asg:tag=KEY[=VALUE],...")?;
        let tags = tags.split(',').map(|tag| match tag.split_once('=').unwrap_or((tag, "")) {
            ("", _) => Err("a tag has no key"),
            (key, value) => Ok((key.to_owned(), (!value.is_empty()).then(|| value.to_owned()))),
        });
        tags.collect::<Result<_, _>>().map(Self)
    }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    match parse_duration(text) {
        Ok(Duration::ZERO) => Err("must be longer than zero".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    (text.parse().ok())
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn parse(flags: &str) -> Result<Options, clap::Error> {
        Options::try_parse_from(["autoscaler"].into_iter().chain(flags.split_whitespace()))
    }

    #[test]
    fn the_default_cap_follows_the_timers() {
        for (flags, cap) in [
            ("", 610),
            ("--max-scale-down-parallelism=1 --scale-down-unneeded-time=0", 2),
            ("--max-unneeded-nodes=7 --max-unneeded-nodes=500", 500),
        ] {
            assert_eq!(parse(flags).unwrap().settings().max_unneeded_nodes, cap, "{flags}");
        }
    }

    #[test]
    fn creation_is_off_until_asked_for() {
        assert!(parse("--cluster-name=c").unwrap().settings().creation.is_none());
        let flags = "--cluster-name=c --create-groups-launch-template=t --create-groups-instance-types=b,a,b";
        let creation = parse(flags).unwrap().settings().creation.unwrap();
        assert_eq!(creation.instance_types, ["a".into(), "b".into()]);
    }

    #[test]
    fn bad_values_are_refused() {
        for flags in [
            "--nodes=3:1:a",
            "--nodes=1:a",
            "--nodes=1:3:",
            "--scan-interval=0",
            "--scale-down-unneeded-time=10",
            "--scale-down-utilization-threshold=NaN",
            "--cores-total=-1:4",
            "--node-group-auto-discovery=asg:tag=",
            "--node-group-auto-discovery=mig:namePrefix=a",
            "--create-groups-launch-template=t --create-groups-instance-types=a",
            "--cluster-name=c --create-groups-instance-types=a",
        ] {
            assert!(parse(flags).is_err(), "{flags}");
        }
    }
}
