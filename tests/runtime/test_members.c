/* The real members on the real frames. The linker routes their calls through the functions below,
 * which advance an injected clock. */
#include "replay/program/allocations.h"
#include "replay/replay.h"
#include "tests/unit.h"

#include <boxgate/wire.h>

enum { CONVERT = 1, DECODE = 100, PUBLISH = 1000 };
static atomic_llong now;

__typeof__(bg_convert) __real_bg_convert, __wrap_bg_convert;
__typeof__(bg_decode_converted) __real_bg_decode_converted, __wrap_bg_decode_converted;
__typeof__(bg_bbox_publish) __real_bg_bbox_publish, __wrap_bg_bbox_publish;

bg_status __wrap_bg_convert(const bg_plan *plan, const bg_frame *frame, uint32_t index,
                            bg_workspace workspace, bg_error *error) {
    now += CONVERT;
    return __real_bg_convert(plan, frame, index, workspace, error);
}

bg_status __wrap_bg_decode_converted(const bg_plan *plan, const bg_frame *frame,
                                     bg_workspace workspace, bg_detections *detections,
                                     bg_error *error) {
    now += DECODE;
    return __real_bg_decode_converted(plan, frame, workspace, detections, error);
}

bg_status __wrap_bg_bbox_publish(const bg_detections *detections, uint32_t top_k, void *wire,
                                 size_t wire_size, bg_error *error) {
    now += PUBLISH;
    return __real_bg_bbox_publish(detections, top_k, wire, wire_size, error);
}

static int64_t read_clock(G_GNUC_UNUSED void *context) {
    return now;
}

static fixture *load(const char *line) {
    g_auto(options) given = {0};
    assert_true(options_from_line(&given, OPTIONS_DECODE | OPTIONS_WORK, line, NULL));
    fixture *frames = fixture_load(&given, NULL);
    assert_non_null(frames);
    return frames;
}

static void conversions_are_in_the_stage_span_only(G_GNUC_UNUSED void **state) {
    g_autoptr(fixture) frames = load("--storage hwc16");
    for (bg_dispatch dispatch = BG_CONTINUATION; dispatch <= BG_QUEUED; dispatch++) {
        bg_stage *stage;
        bg_stage_frame bound;
        assert_int_equal(
            bg_stage_create(frames->plan, NULL,
                            &(bg_scheduler_settings){dispatch, 2, 1, .clock = read_clock}, &stage,
                            NULL),
            BG_OK);
        bg_stage_bind(stage, &bound, &((fixture_frame *)frames->frames->pdata[0])->frame);
        const bg_result *result =
            bg_scheduler_run(bg_stage_scheduler(stage), &(bg_submission){0, bound.inputs, &bound});
        assert_int_equal(result->edges[BG_BACKEND_END] - result->edges[BG_BACKEND_BEGIN],
                         DECODE + PUBLISH);
        assert_int_equal(result->edges[BG_STAGE_END] - result->edges[BG_STAGE_BEGIN],
                         12 * CONVERT + DECODE + PUBLISH);
        assert_int_equal(*(uint32_t *)bg_stage_wire(result).data, 11);
        bg_stage_destroy(stage);
    }
}

/* Four streams also share the one plan between threads, and every output is checked. */
static void warmed_frames_allocate_nothing(G_GNUC_UNUSED void **state) {
    static const char *const lines[] = {
        "", "--streams 4 --dispatch queued --storage hwc16",
        "--streams 4 --selection all_classes --score-threshold 0.05"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        gint64 at_start = allocations_so_far();
        g_autoptr(fixture) frames = load(lines[i]);
        g_autoptr(replay) measured = replay_new(frames, &frames->settings, NULL, NULL);
        g_autoptr(samples) rows = samples_new(56);
        assert_true(replay_warm_up(measured, 1, NULL));
        gint64 warmed = allocations_so_far();
        assert_true(warmed > at_start);
        assert_true(replay_measure(measured, rows, 56, 0, 0, NULL));
        assert_int_equal(allocations_so_far(), warmed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(conversions_are_in_the_stage_span_only),
                                       cmocka_unit_test(warmed_frames_allocate_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
