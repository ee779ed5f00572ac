/* Every kernel gives the reference's bytes on seeded frames that lean towards ties and extremes.
 * BOXGATE_TEST_ROUNDS multiplies the number of random models. */
#include "kernels/model/recipes.h"
#include "tests/kernels/rig.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t state;

static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 33) % limit;
}

#define ONE_OF(type, ...)                                                                          \
    ((const type[]){__VA_ARGS__})[below(sizeof((const type[]){__VA_ARGS__}) / sizeof(type))]

enum { TYPES = 5, FORMS = TYPES * 4 };

/* Numbers in a row give every type in every storage. */
static bg_dtype type_of(uint64_t number) {
    return number % TYPES == TYPES - 1 ? BG_FP16 : number % TYPES;
}

static bg_storage storage_of(uint64_t number) {
    return number / TYPES % 4;
}

static float between(float low, float high) {
    return low + (high - low) * (float)below(1 << 20) / (1 << 20);
}

static float extreme(void) {
    return ONE_OF(float, NAN, -NAN, bg_float(0x7f810000), INFINITY, -INFINITY, 0.0f, -0.0f, 0.0f,
                  -0.0f, 1e-40f, 1e-6f, 3e38f, -3e38f, 90, -90, 20, -1000, 1);
}

typedef enum { SPARSE, CLUSTERED, LED, CROWDED, TIED, NEIGHBOURS, WILD, FLAT, MOODS } mood;

static float draw_logit(mood kind, float flat, size_t index, bool background) {
    switch (kind) {
    case CLUSTERED: /* a few anchors with several classes each, tied or saturated */
        return index % 1009 < 9 ? ONE_OF(float, -0.0f, 0, 0, 2, 25, 30, -9, -9) : -9;
    case LED:
        return background ? between(3, 9) : below(300) == 0 ? between(2, 10) : between(-4, 1);
    case SPARSE:
        return below(1500) == 0 ? between(-2, 9) : below(2000) == 0 ? extreme() : between(-12, -5);
    case CROWDED:
        return between(-6, 3);
    case TIED:
        return ONE_OF(float, -8, -8, -8, -8, -8, -8, -0.0f, 0, 0.5f, 30);
    case NEIGHBOURS: /* different logits with one score, on both sides of a round number */
        return below(8) ? -9 : bg_float(bg_bits((float)(160 + below(6)) / 32) + below(64) - 32);
    case WILD:
        return below(ONE_OF(uint32_t, 2, 200)) == 0 ? extreme() : between(-20, 20);
    default:
        return flat;
    }
}

/* A value for a box of this coding. Decoded boxes crowd together, so that NMS has work. */
static float draw_box_value(const bg_config *model, mood kind) {
    if (below(kind == WILD ? 20 * model->bins : 500 * model->bins) == 0)
        return extreme();
    if (bg_is_decoded(model->coding))
        return between(-0.05f, 1) * (model->box_units == BG_PIXELS ? (float)model->input_width : 1);
    return model->coding == BG_CODING_DISTANCES ? between(-0.5f, 4) : between(-4, 4);
}

static float draw_objectness(const bg_config *model, mood kind) {
    if (below(kind == WILD ? 10 : 300) == 0)
        return extreme();
    if (kind == TIED || kind == FLAT)
        return ONE_OF(float, -8, 0, 0.5f, 0.5f, 30);
    return model->activation == BG_NO_ACTIVATION ? between(-0.2f, 1.2f) : between(-5, 6);
}

static float draw_extra(mood kind) {
    return below(kind == WILD ? 100 : 5000) == 0 ? extreme() : between(-3, 3);
}

static void put_value(rig *r, uint32_t l, const bg_view *view, size_t cell, uint32_t a, uint32_t n,
                      float value) {
    const bg_tensor *tensor = rig_tensor(r, l, view->head);
    const size_t channel = view->first_channel + a * view->anchor_step + n * view->value_step;
    rig_put(tensor, r->dense[l][view->head], cell * tensor->channels + channel, value);
}

