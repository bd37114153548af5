//! Calendar time that follows tokio's clock, whether that runs or is paused.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

/// The one source of time in a world.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    epoch: Timestamp,
    origin: Instant,
}

impl Clock {
    /// A clock that reads `epoch` now. An outside process needs the real date; a replay needs a fixed one.
    pub fn starting_at(epoch: Timestamp) -> Self {
        Self { epoch, origin: Instant::now() }
    }

    /// Time since the world began.
    pub fn elapsed(&self) -> Duration {
        self.origin.elapsed()
    }

    /// The date and time in the world.
    pub fn now(&self) -> Timestamp {
        self.after(Duration::ZERO)
    }

    /// The date and time once `wait` has passed.
    pub(crate) fn after(&self, wait: Duration) -> Timestamp {
        self.epoch.checked_add(self.elapsed().saturating_add(wait)).unwrap_or(Timestamp::MAX)
    }

    /// The date and time `age` ago.
    pub(crate) fn ago(&self, age: Duration) -> Timestamp {
        self.now().checked_sub(age).unwrap_or(Timestamp::MIN)
    }

    /// Waits until the world is `elapsed` old.
    pub async fn sleep_until(&self, elapsed: Duration) {
        tokio::time::sleep(elapsed.saturating_sub(self.elapsed())).await;
    }
}

/// A time as Kubernetes writes it: in whole seconds.
pub(crate) fn kubernetes_time(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// A time as AWS writes it. Milliseconds matter: clients compare activities with their own calls.
pub(crate) fn aws_time(time: Timestamp) -> String {
    format!("{time:.3}")
}
