/* The description's rules and the geometry, each on a case that can be worked out by hand. */
#include "tests/kernels/rig.h"

/* A model on an input of 64x64, so with grids of 8, 4 and 2, in which nothing is detected. */
static void start_model(rig *r, const bg_recipe *recipe, uint32_t classes) {
    rig_use_model(r, recipe, 64, classes, BG_FP32, BG_HWC);
    r->image_width = r->image_height = 640;
    rig_allocate(r);
    for (uint32_t l = 0; l < r->config.level_count; l++)
        for (bg_head head = 0; head < BG_HEADS; head++) {
            const bg_tensor *t = rig_tensor(r, l, head);
            for (size_t i = 0; i < (size_t)t->height * t->width * t->channels; i++)
                rig_put(t, r->dense[l][head], i, recipe->is_export ? 0 : -30);
        }
}

/* Sets neighbouring channels of cell (y, x) of a level's head. */
static void put_run(rig *r, uint32_t l, bg_head head, size_t y, size_t x, size_t channel,
                    const float *values, size_t count) {
    const bg_tensor *t = rig_tensor(r, l, head);
    for (size_t i = 0; i < count; i++)
        rig_put(t, r->dense[l][head], (y * t->width + x) * t->channels + channel + i, values[i]);
}

#define PUT(r, l, head, y, x, channel, ...)                                                        \
    put_run(r, l, head, y, x, channel, (const float[]){__VA_ARGS__},                               \
            sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

static void expect_one(rig *r, bg_box box, int32_t class_id, float score) {
    rig_decode(r, "one box");
    assert_int_equal(r->count, 1);
    if (memcmp(r->boxes, &box, sizeof box) != 0)
        fail_msg("the box is %d,%d %dx%d", r->boxes->x, r->boxes->y, r->boxes->w, r->boxes->h);
    assert_int_equal(r->classes[0], class_id);
    assert_float_equal(r->scores[0], score, 1e-6);
}

/* In the next tests the box is round cell (1, 2) of stride 16, whose centre is at x 40, y 24. */

static void yolov8_takes_the_mean_of_each_sides_bins(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolov8"), 3);
    PUT(&r, 1, BG_CONF, 1, 2, 0, 0);
    PUT(&r, 1, BG_LOC, 1, 2, 2, 9);         /* left 2 */
    PUT(&r, 1, BG_LOC, 1, 2, 16, 9, 9);     /* top 0.5 */
    PUT(&r, 1, BG_LOC, 1, 2, 32 + 1, 9);    /* right 1 */
    PUT(&r, 1, BG_LOC, 1, 2, 48 + 1, 9, 9); /* bottom 1.5 */
    expect_one(&r, (bg_box){80, 160, 480, 320}, 0, 0.5f);
    rig_free(&r);
}

static void nanodet_has_its_classes_before_its_bins(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("nanodet"), 3);
    PUT(&r, 1, BG_CONF, 1, 2, 2, 0);
    for (size_t side = 0; side < 4; side++)
        PUT(&r, 1, BG_CONF, 1, 2, 3 + 8 * side + 1, 9);
    expect_one(&r, (bg_box){240, 80, 320, 320}, 2, 0.5f);
    rig_free(&r);
}

static void yolo26_keeps_boxes_that_overlap(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolo26"), 3);
    PUT(&r, 1, BG_CONF, 1, 2, 1, 1);
    PUT(&r, 1, BG_LOC, 1, 2, 0, 2, 0.5f, 1, 1.5f);
    PUT(&r, 1, BG_CONF, 1, 1, 1, 0);
    PUT(&r, 1, BG_LOC, 1, 1, 0, 1, 0.5f, 2, 1.5f);
    rig_decode(&r, "no NMS");
    assert_int_equal(r.count, 2);
    assert_memory_equal(&r.boxes[0], &r.boxes[1], sizeof(bg_box));

    r.config.nms = BG_NMS_PER_CLASS;
    expect_one(&r, (bg_box){80, 160, 480, 320}, 1, 0.7310586f);
    rig_free(&r);
}