static void fill_level(rig *r, const bg_config *model, uint32_t l, mood kind, float flat) {
    const bg_level *level = &model->levels[l];
    const size_t cells = (size_t)level->conf.height * level->conf.width;
    const uint32_t classes = level->classes.values;
    const uint32_t background = model->background == BG_BACKGROUND_LAST ? classes - 1 : 0;

    /* A channel that no view covers looks like a sure detection. */
    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++)
        for (size_t i = 0; i < cells * rig_tensor(r, l, head)->channels; i++)
            rig_put(rig_tensor(r, l, head), r->dense[l][head], i, 50);

    size_t index = 0;
    for (size_t cell = 0; cell < cells; cell++)
        for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
            for (uint32_t n = 0; n < level->boxes.values; n++)
                put_value(r, l, &level->boxes, cell, a, n, draw_box_value(model, kind));
            for (uint32_t n = 0; n < level->objectness.values; n++)
                put_value(r, l, &level->objectness, cell, a, n, draw_objectness(model, kind));
            for (uint32_t n = 0; n < model->extra_values; n++)
                put_value(r, l, &model->extras[l].view, cell, a, n, draw_extra(kind));
            for (uint32_t c = 0; c < classes; c++)
                put_value(r, l, &level->classes, cell, a, c,
                          draw_logit(kind, flat, index++, c == background));
        }
}

/* Most cells repeat a neighbour, so that a mask has an inside as well as an outline. */
static void fill_prototype(rig *r, mood kind) {
    const bg_tensor *t = &r->config.prototype;
    const size_t size = t->channels * bg_dtype_size(t->dtype), patch = ONE_OF(size_t, 1, 3, 12);
    uint8_t *dense = r->dense[0][BG_PROTOTYPE];
    for (size_t cell = 0; cell < (size_t)t->height * t->width; cell++) {
        const size_t first = cell - cell % t->width % patch - cell / t->width % patch * t->width;
        for (size_t k = 0; first == cell && k < t->channels; k++)
            rig_put(t, dense, cell * t->channels + k, draw_extra(kind));
        memmove(dense + cell * size, dense + first * size, size);
    }
}

static void fill(rig *r, mood kind, const char *context) {
    bg_plan *plan;
    bg_error error;
    if (bg_plan_create_on(&bg_kernel_reference, &r->config, &plan, &error) != BG_OK)
        fail_msg("%s: %s", context, error.message);

    const float flat = ONE_OF(float, 0, -INFINITY, 1, 40);
    rig_allocate(r);
    for (uint32_t l = 0; l < r->config.level_count; l++)
        fill_level(r, bg_plan_describe(plan)->config, l, kind, flat);
    fill_prototype(r, kind);
    bg_plan_destroy(plan);
}

static void vary_layout(bg_tensor *t, bool may_tile, bool odd) {
    t->scale = odd ? ONE_OF(float, 0.125f, 0.0471f, 0.3f, 0.001f, 7) : between(0.08f, 0.2f);
    t->zero_point = (int32_t)(odd ? ONE_OF(uint32_t, 128, 0, 255, below(256)) : 100 + below(100)) -
                    (t->dtype == BG_INT8 ? 128 : 0);
    if (t->storage == BG_HWC && below(2))
        t->stride = below(2) ? t->channels + 1 + below(20) : bg_round_up(t->channels, 16);
    if (t->storage >= BG_CBLOCK && may_tile && below(4)) {
        t->tile_height = below(t->height + 1);
        t->tile_width = below(t->width + 1);
        t->tile_channels = ONE_OF(uint32_t, 0, 16, 64, 1 + below(50));
        t->tile_order = below(4) == 0;
    }
}

static void vary_rules(bg_config *c, uint32_t classes) {
    c->score_threshold = ONE_OF(float, 0.3f, 0.3f, 0.01f, 0.5f, 0, 1, 1e-30f, between(0, 1));
    c->iou_threshold = ONE_OF(float, 0.6f, 0.3f, 0, 1, between(0, 1));
    c->top_k = ONE_OF(uint32_t, 1, 24, 24, 100, 1 + below(400));
    c->pre_nms_top_k = below(4) == 0 ? ONE_OF(uint32_t, 1, 3, 20, 200) : 0;
    c->classes = classes > 1 && below(3) == 0 ? 2 + below(classes - 1) : 0;
    c->nms = ONE_OF(bg_nms, BG_NMS_PER_CLASS, BG_NMS_PER_CLASS, BG_NMS_ANY_CLASS, BG_NMS_NONE);
    c->clip = 1 + below(2);
    c->background = classes == 1 ? BG_NO_BACKGROUND : below(4);
    c->resize = below(5);
}

