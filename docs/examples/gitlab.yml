# Add a weekly pipeline schedule under Build > Pipeline schedules.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

stages: [gate, report]

gate:
  stage: gate
  parallel:
    matrix:
      - BOARD: [devkit-1, devkit-2]
  resource_group: board-$BOARD
  script:
    - tools/dev cross && tools/dev bundle
    - build/release/bin/boxgate devkit "$BOARD" -- run --include-long --results-dir "results/$BOARD"
  after_script:
    - build/release/bin/boxgate devkit "$BOARD" --fetch --results-dir "results/$BOARD" || true
  artifacts:
    when: always
    paths: [results/]

report:
  stage: report
  when: always
  script:
    - tools/dev bundle
    - build/release/bin/boxgate report results/* -o report.html
    - build/release/bin/boxgate report results/* -o junit.xml
  artifacts:
    paths: [report.html]
    reports:
      junit: junit.xml
