//! The command line. Flags that Cluster Autoscaler also has keep its names and defaults.

mod values;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction};
use scaleproof_fit::{Name, parse_duration};
use scaleproof_planner::{Creation, DrainPolicy, Expander, GrowthPolicy, Likeness, Settings};

pub(crate) use self::values::{Bounds, TagQuery};
use self::values::{NamedGroup, expander, positive_duration, share};

/// Scales a Kubernetes cluster's AWS Auto Scaling groups to fit its pods.
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "scaleproof-autoscaler", version, args_override_self = true, mut_args = as_in_go)]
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
    /// How much of the time to join a node may spend registered but unready
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = positive_duration)]
    max_node_startup_time: Duration,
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
    /// How to choose among groups; each breaks the ties of the one before
    #[arg(long, value_name = "NAME,...", default_value = "least-waste", value_delimiter = ',', value_parser = expander, action = ArgAction::Set)]
    pub(crate) expander: Vec<Expander>,
    /// Share a scale-up among groups that are alike
    #[arg(long, default_value = "false")]
    balance_similar_node_groups: bool,
    /// A label in which alike groups may differ; may be repeated
    #[arg(long, value_name = "KEY", conflicts_with = "balancing_label")]
    balancing_ignore_label: Vec<Name>,
    /// Groups are alike if they agree in these labels alone; may be repeated
    #[arg(long, value_name = "KEY")]
    balancing_label: Vec<Name>,
    /// The most nodes in the cluster, or 0 for no limit
    #[arg(long, value_name = "NODES", default_value = "0")]
    max_nodes_total: u32,
    /// The most nodes in one order, or 0 for no limit
    #[arg(long, value_name = "NODES", default_value = "1000")]
    max_nodes_per_scaleup: u32,
    /// Raise a group that is below its minimum
    #[arg(long, default_value = "false")]
    enforce_node_group_min_size: bool,
    /// Scale up although the cluster has no ready node
    #[arg(long, default_value = "true")]
    scale_up_from_zero: bool,
    /// How old a pod must be to cause a scale-up
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = parse_duration)]
    new_pod_scale_up_delay: Duration,
    /// Schedulers whose pods count before they are declared unschedulable
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    bypassed_scheduler_names: Vec<Name>,
    /// Pods below this priority neither cause a scale-up nor keep a node
    #[arg(long, value_name = "PRIORITY", default_value = "-10", allow_negative_numbers = true)]
    expendable_pods_priority_cutoff: i32,
    /// A taint that a node has until it is ready; may be repeated
    #[arg(long, value_name = "KEY", alias = "ignore-taint")]
    startup_taint: Vec<Name>,
    /// A taint that new nodes will lack; may be repeated
    #[arg(long, value_name = "KEY")]
    status_taint: Vec<Name>,
    /// This many unready nodes never stop scaling
    #[arg(long, value_name = "NODES", default_value = "3")]
    ok_total_unready_count: usize,
    /// Nor does this percentage of all nodes
    #[arg(long, value_name = "PERCENT", default_value = "45")]
    max_total_unready_percentage: f64,
    /// Remove nodes
    #[arg(long, default_value = "true")]
    scale_down_enabled: bool,
    /// Remove unready nodes
    #[arg(long, default_value = "true")]
    scale_down_unready_enabled: bool,
    /// The largest requested share of GPUs at which a node that has any can be unneeded
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = share)]
    scale_down_gpu_utilization_threshold: f64,
    /// Leave daemon pods out of utilisation
    #[arg(long, default_value = "false")]
    ignore_daemonsets_utilization: bool,
    /// Leave mirror pods out of utilisation
    #[arg(long, default_value = "false")]
    ignore_mirror_pods_utilization: bool,
    /// A pause in node removal binds only the group that caused it
    #[arg(long, default_value = "false")]
    scale_down_delay_type_local: bool,
    /// A pod in kube-system without a budget keeps its node
    #[arg(long, default_value = "true")]
    skip_nodes_with_system_pods: bool,
    /// A pod with local storage keeps its node
    #[arg(long, default_value = "true")]
    skip_nodes_with_local_storage: bool,
    /// A pod whose controller is not of a built-in kind keeps its node
    #[arg(long, default_value = "true")]
    skip_nodes_with_custom_controller_pods: bool,
    /// A pod whose replica set is smaller than this keeps its node
    #[arg(long, value_name = "PODS", default_value = "0")]
    min_replica_count: i32,
    /// Evict daemon pods from a node that is drained
    #[arg(long, default_value = "true")]
    daemonset_eviction_for_occupied_nodes: bool,
    /// Evict daemon pods from an empty node
    #[arg(long, default_value = "false")]
    daemonset_eviction_for_empty_nodes: bool,
    /// Cordon a node as it is marked for removal
    #[arg(long, default_value = "true")]
    pub(crate) cordon_node_before_terminating: bool,
    /// How long an annotation can put off a terminate
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration)]
    pub(crate) node_deletion_delay_timeout: Duration,
    /// The most soft taints added in one loop
    #[arg(long, value_name = "NODES", default_value = "10")]
    max_bulk_soft_taint_count: usize,
    /// Keep a ConfigMap with the state of the cluster
    #[arg(long, default_value = "true")]
    pub(crate) write_status_configmap: bool,
    /// That ConfigMap's name
    #[arg(long, value_name = "NAME", default_value = "cluster-autoscaler-status")]
    pub(crate) status_config_map_name: String,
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
            gpu_utilization_threshold: self.scale_down_gpu_utilization_threshold,
            ignore_daemon_utilization: self.ignore_daemonsets_utilization,
            ignore_mirror_utilization: self.ignore_mirror_pods_utilization,
            scale_down: self.scale_down_enabled,
            remove_unready: self.scale_down_unready_enabled,
            drain: DrainPolicy {
                keep_system_pods: self.skip_nodes_with_system_pods,
                keep_local_storage: self.skip_nodes_with_local_storage,
                keep_custom_controller_pods: self.skip_nodes_with_custom_controller_pods,
                min_replicas: self.min_replica_count,
                evict_daemons_when_occupied: self.daemonset_eviction_for_occupied_nodes,
                evict_daemons_when_empty: self.daemonset_eviction_for_empty_nodes,
            },
            growth: self.growth(),
            expendable_below: self.expendable_pods_priority_cutoff,
            startup_taints: self.startup_taint.clone(),
            status_taints: self.status_taint.clone(),
            tolerated_unready: self.ok_total_unready_count,
            tolerated_unready_percent: self.max_total_unready_percentage,
            local_cooldowns: self.scale_down_delay_type_local,
            max_soft_marks: self.max_bulk_soft_taint_count,
            delay_after_add: self.scale_down_delay_after_add,
            delay_after_delete: self.scale_down_delay_after_delete,
            delay_after_failure: self.scale_down_delay_after_failure,
            provision_time: self.max_node_provision_time,
            startup_time: self.max_node_startup_time,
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

    fn growth(&self) -> GrowthPolicy {
        let limit = |nodes: u32| (nodes > 0).then_some(nodes);
        let likeness = match self.balancing_label.as_slice() {
            [] => Likeness::SizeAndLabelsExcept(self.balancing_ignore_label.clone()),
            keys => Likeness::Labels(keys.to_vec()),
        };
        GrowthPolicy {
            pod_delay: self.new_pod_scale_up_delay,
            bypassed_schedulers: self.bypassed_scheduler_names.clone(),
            expanders: self.expander.clone(),
            balance: self.balance_similar_node_groups.then_some(likeness),
            max_order: limit(self.max_nodes_per_scaleup).unwrap_or(u32::MAX),
            max_nodes: limit(self.max_nodes_total),
            enforce_minimum: self.enforce_node_group_min_size,
            from_nothing: self.scale_up_from_zero,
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

/// Makes a switch take `--flag`, `--flag=true` and `--flag=false`.
fn as_in_go(arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    let arg = arg.action(ArgAction::Set).value_name("BOOL");
    arg.num_args(0..=1).require_equals(true).default_missing_value("true")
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
    fn switches_are_written_as_in_go() {
        for (flags, on) in [("", false), ("=true", true), ("=false", false), (" ", true)] {
            let flags = if flags.is_empty() {
                String::new()
            } else {
                format!("--enforce-node-group-min-size{flags}")
            };
            assert_eq!(parse(&flags).unwrap().settings().growth.enforce_minimum, on, "{flags}");
        }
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
