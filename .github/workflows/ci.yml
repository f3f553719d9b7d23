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
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  # The bots of the test job again, with Velocity in place of the stand-in, and Paper in place of Minestom.
  minecraft:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include: # the bots speak no Minecraft after 26.1
          - {velocity: 3.5.1} # in front of Minestom
          - {velocity: 3.5.1, paper: 1.21.11}
          - {velocity: 4.2.0, paper: 26.1.2}
    env:
      CONTACT: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26"
          check-latest: true
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - run: mvn --batch-mode --no-transfer-progress -f bridge -Pplugins verify
      - run: npm ci
        working-directory: e2e/testdata/minecraft
      - run: |
          .ci/download velocity ${{ matrix.velocity }} "$RUNNER_TEMP/velocity.jar"
          echo "E2E_VELOCITY_JAR=$RUNNER_TEMP/velocity.jar" >>"$GITHUB_ENV"
      - if: matrix.paper
        run: |
          .ci/download paper ${{ matrix.paper }} "$RUNNER_TEMP/paper.jar"
          echo "E2E_PAPER_JAR=$RUNNER_TEMP/paper.jar" >>"$GITHUB_ENV"
      - run: go test ./e2e -count=1 -timeout 30m -v -run TestBots
        env:
          E2E_ACCEPT_EULA: "true" # https://aka.ms/MinecraftEULA

  dist:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the version comes from the tags
      - uses: actions/setup-go@v7
        with:
          go-version: "1.26" # go.mod would hold it to the first patch
          check-latest: true
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 21
          cache: maven
      - run: .ci/dist
        env:
          VERSION: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - uses: actions/upload-artifact@v7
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
      - uses: actions/download-artifact@v8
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
    needs: [test, minecraft, install]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
