//! Calendar time that follows tokio's clock.

use jiff::Timestamp;
use tokio::time::Instant;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clock {
    started_at: Timestamp,
    origin: Instant,
}

impl Clock {
    pub(crate) fn starting_at(started_at: Timestamp) -> Self {
        Self { started_at, origin: Instant::now() }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.started_at.checked_add(self.origin.elapsed()).unwrap_or(Timestamp::MAX)
    }
}