/* Masks get images that the reference draws quickly, and rotated boxes get no stretch. */
static void suit_extras(rig *r, bg_extra_kind kind) {
    if (kind == BG_MASKS) {
        r->config.top_k = 1 + r->config.top_k % 12;
        r->image_width = ONE_OF(uint32_t, 1, 31, 32, 33, 1 + below(300));
        r->image_height = 1 + below(100);
    }
    if (kind == BG_ROTATED) {
        r->config.clip = BG_CLIP_AFTER_NMS;
        r->config.resize = ONE_OF(bg_resize, BG_LETTERBOX, BG_LETTERBOX_TOP_LEFT, BG_CROP);
        r->transform.factor_y = r->transform.factor_x;
    }
}

static void vary_settings(rig *r, uint32_t classes) {
    const bool may_tile = below(3) == 0, odd_scales = below(3) == 0;
    for (uint32_t l = 0; l < r->config.level_count; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++)
            if (bg_config_tensor(&r->config, l, head))
                vary_layout(rig_tensor(r, l, head), may_tile, odd_scales);
    vary_rules(&r->config, classes);

    r->image_width = ONE_OF(uint32_t, 1, 300, 1920, 65535);
    r->image_height = 1 + below(2000);
    if (below(5) == 0)
        r->transform = (bg_transform){between(0.1f, 2), between(0.1f, 2), between(-20, 40), 7};
    r->padding = ONE_OF(int, 0x7f, 0x80, 0xff, 0);
    r->at_end = below(4) != 0;
    suit_extras(r, r->config.extra);
}

/* Returns the number of boxes, so that a test can tell that it compared some. */
static uint32_t check(rig *r, uint64_t seed) {
    char context[32];
    snprintf(context, sizeof context, "seed %llu", (unsigned long long)seed);
    fill(r, below(MOODS + 1) % MOODS, context);
    rig_decode(r, context);
    rig_free(r);
    return r->count;
}

static uint64_t rounds(uint64_t usual) {
    const char *given = getenv("BOXGATE_TEST_ROUNDS");
    return given ? strtoull(given, NULL, 10) : usual;
}

static void check_recipe(const bg_recipe *recipe, uint64_t first_seed) {
    enum { COMBINATIONS = FORMS * 2 };
    uint64_t boxes = 0;
    for (uint64_t combination = 0; combination < COMBINATIONS; combination++) {
        state = first_seed + combination;
        const uint32_t side = recipe->fixed_grids ? recipe->input_side : 32 * (1 + below(7));
        const bool small = !recipe->fixed_grids || bg_recipe_anchors(recipe) < 3000;
        const uint32_t classes =
            ONE_OF(uint32_t, 1, 2, 3, 4, 9, 21, small ? recipe->usual_classes : 35);

        rig r;
        rig_use_model(&r, recipe, side, classes, type_of(combination), storage_of(combination));
        r.config.selection = 1 + combination / FORMS;
        r.config.box_units = bg_row_of(recipe)->has_queries ? BG_FRACTIONS : 1 + below(2);
        r.config.extra = recipe->extra;
        vary_settings(&r, classes);
        boxes += check(&r, first_seed + combination);
    }
    assert_true(boxes > COMBINATIONS);
}

static void every_recipe_and_export_in_every_type_storage_and_selection(void **unused) {
    (void)unused;
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++) {
        check_recipe(recipe, 100 * i);
        if (recipe->exported)
            check_recipe(recipe->exported, 100 * i + 50);
    }
}

enum { MOST_LEVELS = 3, MOST_ROWS = 5, MOST_COLUMNS = 300, MOST_PER_CELL = 17 };

static void draw_priors(bg_config *c, uint32_t anchors) {
    static float priors[4 * MOST_LEVELS * MOST_ROWS * MOST_COLUMNS * MOST_PER_CELL];
    const float largest = c->coding == BG_CODING_DISTANCES ? 0.1f : 0.4f;
    for (size_t i = 0; i < 4 * (size_t)anchors; i++)
        priors[i] = i % 4 < 2 ? between(0, 1) : between(0, largest);
    c->priors = priors;
    c->prior_count = anchors;
}

/* Gives each tensor of a level whose channels are set its grid, type and storage. Most class
 * tensors have the ones given. Returns the level's anchors. */
static uint32_t shape_level(rig *r, uint32_t l, uint32_t per_cell, bg_dtype dtype,
                            bg_storage storage) {
    const uint32_t height = 1 + below(MOST_ROWS);
    const uint32_t width = 1 + below(r->config.levels[l].conf.channels < 20 ? MOST_COLUMNS : 14);
    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
        bg_tensor *tensor = rig_tensor(r, l, head);
        if (tensor->channels == 0)
            continue;
        tensor->height = height;
        tensor->width = width;
        tensor->dtype = head == BG_CONF && l < 2 ? dtype : type_of(below(TYPES));
        tensor->storage = head == BG_CONF && l < 2 ? storage : below(4);
    }
    return height * width * per_cell;
}

