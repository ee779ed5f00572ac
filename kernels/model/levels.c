/* Checking a whole description, and deriving from it what the kernels read. */
#include "kernels/fail.h"
#include "kernels/model/config.h"

/* Whether two of a cell's values, of one anchor or of two, lie in the same channel. */
static bool repeats_a_channel(const bg_view *view, uint32_t anchors_per_cell) {
    if (view->value_step == 0)
        return view->values > 1 || (anchors_per_cell > 1 && view->anchor_step == 0);

    for (uint64_t a = 1; a < anchors_per_cell; a++) {
        const uint64_t distance = a * view->anchor_step;
        if (distance % view->value_step == 0 && distance / view->value_step < view->values)
            return true;
    }
    return false;
}

static bg_status check_view(const bg_config *config, uint32_t l, const bg_view *view,
                            uint32_t values, const char *name, bg_error *error) {
    const bg_level *level = &config->levels[l];
    if (view->values != values)
        return BG_FAIL(error, BG_ERROR_SHAPE, "level %u has %u %s an anchor, but the model has %u",
                       l, view->values, name, values);
    if (values == 0)
        return BG_OK;

    const bg_tensor *tensor =
        (unsigned)view->head < BG_LEVEL_HEADS ? bg_config_tensor(config, l, view->head) : NULL;
    const uint64_t last = view->first_channel +
                          (uint64_t)(level->anchors_per_cell - 1) * view->anchor_step +
                          (uint64_t)(values - 1) * view->value_step;
    if (!tensor || last >= tensor->channels)
        return BG_FAIL(error, BG_ERROR_SHAPE, "the view of level %u's %s leaves its tensor", l,
                       name);
    if (repeats_a_channel(view, level->anchors_per_cell))
        return BG_FAIL(error, BG_ERROR_SHAPE, "the view of level %u's %s has a channel twice", l,
                       name);
    return BG_OK;
}

static bg_status check_level(const bg_plan *plan, uint32_t l, bg_error *error) {
    const bg_config *config = &plan->config;
    const bg_level *level = &config->levels[l];
    if (level->anchors_per_cell == 0 || level->anchors_per_cell > BG_MAX_ANCHORS_PER_CELL)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "level %u has %u anchors a cell; the limit is 1 to %d", l,
                       level->anchors_per_cell, BG_MAX_ANCHORS_PER_CELL);

    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
        const bg_tensor *tensor = bg_config_tensor(config, l, head);
        if (tensor && (tensor->height != level->conf.height || tensor->width != level->conf.width))
            return BG_FAIL(error, BG_ERROR_SHAPE,
                           "level %u has tensors on grids of %ux%u and %ux%u", l, tensor->height,
                           tensor->width, level->conf.height, level->conf.width);
    }

    bg_status status = check_view(config, l, &level->classes, plan->info.classes, "classes", error);
    if (status == BG_OK)
        status = check_view(config, l, &level->boxes, 4 * config->bins, "box values", error);
    if (status == BG_OK)
        status = check_view(config, l, &level->objectness, plan->has_objectness,
                            "objectness values", error);
    if (status == BG_OK)
        status = check_view(config, l, &config->extras[l].view, config->extra_values,
                            "extra values", error);
    return status;
}

/* What a box's value k is multiplied by; see bg_box_coder. */
static float value_scale(const bg_config *config, const bg_level *level, uint32_t k,
                         uint32_t place) {
    const uint32_t input = k % 2 ? config->input_width : config->input_height;
    const uint32_t cells = k % 2 ? level->conf.width : level->conf.height;
    const float cell =
        level->stride && input ? (float)level->stride / (float)input : 1.0f / (float)cells;
    switch (config->coding) {
    case BG_CODING_OFFSETS:
        return config->variances[place];
    case BG_CODING_SIGMOID_OFFSETS:
    case BG_CODING_BOUNDED_OFFSETS:
        return cell;
    case BG_CODING_DARKNET:
        return cell * config->scale_xy;
    case BG_CODING_DECODED:
    case BG_CODING_DECODED_CORNERS:
        return config->box_units == BG_PIXELS ? 1.0f / (float)input : 1.0f;
    default:
        return 1.0f;
    }
}

static bg_box_coder coder_of(const bg_config *config, const bg_level *level) {
    const bool uncapped = config->coding == BG_CODING_CELL_OFFSETS;
    bg_box_coder coder = {
        .coding = uncapped ? BG_CODING_OFFSETS : config->coding,
        .bins = config->bins,
        .max_log_growth = uncapped ? BG_UNCAPPED_LOG_GROWTH : BG_MAX_LOG_GROWTH,
    };
    for (uint32_t k = 0; k < 4; k++) {
        coder.place_of[k] = config->box_order == BG_YXHW ? k : k ^ 1;
        coder.scales[k] = value_scale(config, level, k, coder.place_of[k]);
    }
    return coder;
}

