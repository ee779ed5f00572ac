/* The fast path draws candidates a band at a time. These frames are large and crowded, and NMS
 * keeps little of them, so they take many bands, and bands that overflow their room. */
#include "tests/kernels/rig.h"

#include <math.h>
#include <stdio.h>

enum { SIDE = 24, ANCHORS = SIDE * SIDE, CLASSES = 40 };

static uint64_t state;

static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

/* The anchors share `places` boxes, so NMS keeps at most that many of each class. */
static void start_frame(rig *r, uint32_t places, bg_dtype dtype, bg_storage storage) {
    static bg_prior priors[ANCHORS];
    for (uint32_t i = 0; i < ANCHORS; i++)
        priors[i] = (bg_prior){0.5f, ((float)below(places) + 0.5f) / 64, 0.5f, 1.0f / 64};

    *r =
        (rig){.config = bg_config_default(), .image_width = 640, .image_height = 8, .at_end = true};
    bg_config *c = &r->config;
    c->level_count = 1;
    c->levels[0].loc = (bg_tensor){.height = SIDE, .width = SIDE, .channels = 4, .dtype = BG_FP32};
    c->levels[0].conf = (bg_tensor){.height = SIDE,
                                    .width = SIDE,
                                    .channels = CLASSES,
                                    .dtype = dtype,
                                    .storage = storage,
                                    .scale = 0.125f};
    c->priors = &priors->y;
    c->prior_count = ANCHORS;
    c->box_order = BG_YXHW;
    rig_allocate(r);
}

/* Logits from a few values, which tie, or from many. `spread` of them are 1/8 apart. */
static void fill_logits(rig *r, uint32_t spread) {
    const uint32_t rare_one_in = 1 + below(2000);
    for (size_t i = 0; i < (size_t)ANCHORS * CLASSES; i++) {
        const uint32_t step = below(rare_one_in) == 0 ? below(80) : below(spread);
        rig_put(&r->config.levels[0].conf, r->dense[0][BG_CONF], i, (float)step / 8 - 3);
    }
}

static void crowded_frames_give_the_references_bytes(void **unused) {
    (void)unused;
    static const uint32_t spreads[] = {1, 3, 12, 60}, top_ks[] = {5, 40, 45, 300, 3000};
    uint32_t unfilled = 0;

    for (uint32_t seed = 0; seed < 96; seed++) {
        state = seed;
        rig r;
        start_frame(&r, 1 + below(2) * below(60), seed % 3 ? BG_INT8 : BG_BF16, below(3));
        fill_logits(&r, spreads[below(4)]);
        r.config.activation = seed % 4 ? BG_SIGMOID : BG_SOFTMAX;
        r.config.selection = seed % 5 ? BG_ALL_CLASSES : BG_BEST_CLASS;
        r.config.nms = below(3) ? BG_NMS_PER_CLASS : BG_NMS_ANY_CLASS;
        r.config.score_threshold = 0.001f;
        r.config.top_k = top_ks[below(5)];
        /* No IoU is above 1, so a candidate that is visited twice is kept twice. */
        r.config.iou_threshold = below(4) ? 0.5f : 1;
        r.config.pre_nms_top_k = below(3) ? 0 : 1 + below(ANCHORS);

        char context[32];
        snprintf(context, sizeof context, "seed %u", seed);
        rig_decode(&r, context);
        unfilled += r.count < r.config.top_k && r.candidates > 10000;
        rig_free(&r);
    }

    /* These went through every band, with many times more candidates than a band has room for. */
    assert_true(unfilled > 10);
}

/* Such a frame is summarised by each anchor's best logit, which a NaN would hide and which either
 * zero may be. */
static void crowded_bf16_finds_each_best_class(void **unused) {
    (void)unused;
    static const float strays[] = {NAN, -NAN, -0.0f, INFINITY};

    for (uint32_t seed = 0; seed < 32; seed++) {
        state = seed;
        rig r;
        start_frame(&r, 1 + below(60), BG_BF16, BG_CBLOCK);
        fill_logits(&r, seed % 8 < 4 ? 25 : 10 + below(40)); /* the 25th step is +0 */
        for (size_t i = 0; i < ANCHORS; i++)
            rig_put(&r.config.levels[0].conf, r.dense[0][BG_CONF], below(ANCHORS * CLASSES),
                    strays[seed % 4]);
        r.config.activation = BG_SIGMOID;
        r.config.selection = BG_BEST_CLASS;
        r.config.score_threshold = below(2) ? 0.01f : 0.1f;
        r.config.top_k = 20 + below(ANCHORS);

        char context[32];
        snprintf(context, sizeof context, "seed %u", seed);
        rig_decode(&r, context);
        assert_true(r.count >= 20);
        rig_free(&r);
    }
}

static void every_tied_pair_is_visited_once_and_in_order(void **unused) {
    (void)unused;
    rig r;
    start_frame(&r, 1, BG_INT8, BG_CBLOCK);
    r.config.activation = BG_SIGMOID;
    r.config.selection = BG_ALL_CLASSES;
    r.config.nms = BG_NMS_NONE;
    r.config.top_k = BG_MAX_TOP_K;
    rig_decode(&r, "all tied");

    assert_int_equal(r.count, ANCHORS * (CLASSES - 1));
    for (uint32_t k = 0; k < r.count; k++)
        assert_int_equal(r.classes[k], 1 + k / ANCHORS);
    rig_free(&r);
}

static void a_band_that_overflows_is_finished_before_the_next(void **unused) {
    (void)unused;
    for (uint32_t seed = 0; seed < 24; seed++) {
        state = seed;
        rig r;
        start_frame(&r, 1, BG_INT8, BG_HWC);
        fill_logits(&r, 4 + 3 * seed);
        r.config.activation = BG_SIGMOID;
        r.config.selection = BG_ALL_CLASSES;
        r.config.nms = BG_NMS_NONE;
        r.config.score_threshold = 0.01f;
        r.config.top_k = 2500 + below(3000);
        rig_decode(&r, "overflow");
        assert_int_equal(r.count, r.config.top_k);
        rig_free(&r);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crowded_frames_give_the_references_bytes),
        cmocka_unit_test(crowded_bf16_finds_each_best_class),
        cmocka_unit_test(every_tied_pair_is_visited_once_and_in_order),
        cmocka_unit_test(a_band_that_overflows_is_finished_before_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
