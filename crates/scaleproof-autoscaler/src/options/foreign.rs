//! The flags of Cluster Autoscaler 1.26 to 1.36 that set nothing here.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use scaleproof_fit::parse_duration;

use self::Treatment::{Accepted, AcceptedSwitch, Only};
use super::as_switch;
use super::values::switch;

pub(super) const ACCEPTED: &str = "Accepted, with no effect";
pub(super) const REFUSED: &str = "Refused, except with the default shown";

#[derive(Clone, Copy)]
enum Treatment {
    Accepted,
    AcceptedSwitch,
    /// Any other value asks for behaviour that is lacking.
    Only(&'static str),
}

/// Flags with one reason for their treatment.
const FLAGS: &[(&str, &[(&str, Treatment)])] = &[
    (
        "The log goes to standard error",
        &[
            ("add-dir-header", AcceptedSwitch),
            ("alsologtostderr", AcceptedSwitch),
            ("alsologtostderrthreshold", Accepted),
            ("legacy-stderr-threshold-behavior", AcceptedSwitch),
            ("log-backtrace-at", Accepted),
            ("log-dir", Accepted),
            ("log-file", Accepted),
            ("log-file-max-size", Accepted),
            ("log-flush-frequency", Accepted),
            ("log-json-info-buffer-size", Accepted),
            ("log-json-split-stream", AcceptedSwitch),
            ("log-text-info-buffer-size", Accepted),
            ("log-text-split-stream", AcceptedSwitch),
            ("logtostderr", AcceptedSwitch),
            ("one-output", AcceptedSwitch),
            ("skip-headers", AcceptedSwitch),
            ("skip-log-headers", AcceptedSwitch),
            ("stderrthreshold", Accepted),
            ("vmodule", Accepted),
        ],
    ),
    (
        "There is no such page or metric",
        &[
            ("debugging-snapshot-enabled", AcceptedSwitch),
            ("max-node-skip-eval-time-tracker-enabled", AcceptedSwitch),
            ("node-removal-latency-tracking-enabled", AcceptedSwitch),
            ("profiling", AcceptedSwitch),
            ("scaleup-simulation-for-skipped-node-groups-enabled", AcceptedSwitch),
        ],
    ),
    (
        "The client speaks JSON, with at most 32 calls in flight for an action",
        &[
            ("kube-api-content-type", Accepted),
            ("kube-client-burst", Accepted),
            ("kube-client-qps", Accepted),
            ("max-bulk-soft-taint-time", Accepted),
            ("user-agent", Accepted),
        ],
    ),
    (
        "Every loop examines every pod and candidate, with no time limit",
        &[
            ("cluster-snapshot-parallelism", Accepted),
            ("fastpath-binpacking-enabled", AcceptedSwitch),
            ("max-binpacking-time", Accepted),
            ("max-nodegroup-binpacking-duration", Accepted),
            ("parallel-drain", AcceptedSwitch),
            ("predicate-parallelism", Accepted),
            ("scale-down-candidates-pool-min-count", Accepted),
            ("scale-down-candidates-pool-ratio", Accepted),
            ("scale-down-non-empty-candidates-count", Accepted),
            ("scale-down-simulation-timeout", Accepted),
            ("unremovable-node-recheck-timeout", Accepted),
        ],
    ),
    (
        "One loop grows all the groups that it needs, at the same time",
        &[
            ("parallel-scale-up", AcceptedSwitch),
            ("salvo-scale-up", AcceptedSwitch),
            ("salvo-scale-up-budget", Accepted),
        ],
    ),
    (
        "A new node always counts with its daemon sets, and with the attach limits of its group's nodes",
        &[("enable-csi-node-aware-scheduling", AcceptedSwitch), ("force-ds", AcceptedSwitch)],
    ),
    (
        "Sizes always come from EC2, for the types in use alone",
        &[("aws-use-static-instance-list", AcceptedSwitch)],
    ),
    (
        "The Lease is in --namespace, as Cluster Autoscaler's is",
        &[("leader-elect-resource-namespace", Accepted)],
    ),
    (
        "An instance that never joined is always terminated, and replaced at its group's minimum",
        &[("force-delete-unregistered-nodes", AcceptedSwitch)],
    ),
    (
        "It changes no decision on AWS",
        &[
            ("async-node-groups", AcceptedSwitch),
            ("bulk-mig-instances-listing-enabled", AcceptedSwitch),
            ("clusterapi-cloud-config-authoritative", AcceptedSwitch),
            ("force-delete-failed-nodes", AcceptedSwitch),
            ("gce-concurrent-refreshes", Accepted),
            ("gce-expander-ephemeral-storage-support", AcceptedSwitch),
            ("gce-mig-instances-min-refresh-wait-time", Accepted),
            ("max-autoprovisioned-node-group-count", Accepted),
            ("node-autoprovisioning-enabled", AcceptedSwitch),
            ("node-deletion-batcher-interval", Accepted),
            ("regional", AcceptedSwitch),
        ],
    ),
    (
        "It tunes something that is refused",
        &[
            ("capacity-buffer-pod-dry-run-enabled", AcceptedSwitch),
            ("check-capacity-batch-processing", AcceptedSwitch),
            ("check-capacity-processor-instance", Accepted),
            ("check-capacity-provisioning-request-batch-timebox", Accepted),
            ("check-capacity-provisioning-request-max-batch-size", Accepted),
            ("grpc-expander-cert", Accepted),
            ("grpc-expander-url", Accepted),
            ("pod-injection-limit", Accepted),
            ("provisioning-request-initial-backoff-time", Accepted),
            ("provisioning-request-max-backoff-cache-size", Accepted),
            ("provisioning-request-max-backoff-time", Accepted),
        ],
    ),
    ("There is no other cloud", &[("cloud-provider", Only("aws"))]),
    ("There is no other estimator", &[("estimator", Only("binpacking"))]),
    ("There is no other lock", &[("leader-elect-resource-lock", Only("leases"))]),
    ("Use --kubeconfig", &[("kubernetes", Only(""))]),
    (
        "Only real pods get nodes, and no custom resource is read",
        &[
            ("capacity-buffer-controller-enabled", Only("false")),
            ("capacity-buffer-pod-injection-enabled", Only("false")),
            ("capacity-quotas-enabled", Only("false")),
            ("enable-proactive-scaleup", Only("false")),
            ("enable-provisioning-requests", Only("false")),
        ],
    ),
    (
        "Only the scheduler's default filters are evaluated",
        &[("feature-gates", Only("")), ("scheduler-config-file", Only(""))],
    ),
    (
        "Resource claims are not evaluated, though Cluster Autoscaler 1.36 always evaluates them",
        &[("enable-dynamic-resource-allocation", Only("false"))],
    ),
    ("There is no limit on GPUs", &[("gpu-total", Only(""))]),
    ("Pods are evicted together, and daemon pods last", &[("drain-priority-config", Only(""))]),
    (
        "The wait after a taint is fixed",
        &[("dynamic-node-delete-delay-after-taint-enabled", Only("false"))],
    ),
    ("A restart begins every unneeded time anew", &[("node-deletion-candidate-ttl", Only("0s"))]),
    (
        "A node is remembered until its group changes",
        &[("node-info-cache-expire-time", Only("87600h"))],
    ),
    (
        "A cordoned node is never taken as its group's model",
        &[("scale-from-unschedulable", Only("false"))],
    ),
];

/// Stands for all of them in a parser.
#[derive(Debug, Clone)]
pub(super) struct Foreign;

impl Args for Foreign {
    fn augment_args(command: Command) -> Command {
        let flags = FLAGS.iter().flat_map(|(why, flags)| flags.iter().map(move |flag| (why, flag)));
        command.args(flags.map(|(why, &(name, treatment))| arg(name, treatment, why)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Foreign {
    fn from_arg_matches(_: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self)
    }

    fn update_from_arg_matches(&mut self, _: &ArgMatches) -> Result<(), clap::Error> {
        Ok(())
    }
}

fn arg(name: &'static str, treatment: Treatment, why: &'static str) -> Arg {
    let arg = Arg::new(name).long(name).help(why).hide_short_help(true);
    let arg = arg.value_name("VALUE").allow_negative_numbers(true).help_heading(ACCEPTED);
    match treatment {
        Accepted => arg,
        AcceptedSwitch => arg.action(ArgAction::SetTrue).default_value("false"),
        Only(only) => {
            let arg =
                arg.help_heading(REFUSED).default_value(only).value_parser(move |text: &str| {
                    is_same(text, only).then_some(()).ok_or(format!("not supported. {why}"))
                });
            if only == "false" { as_switch(arg) } else { arg }
        }
    }
}

fn is_same(text: &str, only: &str) -> bool {
    text == only
        || switch(only).is_ok_and(|only| switch(text) == Ok(only))
        || parse_duration(only).is_ok_and(|only| parse_duration(text) == Ok(only))
}
