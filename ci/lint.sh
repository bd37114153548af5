#!/usr/bin/env bash
# Formatting and lints, for every language in the repository.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo fmt --check
cargo clippy --workspace --all-targets -- -D warnings
git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources
git ls-files -z '*.py' ci/kind-standin/kind | xargs -0 ruff check --no-cache
git ls-files -z '*.py' ci/kind-standin/kind | xargs -0 mypy --strict --cache-dir=/dev/null
actionlint