static uint32_t draw_class_count(void) {
    return ONE_OF(uint32_t, 1, 2, 2, 3, 5, 16, 17, 33, 65, 81, 91, 2 + below(300));
}

static void every_activation_and_channel_order_with_custom_priors(void **unused) {
    (void)unused;
    const uint64_t models = (uint64_t)(FORMS * 2 * 3 * 2) * rounds(3);
    uint64_t boxes = 0;
    for (uint64_t model = 0; model < models; model++) {
        const uint64_t seed = state = 1000000 + model;
        const uint32_t classes = draw_class_count();
        rig r = {.config = bg_config_default()};
        bg_config *c = &r.config;
        c->selection = 1 + model / FORMS % 2;
        c->activation = 1 + model / FORMS / 2 % 3;
        c->channel_order = 1 + model / FORMS / 6 % 2;
        c->box_order = 1 + below(2);
        c->variances[below(4)] = between(0.05f, 0.5f);

        uint32_t anchors = 0;
        c->level_count = 1 + below(MOST_LEVELS);
        for (uint32_t l = 0; l < c->level_count; l++) {
            const uint32_t per_cell = ONE_OF(uint32_t, 1, 2, 3, 4, 6, 9, MOST_PER_CELL);
            c->levels[l].loc.channels = 4 * per_cell;
            c->levels[l].conf.channels = classes * per_cell;
            anchors += shape_level(&r, l, per_cell, type_of(model), storage_of(model));
        }
        draw_priors(c, anchors);
        vary_settings(&r, classes);
        boxes += check(&r, seed);
    }
    assert_true(boxes > 10 * models);
}

enum { VIEWS = 4 };

/* Lays the parts that have `head` out in it: anchor by anchor, value by value, or part by part.
 * With `gaps`, some channels belong to nothing. */
static uint32_t lay_out_head(bg_view *const parts[VIEWS], bg_head head, uint32_t per_cell,
                             bool gaps) {
    enum { BY_ANCHOR, BY_VALUE, BY_PART } const order = below(3);
    const uint32_t first = gaps ? below(20) : 0, spread = gaps ? 1 + below(2) : 1;
    const uint32_t start = below(VIEWS);

    uint32_t depth = 0; /* of an anchor, so far */
    for (uint32_t i = 0; i < VIEWS; i++) {
        bg_view *view = parts[(start + i) % VIEWS];
        if (view->head != head || view->values == 0)
            continue;
        view->first_channel = first + depth * (order == BY_ANCHOR ? 1 : per_cell);
        view->value_step = spread * (order == BY_VALUE ? per_cell : 1);
        view->anchor_step = order == BY_VALUE ? 1 : spread * view->values;
        depth += spread * view->values + (gaps ? below(3) : 0);
    }

    for (uint32_t i = 0; order == BY_ANCHOR && i < VIEWS; i++)
        if (parts[i]->head == head)
            parts[i]->anchor_step = depth;
    return depth > 0 ? first + depth * per_cell : 0;
}

static void describe_levels(rig *r, uint32_t classes, bg_dtype dtype, bg_storage storage) {
    bg_config *c = &r->config;
    const bool has_objectness = c->activation != BG_SOFTMAX && below(2), gaps = below(3) == 0;
    uint32_t anchors = 0;
    c->level_count = 1 + below(MOST_LEVELS);
    for (uint32_t l = 0; l < c->level_count; l++) {
        bg_level *level = &c->levels[l];
        level->anchors_per_cell = ONE_OF(uint32_t, 1, 1, 2, 3, 3, 5);
        level->stride = ONE_OF(uint32_t, 0, 8, 32);
        level->boxes = (bg_view){.head = below(2), .values = 4 * c->bins};
        level->classes = (bg_view){.head = BG_CONF, .values = classes};
        level->objectness = (bg_view){.head = below(BG_HEADS), .values = has_objectness};

        bg_view *extra = &c->extras[l].view;
        *extra = (bg_view){.head = ONE_OF(bg_head, BG_CONF, BG_EXTRA), .values = c->extra_values};

        bg_view *const parts[VIEWS] = {&level->boxes, &level->classes, &level->objectness, extra};
        for (bg_head head = 0; head < BG_LEVEL_HEADS; head++)
            rig_tensor(r, l, head)->channels =
                lay_out_head(parts, head, level->anchors_per_cell, gaps);
        anchors += shape_level(r, l, level->anchors_per_cell, dtype, storage);
    }
    if (!bg_is_decoded(c->coding))
        draw_priors(c, anchors);
}

