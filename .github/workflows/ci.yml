name: ci

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-deny
      - run: .ci/run
      - run: scripts/test-install archive npm

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked --workspace
      - run: scripts/release
      - name: Block a sample call from the archive
        run: |
          mkdir unpacked
          tar -xzf dist/*.tar.gz -C unpacked --strip-components 1
          CLAUDE_CONFIG_DIR="$RUNNER_TEMP/claude" unpacked/modelgate init
      - uses: actions/upload-artifact@v4
        with:
          name: modelgate-${{ matrix.os }}
          path: dist/*.tar.gz*

  release:
    if: github.ref_type == 'tag'
    needs: [check, native]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: The tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version npm/package.json)"
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/pack-npm dist/*.tar.gz
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes "See CHANGELOG.md." dist/*.tar.gz* dist/npm/*
        env:
          GH_TOKEN: ${{ github.token }}
