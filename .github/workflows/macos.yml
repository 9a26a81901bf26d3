# NOT YET RUN. Planish was written without a Mac, so this has never been tried. docs/metal.md says what has.
name: macOS (not yet run)

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-26]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      MTL_DEBUG_LAYER: 1  # Apple's validation layer.
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: scripts/build
      - name: Check the binding and the GPU
        run: build/bin/planish doctor
      - name: Test
        if: ${{ !cancelled() }}
        run: scripts/test
