/* The exponential, the address formulas, and the library's refusals. */
#include "tests/kernels/rig.h"

static void exp_is_accurate_and_never_falls(void **unused) {
    (void)unused;
    for (int i = -870000; i <= 870000; i += 7) {
        float x = (float)i / 10000;
        assert_true(fabs(bg_exp(x) / exp((double)x) - 1) < 1.5e-7);
        assert_true(fabs(bg_sigmoid(x) - 1 / (1 + exp(-(double)x))) < 2e-7);
    }
    /* It could only fall where its power of two changes, at odd multiples of ln(2)/2. */
    for (int n = -255; n <= 255; n += 2) {
        float x = (float)(n * M_LN2 / 2);
        for (int back = 0; back < 200; back++)
            x = nextafterf(x, -INFINITY);
        for (int step = 0; step < 400; step++) {
            assert_true(bg_exp(x) <= bg_exp(nextafterf(x, INFINITY)));
            x = nextafterf(x, INFINITY);
        }
    }
    assert_true(bg_exp(0) == 1 && bg_exp(-INFINITY) == 0 && bg_exp(-88) == 0 && isinf(bg_exp(88)));
    assert_true(isnan(bg_exp(NAN)) && isnan(bg_exp(-NAN)));
}

static void every_float16_has_its_value_and_is_the_nearest_to_its_neighbourhood(void **unused) {
    (void)unused;
    for (uint32_t half = 0; half < 0x7c00; half++) {
        const int exponent = (int)(half >> 10);
        const float real =
            ldexpf((float)(half % 1024 + (exponent ? 1024 : 0)), BG_MAX(exponent, 1) - 25);
        assert_true(bg_half_real(half) == real && bg_half_real(half | 0x8000) == -real);
        assert_int_equal(bg_half_of(-real), half | 0x8000);

        const float tie = real + ldexpf(1, BG_MAX(exponent, 1) - 26);
        assert_int_equal(bg_half_of(nextafterf(tie, 0)), half);
        assert_int_equal(bg_half_of(tie), half + half % 2);
        assert_int_equal(bg_half_of(nextafterf(tie, INFINITY)), half + 1);
    }
    assert_true(bg_half_real(0xfc00) == -INFINITY && isnan(bg_half_real(bg_half_of(NAN))));
}

static size_t offset_in(bg_tensor tensor, uint32_t y, uint32_t x, uint32_t channel) {
    assert_int_equal(bg_tensor_settle(&tensor, "tensor", NULL), BG_OK);
    return bg_tensor_offset(&tensor, y, x, channel);
}

static void elements_are_where_the_formulas_say(void **unused) {
    (void)unused;
    bg_tensor t = {.height = 5, .width = 7, .channels = 40, .scale = 1, .stride = 48};
    assert_int_equal(offset_in(t, 2, 3, 21), (2 * 7 + 3) * 48 + 21);
    t.stride = 0;
    t.storage = BG_CHW;
    assert_int_equal(offset_in(t, 2, 3, 21), (21 * 5 + 2) * 7 + 3);
    t.storage = BG_CBLOCK;
    assert_int_equal(offset_in(t, 2, 3, 21), (35 + 17) * 16 + 5);
    assert_int_equal(bg_tensor_size(&t), 35 * 48);
    /* Tiles of 4x4x20 take 32 channels each; the one at (4, 4, 20) is 1x3, and the eighth. */
    t.tile_height = t.tile_width = 4;
    t.tile_channels = 20;
    const int base = (16 + 16 + 12 + 12 + 4 + 4 + 3) * 32;
    assert_int_equal(offset_in(t, 4, 6, 37), base + (3 + 2) * 16 + 1);
    t.storage = BG_HWC16;
    assert_int_equal(offset_in(t, 4, 6, 37), base + 2 * 32 + 17);
    t.dtype = BG_BF16;
    uint16_t dense[5][7][40] = {[4][6][37] = 0xabcd};
    uint8_t stored[35 * 64 * 2];
    assert_int_equal(bg_tensor_size(&t), sizeof stored);
    assert_int_equal(bg_tensor_pack(&t, dense, stored, NULL), BG_OK);
    assert_int_equal(stored[(base + 2 * 32) * 2 + 17], 0xcd);
    assert_int_equal(stored[(base + 2 * 32) * 2 + 32 + 17], 0xab);

    /* With channels first, all 35 cells of the first 20 channels come before. */
    t.dtype = BG_INT8;
    t.tile_order = BG_TILES_CHANNELS_FIRST;
    assert_int_equal(offset_in(t, 4, 6, 37), (35 + 16 + 12 + 4 + 2) * 32 + 17);
}

static void expect_refusal(const bg_config *config, bg_status wanted, const char *words) {
    bg_plan *plan = (bg_plan *)config;
    bg_error error;
    assert_int_equal(bg_plan_create(config, &plan, &error), wanted);
    assert_null(plan);
    assert_contains(error.message, words);
}

#define REFUSED(change, wanted, words)                                                             \
    do {                                                                                           \
        bg_config c = r.config;                                                                    \
        change;                                                                                    \
        expect_refusal(&c, wanted, words);                                                         \
    } while (0)

