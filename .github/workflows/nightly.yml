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