static void yolox_multiplies_by_objectness_and_has_no_cap_on_growth(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolox"), 3);
    r.config.score_threshold = 0.2f;
    PUT(&r, 1, BG_CONF, 1, 2, 1, 0);
    PUT(&r, 1, BG_OBJ, 1, 2, 0, 0);
    PUT(&r, 1, BG_LOC, 1, 2, 0, 0.5f, 0.5f, logf(2), 0);
    expect_one(&r, (bg_box){240, 160, 320, 160}, 1, 0.25f);

    /* A box of 100 cells, whose left edge is at the cell's own. An SSD's would stop at 62.5. */
    PUT(&r, 1, BG_LOC, 1, 2, 0, 50, 0.5f, logf(100), 0);
    expect_one(&r, (bg_box){320, 160, 320, 160}, 1, 0.25f);
    rig_free(&r);
}

static void yolov5_scales_its_anchors_and_numbers_them_by_shape(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolov5"), 1);
    PUT(&r, 0, BG_CONF, 3, 4, 6, 0, 0, 0, 0, 30, 0); /* anchor 1 is 16x30 */
    expect_one(&r, (bg_box){280, 130, 160, 300}, 0, 0.5f);

    const float sizes[18] = {4, 4, 8, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    r.config.anchor_sizes = sizes;
    r.config.anchor_size_count = 9;
    expect_one(&r, (bg_box){320, 270, 80, 20}, 0, 0.5f);

    /* Anchor 0 of a later cell ties, and comes first. */
    PUT(&r, 0, BG_CONF, 7, 7, 0, 0, 0, 0, 0, 30, 0);
    r.config.top_k = 1;
    expect_one(&r, (bg_box){580, 580, 40, 40}, 0, 0.5f);
    rig_free(&r);
}

static void an_export_is_in_pixels_or_in_fractions(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolov8")->exported, 3);
    PUT(&r, 0, BG_CONF, 0, 70, 0, 40, 24, 16, 8, 0, 0, 0.75f);
    expect_one(&r, (bg_box){320, 200, 160, 80}, 2, 0.75f);

    PUT(&r, 0, BG_CONF, 0, 70, 0, 0.625f, 0.375f, 0.25f, 0.125f);
    r.config.box_units = BG_FRACTIONS;
    expect_one(&r, (bg_box){320, 200, 160, 80}, 2, 0.75f);
    rig_free(&r);
}

static void each_resize_maps_a_box_back(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolov8")->exported, 1);
    PUT(&r, 0, BG_CONF, 0, 0, 0, 32, 32, 32, 16, 1); /* 16..48 across and 24..40 down */
    r.image_height = 330;                            /* 33 rows, under a pad of 15 */
    expect_one(&r, (bg_box){160, 90, 320, 160}, 0, 1);
    r.config.resize = BG_LETTERBOX_TOP_LEFT;
    expect_one(&r, (bg_box){160, 240, 320, 90}, 0, 1);

    r.image_height = 320;
    r.config.resize = BG_STRETCH;
    expect_one(&r, (bg_box){160, 120, 320, 80}, 0, 1);
    r.config.resize = BG_CROP;
    expect_one(&r, (bg_box){240, 120, 160, 80}, 0, 1);
    r.transform = (bg_transform){.factor_x = 0.5f, .factor_y = 0.25f, .pad_x = 6, .pad_y = 4};
    expect_one(&r, (bg_box){20, 80, 64, 64}, 0, 1);
    rig_free(&r);
}

static void a_stretch_that_is_stated_changes_no_bit(void **unused) {
    (void)unused;
    bg_config config = bg_config_default();
    config.input_width = config.input_height = 300;
    config.resize = BG_LETTERBOX;
    for (uint32_t side = 1; side < 5000; side += 7) {
        const bg_frame frame = {.image_width = side,
                                .image_height = 333,
                                .transform = {300.0f / (float)side, 300.0f / 333, 0, 0}};
        bg_mapping mapping;
        assert_int_equal(bg_mapping_of(&config, &frame, &mapping, NULL), BG_OK);
        assert_memory_equal(&mapping, (&(bg_mapping){1, 1, 0, 0}), sizeof mapping);
    }

    const bg_transform bad[] = {{-1, 1, 0, 0}, {1, 0, 0, 0}, {NAN, 1, 0, 0}, {1, 1, 0, INFINITY}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const bg_frame frame = {.image_width = 9, .image_height = 9, .transform = bad[i]};
        assert_int_equal(bg_mapping_of(&config, &frame, &(bg_mapping){0}, NULL), BG_ERROR_ARGUMENT);
    }
}

static void the_background_is_a_column_that_is_never_reported(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolov8")->exported, 3);
    r.config.selection = BG_ALL_CLASSES;
    PUT(&r, 0, BG_CONF, 0, 0, 0, 32, 32, 32, 16, 0.9f, 0.8f, 0.7f);
    const struct {
        bg_background background;
        uint32_t count;
        int32_t first;
    } cases[] = {{BG_NO_BACKGROUND, 3, 0}, {BG_BACKGROUND_FIRST, 2, 1}, {BG_BACKGROUND_LAST, 2, 0}};

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        r.config.background = cases[i].background;
        rig_decode(&r, "backgrounds");
        assert_int_equal(r.count, cases[i].count);
        for (uint32_t k = 0; k < r.count; k++)
            assert_int_equal(r.classes[k], cases[i].first + (int32_t)k);
    }
    rig_free(&r);
}

