//! Keeping away from groups that have failed to grow.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use scaleproof_fit::Name;

use crate::Settings;
use crate::time::after;

/// How a group failed to grow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Setback {
    /// The call failed.
    #[error("the cloud did not accept the order")]
    Refused,
    /// The call worked, and the launch did not.
    #[error("the cloud could not launch an instance")]
    LaunchFailed,
    /// Nothing failed, and nothing came.
    #[error("a new node was not ready in time")]
    TimedOut,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Backoffs(BTreeMap<Name, Backoff>);

#[derive(Debug, Clone, Copy)]
struct Backoff {
    since: Timestamp,
    length: Duration,
    cause: Setback,
}

impl Backoffs {
    /// Starts a backoff twice as long as the last. Failures during one count as the same failure.
    pub(crate) fn fail(&mut self, group: Name, cause: Setback, at: Timestamp, settings: &Settings) {
        if self.until(&group, at).is_some() {
            return;
        }
        self.0.retain(|_, backoff| {
            at < after(backoff.since, settings.backoff_reset.max(backoff.length))
        });
        let length = match self.0.get(&group) {
            Some(last) => last.length.saturating_mul(2).min(settings.max_backoff),
            None => settings.initial_backoff,
        };
        self.0.insert(group, Backoff { since: at, length, cause });
    }

    pub(crate) fn cause(&self, group: &str, now: Timestamp) -> Option<Setback> {
        self.until(group, now).and(self.0.get(group)).map(|backoff| backoff.cause)
    }

    /// When the backoff in force at `now` ends.
    pub(crate) fn until(&self, group: &str, now: Timestamp) -> Option<Timestamp> {
        let backoff = self.0.get(group)?;
        Some(after(backoff.since, backoff.length)).filter(|&until| now < until)
    }
}
