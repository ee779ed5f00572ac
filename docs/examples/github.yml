# Gates this repository's decoder every week: on a runner, and on two boards. Delete the job that
# you do not need, from `needs` too. boxgate's docs/ci.md says what this assumes.
name: Weekly latency gate

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  actions: read # to download the evidence of earlier weeks

defaults:
  run:
    shell: bash

env:
  # Where your team keeps boxgate's packages.
  PACKAGE: ${{ vars.BOXGATE_URL }}/boxgate_0.3.0

jobs:
  runner:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - name: Install boxgate
        run: |
          mkdir .boxgate
          curl -fsSL "${PACKAGE}_amd64.tar.gz" | tar -xz --strip-components=1 -C .boxgate
      - name: Build the provider
        run: cc -O2 -shared -fPIC -I .boxgate/include perf/provider.c -lm -o perf/provider.so
      # A runner's host name changes with every job, and its history goes by this name.
      - name: Gate
        run: >-
          .boxgate/bin/boxgate run --machine ci-runner
          --profile-dir perf/profile --results-dir "results/ci-runner-$GITHUB_RUN_ATTEMPT"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evidence-ci-runner-${{ github.run_attempt }}
          path: results

  board:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        board: [devkit-1, devkit-2]
    concurrency: board-${{ matrix.board }}
    env:
      BOARD: ${{ matrix.board }}
    steps:
      - uses: actions/checkout@v6
      - name: Install boxgate, and its bundle for the board
        run: |
          bundle=.boxgate/lib/boxgate-bundles/aarch64
          mkdir -p "$bundle"
          curl -fsSL "${PACKAGE}_amd64.tar.gz" | tar -xz --strip-components=1 -C .boxgate
          curl -fsSL "${PACKAGE}_arm64.tar.gz" | tar -xz --strip-components=1 -C "$bundle"
      - name: Build the provider
        run: >-
          aarch64-linux-gnu-gcc -O2 -shared -fPIC -I .boxgate/include perf/provider.c -lm
          -o perf/provider.so
      - name: Gate
        run: >-
          .boxgate/bin/boxgate devkit "$BOARD" --
          run --profile-dir perf/board-profile --results-dir "results/$BOARD-$GITHUB_RUN_ATTEMPT"
      - name: Fetch what a lost connection left behind
        if: failure()
        run: >-
          .boxgate/bin/boxgate devkit "$BOARD" --fetch
          --results-dir "results/$BOARD-$GITHUB_RUN_ATTEMPT" || true
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: evidence-${{ matrix.board }}-${{ github.run_attempt }}
          path: results

  report:
    needs: [runner, board]
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - name: Install boxgate
        run: |
          mkdir .boxgate
          curl -fsSL "${PACKAGE}_amd64.tar.gz" | tar -xz --strip-components=1 -C .boxgate
      - uses: actions/download-artifact@v8
        with:
          pattern: evidence-*
          merge-multiple: true
          path: results
      - name: Download earlier weeks, unless they have expired
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_REF_NAME" --status completed \
            --limit 26 --json databaseId --jq '.[].databaseId' |
            while read -r run; do
              gh run download "$run" --pattern 'evidence-*' --dir "earlier/$run" || true
            done
      - name: Report, also to the job's summary
        run: |
          shopt -s nullglob
          .boxgate/bin/boxgate report earlier/*/*/* results/* -o report.html
          .boxgate/bin/boxgate report earlier/*/*/* results/* --format markdown
      - uses: actions/upload-artifact@v7
        with:
          name: report-${{ github.run_attempt }}
          path: report.html
