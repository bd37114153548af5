//! The metrics that add up over time, under Cluster Autoscaler's names.

use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use scaleproof_planner::{ClusterLimit, Plan, RemovedNode, Setback, Stay};

use super::limits_reached;
use super::status::error_code;

type Labels<const N: usize> = [(&'static str, &'static str); N];

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
#[expect(clippy::enum_variant_names, reason = "the names are Cluster Autoscaler's")]
pub(crate) enum ErrorType {
    CloudProviderError,
    ApiCallError,
    TransientError,
}

pub(crate) struct Metrics {
    durations: Family<Labels<1>, Histogram>,
    last_activity: Family<Labels<1>, Gauge<f64, AtomicU64>>,
    errors: Family<Labels<1>, Counter>,
    scaled_up: Counter,
    failed_scale_ups: Family<Labels<1>, Counter>,
    scaled_down: Family<Labels<1>, Counter>,
    evictions: Family<Labels<1>, Counter>,
    // These two only rise. As counters, their names would have to end in `_total`.
    unregistered: Gauge,
    skipped: Family<Labels<2>, Gauge>,
}

/// Times the parts of a piece of work, one after another.
pub(crate) struct Stopwatch<'a> {
    metrics: &'a Metrics,
    since: Instant,
}

impl Metrics {
    pub(super) fn new(registry: &mut Registry) -> Self {
        fn entered<M: prometheus_client::registry::Metric + Clone + Default>(
            registry: &mut Registry,
            name: &str,
            help: &str,
        ) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }
        // From a millisecond to half an hour.
        let buckets: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 2.0, 22));
        let durations = Family::new_with_constructor(buckets);
        registry.register(
            "function_duration_seconds",
            "Time taken by each part of the work",
            durations.clone(),
        );
        let metrics = Self {
            durations,
            last_activity: entered(
                registry,
                "last_activity",
                "When each part of the loop last ran",
            ),
            errors: entered(registry, "errors", "Loops and actions that failed"),
            scaled_up: entered(registry, "scaled_up_nodes", "Nodes ordered"),
            failed_scale_ups: entered(registry, "failed_scale_ups", "Orders that failed"),
            scaled_down: entered(registry, "scaled_down_nodes", "Nodes removed"),
            evictions: entered(registry, "evicted_pods", "Pods evicted, and pods given up on"),
            unregistered: entered(
                registry,
                "old_unregistered_nodes_removed_count",
                "Instances ended for never joining",
            ),
            skipped: entered(
                registry,
                "skipped_scale_events_count",
                "Loops held back by a limit of the cluster",
            ),
        };
        // An alert on a rate misses the first step of a series that did not exist before it.
        for kind in
            [ErrorType::CloudProviderError, ErrorType::ApiCallError, ErrorType::TransientError]
        {
            drop(metrics.errors.get_or_create(&[("type", kind.into())]));
        }
        for setback in [Setback::Refused, Setback::LaunchFailed, Setback::TimedOut] {
            drop(metrics.failed_scale_ups.get_or_create(&[("reason", error_code(setback))]));
        }
        for reason in ["empty", "underutilized", "unready"] {
            drop(metrics.scaled_down.get_or_create(&[("reason", reason)]));
        }
        for result in ["succeeded", "failed"] {
            drop(metrics.evictions.get_or_create(&[("eviction_result", result)]));
        }
        for direction in ["up", "down"] {
            for reason in ["CpuResourceLimit", "MemoryResourceLimit"] {
                drop(
                    metrics.skipped.get_or_create(&[("direction", direction), ("reason", reason)]),
                );
            }
        }
        metrics
    }

    pub(crate) fn stopwatch(&self) -> Stopwatch<'_> {
        Stopwatch { metrics: self, since: Instant::now() }
    }

    pub(super) fn time(&self, function: &'static str, taken: Duration) {
        self.durations.get_or_create(&[("function", function)]).observe(taken.as_secs_f64());
    }

    pub(super) fn note_activity(&self, activity: &'static str, now: Timestamp) {
        self.last_activity.get_or_create(&[("activity", activity)]).set(now.as_second() as f64);
    }

    pub(crate) fn count_plan(&self, plan: &Plan) {
        plan.setbacks.iter().for_each(|(_, setback)| self.count_setback(*setback));
        let reached = limits_reached(plan);
        let keeps = |stay: Stay| plan.staying.values().any(|each| *each == stay);
        for (direction, reason, applies) in [
            ("up", "CpuResourceLimit", reached.contains(&ClusterLimit::Cores)),
            ("up", "MemoryResourceLimit", reached.contains(&ClusterLimit::Memory)),
            ("down", "CpuResourceLimit", keeps(Stay::CpuMinimum)),
            ("down", "MemoryResourceLimit", keeps(Stay::MemoryMinimum)),
        ] {
            let labels = [("direction", direction), ("reason", reason)];
            self.skipped.get_or_create(&labels).inc_by(applies.into());
        }
    }

    pub(crate) fn count_error(&self, kind: ErrorType) {
        self.errors.get_or_create(&[("type", kind.into())]).inc();
    }

    pub(crate) fn count_scale_up(&self, nodes: u32) {
        self.scaled_up.inc_by(nodes.into());
    }

    pub(crate) fn count_setback(&self, setback: Setback) {
        self.failed_scale_ups.get_or_create(&[("reason", error_code(setback))]).inc();
    }

    pub(crate) fn count_scale_down(&self, node: &RemovedNode) {
        let reason = match node {
            RemovedNode { ready: false, .. } => "unready",
            RemovedNode { pods, .. } if pods.is_empty() => "empty",
            _ => "underutilized",
        };
        self.scaled_down.get_or_create(&[("reason", reason)]).inc();
    }

    pub(crate) fn count_eviction(&self, succeeded: bool) {
        let result = if succeeded { "succeeded" } else { "failed" };
        self.evictions.get_or_create(&[("eviction_result", result)]).inc();
    }

    pub(crate) fn count_unregistered(&self) {
        self.unregistered.inc();
    }
}

impl Stopwatch<'_> {
    /// Ends one part, and begins the next.
    pub(crate) fn lap(&mut self, function: &'static str) {
        let began = std::mem::replace(&mut self.since, Instant::now());
        self.metrics.time(function, self.since - began);
    }
}
