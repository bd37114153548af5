//! Quantities and durations.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scaleproof_fit::{format_duration, parse_duration, parse_milli, parse_quantity};

#[test]
fn quantities_in_every_form() {
    for (text, whole, milli) in [
        ("0", 0, 0),
        ("100m", 1, 100),
        ("+.5", 1, 500),
        ("2.", 2, 2000),
        ("-1.5", -2, -1500),
        ("1n", 1, 1),
        ("1500u", 1, 2),
        ("1.5Ki", 1536, 1_536_000),
        ("2k", 2000, 2_000_000),
        ("12e3", 12_000, 12_000_000),
        ("1E-2", 1, 10),
        ("1E", 10i64.pow(18), i64::MAX),
        ("99999999999999999999999Ei", i64::MAX, i64::MAX),
        ("1.00000000000000000000000001", 2, 1001),
        ("0e999999999", 0, 0),
    ] {
        assert_eq!((parse_quantity(text), parse_milli(text)), (Ok(whole), Ok(milli)), "{text}");
    }
}

#[test]
fn malformed_quantities_are_refused() {
    for text in ["", ".", "Gi", "1K", "1.2.3", "1 Gi", "1e", "--1", "1e1.5"] {
        assert!(parse_quantity(text).is_err(), "{text}");
    }
}

#[test]
fn durations_are_read_and_written_as_in_go() {
    for (text, millis, written) in [
        ("0", 0, "0s"),
        ("100ms", 100, "100ms"),
        ("1.5s", 1500, "1.5s"),
        ("10m", 600_000, "10m0s"),
        ("1.5h10s", 5_410_000, "1h30m10s"),
    ] {
        assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)));
        assert_eq!(format_duration(Duration::from_millis(millis)), written);
    }
    for text in ["", "5", "s", "-1s", "1d", "1m5", "1..2s", "9999999h"] {
        assert!(parse_duration(text).is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn durations_survive_a_round_trip(nanos in 0..i64::MAX as u64, shift in 0..63u32) {
        let duration = Duration::from_nanos(nanos >> shift);
        prop_assert_eq!(parse_duration(&format_duration(duration)), Ok(duration));
    }

    #[test]
    fn suffixes_scale_exactly(n in 0..1_000_000i64) {
        prop_assert_eq!(parse_quantity(&format!("{n}Gi")), Ok(n << 30));
        prop_assert_eq!(parse_milli(&format!("{n}m")), Ok(n));
    }
}
