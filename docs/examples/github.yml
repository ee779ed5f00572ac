name: Weekly latency gate

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        board: [devkit-1, devkit-2]
    concurrency: board-${{ matrix.board }}
    env:
      BOARD: ${{ matrix.board }}
    steps:
      - uses: actions/checkout@v4
      - run: tools/dev cross && tools/dev bundle
      - run: build/release/bin/boxgate devkit "$BOARD" -- run --include-long --results-dir "results/$BOARD"
      - name: Fetch what a lost connection left behind
        if: failure()
        run: build/release/bin/boxgate devkit "$BOARD" --fetch --results-dir "results/$BOARD" || true
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evidence-${{ matrix.board }}
          path: results

  report:
    needs: gate
    if: always()
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: evidence-*
          merge-multiple: true
          path: results
      - run: |
          tools/dev bundle
          build/release/bin/boxgate report results/* -o report.html
          build/release/bin/boxgate report results/* --format markdown
      - uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
