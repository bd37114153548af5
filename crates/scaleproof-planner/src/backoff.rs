//! Keeping away from groups that have failed to grow.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use scaleproof_fit::Name;

use crate::Settings;
use crate::time::after;

/// A failure is forgotten after this many times the longest backoff.
const MEMORY_SPAN: u32 = 6;

#[derive(Debug, Clone, Default)]
pub(crate) struct Backoffs(BTreeMap<Name, Backoff>);

#[derive(Debug, Clone, Copy)]
struct Backoff {
    since: Timestamp,
    length: Duration,
}

impl Backoffs {
    /// Starts a backoff twice as long as the last. Failures during one count as the same failure.
    pub(crate) fn fail(&mut self, group: Name, at: Timestamp, settings: &Settings) {
        if self.until(&group, at).is_some() {
            return;
        }
        let memory_span = settings.max_backoff.saturating_mul(MEMORY_SPAN);
        self.0.retain(|_, backoff| at < after(backoff.since, memory_span));
        let length = match self.0.get(&group) {
            Some(last) => last.length.saturating_mul(2).min(settings.max_backoff),
            None => settings.initial_backoff,
        };
        self.0.insert(group, Backoff { since: at, length });
    }

    /// When the backoff in force at `now` ends.
    pub(crate) fn until(&self, group: &str, now: Timestamp) -> Option<Timestamp> {
        let backoff = self.0.get(group)?;
        Some(after(backoff.since, backoff.length)).filter(|&until| now < until)
    }
}
