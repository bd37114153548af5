set positional-arguments
set shell := ["bash", "-cu"]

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

# Look for failures in generated worlds; arguments go to `scaleproof explore`
explore *args:
    cargo run --release -- explore "$@"

# Measure the reference on large clusters; arguments go to `scaleproof bench`
bench *args:
    cargo build --release
    target/release/scaleproof bench "$@"

# Fuzz our own parsers
fuzz seconds="60":
    ci/fuzz.sh "$1"

# Install the programs for --cluster local and --cluster kind in .tools/bin
install-backends:
    . ci/tools.sh && install_backends
    @echo "Put .tools/bin on PATH, or give it with --programs."

# Run the suite on kind, as the nightly workflow does
nightly cloud kubernetes:
    ci/nightly.sh "$@"

# Write the docs that are made from the code
docs:
    cargo run -- steps --markdown > docs/steps.md
    cargo run -- schema > docs/profile.schema.json
    cargo run --bin scaleproof-autoscaler -- flags > docs/flags.md

# Check formatting and lints
lint:
    . ci/tools.sh && install_linters && ci/lint.sh

# Do all that CI does
ci:
    .ci/run
