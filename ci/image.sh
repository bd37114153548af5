#!/usr/bin/env bash
# usage: ci/image.sh [OPTIONS OF `docker build`]
# Builds the reference autoscaler's image, and judges it.
set -euo pipefail
cd "$(dirname "$0")/.."

docker build --tag scaleproof-autoscaler "$@" .
cargo run --release -- run --subject reference --image scaleproof-autoscaler --tags @core
