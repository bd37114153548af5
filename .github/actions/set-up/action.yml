name: Set up
description: Installs Rust and micromamba, and restores the build cache
runs:
  using: composite
  steps:
    - uses: dtolnay/rust-toolchain@1.95.0
      with:
        components: clippy, rustfmt
    - uses: Swatinem/rust-cache@v2
    - uses: mamba-org/setup-micromamba@v2
