# NOT YET RUN. Planish was written without a Mac, so this has never been tried.
# src/backend/metal/README.md says what has.
name: macOS (not yet run)

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  MTL_DEBUG_LAYER: 1  # Apple's validation layer.

jobs:
  # GitHub's Macs are virtual, and their GPU lacks Metal 3. They can build, check the binding against the runtime,
  # and compile MSL.
  hosted:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test -R 'MetalBinding|NullBackend|^(base|shader)\.'
      # From Xcode 26, Metal's compiler is a download of its own.
      - if: ${{ !cancelled() }}
        run: xcrun -sdk macosx metal --version || xcodebuild -downloadComponent MetalToolchain
      - if: ${{ !cancelled() }}
        run: build/bin/compile-msl tests/cases

  # Set the repository's variable MAC_RUNNER to the label of a real Mac. It never runs a pull request's code.
  gpu:
    if: ${{ vars.MAC_RUNNER && github.event_name != 'pull_request' }}
    runs-on: ${{ vars.MAC_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: scripts/run doctor --report report.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: doctor, path: report.json}
      - if: ${{ !cancelled() }}
        run: scripts/test
