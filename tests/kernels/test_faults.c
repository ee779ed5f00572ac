/* Faults that other decoders have shipped, each with its right answer, on every kernel. */
#include "tests/kernels/rig.h"

enum { MOST = 256 };

/* One level of `anchors` separate small boxes in a row, nothing lit, offsets zero. */
static void start_row(rig *r, uint32_t anchors, uint32_t classes, bg_dtype dtype,
                      bg_storage storage) {
    static float priors[4 * MOST];
    for (uint32_t i = 0; i < anchors; i++)
        memcpy(&priors[4 * (size_t)i],
               &(bg_prior){0.5f, ((float)i + 0.5f) / MOST, 0.25f, 0.5f / MOST}, sizeof(bg_prior));
    *r = (rig){
        .config = bg_config_default(), .image_width = 4 * MOST, .image_height = 8, .at_end = true};
    bg_config *c = &r->config;
    c->level_count = 1;
    c->levels[0].loc = (bg_tensor){.height = 1, .width = anchors, .channels = 4, .dtype = BG_FP32};
    c->levels[0].conf = (bg_tensor){.height = 1,
                                    .width = anchors,
                                    .channels = classes,
                                    .dtype = dtype,
                                    .storage = storage,
                                    .scale = 0.125f};
    c->priors = priors;
    c->prior_count = anchors;
    c->activation = BG_SIGMOID;
    c->box_order = BG_YXHW;
    rig_allocate(r);
    for (size_t i = 0; i < (size_t)anchors * classes; i++)
        rig_put(&c->levels[0].conf, r->dense[0][BG_CONF], i, -10);
}

static void light(rig *r, uint32_t anchor, uint32_t class_id, float logit) {
    const bg_tensor *conf = &r->config.levels[0].conf;
    rig_put(conf, r->dense[0][BG_CONF], (size_t)anchor * conf->channels + class_id, logit);
}

static void place(rig *r, size_t anchor, bg_prior prior) {
    memcpy((float *)r->config.priors + 4 * anchor, &prior, sizeof prior);
}

static void ties_keep_the_lowest_anchors(void **unused) {
    (void)unused;
    rig r;
    start_row(&r, 40, 5, BG_INT8, BG_CBLOCK);
    for (uint32_t i = 0; i < 40; i++) {
        place(&r, i, (bg_prior){0.5f, (float)(i + 8) / 64, 0.5f, 6.0f / 64});
        light(&r, i, 2, 1);
    }
    r.config.top_k = 10;
    rig_decode(&r, "ties");
    assert_int_equal(r.count, 10);
    /* Neighbours overlap by 5/7 and the next but one by 1/2, so every second anchor stays. */
    for (int k = 0; k < 10; k++)
        assert_int_equal(r.boxes[k].x, 16 * (2 * k + 5));
    rig_free(&r);
}

static void nan_hides_nothing_in_any_lane(void **unused) {
    (void)unused;
    for (int kind = 0; kind < 2 * 4; kind++) {
        rig r;
        start_row(&r, 70, 71, kind % 2 ? BG_BF16 : BG_FP32, kind / 2);
        for (uint32_t i = 0; i < 70; i++) {
            light(&r, i, 1 + i, i % 2 ? NAN : -NAN);
            light(&r, i, 1 + (i + 1) % 70, 2);
        }
        r.config.top_k = 100;
        rig_decode(&r, "NaN");
        assert_int_equal(r.count, 70);
        for (int k = 0; k < 70; k++)
            assert_int_equal(r.classes[k], k + 1);
        r.config.activation = BG_SOFTMAX;
        rig_decode(&r, "NaN under softmax");
        assert_int_equal(r.candidates, 0);
        rig_free(&r);
    }
}

static void empty_and_nan_boxes_take_no_slot(void **unused) {
    (void)unused;
    rig r;
    start_row(&r, 4, 3, BG_INT8, BG_HWC);
    for (uint32_t i = 0; i < 4; i++)
        light(&r, i, 1, 4 - (float)i);
    rig_put(&r.config.levels[0].loc, r.dense[0][BG_LOC], 2, -1000);
    rig_put(&r.config.levels[0].loc, r.dense[0][BG_LOC], 4 + 3, -1000);
    rig_put(&r.config.levels[0].loc, r.dense[0][BG_LOC], 8 + 2, NAN);
    r.config.top_k = 1;
    rig_decode(&r, "empty boxes");
    assert_int_equal(r.count, 1);
    assert_memory_equal(r.boxes, (&(bg_box){13, 3, 2, 2}), sizeof(bg_box));
    rig_free(&r);
}

static void an_iou_equal_to_the_threshold_survives(void **unused) {
    (void)unused;
    rig r;
    start_row(&r, 2, 3, BG_INT8, BG_HWC);
    light(&r, 0, 1, 2);
    light(&r, 1, 1, 1);
    r.config.iou_threshold = 0;
    rig_decode(&r, "disjoint");
    assert_int_equal(r.count, 2);
    place(&r, 0, (bg_prior){0.5f, 0.5f, 0.5f, 0.5f});
    place(&r, 1, (bg_prior){0.5f, 0.5f, 0.5f, 0.25f});
    r.config.iou_threshold = 0.5f;
    rig_decode(&r, "half");
    assert_int_equal(r.count, 2);
    r.config.iou_threshold = nextafterf(0.5f, 0);
    rig_decode(&r, "just under half");
    assert_int_equal(r.count, 1);
    rig_free(&r);
}

