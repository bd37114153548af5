//! The flags of the autoscaler as a service: its port, its log and its Lease.

use std::str::FromStr;
use std::time::Duration;

use super::values::positive_duration;

#[derive(Debug, Clone, clap::Args)]
pub(crate) struct Service {
    /// Where /metrics and /health-check are served
    #[arg(long, value_name = "[HOST]:PORT", default_value = ":8085")]
    pub(crate) address: Address,
    /// The health check fails after this long without a loop
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = positive_duration)]
    pub(crate) max_inactivity: Duration,
    /// The health check fails after this long without a good loop
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = positive_duration)]
    pub(crate) max_failing_time: Duration,
    /// The health check allows this long for the first good loop, or as long as either of those if longer
    #[arg(long, value_name = "DURATION", default_value = "20m", value_parser = positive_duration)]
    pub(crate) max_startup_time: Duration,
    /// Add metrics for each group
    #[arg(long, default_value = "false")]
    pub(crate) emit_per_nodegroup_metrics: bool,
    /// How much to log
    ///
    /// Every decision is logged at any level, in words of its own. From 5, so is each loop.
    #[arg(long = "v", short = 'v', value_name = "LEVEL", default_value = "0")]
    pub(crate) verbosity: u32,
    /// Log as text with key=value fields, or as JSON
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub(crate) logging_format: LogFormat,
}

#[derive(Debug, Clone, clap::Args)]
pub(crate) struct Election {
    /// Act only while holding the Lease
    ///
    /// The Lease is handed over at a clean shutdown. Each write is checked against the renew deadline.
    #[arg(long = "leader-elect", default_value = "true")]
    pub(crate) enabled: bool,
    /// The Lease's name
    #[arg(
        long = "leader-elect-resource-name",
        value_name = "NAME",
        default_value = "cluster-autoscaler"
    )]
    pub(crate) lease_name: String,
    /// How long others wait for a leader that has fallen silent
    #[arg(long = "leader-elect-lease-duration", value_name = "DURATION", default_value = "15s", value_parser = positive_duration)]
    pub(crate) lease_duration: Duration,
    /// How long the leader goes on without renewing
    #[arg(long = "leader-elect-renew-deadline", value_name = "DURATION", default_value = "10s", value_parser = positive_duration)]
    pub(crate) renew_deadline: Duration,
    /// The time between two tries to take or renew it
    #[arg(long = "leader-elect-retry-period", value_name = "DURATION", default_value = "2s", value_parser = positive_duration)]
    pub(crate) retry_period: Duration,
}

impl Election {
    pub(super) fn check(&self) -> Result<(), &'static str> {
        let in_order =
            self.retry_period < self.renew_deadline && self.renew_deadline < self.lease_duration;
        (in_order || !self.enabled).then_some(()).ok_or(
            "--leader-elect-retry-period, --leader-elect-renew-deadline and \
             --leader-elect-lease-duration must each be longer than the one before",
        )
    }
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

/// Without a host, every interface.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    pub(crate) host: Option<String>,
    pub(crate) port: u16,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = parts.ok_or("expected [HOST]:PORT")?;
        Ok(Self { host: (!host.is_empty()).then(|| host.trim_matches(['[', ']']).into()), port })
    }
}
