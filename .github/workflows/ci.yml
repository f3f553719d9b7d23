name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    # .ci/run expects root on Debian, and its tests start Docker engines in namespaces of their own.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
      volumes: [/tmp] # Docker's overlay driver cannot stand on another overlay
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  dist:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the version comes from the tags
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          check-latest: true
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
          cache: maven
      - run: mvn --batch-mode -f bridge -Pplugins package
      - run: .ci/dist
        env:
          VERSION: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/

  install:
    needs: dist
    strategy:
      matrix:
        include:
          - {runner: ubuntu-latest, unpack: tar -xzf *-linux-amd64.tar.gz}
          - {runner: ubuntu-24.04-arm, unpack: tar -xzf *-linux-arm64.tar.gz}
          - {runner: macos-latest, unpack: tar -xzf *-darwin-arm64.tar.gz}
          - {runner: windows-latest, unpack: unzip -q *-windows-amd64.zip}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: ${{ matrix.unpack }} && mv spawner-*/ unpacked
      - run: |
          unpacked/spawner version
          unpacked/spawner init network
          unpacked/spawner validate network
          test -f network/templates/paper/plugins/spawner-paper.jar
      - if: runner.os != 'Windows'
        run: unpacked/spawner demo --duration 30s

  release:
    if: github.ref_type == 'tag'
    needs: [test, install]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