static void class_ids_are_columns(void **unused) {
    (void)unused;
    const uint32_t columns[] = {0, 1, 90};
    for (int kind = 0; kind < 3 * 4; kind++) {
        rig r;
        start_row(&r, 20, 91, BG_INT8, kind / 3);
        light(&r, 17, columns[kind % 3], 5);
        rig_decode(&r, "columns");
        assert_int_equal(r.count, kind % 3 != 0);
        assert_int_equal(r.classes[0], columns[kind % 3]);
        rig_free(&r);
    }
}

static void padding_is_never_a_class(void **unused) {
    (void)unused;
    for (int kind = 0; kind < 2 * 3; kind++) {
        rig r;
        rig_use_recipe(&r, "ssd-mobile-300-v1", 91, BG_INT8,
                       (bg_storage[]){BG_HWC, BG_CBLOCK, BG_HWC16}[kind / 2]);
        r.config.levels[0].conf.stride = kind < 2 ? 288 : 0;
        r.config.score_threshold = 0.6f;
        r.padding = kind % 2 ? 127 : -128;
        rig_allocate(&r);
        r.dense[0][BG_CONF][180 * 273 + 272] = 8;
        rig_decode(&r, "padding");
        assert_int_equal(r.candidates, 1);
        assert_int_equal(r.classes[0], 90);
        assert_float_equal(r.scores[0], 0.7310586, 1e-6);
        rig_free(&r);
    }
}

static void tensors_of_a_few_bytes_are_read_within_their_bounds(void **unused) {
    (void)unused;
    for (uint32_t kind = 0; kind < 9 * 4 * 2; kind++) {
        rig r;
        start_row(&r, 1 + kind / 8, 20, BG_INT8, kind % 4);
        r.at_end = kind / 4 % 2;
        light(&r, kind / 8, 19, 5);
        rig_decode(&r, "small tensors");
        assert_true(r.count == 1 && r.classes[0] == 19);
        rig_free(&r);
    }
}

static void ssd300_is_softmax(void **unused) {
    (void)unused;
    rig r;
    rig_use_recipe(&r, "ssd300-v1", 81, BG_INT8, BG_CBLOCK);
    r.config.score_threshold = 0.4f;
    rig_allocate(&r);
    rig_decode(&r, "zero logits");
    assert_int_equal(r.candidates, 0);
    rig_free(&r);
}

static void both_zeros_tie_for_the_best_class(void **unused) {
    (void)unused;
    for (int variant = 0; variant < 2 * 4 * 2; variant++) {
        rig r;
        start_row(&r, 3, 40, variant % 2 ? BG_BF16 : BG_FP32, variant / 2 % 4);
        r.config.activation = variant / 8 ? BG_SOFTMAX : BG_SIGMOID;
        light(&r, 1, 2, -0.0f);
        light(&r, 1, 37, 0.0f);
        rig_decode(&r, "two zeros");
        assert_int_equal(r.count, 1);
        assert_int_equal(r.classes[0], 2);
        rig_free(&r);
    }
}

static void top_k_holds_exactly_the_best(void **unused) {
    (void)unused;
    const uint32_t lit[] = {0, 1, 199, 200, 201};
    for (int n = 0; n < 5; n++) {
        rig r;
        start_row(&r, MOST, 3, BG_FP32, BG_HWC);
        for (uint32_t i = 0; i < lit[n]; i++)
            light(&r, i, 1, (float)i / 64);
        r.config.top_k = 200;
        rig_decode(&r, "top-K");
        assert_int_equal(r.count, BG_MIN(lit[n], 200));
        for (uint32_t k = 0; k < r.count; k++)
            assert_int_equal(r.boxes[k].x, 4 * (lit[n] - 1 - k) + 1);
        rig_free(&r);
    }
}

/* The last candidate in visiting order survives, behind more tied ones than a band can hold. */
static void nothing_is_cut_before_nms(void **unused) {
    (void)unused;
    rig r;
    start_row(&r, MOST, 91, BG_INT8, BG_CBLOCK);
    for (uint32_t i = 0; i < 91 * (MOST - 1); i++) {
        place(&r, i / 91, (bg_prior){0.25f, 0.25f, 0.25f, 0.25f});
        light(&r, i / 91, i % 91, 3);
    }
    light(&r, MOST - 1, 90, 3);
    r.config.selection = BG_ALL_CLASSES;
    r.config.top_k = 100;
    rig_decode(&r, "bands");
    assert_int_equal(r.candidates, 90 * (MOST - 1) + 1);
    assert_int_equal(r.count, 91);
    assert_int_equal(r.boxes[90].x, 4 * (MOST - 1) + 1);
    rig_free(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_keep_the_lowest_anchors),
        cmocka_unit_test(nan_hides_nothing_in_any_lane),
        cmocka_unit_test(empty_and_nan_boxes_take_no_slot),
        cmocka_unit_test(an_iou_equal_to_the_threshold_survives),
        cmocka_unit_test(class_ids_are_columns),
        cmocka_unit_test(padding_is_never_a_class),
        cmocka_unit_test(tensors_of_a_few_bytes_are_read_within_their_bounds),
        cmocka_unit_test(ssd300_is_softmax),
        cmocka_unit_test(both_zeros_tie_for_the_best_class),
        cmocka_unit_test(top_k_holds_exactly_the_best),
        cmocka_unit_test(nothing_is_cut_before_nms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
