#!/usr/bin/env bash
# usage: ci/bench.sh [OPTIONS OF `scaleproof bench`]
# Runs every benchmark, and prints the figures.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo build --release
target/release/scaleproof bench main further "$@"
time target/release/scaleproof run | tail -n 1
cargo bench --bench loops --bench plan --bench gate
