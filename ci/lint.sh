#!/usr/bin/env bash
# Formatting and lints, for every language in the repository.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo fmt --check
cargo clippy --workspace --all-targets -- -D warnings
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
git ls-files -z '*.py' | xargs -0 -r ruff check --no-cache
git ls-files -z '*.py' | xargs -0 -r mypy --strict --cache-dir=/dev/null