/* Returns its size, which is 0 if the model has no such tensor. */
static size_t add_tensor(bg_plan *plan, uint32_t level, bg_head head) {
    const bg_tensor *given = bg_config_tensor(&plan->config, level, head);
    if (!given)
        return 0;

    bg_plan_tensor *tensor = &plan->tensors[plan->tensor_count];
    *tensor = (bg_plan_tensor){.index = plan->tensor_count++,
                               .level = level,
                               .head = head,
                               .stored = *given,
                               .stored_size = bg_tensor_size(given)};
    /* It cannot fail: bg_config_accept() has tried it. */
    bg_tensor_settle(&tensor->stored, "", NULL);
    tensor->readable = tensor->stored;
    if (head == BG_PROTOTYPE)
        plan->prototype = tensor;
    return tensor->stored_size;
}

/* Returns the bytes of a frame. */
static size_t add_tensors(bg_plan *plan) {
    size_t bytes = 0;
    for (uint32_t l = 0; l < plan->config.level_count; l++)
        for (bg_head head = 0; head < BG_LEVEL_HEADS; head++)
            bytes += add_tensor(plan, l, head);
    return bytes + add_tensor(plan, 0, BG_PROTOTYPE);
}

static bg_plan_view view_of(const bg_plan *plan, uint32_t level, const bg_view *given) {
    bg_plan_view view = {NULL, given->first_channel, given->anchor_step, given->value_step,
                         given->values};
    for (uint32_t i = 0; given->values > 0 && i < plan->tensor_count; i++)
        if (plan->tensors[i].level == level && plan->tensors[i].head == given->head)
            view.tensor = &plan->tensors[i];
    return view;
}

static bg_plan_level level_of(const bg_plan *plan, uint32_t l, uint32_t first_anchor) {
    const bg_config *config = &plan->config;
    const bg_level *given = &config->levels[l];
    const bool by_shape = config->numbering == BG_NUMBER_BY_SHAPE;
    return (bg_plan_level){
        .boxes = view_of(plan, l, &given->boxes),
        .classes = view_of(plan, l, &given->classes),
        .objectness = view_of(plan, l, &given->objectness),
        .extra = view_of(plan, l, &config->extras[l].view),
        .height = given->conf.height,
        .width = given->conf.width,
        .anchors_per_cell = given->anchors_per_cell,
        .first_anchor = first_anchor,
        .cell_step = by_shape ? 1 : given->anchors_per_cell,
        .shape_step = by_shape ? given->conf.height * given->conf.width : 1,
        .coder = coder_of(config, given),
    };
}

static bg_status check_coding(const bg_plan *plan, bg_error *error) {
    const bg_config *config = &plan->config;
    if (config->bins > (config->coding == BG_CODING_DISTANCES ? BG_MAX_BINS : 1))
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "there are %u bins; distances have up to %d, others 1", config->bins,
                       BG_MAX_BINS);
    if (bg_is_decoded(config->coding) && config->box_units == BG_PIXELS && config->input_width == 0)
        return BG_FAIL(error, BG_ERROR_INPUT_SIZE,
                       "the boxes are in pixels, so give the model's input size");
    if (plan->has_objectness && config->activation == BG_SOFTMAX)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a model with objectness takes the activation sigmoid or none");
    return BG_OK;
}

static bg_status settle_classes(bg_plan *plan, bg_error *error) {
    const bg_config *config = &plan->config;
    const uint32_t columns = plan->info.classes;
    if (columns > BG_MAX_CLASSES)
        return BG_FAIL(error, BG_ERROR_LIMIT, "%u classes are past the limit of %d classes",
                       columns, BG_MAX_CLASSES);
    if (columns < (config->background == BG_NO_BACKGROUND ? 1 : 2))
        return BG_FAIL(error, BG_ERROR_SHAPE,
                       "an anchor has no score but its background's; a model with one score an "
                       "anchor needs the background none");

    plan->first_class = config->background == BG_BACKGROUND_FIRST;
    plan->end_class = columns - (config->background == BG_BACKGROUND_LAST);
    if (config->classes == 0)
        return BG_OK;

    if (config->classes <= plan->first_class || config->classes > columns)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "classes is %u, but must be %u to the tensors' %u",
                       config->classes, plan->first_class + 1, columns);
    plan->end_class = BG_MIN(plan->end_class, config->classes);
    return BG_OK;
}

bg_status bg_plan_add_levels(bg_plan *plan, bg_error *error) {
    const bg_config *config = &plan->config;
    plan->info.classes = config->levels[0].classes.values;
    plan->has_objectness = config->levels[0].objectness.values > 0;
    bg_status status = check_coding(plan, error);
    if (status == BG_OK)
        status = settle_classes(plan, error);
    for (uint32_t l = 0; status == BG_OK && l < config->level_count; l++)
        status = check_level(plan, l, error);
    if (status != BG_OK)
        return status;

    size_t anchors = 0, bytes = add_tensors(plan);
    for (uint32_t l = 0; l < config->level_count; l++) {
        bg_plan_level *level = &plan->levels[l];
        *level = level_of(plan, l, (uint32_t)anchors);
        anchors += (size_t)level->height * level->width * level->anchors_per_cell;
    }
    if (anchors > BG_MAX_ANCHORS || bytes > BG_MAX_FRAME_BYTES)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "%zu anchors and %zu bytes a frame are past the limits of %d anchors and "
                       "256 MiB",
                       anchors, bytes, BG_MAX_ANCHORS);

    plan->info.level_count = config->level_count;
    plan->info.anchors = (uint32_t)anchors;
    return BG_OK;
}
