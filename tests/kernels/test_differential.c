/* Every kernel gives the reference's bytes on seeded frames that lean towards ties and extremes.
 * BOXGATE_TEST_ROUNDS multiplies the number of random models. */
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

static float between(float low, float high) {
    return low + (high - low) * (float)below(1 << 20) / (1 << 20);
}

static float extreme(void) {
    return ONE_OF(float, NAN, -NAN, bg_float(0x7f810000), INFINITY, -INFINITY, 0.0f, -0.0f, 0.0f,
                  -0.0f, 1e-40f, 3e38f, -3e38f, 90, -90, 20, -1000, 1);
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

static void fill(rig *r, mood kind) {
    float flat = ONE_OF(float, 0, -INFINITY, 1, 40);
    rig_allocate(r);
    for (uint32_t l = 0; l < r->config.level_count; l++) {
        const bg_tensor *loc = &r->config.levels[l].loc, *conf = &r->config.levels[l].conf;
        size_t cells = (size_t)loc->height * loc->width;
        for (size_t i = 0; i < cells * loc->channels; i++)
            rig_put(loc, r->loc[l], i,
                    below(kind == WILD ? 20 : 500) == 0 ? extreme() : between(-4, 4));
        const size_t per_cell = loc->channels / 4;
        const bool minor = r->config.channel_order == BG_ANCHOR_MINOR ||
                           (r->config.recipe && strcmp(r->config.recipe, "ssd300-v1") == 0);
        for (size_t i = 0; i < cells * conf->channels; i++)
            rig_put(conf, r->conf[l], i,
                    draw_logit(kind, flat, i,
                               minor ? i % conf->channels < per_cell
                                     : i % (conf->channels / per_cell) == 0));
    }
}

static void vary_layout(bg_tensor *t, bool may_tile, bool odd) {
    t->scale = odd ? ONE_OF(float, 0.125f, 0.0471f, 0.3f, 0.001f, 7) : between(0.08f, 0.2f);
    t->zero_point = (int32_t)(odd ? ONE_OF(uint32_t, 128, 0, 255, below(256)) : 100 + below(100)) -
                    (t->dtype == BG_INT8 ? 128 : 0);
    if (t->storage == BG_HWC && below(2))
        t->stride = t->channels + 1 + below(20);
    if (t->storage >= BG_CBLOCK && may_tile && below(4)) {
        t->tile_height = below(t->height + 1);
        t->tile_width = below(t->width + 1);
        t->tile_channels = ONE_OF(uint32_t, 0, 16, 64, 1 + below(50));
    }
}

static void vary_settings(rig *r, uint32_t classes) {
    bg_config *c = &r->config;
    const bool may_tile = below(3) == 0, odd_scales = below(3) == 0;
    for (uint32_t l = 0; l < c->level_count; l++) {
        vary_layout(&c->levels[l].loc, may_tile, odd_scales);
        vary_layout(&c->levels[l].conf, may_tile, odd_scales);
    }
    c->score_threshold = ONE_OF(float, 0.3f, 0.3f, 0.01f, 0.5f, 0, 1, 1e-30f, between(0, 1));
    c->iou_threshold = ONE_OF(float, 0.6f, 0.3f, 0, 1, between(0, 1));
    c->top_k = ONE_OF(uint32_t, 1, 24, 24, 100, 1 + below(400));
    c->classes = below(3) == 0 ? 2 + below(classes - 1) : 0;
    c->nms = below(2);
    c->clip = below(2);
    r->image_width = ONE_OF(uint32_t, 1, 300, 1920, 65535);
    r->image_height = 1 + below(2000);
    r->padding = ONE_OF(int, 0x7f, 0x80, 0xff, 0);
    r->at_end = below(4) != 0;
}

static uint32_t check(rig *r, uint64_t seed) {
    char context[32];
    snprintf(context, sizeof context, "seed %llu", (unsigned long long)seed);
    fill(r, below(MOODS + 1) % MOODS);
    rig_decode(r, context);
    rig_free(r);
    return r->count;
}

static void every_recipe_type_storage_and_selection(void **unused) {
    (void)unused;
    uint64_t seed = 0, boxes = 0;
    for (size_t i = 0; bg_recipe_at(i); i++)
        for (int combination = 0; combination < 4 * 4 * 2; combination++) {
            state = ++seed;
            uint32_t classes = ONE_OF(uint32_t, 2, 3, 4, 9, 21, i < 2 ? 91 : 35);
            rig r;
            rig_use_recipe(&r, bg_recipe_at(i)->name, classes, combination % 4,
                           combination / 4 % 4);
            r.config.selection = combination / 16;
            vary_settings(&r, classes);
            boxes += check(&r, seed);
        }
    assert_true(boxes > 10 * seed);
}

static void shape_model(rig *r, uint32_t classes, bg_dtype dtype, bg_storage storage,
                        float *priors) {
    bg_config *c = &r->config;
    c->level_count = 1 + below(3);
    for (uint32_t l = 0; l < c->level_count; l++) {
        uint32_t per_cell = ONE_OF(uint32_t, 1, 2, 3, 4, 6, 9, 17);
        bg_level *level = &c->levels[l];
        level->loc = (bg_tensor){.height = 1 + below(5),
                                 .width = 1 + below(per_cell * classes < 20 ? 300 : 14),
                                 .channels = 4 * per_cell,
                                 .dtype = below(4),
                                 .storage = below(4)};
        level->conf = level->loc;
        level->conf.channels = classes * per_cell;
        level->conf.dtype = l == 2 ? below(4) : dtype;
        level->conf.storage = l == 2 ? below(4) : storage;
        c->prior_count += level->loc.height * level->loc.width * per_cell;
    }
    for (size_t i = 0; i < 4 * (size_t)c->prior_count; i++)
        priors[i] = i % 4 < 2 ? between(0, 1) : between(0, 0.4f);
    c->priors = priors;
    c->box_order = 1 + below(2);
    c->variances[below(4)] = between(0.05f, 0.5f);
}

static void every_activation_and_channel_order_on_random_models(void **unused) {
    (void)unused;
    enum { COMBINATIONS = 4 * 4 * 2 * 3 * 2 };
    static float priors[4 * 3 * 5 * 300 * 9];
    const char *rounds = getenv("BOXGATE_TEST_ROUNDS");
    uint64_t models = COMBINATIONS * (rounds ? strtoull(rounds, NULL, 10) : 3), boxes = 0;
    for (uint64_t seed = 0; seed < models; seed++) {
        state = seed + 1000;
        uint32_t classes = ONE_OF(uint32_t, 2, 3, 5, 16, 17, 33, 65, 81, 91, 2 + below(300));
        rig r = {.config = bg_config_default()};
        shape_model(&r, classes, seed % 4, seed / 4 % 4, priors);
        r.config.selection = seed / 16 % 2;
        r.config.activation = 1 + seed / 32 % 3;
        r.config.channel_order = 1 + seed / 96 % 2;
        vary_settings(&r, classes);
        boxes += check(&r, seed);
    }
    assert_true(boxes > 10 * models);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recipe_type_storage_and_selection),
        cmocka_unit_test(every_activation_and_channel_order_on_random_models),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