static void the_cap_before_nms_counts_each_class_apart(void **unused) {
    (void)unused;
    rig r;
    start_model(&r, bg_recipe_named("yolov8")->exported, 2);
    PUT(&r, 0, BG_CONF, 0, 0, 0, 10, 10, 8, 8, 0.9f, 0);
    PUT(&r, 0, BG_CONF, 0, 1, 0, 10, 10, 8, 8, 0.8f, 0); /* suppressed, but it counts */
    PUT(&r, 0, BG_CONF, 0, 2, 0, 30, 10, 8, 8, 0.7f, 0);
    PUT(&r, 0, BG_CONF, 0, 3, 0, 50, 10, 8, 8, 0, 0.6f);
    r.config.pre_nms_top_k = 2;
    rig_decode(&r, "cap");
    assert_true(r.count == 2 && r.classes[1] == 1 && r.candidates == 4);
    rig_free(&r);
}

static bg_plan *plan_of(const bg_config *config) {
    bg_plan *plan;
    bg_error error;
    if (bg_plan_create(config, &plan, &error) != BG_OK)
        fail_msg("%s", error.message);
    return plan;
}

static void priors_of_every_format_become_the_same(void **unused) {
    (void)unused;
    const float rows[][4] = {[BG_PRIORS_CYCXHW] = {50, 300, 20, 100},
                             [BG_PRIORS_CXCYWH] = {300, 50, 100, 20},
                             [BG_PRIORS_YXYX] = {40, 250, 60, 350},
                             [BG_PRIORS_XYXY] = {250, 40, 350, 60}};
    bg_config config = bg_config_default();
    config.level_count = config.prior_count = 1;
    config.levels[0].loc = (bg_tensor){.height = 1, .width = 1, .channels = 4, .dtype = BG_FP32};
    config.levels[0].conf = config.levels[0].loc;
    config.activation = BG_SIGMOID;
    config.box_order = BG_YXHW;
    config.prior_units = BG_PIXELS;
    config.input_width = 400;
    config.input_height = 160;

    for (bg_prior_format format = 0; format <= BG_PRIORS_XYXY; format++) {
        config.priors = rows[format];
        config.prior_format = format;
        bg_plan *plan = plan_of(&config);
        assert_memory_equal(bg_plan_describe(plan)->config->priors,
                            ((float[]){0.3125f, 0.75f, 0.125f, 0.25f}), 4 * sizeof(float));
        bg_plan_destroy(plan);
    }
}

