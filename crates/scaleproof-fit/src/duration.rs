//! Durations as Go writes them: `10m0s`, `1.5s`, `100ms`, `0`.

use std::time::Duration;

const MICROSECOND: u128 = 1_000;
const MILLISECOND: u128 = 1_000_000;
const SECOND: u128 = 1_000_000_000;
const MINUTE: u128 = 60 * SECOND;
const HOUR: u128 = 60 * MINUTE;

/// Text that is not a duration, or one that is negative or longer than Go allows.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a duration such as 100ms, 1.5s or 10m0s")]
pub struct DurationError(String);

/// Parses a Go duration. Negative ones are refused.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    parse_nanos(text.strip_prefix('+').unwrap_or(text))
        .and_then(|nanos| i64::try_from(nanos).ok())
        .map(|nanos| Duration::from_nanos(nanos.unsigned_abs()))
        .ok_or_else(|| DurationError(text.to_owned()))
}

fn parse_nanos(mut rest: &str) -> Option<u128> {
    if rest == "0" {
        return Some(0);
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0u128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => MICROSECOND,
            "ms" => MILLISECOND,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
        total = total.checked_add(digits.checked_mul(unit)? / divisor)?;
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
}

/// Writes a duration as Go does, so that both Go and [`parse_duration`] read it back.
pub fn format_duration(duration: Duration) -> String {
    let nanos = duration.as_nanos();
    let seconds = decimal(nanos % MINUTE, SECOND);
    match nanos {
        0 => "0s".to_owned(),
        1..MICROSECOND => format!("{nanos}ns"),
        MICROSECOND..MILLISECOND => format!("{}µs", decimal(nanos, MICROSECOND)),
        MILLISECOND..SECOND => format!("{}ms", decimal(nanos, MILLISECOND)),
        SECOND..MINUTE => format!("{seconds}s"),
        MINUTE..HOUR => format!("{}m{seconds}s", nanos / MINUTE),
        _ => format!("{}h{}m{seconds}s", nanos / HOUR, nanos % HOUR / MINUTE),
    }
}

fn decimal(nanos: u128, unit: u128) -> String {
    let width = unit.ilog10() as usize;
    let text = format!("{}.{:0width$}", nanos / unit, nanos % unit);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}
