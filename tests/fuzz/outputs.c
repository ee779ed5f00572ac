/* Recognition and checking, as a program calls them. An input's bytes choose options and small
 * arrays, whose shapes are mostly those of some model's levels. Each array has exactly its size, so
 * the sanitizer sees any read outside it. */
#include <boxgate/boxgate.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_ARRAYS = 24, MOST_BYTES = 1 << 17 };

typedef struct {
    const uint8_t *at, *end;
    bg_array arrays[MOST_ARRAYS];
    uint32_t count;
} input;

static uint32_t below(input *in, uint32_t bound) {
    return in->at < in->end ? *in->at++ % bound : 0;
}

#define ONE_OF(in, type, ...)                                                                      \
    (((type[]){__VA_ARGS__})[below(in, sizeof((type[]){__VA_ARGS__}) / sizeof(type))])

/* Mostly 0, which leaves an option alone. */
static uint32_t seldom(input *in, uint32_t bound) {
    return below(in, 8) == 7 ? below(in, bound) : 0;
}

static void fill(input *in, bg_array *array, size_t count) {
    const float low = ONE_OF(in, float, -9, 0, -1, 1, 0),
                range = ONE_OF(in, float, 10, 1, 2, 64, 0, 1e38f);
    const uint32_t period = 1 + below(in, 200), is_raw = seldom(in, 2);
    uint8_t *bytes = malloc(array->size);
    uint32_t state = period;
    for (size_t i = 0; i < array->size; i++)
        bytes[i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 24);

    for (size_t i = 0; array->dtype == BG_FP32 && !is_raw && i < count; i++) {
        const float value = low + range * (float)(i % period == 0 ? 255 : bytes[4 * i] / 8) / 255;
        memcpy(bytes + 4 * i, &value, sizeof value);
    }
    array->data = bytes;
}

static void add_array(input *in, bg_array array) {
    static const float scales[] = {0.05f, 0.004f, 0.1f, 2.5f};
    size_t count = 1;
    for (uint32_t axis = 0; axis < array.axes; axis++)
        count *= array.shape[axis];
    array.dtype = below(in, 4) == 3 ? below(in, BG_FP64 + 1) : BG_FP32;
    array.size = count * bg_dtype_size(array.dtype);
    if (in->count == MOST_ARRAYS || array.size > MOST_BYTES)
        return;

    array.scales = scales;
    array.scale_count = array.dtype == BG_FP32 ? 0 : ONE_OF(in, uint32_t, 1, 1, 4, 0);
    if (seldom(in, 4) != 1)
        fill(in, &array, count);
    in->arrays[in->count++] = array;
}

static bg_array shaped(uint32_t form, size_t batch, size_t rows, size_t columns, size_t depth) {
    const bg_array forms[] = {
        {.axes = 4, .shape = {batch, depth, rows, columns}},
        {.axes = 3, .shape = {rows, columns, depth}},
        {.axes = 5, .shape = {batch, 3, rows, columns, depth / 3}},
        {.axes = 5, .shape = {batch, (depth + 15) / 16, rows, columns, 16}},
        {.axes = 5, .shape = {batch, 3, depth / 3, rows, columns}},
        {.axes = 3, .shape = {batch, rows * columns, depth}},
        {.axes = 3, .shape = {batch, depth, rows * columns}},
    };
    return forms[form % (sizeof forms / sizeof *forms)];
}

static void add_heads(input *in) {
    const size_t rows = 1 + below(in, 4), columns = rows + seldom(in, 3), batch = 1 + seldom(in, 3);
    const uint32_t form = below(in, 7), is_joined = below(in, 3) == 2,
                   levels = is_joined ? 1 : 3 + seldom(in, 2);
    for (uint32_t heads = 1 + below(in, 3); heads > 0; heads--) {
        const size_t depth =
            ONE_OF(in, size_t, 4, 2, 64, 1, 18, 6, 7, 32, 34, 68, 51, 56, 21, 8, 66);
        const char *name =
            ONE_OF(in, const char *, NULL, NULL, NULL, "box", "cls", "obj", "kpt", "coef", "angle");
        for (uint32_t l = 0; l < levels; l++) {
            bg_array array = is_joined ? shaped(5 + form % 2, batch, rows * columns,
                                                ONE_OF(in, size_t, 21, 63), depth)
                                       : shaped(form, batch, (4 * rows + (1u << l) - 1) >> l,
                                                (4 * columns + (1u << l) - 1) >> l, depth);
            array.name = name;
            add_array(in, array);
        }
    }
    if (below(in, 4) == 3)
        add_array(in, shaped(form, batch, 8 * rows, 8 * columns, ONE_OF(in, size_t, 8, 2, 32)));
}

static void add_others(input *in) {
    for (uint32_t others = below(in, 4); others > 0; others--) {
        bg_array array = {.name =
                              ONE_OF(in, const char *, "image_size", "input_size", "resize_factor",
                                     "pad", "anchors", "anchor_grid", "priors", "conf_scale",
                                     "box_scale", "head_zero_point", "loc0", "conf0", "proto"),
                          .axes = below(in, 4)};
        for (uint32_t axis = 0; axis < array.axes; axis++)
            array.shape[axis] = ONE_OF(in, size_t, 2, 1, 4, 3, 18, 21, 84, 0);
        add_array(in, array);
    }
}

static void set_options(input *in, bg_config *config) {
    const bg_recipe *recipe = below(in, 2) ? bg_recipe_at(below(in, 32)) : NULL;
    config->recipe = recipe ? recipe->name : NULL;
    config->activation = seldom(in, 4);
    config->background = seldom(in, 4);
    config->box_order = seldom(in, 3);
    config->channel_order = seldom(in, 3);
    config->bins = seldom(in, 20);
    config->classes = seldom(in, 5);
    config->extra_values = seldom(in, 7);
    config->input_width = config->input_height = 32 * seldom(in, 5);
    config->as_given = seldom(in, 2);
    config->boxes_alone = seldom(in, 2);
    config->spelling = seldom(in, 2);
    config->conf_names = seldom(in, 2) ? "cls, output 1" : NULL;
}

static void use_plan(const bg_plan *plan, input *in) {
    const size_t size = bg_plan_describe(plan)->workspace_size;
    const bg_workspace workspace = {malloc(size), size};
    bg_frame frame = {.arrays = in->arrays, .batch_index = seldom(in, 3)};
    bg_box boxes[BG_DEFAULT_TOP_K];
    float scores[BG_DEFAULT_TOP_K];
    int32_t classes[BG_DEFAULT_TOP_K];
    bg_detections found = {
        .capacity = BG_DEFAULT_TOP_K, .boxes = boxes, .scores = scores, .classes = classes};
    bg_error error;
    char reading[100];

    if (!bg_plan_fits(plan, in->arrays, in->count))
        abort();
    bg_frame_read_geometry(plan, &frame, &error);
    bg_frame_check(plan, &frame, workspace, &error);
    bg_reading_describe(plan, &frame, NULL, reading, sizeof reading);
    bg_decode(plan, &frame, workspace, &found, &error);
    free(workspace.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {.at = data, .end = data + size};
    bg_config config = bg_config_default();
    add_heads(&in);
    add_others(&in);
    set_options(&in, &config);
    config.arrays = in.arrays;
    config.array_count = in.count;

    bg_plan *plan;
    bg_error error;
    if (bg_plan_create(&config, &plan, &error) == BG_OK)
        use_plan(plan, &in);
    bg_plan_destroy(plan);
    for (uint32_t i = 0; i < in.count; i++)
        free((void *)in.arrays[i].data);
    return 0;
}