static void a_settled_configuration_makes_an_equal_plan(void **unused) {
    (void)unused;
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i / 2)); i++) {
        if (i % 2 && !(recipe = recipe->exported))
            continue;
        rig r;
        rig_use_model(&r, recipe, recipe->input_side, 3, BG_INT8, BG_CBLOCK);
        bg_plan *first = plan_of(&r.config), *second = plan_of(&first->config);

        assert_ptr_equal(first->info.recipe, recipe);
        assert_ptr_equal(second->info.recipe, recipe);
        assert_int_equal(first->info.anchors, bg_recipe_anchors(recipe));
        assert_memory_equal(first->config.levels, second->config.levels,
                            sizeof first->config.levels);
        for (size_t l = 0; l < BG_MAX_LEVELS; l++)
            assert_memory_equal(&first->levels[l].coder, &second->levels[l].coder,
                                sizeof(bg_box_coder));
        assert_int_equal(!first->priors, !second->priors);
        if (first->priors)
            assert_memory_equal(first->priors, second->priors,
                                first->info.anchors * sizeof(bg_prior));
        bg_plan_destroy(first);
        bg_plan_destroy(second);
    }
}

static void expect_status(const bg_config *config, bg_status wanted, const char *words) {
    bg_plan *plan;
    bg_error error = {""};
    assert_int_equal(bg_plan_create(config, &plan, &error), wanted);
    assert_contains(error.message, words);
    bg_plan_destroy(plan);
}

static void shapes_select_a_recipe_only_where_they_tell_it(void **unused) {
    (void)unused;
    const struct {
        const char *name;
        bg_status status;
        const char *words;
    } cases[] = {{"yolov8", BG_OK, ""},
                 {"yolox", BG_OK, ""},
                 {"yolo26", BG_ERROR_AMBIGUOUS, "yolo26"},
                 {"nanodet", BG_ERROR_AMBIGUOUS, "nanodet"},
                 {"yolov5", BG_ERROR_AMBIGUOUS, "yolov5 and nanodet"}};
    rig r;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig_use_recipe(&r, cases[i].name, 80, BG_INT8, BG_HWC);
        r.config.recipe = NULL;
        expect_status(&r.config, cases[i].status, cases[i].words);
    }

    rig_use_recipe(&r, "yolov8", 80, BG_INT8, BG_HWC);
    r.config.level_count = 2;
    expect_status(&r.config, BG_ERROR_SHAPE, "yolov8: loc 64 conf C");
    r.config.level_count = 3;
    r.config.input_width = r.config.input_height = 320;
    expect_status(&r.config, BG_ERROR_INPUT_SIZE, "320x320");

    /* The export of a model with an input of 640x384. */
    rig_use_model(&r, bg_recipe_named("yolov8")->exported, 640, 80, BG_INT8, BG_CHW);
    r.config.levels[0].conf.width = 5040;
    expect_status(&r.config, BG_ERROR_INPUT_SIZE, "input size");
    r.config.input_width = 640;
    r.config.input_height = 384;
    expect_status(&r.config, BG_OK, "");
}

static void a_description_that_cannot_be_is_refused(void **unused) {
    (void)unused;
    rig r;
    rig_use_recipe(&r, "yolov5", 80, BG_INT8, BG_HWC);
    bg_plan *plan = plan_of(&r.config);
#define REFUSED(base, change, wanted, words)                                                       \
    do {                                                                                           \
        bg_config c = (base);                                                                      \
        change;                                                                                    \
        expect_status(&c, wanted, words);                                                          \
    } while (0)
    REFUSED(plan->config, c.levels[1].classes.first_channel++, BG_ERROR_SHAPE, "leaves its tensor");
    REFUSED(plan->config, c.levels[1].boxes.head = BG_LOC, BG_ERROR_SHAPE, "leaves its tensor");
    REFUSED(plan->config, c.levels[1].classes.anchor_step = 79, BG_ERROR_SHAPE, "twice");
    REFUSED(plan->config, c.levels[2].objectness.values = 0, BG_ERROR_SHAPE, "objectness");
    REFUSED(plan->config, c.levels[2].anchors_per_cell = 0, BG_ERROR_LIMIT, "anchors a cell");
    REFUSED(plan->config, c.bins = 2, BG_ERROR_LIMIT, "bins");
    REFUSED(plan->config, c.priors = NULL, BG_ERROR_SHAPE, "0 priors");
    REFUSED(r.config, c.activation = BG_SOFTMAX, BG_ERROR_ARGUMENT, "objectness");
    REFUSED(r.config, c.variances[0] = 1, BG_ERROR_ARGUMENT, "variances");
    REFUSED(r.config, (c.anchor_sizes = plan->anchor_sizes, c.anchor_size_count = 8),
            BG_ERROR_ARGUMENT, "needs 9 anchors");
#undef REFUSED
    bg_plan_destroy(plan);
}