static void bad_configurations_are_refused_with_their_cause(void **unused) {
    (void)unused;
    rig r;
    rig_use_recipe(&r, "ssd-mobile-300-v1", 91, BG_INT8, BG_HWC);
    REFUSED(c.score_threshold = NAN, BG_ERROR_ARGUMENT, "0..1");
    REFUSED(c.top_k = BG_MAX_TOP_K + 1, BG_ERROR_LIMIT, "65536");
    REFUSED(c.level_count = 17, BG_ERROR_LIMIT, "17 levels");
    REFUSED(c.level_count = 5, BG_ERROR_SHAPE, "3x3x24+546, 2x2x24+546)");
    REFUSED(c.recipe = "ssd300-v1", BG_ERROR_SHAPE, "38x38x4");
    REFUSED(c.kernel = "quantum", BG_ERROR_UNSUPPORTED, "portable");
    REFUSED(c.nms = 4, BG_ERROR_ARGUMENT, "enum");
    REFUSED(c.classes = 92, BG_ERROR_ARGUMENT, "91");
    REFUSED(c.variances[2] = -1, BG_ERROR_ARGUMENT, "variance");
    REFUSED(c.levels[2].conf.scale = 0, BG_ERROR_ARGUMENT, "conf2");
    REFUSED(c.levels[1].loc.zero_point = 128, BG_ERROR_ARGUMENT, "zero point");
    REFUSED(c.levels[1].loc.stride = 3, BG_ERROR_ARGUMENT, "stride");
    REFUSED(c.levels[1].loc.tile_width = 3, BG_ERROR_ARGUMENT, "tile");
    REFUSED(c.levels[1].conf.channels = 540, BG_ERROR_SHAPE, "10x10x24+540");
    REFUSED(c.levels[1].conf.width = 9, BG_ERROR_SHAPE, "10x9x24+546");
    REFUSED(c.levels[0].conf.height = c.levels[0].conf.width = UINT32_MAX, BG_ERROR_LIMIT,
            "256 MiB");
    rig_use_recipe(&r, "ssd300-v1", BG_MAX_CLASSES + 1, BG_INT8, BG_HWC);
    REFUSED((void)0, BG_ERROR_LIMIT, "4097 classes");
    rig_use_recipe(&r, "ssd300-v1", 81, BG_INT8, BG_HWC);
    REFUSED(c.recipe = NULL, BG_ERROR_AMBIGUOUS, "ssd300-torchvision-v1");
    static float priors[8732][4];
    r.config.priors = priors[0];
    r.config.prior_count = 8732;
    REFUSED((void)0, BG_ERROR_ARGUMENT, "not both");
    r.config.recipe = NULL;
    REFUSED((void)0, BG_ERROR_ARGUMENT, "activation");
    r.config.activation = BG_SOFTMAX;
    REFUSED((void)0, BG_ERROR_ARGUMENT, "box order");
    r.config.box_order = BG_XYWH;
    REFUSED((void)0, BG_ERROR_ARGUMENT, "channel order");
    r.config.channel_order = BG_ANCHOR_MINOR;
    REFUSED(c.prior_count--, BG_ERROR_SHAPE, "8731 priors");
    REFUSED(c.levels[1].conf.channels = 480, BG_ERROR_SHAPE, "80 classes");
    REFUSED(c.prior_units = BG_PIXELS, BG_ERROR_INPUT_SIZE, "input size");
    REFUSED(priors[7][2] = INFINITY, BG_ERROR_ARGUMENT, "prior 7");
    expect_refusal(NULL, BG_ERROR_ARGUMENT, "configuration");
}

static void bad_buffers_are_refused_and_the_output_is_untouched(void **unused) {
    (void)unused;
    static int8_t loc[1917 * 4], conf[1917 * 3], scratch[1 << 20];
    bg_config config = bg_config_default();
    config.levels[0].loc = (bg_tensor){.height = 1, .width = 1917, .channels = 4, .scale = 1};
    config.levels[0].conf = (bg_tensor){.height = 1, .width = 1917, .channels = 3, .scale = 1};
    config.level_count = config.top_k = 1;
    bg_plan *plan;
    assert_int_equal(bg_plan_create(&config, &plan, NULL), BG_OK);
    bg_heads heads = {
        .loc = loc, .conf = conf, .loc_size = sizeof loc, .conf_size = sizeof conf - 1};
    bg_frame frame = {.heads = &heads, .image_width = 300, .image_height = 300};
    bg_workspace room = {scratch, bg_plan_describe(plan)->workspace_size};
    bg_detections out = {.capacity = 1,
                         .boxes = &(bg_box){0},
                         .corners = &(bg_corners){0},
                         .scores = &(float){0},
                         .classes = &(int32_t){0},
                         .count = 77};
    assert_int_equal(bg_decode(plan, &frame, room, &out, NULL), BG_ERROR_BUFFER);
    heads.conf_size++;
    frame.image_width = frame.image_height = 0;
    assert_int_equal(bg_decode(plan, &frame, room, &out, NULL), BG_ERROR_LIMIT);
    out.boxes = NULL;
    assert_int_equal(bg_decode(plan, &frame, (bg_workspace){scratch, room.size - 1}, &out, NULL),
                     BG_ERROR_BUFFER);
    assert_int_equal(bg_decode(NULL, &frame, room, &out, NULL), BG_ERROR_ARGUMENT);
    assert_int_equal(bg_decode(plan, &frame, room, &(bg_detections){0}, NULL), BG_ERROR_ARGUMENT);
    assert_int_equal(bg_convert(plan, &frame, 0, room, NULL), BG_ERROR_ARGUMENT);
    assert_int_equal(out.count, 77);
    /* Normalised boxes need no image size. The first anchor is 0.1 square, centred at 1/38. */
    assert_int_equal(bg_decode(plan, &frame, room, &out, NULL), BG_OK);
    assert_float_equal(out.corners->ymax, 1.0 / 38 + 0.05, 1e-6);
    bg_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_is_accurate_and_never_falls),
        cmocka_unit_test(every_float16_has_its_value_and_is_the_nearest_to_its_neighbourhood),
        cmocka_unit_test(elements_are_where_the_formulas_say),
        cmocka_unit_test(bad_configurations_are_refused_with_their_cause),
        cmocka_unit_test(bad_buffers_are_refused_and_the_output_is_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
