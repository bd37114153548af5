#!/usr/bin/env bash
# usage: ci/fuzz.sh SECONDS
# Fuzzes our own parsers with libFuzzer, which takes a C++ compiler to build. An input that breaks
# one is left in target/fuzz/found.
set -euo pipefail
cd "$(dirname "$0")/.."

# With a target named, build scripts and macros are not instrumented.
host=$(rustc --print host-tuple)
coverage=(level=4 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --package scaleproof-fuzz --features libfuzzer-sys --target "$host" --target-dir target/fuzz

mkdir -p target/fuzz/{corpus,found}
cat crates/scaleproof-fuzz/seeds/*.txt | split --lines 1 - target/fuzz/corpus/seed-
"target/fuzz/$host/debug/fuzz" -max_total_time="$1" -timeout=10 -artifact_prefix=target/fuzz/found/ target/fuzz/corpus