static void a_later_releases_configuration_works_until_it_uses_a_new_field(void **unused) {
    (void)unused;
    struct {
        bg_config known;
        uint64_t added;
    } later = {.added = 1};
    bg_config_init(&later.known, sizeof later);
    rig r;
    rig_use_recipe(&r, "yolov8", 80, BG_INT8, BG_HWC);
    later.known.level_count = r.config.level_count;
    memcpy(later.known.levels, r.config.levels, sizeof r.config.levels);
    expect_status(&later.known, BG_OK, "");

    later.added = 1;
    expect_status(&later.known, BG_ERROR_UNSUPPORTED, "does not have");
    r.config.levels[0].conf.reserved[3] = 1;
    expect_status(&r.config, BG_ERROR_UNSUPPORTED, "reserved");
    expect_status(&(bg_config){.top_k = 1}, BG_ERROR_ARGUMENT, "bg_config_default");
}

/* Programs that were built against libboxgate.so.1 lay these out themselves. */
static void the_structures_keep_their_sizes(void **unused) {
    (void)unused;
    const size_t sizes[] = {sizeof(bg_tensor), sizeof(bg_level), sizeof(bg_array),
                            sizeof(bg_heads),  sizeof(bg_frame), sizeof(bg_detections)};
    assert_memory_equal(sizes, ((size_t[]){64, 292, 144, 64, 72, 80}), sizeof sizes);
}

static void with_no_recipe_a_plan_only_describes(void **unused) {
    (void)unused;
    bg_config config = bg_config_default();
    config.recipe = "none";
    expect_status(&config, BG_ERROR_LIMIT, "arrays");

    const bg_array array = {.name = "output", .dtype = BG_FP16, .axes = 1, .shape = {4}, .size = 8};
    config.arrays = &array;
    config.array_count = 1;
    bg_plan *plan = plan_of(&config);
    assert_ptr_equal(bg_plan_describe(plan)->config->arrays, &array);
    assert_int_equal(bg_decode(plan, &(bg_frame){0}, (bg_workspace){0}, NULL, NULL),
                     BG_ERROR_UNSUPPORTED);
    bg_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yolov8_takes_the_mean_of_each_sides_bins),
        cmocka_unit_test(nanodet_has_its_classes_before_its_bins),
        cmocka_unit_test(yolo26_keeps_boxes_that_overlap),
        cmocka_unit_test(yolox_multiplies_by_objectness_and_has_no_cap_on_growth),
        cmocka_unit_test(yolov5_scales_its_anchors_and_numbers_them_by_shape),
        cmocka_unit_test(an_export_is_in_pixels_or_in_fractions),
        cmocka_unit_test(each_resize_maps_a_box_back),
        cmocka_unit_test(a_stretch_that_is_stated_changes_no_bit),
        cmocka_unit_test(the_background_is_a_column_that_is_never_reported),
        cmocka_unit_test(the_cap_before_nms_counts_each_class_apart),
        cmocka_unit_test(priors_of_every_format_become_the_same),
        cmocka_unit_test(a_settled_configuration_makes_an_equal_plan),
        cmocka_unit_test(shapes_select_a_recipe_only_where_they_tell_it),
        cmocka_unit_test(a_description_that_cannot_be_is_refused),
        cmocka_unit_test(a_later_releases_configuration_works_until_it_uses_a_new_field),
        cmocka_unit_test(the_structures_keep_their_sizes),
        cmocka_unit_test(with_no_recipe_a_plan_only_describes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
