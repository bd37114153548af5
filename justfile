set positional-arguments

# List the recipes
default:
    @just --list

# Run the suite; arguments go to `scaleproof run`
run *args:
    cargo run --release -- run "$@"

# Run the tests; arguments go to `cargo test`
test *args:
    cargo test "$@"

# Run the suite against a Cluster Autoscaler binary
upstream binary *args:
    cargo run --release -- run --subject cluster-autoscaler --binary "$@"

# Check formatting and lints
lint:
    . ci/tools.sh && install_tools shellcheck ruff mypy && ci/lint.sh

# Do all that CI does
ci:
    .ci/run
