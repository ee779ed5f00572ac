# Gates this repository's decoder every week: on a runner, and on two boards. Delete the job that
# you do not need, and add a schedule under Build > Pipeline schedules. boxgate's docs/ci.md says
# what this assumes.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

stages: [gate, report]

variables:
  # BOXGATE_URL is where your team keeps boxgate's packages.
  PACKAGE: $BOXGATE_URL/boxgate_0.3.0

default:
  image: buildpack-deps:bookworm
  before_script:
    - mkdir .boxgate
    - curl -fsSL "${PACKAGE}_amd64.tar.gz" | tar -xz --strip-components=1 -C .boxgate

runner:
  stage: gate
  script:
    - cc -O2 -shared -fPIC -I .boxgate/include perf/provider.c -lm -o perf/provider.so
    # A runner's host name changes with every job, and its history goes by this name.
    - .boxgate/bin/boxgate run --machine ci-runner
      --profile-dir perf/profile --results-dir "results/ci-runner-$CI_JOB_ID"
  artifacts:
    when: always
    paths: [results/]

board:
  stage: gate
  tags: [boards]
  parallel:
    matrix:
      - BOARD: [devkit-1, devkit-2]
  resource_group: board-$BOARD
  script:
    - bundle=.boxgate/lib/boxgate-bundles/aarch64 && mkdir -p "$bundle"
    - curl -fsSL "${PACKAGE}_arm64.tar.gz" | tar -xz --strip-components=1 -C "$bundle"
    - aarch64-linux-gnu-gcc -O2 -shared -fPIC -I .boxgate/include perf/provider.c -lm
      -o perf/provider.so
    - .boxgate/bin/boxgate devkit "$BOARD" --
      run --profile-dir perf/board-profile --results-dir "results/$BOARD-$CI_JOB_ID"
  after_script:
    # Fetches what a lost connection left behind.
    - .boxgate/bin/boxgate devkit "$BOARD" --fetch
      --results-dir "results/$BOARD-$CI_JOB_ID" || true
  artifacts:
    when: always
    paths: [results/]

report:
  stage: report
  when: always
  cache:
    key: boxgate-history-$CI_COMMIT_REF_SLUG
    paths: [history/]
  script:
    # Each job has its own results folder, so a job that is retried is not mixed with its first try.
    - mkdir -p history && cp -rT results "history/$CI_PIPELINE_ID"
    - .boxgate/bin/boxgate report history/*/* -o report.html
    - .boxgate/bin/boxgate report results/* -o junit.xml
  artifacts:
    paths: [report.html]
    reports:
      junit: junit.xml
