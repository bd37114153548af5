name: Nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  kind:
    strategy:
      fail-fast: false
      matrix:
        cloud: [moto, localstack]
        kubernetes: [v1.37.0, v1.36.4, v1.35.8]
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - run: ci/nightly.sh ${{ matrix.cloud }} ${{ matrix.kubernetes }}
        env:
          LOCALSTACK_AUTH_TOKEN: ${{ matrix.cloud == 'localstack' && secrets.LOCALSTACK_AUTH_TOKEN || '' }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.cloud }}-${{ matrix.kubernetes }}
          path: scaleproof-out
          if-no-files-found: ignore
  image:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - run: ci/image.sh
  bench:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - run: ci/bench.sh | tee "$GITHUB_STEP_SUMMARY"
        shell: bash
  explore:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - run: cargo run --release -- explore --seed "$GITHUB_RUN_ID" --worlds 100000 --for 2h
      - run: SCALEPROOF_TEST_SEEDS=5 cargo test --release --test judgement exploring
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: explore
          path: scaleproof-out
          if-no-files-found: ignore
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/set-up
      - run: ci/fuzz.sh 1800
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: fuzz
          path: target/fuzz/found
