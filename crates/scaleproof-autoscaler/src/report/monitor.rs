//! What the loop leaves for the HTTP port: its health, its metrics and its latest plan.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use scaleproof_fit::format_duration;
use tokio::time::Instant;
use tracing::error;

use super::gauges::Gauges;
use super::metrics::Metrics;
use super::{ErrorType, Scan};
use crate::Options;
use crate::options::Service;
use crate::scan::Skip;

pub(crate) struct Monitor {
    pub(crate) metrics: Metrics,
    pub(super) registry: Registry,
    pub(super) latest: Arc<Mutex<Latest>>,
    pub(super) serves_plan: bool,
    limits: Service,
}

#[derive(Default)]
pub(super) struct Latest {
    pub(super) scan: Option<Arc<Scan>>,
    pub(super) missing: Vec<String>,
    /// When any loop last ended, and when a good one did. `None` while standing by.
    pulse: Option<(Instant, Instant)>,
}

impl Monitor {
    pub(crate) fn new(options: &Options) -> Self {
        let (mut registry, latest) = (Registry::with_prefix("cluster_autoscaler"), Arc::default());
        registry.register_collector(Box::new(Gauges {
            latest: Arc::clone(&latest),
            settings: options.settings(),
            per_group: options.service.emit_per_nodegroup_metrics,
        }));
        let (metrics, serves_plan) =
            (Metrics::new(&mut registry), options.dry_run || options.serve_plan);
        Self { metrics, registry, latest, serves_plan, limits: options.service.clone() }
    }

    /// From now on, loops are expected.
    pub(crate) fn begin(&self) {
        self.latest.lock().pulse = Some((Instant::now(), Instant::now()));
    }

    pub(crate) fn end_scan(
        &self,
        scan: Result<Arc<Scan>, Skip>,
        missing: Vec<String>,
        taken: Duration,
        now: Timestamp,
    ) {
        let mut latest = self.latest.lock();
        missing
            .iter()
            .filter(|lack| !latest.missing.contains(lack))
            .for_each(|lack| error!("{lack}"));
        latest.missing = missing;
        self.metrics.time("main", taken);
        self.metrics.note_activity("main", now);
        let ended = Instant::now();
        latest.pulse =
            latest.pulse.map(|(_, good)| (ended, if scan.is_ok() { ended } else { good }));
        match scan {
            Ok(scan) => {
                for activity in ["mainSuccessful", "autoscaling", "scaleUp", "scaleDown"] {
                    self.metrics.note_activity(activity, now);
                }
                latest.scan = Some(scan);
            }
            Err(Skip::Stale(_)) => self.metrics.count_error(ErrorType::ApiCallError),
            Err(Skip::Cloud(_)) => self.metrics.count_error(ErrorType::CloudProviderError),
        }
    }

    /// Why the process should be restarted, if it should.
    pub(super) fn ailment(&self) -> Option<String> {
        let (latest, limits) = (self.latest.lock(), &self.limits);
        let (any, good) = latest.pulse?;
        let first = limits.max_startup_time.max(limits.max_inactivity).max(limits.max_failing_time);
        let (what, limit) = match &latest.scan {
            None => (good.elapsed() > first).then_some(("good loop", first))?,
            Some(_) if any.elapsed() > limits.max_inactivity => ("loop", limits.max_inactivity),
            Some(_) if good.elapsed() > limits.max_failing_time => {
                ("good loop", limits.max_failing_time)
            }
            Some(_) => return None,
        };
        Some(format!("no {what} has ended for {}", format_duration(limit)))
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use scaleproof_planner::{Plan, Snapshot};

    use super::*;
    use crate::aws::CloudError;

    #[tokio::test(start_paused = true)]
    async fn health_follows_the_three_limits_once_it_leads() {
        let monitor = Monitor::new(&Options::parse_from(["autoscaler"]));
        let after = async |minutes| {
            tokio::time::advance(Duration::from_mins(minutes)).await;
            monitor.ailment().unwrap_or_default()
        };
        let end = |scan| monitor.end_scan(scan, Vec::new(), Duration::ZERO, Timestamp::UNIX_EPOCH);
        assert_eq!(after(60).await, "");
        monitor.begin();
        assert_eq!(after(19).await, "");
        assert_eq!(after(2).await, "no good loop has ended for 20m0s");
        end(Ok(Arc::new(Scan::new(Plan::default(), None, Snapshot::default()))));
        assert_eq!(after(9).await, "");
        assert_eq!(after(2).await, "no loop has ended for 10m0s");
        end(Err(CloudError::Throttled.into()));
        assert_eq!(after(3).await, "");
        assert_eq!(after(2).await, "no good loop has ended for 15m0s");
    }
}
