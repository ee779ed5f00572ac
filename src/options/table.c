#include "options/options.h"

#define DECODE(flag, kind, ...)                                                                    \
    { flag, OPTIONS_DECODE, OPTION_##kind, .argument = __VA_ARGS__ }
#define WORK(flag, kind, ...)                                                                      \
    { flag, OPTIONS_WORK, OPTION_##kind, .argument = __VA_ARGS__ }
#define GATE(flag, kind, ...)                                                                      \
    { flag, OPTIONS_GATE, OPTION_##kind, .argument = __VA_ARGS__ }

/* Choices are listed in the order of the enum that they stand for. */
const option_spec option_specs[OPT_COUNT] = {
    [OPT_RECIPE] = DECODE("recipe", TEXT, "NAME", "The SSD variant, where the shapes do not tell"),
    [OPT_SCORE_THRESHOLD] = DECODE("score-threshold", REAL, "SCORE", "Lowest score of a candidate",
                                   G_STRINGIFY(BG_DEFAULT_SCORE_THRESHOLD), 0, 1),
    [OPT_IOU_THRESHOLD] =
        DECODE("iou-threshold", REAL, "IOU", "Drop a box that overlaps a kept one by more",
               G_STRINGIFY(BG_DEFAULT_IOU_THRESHOLD), 0, 1),
    [OPT_TOP_K] = DECODE("top-k", INTEGER, "N", "Most boxes in a frame",
                         G_STRINGIFY(BG_DEFAULT_TOP_K), 1, BG_MAX_TOP_K),
    [OPT_SELECTION] = DECODE("selection", CHOICE, "best_class|all_classes",
                             "Candidates of an anchor", "best_class"),
    [OPT_NMS] = DECODE("nms", CHOICE, "per_class|any_class", "Which boxes suppress each other",
                       "per_class"),
    [OPT_CLIP] = DECODE("clip", CHOICE, "before_nms|after_nms",
                        "When boxes are clipped to the image", "before_nms"),
    [OPT_CLASSES] =
        DECODE("classes", INTEGER, "N", "Consider only class ids below N", NULL, 2, BG_MAX_CLASSES),
    [OPT_ACTIVATION] = DECODE("activation", CHOICE, "sigmoid|softmax|none",
                              "From logits to scores (default: the recipe's)"),
    [OPT_DTYPE] = DECODE("dtype", CHOICE, "int8|uint8|bf16|fp32",
                         "Element type to decode from (default: the fixture's)"),
    [OPT_STORAGE] =
        DECODE("storage", CHOICE, "hwc|chw|cblock|hwc16", "Memory layout to decode from", "cblock"),
    [OPT_TILE] = DECODE("tile", SIZES, "HxWxC",
                        "Tile of cblock or hwc16 (default: the whole tensor)", NULL, 1, G_MAXINT32),
    [OPT_IMAGE_SIZE] =
        DECODE("image-size", SIZES, "WxH", "Source image in pixels (default: the fixture's)", NULL,
               1, BG_MAX_IMAGE_SIDE),
    [OPT_KERNEL] =
        DECODE("kernel", TEXT, "NAME", "auto, reference, portable, avx2, avx512 or neon", "auto"),
    [OPT_PROVIDER] = DECODE("provider", PATH, "LIB", "Decode with this shared library"),
    [OPT_LOC] = DECODE("loc", TEXT, "NAME,...", "The arrays of box offsets, level by level"),
    [OPT_CONF] =
        DECODE("conf", TEXT, "NAME,...", "The arrays of class confidences, level by level"),
    [OPT_PRIORS] = DECODE("priors", PATH, "FILE", "Custom priors, [N, 4] as cy, cx, h, w"),
    [OPT_VARIANCES] =
        DECODE("variances", REALS, "V,V[,V,V]", "Centre and size variances", "0.1,0.2", 1e-6, 1e6),
    [OPT_CHANNEL_ORDER] = DECODE("channel-order", CHOICE, "anchor_major|anchor_minor",
                                 "Channel a*C+c, or c*A+a (default: the recipe's)"),
    [OPT_BOX_ORDER] = DECODE("box-order", CHOICE, "yxhw|xywh",
                             "Order of the four offsets (default: the recipe's)"),
    [OPT_LABELS] = DECODE("labels", PATH, "FILE", "Class names, one a line from class 0"),
    [OPT_EXPECTED] =
        DECODE("expected", PATH, "FILE", "Detections that must match, as decode --json has them"),

    [OPT_FIXTURE] = WORK("fixture", PATH, "PATH", "Frames to replay (default: the shipped ones)"),
    [OPT_ITERATIONS] = WORK("iterations", INTEGER, "N", "Measured frames (default: the profile's)",
                            NULL, 1, OPTIONS_MAX_ITERATIONS),
    [OPT_WARMUP] =
        WORK("warmup", INTEGER, "N", "Frames before measuring", "25", 0, OPTIONS_MAX_ITERATIONS),
    [OPT_INPUT_CACHE] = WORK("input-cache", CHOICE, "cold|warm",
                             "Whether each input is first evicted from the caches", "cold"),
    [OPT_DISPATCH] = WORK("dispatch", CHOICE, "continuation|queued", "How members reach a thread",
                          "continuation"),
    [OPT_WORKERS] = WORK("workers", INTEGER, "N", "Worker threads", "2", 1, 64),
    [OPT_STREAMS] =
        WORK("streams", INTEGER, "N", "Streams of frames in flight together", "1", 1, 1024),
    [OPT_RATE] = WORK("rate", REAL, "HZ", "Frames a second on each stream (default: unpaced)", NULL,
                      0.01, 1e6),
    [OPT_DURATION] = WORK("duration", DURATION, "TIME", "Measure for this long, such as 90s or 10m",
                          NULL, 0.001, 30 * 86400),
    [OPT_CPU] = WORK("cpu", INTEGER, "N", "Pin the scenario to this CPU", NULL, 0, 1023),

    [OPT_PROFILE] = GATE("profile", TEXT, "NAME", "A shipped profile: host or modalix_default"),
    [OPT_PROFILE_DIR] = GATE("profile-dir", PATH, "DIR", "A profile of your own"),
    [OPT_RESULTS_DIR] =
        GATE("results-dir", PATH, "DIR", "Where results and evidence go", "boxgate-results"),
    [OPT_SCENARIO_TIMEOUT_SEC] = GATE("scenario-timeout-sec", REAL, "SECONDS",
                                      "Deadline of each scenario", "180", 0.001, 31 * 86400),
    [OPT_TRACE] = GATE("trace", FLAG, NULL, "Record and keep an LTTng trace"),
    [OPT_TRACE_DIR] = GATE("trace-dir", PATH, "DIR", "Record an LTTng trace under this folder"),
    [OPT_POWER] = GATE("power", FLAG, NULL, "Sample the power sensors"),
    [OPT_WRAPPER] =
        GATE("wrapper", TEXT, "CMD", "Start scenarios with this prefix, such as 'perf record'"),
    [OPT_ALLOW_SKIP] = GATE("allow-skip", FLAG, NULL, "Exit 0, not 77, when a scenario is skipped"),
    [OPT_INCLUDE_LONG] = GATE("include-long", FLAG, NULL, "Run the profile's long scenarios too"),
    [OPT_REPO_ROOT] =
        GATE("repo-root", PATH, "DIR", "A Neat checkout: the working folder and base of paths"),
    [OPT_BUILD_DIR] = GATE("build-dir", PATH, "DIR", "Neat's build folder", "build-perf-gate"),
    [OPT_PREBUILT_TESTS_DIR] =
        GATE("prebuilt-tests-dir", PATH, "DIR", "The folder of Neat's scenario programs"),
    [OPT_FAILFAST_ONLY] =
        GATE("failfast-only", FLAG, NULL, "Check the profile and measure nothing"),
    [OPT_SUITE] =
        GATE("suite", TEXT, "NAME",
             "Neat's suite: encoder is refused, and any other means the profile's scenarios"),

    [OPT_BACKEND_P99_MS] = {"backend-p99-ms", OPTIONS_LIMITS, OPTION_REAL, "MS",
                            "The backend span's p99 limit", NULL, 1e-6, 1e9},
    [OPT_STAGE_P99_MS] = {"stage-p99-ms", OPTIONS_LIMITS, OPTION_REAL, "MS",
                          "The stage span's p99 limit", NULL, 1e-6, 1e9},
};
