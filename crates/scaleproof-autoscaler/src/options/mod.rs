//! The command line. Flags that Cluster Autoscaler also has keep its names and defaults.
//!
//! A flag's second paragraph says how it differs from Cluster Autoscaler's, for the manual.

mod cloud_config;
mod foreign;
mod manual;
mod service;
mod settings;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgAction};
use scaleproof_fit::{Name, parse_duration};
use scaleproof_planner::Expander;

use self::cloud_config::CloudConfig;
pub(crate) use self::cloud_config::Endpoint;
use self::foreign::Foreign;
pub(crate) use self::manual::manual;
pub(crate) use self::service::{Address, Election, LogFormat, Service};
pub(crate) use self::values::{Bounds, TagQuery};
use self::values::{NamedGroup, expander, positive_duration, share, switch};

/// The heading of the flags that Cluster Autoscaler lacks.
const OWN: &str = "Beyond Cluster Autoscaler";

/// Scales a Kubernetes cluster's AWS Auto Scaling groups to fit its pods.
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "scaleproof-autoscaler", version, args_override_self = true, mut_args = as_in_go)]
pub struct Options {
    /// The kubeconfig to use instead of the inferred configuration
    #[arg(long, value_name = "PATH")]
    pub(crate) kubeconfig: Option<OsString>,
    /// A file whose ServiceOverride sections give the addresses of AWS services
    #[arg(long, value_name = "PATH", value_parser = CloudConfig::read)]
    pub(crate) cloud_config: Option<CloudConfig>,
    /// The namespace of the autoscaler's ConfigMaps and Lease
    #[arg(long, default_value = "kube-system")]
    pub(crate) namespace: String,
    /// The cluster's name, which marks created groups as its own
    #[arg(long, value_name = "NAME")]
    pub(crate) cluster_name: Option<String>,
    /// A group to manage, with its bounds; may be repeated
    ///
    /// The stricter of these bounds and the group's own applies, where Cluster Autoscaler asks AWS for sizes that it refuses.
    #[arg(long, value_name = "MIN:MAX:NAME")]
    pub(crate) nodes: Vec<NamedGroup>,
    /// Manage the groups that have all of these tags; may be repeated
    ///
    /// A group needs the tags of any one of these flags, not of all of them.
    #[arg(long, value_name = "asg:tag=KEY[=VALUE],...")]
    pub(crate) node_group_auto_discovery: Vec<TagQuery>,
    /// The time between two loops
    ///
    /// Groups are read in every loop, not once a minute. Waits that have no flag scale with it.
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = positive_duration)]
    pub(crate) scan_interval: Duration,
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
    ///
    /// A failed eviction or terminate starts it too.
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
    /// The most ordinary nodes being removed at once [default: 10]
    #[arg(long, value_name = "NODES")]
    max_scale_down_parallelism: Option<usize>,
    /// The older name of --max-scale-down-parallelism
    #[arg(long, value_name = "NODES")]
    max_empty_bulk_delete: Option<usize>,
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
    /// How long after its last failure a group's backoff starts again from the first
    #[arg(long, value_name = "DURATION", default_value = "3h", value_parser = parse_duration)]
    node_group_backoff_reset_timeout: Duration,
    /// Bounds on the cluster's cores
    #[arg(long, value_name = "MIN:MAX", default_value = "0:320000")]
    cores_total: Bounds,
    /// Bounds on the cluster's memory, in GiB
    #[arg(long, value_name = "MIN:MAX", default_value = "0:6400000")]
    memory_total: Bounds,
    /// How to choose among groups; each breaks the ties of the one before
    ///
    /// One of least-waste, most-pods, least-nodes, priority and random; price and grpc are refused. The last tie goes to the most pods and then to the first name, not to chance.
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
    /// By what share the memory of alike groups may differ
    #[arg(long, value_name = "SHARE", default_value = "0.015", value_parser = share)]
    memory_difference_ratio: f64,
    /// By what share their allocatable cpu and memory may differ
    #[arg(long, value_name = "SHARE", default_value = "0.05", value_parser = share)]
    max_allocatable_difference_ratio: f64,
    /// By what share the cpu and memory that daemon pods leave may differ
    #[arg(long, value_name = "SHARE", default_value = "0.05", value_parser = share)]
    max_free_difference_ratio: f64,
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
    ///
    /// No further two seconds are waited, nor thirty for a GPU pod.
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = parse_duration)]
    new_pod_scale_up_delay: Duration,
    /// Schedulers whose pods count before they are declared unschedulable
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    bypassed_scheduler_names: Vec<Name>,
    /// If any are given, the only schedulers whose pods get nodes
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    allowed_scheduler_names: Vec<Name>,
    /// Start a loop as soon as a pod is found unschedulable
    #[arg(long, default_value = "true")]
    pub(crate) frequent_loops_enabled: bool,
    /// Pods below this priority neither cause a scale-up nor keep a node
    #[arg(long, value_name = "PRIORITY", default_value = "-10", allow_negative_numbers = true)]
    expendable_pods_priority_cutoff: i32,
    /// A taint that a node has until it is ready; may be repeated
    #[arg(long, value_name = "KEY", visible_alias = "ignore-taint")]
    startup_taint: Vec<Name>,
    /// The beginning of such a taint's key; may be repeated
    #[arg(long, value_name = "PREFIX")]
    startup_taint_prefix: Vec<Name>,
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
    /// The age from which it no longer does
    ///
    /// Unless this is given, such a pod keeps its node for good, not for an hour. The other drain rules still apply to it afterwards.
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    blocking_system_pod_distruption_timeout: Option<Duration>,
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
    ///
    /// A removal that is abandoned lifts only a cordon of its own.
    #[arg(long, default_value = "true")]
    pub(crate) cordon_node_before_terminating: bool,
    /// How long an annotation can put off a terminate
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = parse_duration)]
    pub(crate) node_deletion_delay_timeout: Duration,
    /// The most soft taints added in one loop
    ///
    /// Those that are lifted do not count.
    #[arg(long, value_name = "NODES", default_value = "10")]
    max_bulk_soft_taint_count: usize,
    /// Keep a ConfigMap with the state of the cluster
    #[arg(long, default_value = "true")]
    pub(crate) write_status_configmap: bool,
    /// That ConfigMap's name
    #[arg(long, value_name = "NAME", default_value = "cluster-autoscaler-status")]
    pub(crate) status_config_map_name: String,
    /// Record an event again within five minutes of the same one
    #[arg(long, default_value = "false")]
    pub(crate) record_duplicated_events: bool,
    #[command(flatten)]
    pub(crate) service: Service,
    #[command(flatten)]
    pub(crate) election: Election,
    /// Log and serve the plan, and write nothing
    #[arg(long, default_value = "false", help_heading = OWN)]
    pub(crate) dry_run: bool,
    /// Serve the plan at /plan, as a dry run does; it names pods and nodes to anyone who can connect
    #[arg(long, default_value = "false", help_heading = OWN)]
    pub(crate) serve_plan: bool,
    /// The most AWS calls in one scan interval, after a first burst of as many
    #[arg(long, value_name = "CALLS", default_value = "100", help_heading = OWN)]
    pub(crate) aws_calls_per_scan: NonZeroU32,
    /// The most ordinary nodes held as unneeded at once [default: as many as can be removed in the
    /// unneeded time, plus one loop's worth]
    #[arg(long, value_name = "NODES", help_heading = OWN)]
    pub(crate) max_unneeded_nodes: Option<usize>,
    /// Create groups of these instance types for pods that no group fits
    #[arg(long, value_name = "TYPE,...", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    #[arg(requires_all = ["create_groups_launch_template", "cluster_name"], help_heading = OWN)]
    create_groups_instance_types: Vec<String>,
    /// The launch template of created groups
    #[arg(long, value_name = "NAME", requires = "create_groups_instance_types", help_heading = OWN)]
    pub(crate) create_groups_launch_template: Option<String>,
    /// The subnets of created groups [default: those of a managed group]
    #[arg(long, value_name = "ID,...", value_delimiter = ',', help_heading = OWN)]
    pub(crate) create_groups_subnets: Vec<String>,
    /// The maximum size of each created group
    #[arg(long, value_name = "NODES", default_value = "100", help_heading = OWN)]
    create_groups_max_size: u32,
    #[command(flatten)]
    _foreign: Foreign,
}

impl Options {
    /// What is wrong with flags that are each right alone.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        if self.creating_for() == Some("") {
            return Err("creating groups needs a --cluster-name that is not empty");
        }
        self.election.check()
    }
}

/// Makes a flag read as Go's do: a switch takes `--flag`, `--flag=true` or `--flag=0`, and `_` may
/// stand for `-`.
fn as_in_go(mut arg: Arg) -> Arg {
    if let Some(name) = arg.get_long().filter(|name| name.contains('-')).map(str::to_owned) {
        arg = arg.alias(name.replace('-', "_"));
    }
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    as_switch(arg.value_parser(switch))
}

fn as_switch(arg: Arg) -> Arg {
    let arg = arg.action(ArgAction::Set).value_name("BOOL");
    arg.num_args(0..=1).require_equals(true).default_missing_value("true")
}
