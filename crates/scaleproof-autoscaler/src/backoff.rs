//! Pauses between tries: exponential, with full jitter, as the AWS SDKs make them.

use std::time::Duration;

/// At the default scan interval, up to a second after the first failure and never over twenty.
pub(crate) fn pause(failures: u32, scan_interval: Duration) -> Duration {
    let doubled =
        (scan_interval / 10).saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)));
    doubled.min(scan_interval.saturating_mul(2)).mul_f64(fastrand::f64())
}
