//! The libFuzzer program that `ci/fuzz.sh` builds.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    scaleproof_fuzz::feed(input);
});