static void every_coding_with_views_of_any_kind(void **unused) {
    (void)unused;
    const uint64_t models = (uint64_t)(FORMS * 2 * 3 * BG_CODING_DARKNET) * rounds(2);
    uint64_t boxes = 0;
    for (uint64_t model = 0; model < models; model++) {
        const uint64_t seed = state = 2000000 + model;
        const uint32_t classes = draw_class_count();
        rig r = {.config = bg_config_default()};
        bg_config *c = &r.config;
        c->selection = 1 + model / FORMS % 2;
        c->activation = 1 + model / FORMS / 2 % 3;
        c->coding = 1 + model / FORMS / 6 % BG_CODING_DARKNET;
        c->bins = c->coding == BG_CODING_DISTANCES ? ONE_OF(uint32_t, 1, 1, 2, 8, 16, 17, 32) : 1;
        c->box_order = 1 + below(2);
        c->box_units = 1 + below(2);
        c->numbering = 1 + below(2);
        c->input_width = 8 + below(40);
        c->input_height = 8 + below(40);

        describe_levels(&r, classes, type_of(model), storage_of(model));
        vary_settings(&r, classes);
        boxes += check(&r, seed);
    }
    assert_true(boxes > 10 * models);
}

static void describe_extras(bg_config *c, bg_dtype dtype, bg_storage storage) {
    if (c->extra == BG_MASKS) {
        c->extra_values = ONE_OF(uint32_t, 32, 32, 32, 16, 48, 1 + below(40));
        c->prototype = (bg_tensor){.height = 1 + below(24),
                                   .width = ONE_OF(uint32_t, 1 + below(40), 1 + below(300)),
                                   .channels = c->extra_values,
                                   .dtype = dtype,
                                   .storage = storage};
    } else if (c->extra == BG_KEYPOINTS) {
        c->point_values = 2 + below(2);
        c->extra_values = c->point_values * ONE_OF(uint32_t, 17, 1 + below(30), BG_MAX_KEYPOINTS);
        c->point_coding = bg_is_decoded(c->coding) ? BG_POINTS_DECODED : 1 + below(2);
    } else {
        c->extra_values = 1;
        c->angle_coding = 1 + below(2);
    }
}

static void masks_keypoints_and_rotated_boxes_in_every_type_and_storage(void **unused) {
    (void)unused;
    const uint64_t models = (uint64_t)(FORMS * 3) * rounds(12);
    uint64_t boxes[BG_ROTATED + 1] = {0};
    for (uint64_t model = 0; model < models; model++) {
        const uint64_t seed = state = 3000000 + model;
        const uint32_t classes = ONE_OF(uint32_t, 1, 2, 15);
        rig r = {.config = bg_config_default()};
        bg_config *c = &r.config;
        c->extra = 1 + model / FORMS % 3;
        c->selection = 1 + below(2);
        c->activation = BG_SIGMOID;
        c->coding =
            ONE_OF(bg_coding, BG_CODING_DISTANCES, BG_CODING_SIGMOID_OFFSETS, BG_CODING_DECODED);
        c->bins = c->coding == BG_CODING_DISTANCES ? ONE_OF(uint32_t, 1, 16) : 1;
        c->box_order = BG_XYWH;
        c->box_units = 1 + below(2);
        c->numbering = 1 + below(2);
        c->input_width = 8 + below(700);
        c->input_height = 8 + below(700);

        describe_extras(c, type_of(model), storage_of(model));
        describe_levels(&r, classes, type_of(model), storage_of(model));
        vary_settings(&r, classes);
        boxes[c->extra] += check(&r, seed);
    }
    for (bg_extra_kind kind = BG_MASKS; kind <= BG_ROTATED; kind++)
        assert_true(boxes[kind] > models / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recipe_and_export_in_every_type_storage_and_selection),
        cmocka_unit_test(every_activation_and_channel_order_with_custom_priors),
        cmocka_unit_test(every_coding_with_views_of_any_kind),
        cmocka_unit_test(masks_keypoints_and_rotated_boxes_in_every_type_and_storage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
