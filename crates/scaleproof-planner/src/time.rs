//! Time arithmetic that cannot overflow.

use std::time::Duration;

use jiff::Timestamp;

pub(crate) fn after(start: Timestamp, wait: Duration) -> Timestamp {
    start.checked_add(wait).unwrap_or(Timestamp::MAX)
}
