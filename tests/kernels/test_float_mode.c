/* The caller's floating-point mode changes no byte, raises no signal, and is there afterwards. */
#include "kernels/model/float_mode.h"
#include "tests/kernels/rig.h"

#include <fenv.h>
#include <stdlib.h>

enum { TOP_K = 200, CLASSES = 5 };

typedef struct {
    uint32_t count;
    bg_corners corners[TOP_K];
    bg_box boxes[TOP_K];
    float scores[TOP_K];
    int32_t classes[TOP_K];
    bg_transform transform;
    bg_keypoint keypoints[TOP_K * 17];
    bg_rotated_box rotated[TOP_K];
    bg_mask_window windows[TOP_K];
    uint8_t pixels[TOP_K * 24 * 24];
} answer;

static void trap_everything(void) {
    /* Few Arm cores can trap, and on those this does nothing. */
    feenableexcept(FE_ALL_EXCEPT);
}

static void round_upward(void) {
    fesetround(FE_UPWARD);
}

static void round_toward_zero(void) {
    fesetround(FE_TOWARDZERO);
}

static void flush_to_zero(void) {
#if defined(__x86_64__)
    bg_float_mode_set(bg_float_mode_get() | 0x8040);
#else
    bg_float_mode_set(bg_float_mode_get() | 1 << 24);
#endif
}

/* Ordinary values, with some that underflow, overflow or are no numbers. */
static void fill(rig *r) {
    const float odd[] = {1e-40f, -86.9f, 3e38f, -INFINITY, NAN, 1e-39f, -0.0f};
    uint32_t state = 1;
    rig_allocate(r);
    for (uint32_t i = 0; i < BG_ALL_HEADS * r->config.level_count; i++) {
        const bg_tensor *t = bg_config_tensor(&r->config, i / BG_ALL_HEADS, i % BG_ALL_HEADS);
        for (size_t at = 0; t && at < (size_t)t->height * t->width * t->channels; at++) {
            state = state * 1664525 + 1013904223;
            const float usual = (float)(state >> 8) / (1 << 22) - 1.7f;
            rig_put(t, r->dense[i / BG_ALL_HEADS][i % BG_ALL_HEADS], at,
                    state % 997 < 7 ? odd[state % 997] : usual);
        }
    }
}

/* Does no arithmetic of its own, so that it can run under any mode. */
static bool decode(rig *r, answer *out) {
    bg_plan *plan;
    if (bg_plan_create(&r->config, &plan, NULL) != BG_OK)
        return false;

    bg_heads heads[BG_MAX_LEVELS] = {0};
    bg_frame frame = {.heads = heads, .image_width = 1001, .image_height = 333};
    for (const bg_plan_tensor *t = plan->tensors; t < plan->tensors + plan->tensor_count; t++)
        bg_frame_set_tensor(&frame, heads, t->level, t->head,
                            (bg_bytes){r->dense[t->level][t->head], t->stored_size});
    bg_masks masks = {BG_AT_PROTOTYPE, out->windows, out->pixels, .capacity = sizeof out->pixels};
    bg_detections found = {.capacity = TOP_K,
                           .boxes = out->boxes,
                           .corners = out->corners,
                           .scores = out->scores,
                           .classes = out->classes,
                           .keypoints = out->keypoints,
                           .rotated = out->rotated,
                           .masks = &masks};
    const size_t size = bg_plan_describe(plan)->workspace_size;
    const bg_workspace workspace = {malloc(size), size};

    const bool done = bg_decode(plan, &frame, workspace, &found, NULL) == BG_OK &&
                      bg_frame_fit(plan, &frame, NULL) == BG_OK;
    out->count = found.count;
    out->transform = frame.transform;
    free(workspace.data);
    bg_plan_destroy(plan);
    return done;
}

static void check_every_mode(rig *r) {
    void (*const modes[])(void) = {trap_everything, round_upward, round_toward_zero, flush_to_zero};
    answer usual = {0};
    assert_true(decode(r, &usual) && usual.count > 10);

    for (size_t m = 0; m < sizeof modes / sizeof *modes; m++) {
        answer changed = {0};
        feclearexcept(FE_ALL_EXCEPT);
        modes[m]();
        const bg_float_mode before = bg_float_mode_get();
        const bool done = decode(r, &changed);
        const bg_float_mode after = bg_float_mode_get();
        fesetenv(FE_DFL_ENV);

        assert_true(done);
        assert_int_equal(after, before);
        assert_memory_equal(&changed, &usual, sizeof usual);
    }
}

static void every_kernel_gives_the_default_modes_bytes(void **unused) {
    (void)unused;
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++) {
        rig r;
        rig_use_model(&r, recipe, recipe->fixed_grids ? recipe->input_side : 96, CLASSES, BG_FP32,
                      BG_HWC);
        r.config.top_k = TOP_K;
        fill(&r);
        for (size_t k = 0; (r.config.kernel = bg_kernel_at(k)); k++)
            check_every_mode(&r);
        rig_free(&r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_gives_the_default_modes_bytes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
