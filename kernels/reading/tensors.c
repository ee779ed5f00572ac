/* A match's heads as tensors, and those tensors in a frame's arrays. */
#include "kernels/fail.h"
#include "kernels/model/config.h"
#include "kernels/reading/given.h"
#include "kernels/reading/reading.h"

bg_codes_query bg_reading_codes_query(bg_outputs outputs, const bg_match *match, uint32_t level,
                                      bg_head head) {
    static const char *const extras[] = {
        [BG_BOXES_ALONE] = "", [BG_MASKS] = "coef", [BG_KEYPOINTS] = "kpt", [BG_ROTATED] = "angle"};
    const bg_head_view *views = match->views[level], *view = &views[head];
    bg_codes_query query = {
        .outputs = outputs,
        .source = &outputs.arrays[view->array],
        .kinds = {head == BG_EXTRA ? extras[match->recipe->extra] : bg_head_name(head)},
        .level = head == BG_PROTOTYPE ? 0 : match->places[level],
        .levels = head == BG_PROTOTYPE ? 1 : match->levels,
        .channels = bg_view_array_channels(view)};

    if (head != BG_PROTOTYPE && (match->concatenated || views[BG_LOC].channels == 0)) {
        query.kinds[0] = "head";
        query.kinds[1] = bg_head_name(BG_CONF);
    }
    return query;
}

/* The kernels take one scale for a tensor, and their blocks split the bytes of bf16. */
static bool lies_readably(const bg_array *array, const bg_head_view *view, const bg_codes *codes) {
    return (array->dtype <= BG_FP32 || array->dtype == BG_FP16) && codes->count <= 1 &&
           !(array->dtype == BG_BF16 && view->form == BG_FORM_BLOCKS);
}

static bg_status describe_tensor(bg_reading *reading, bg_config *config, uint32_t level,
                                 bg_head head, bg_error *error) {
    const bg_head_view *view = &reading->match.views[level][head];
    const bg_codes_query query =
        bg_reading_codes_query(bg_outputs_of(config), &reading->match, level, head);
    const bg_array *array = query.source, *scale = bg_codes_find_scale(&query);
    bg_head_source *source = &reading->sources[level][head];
    if (bg_array_count(array) / view->extent[BG_AXIS_FRAME] > BG_MAX_FRAME_BYTES ||
        view->extent[BG_AXIS_FRAME] > UINT32_MAX)
        return BG_FAIL(error, BG_ERROR_LIMIT, "'%s' is past the limit of 256 MiB a frame",
                       bg_outputs_label(query.outputs, array).text);

    bg_status status = BG_OK;
    if (bg_array_holds_integers(array))
        status = bg_codes_read(&source->codes, &query, array->dtype, error);
    else if (array->scale_count > 0)
        source->unused_scale = array->scales[0];
    else if (scale && scale->data && bg_array_count(scale) > 0)
        source->unused_scale = (float)bg_array_value(scale, 0);

    bg_tensor *tensor = bg_config_place(config, level, head);
    source->gathered = !lies_readably(array, view, &source->codes);
    *tensor = (bg_tensor){tensor->height, tensor->width, tensor->channels, .dtype = BG_FP32};
    if (status != BG_OK || source->gathered)
        return status;

    tensor->dtype = array->dtype;
    tensor->storage = bg_form_storage(view->form);
    if (source->codes.count > 0) {
        tensor->scale = source->codes.scales[0];
        tensor->zero_point = source->codes.zero_points[0];
    }
    return BG_OK;
}

bg_status bg_reading_describe_tensors(bg_reading *reading, bg_config *config, bg_error *error) {
    bg_status status = BG_OK;
    for (uint32_t l = 0; l < reading->match.levels; l++)
        for (bg_head head = 0; status == BG_OK && head < BG_ALL_HEADS; head++)
            if (reading->match.views[l][head].channels > 0)
                status = describe_tensor(reading, config, l, head, error);
    return status == BG_OK ? bg_config_check_levels(config, error) : status;
}

enum { VIEWS = 4 };

static void list_views(bg_config *config, uint32_t l, bg_view *views[VIEWS]) {
    bg_level *level = &config->levels[l];
    views[0] = &level->boxes;
    views[1] = &level->classes;
    views[2] = &level->objectness;
    views[3] = &config->extras[l].view;
}

/* Heads that share an array become views of one tensor. */
static void fuse_level(const bg_match *match, bg_config *config, uint32_t l) {
    bg_view *views[VIEWS];
    list_views(config, l, views);
    for (size_t i = 0; i < VIEWS; i++) {
        views[i]->first_channel += (uint32_t)match->views[l][views[i]->head].first_channel;
        views[i]->head = BG_CONF;
    }

    bg_level *level = &config->levels[l];
    level->conf.channels = (uint32_t)bg_view_array_channels(&match->views[l][BG_CONF]);
    level->loc = level->obj = config->extras[l].tensor = (bg_tensor){0};
}

/* [A, H, W, C] is a grid of A * H rows with one anchor a cell, if anchors are numbered by shape. */
static void stack_level(bg_config *config, uint32_t l) {
    bg_level *level = &config->levels[l];
    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
        bg_tensor *tensor = bg_config_place(config, l, head);
        tensor->height *= level->anchors_per_cell;
        tensor->channels /= level->anchors_per_cell;
    }
    level->anchors_per_cell = 1;
}

static void gather_level(bg_reading *reading, bg_config *config, uint32_t l) {
    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
        bg_tensor *tensor = bg_config_place(config, l, head);
        reading->sources[l][head].gathered = tensor->channels > 0;
        if (tensor->channels > 0)
            *tensor =
                (bg_tensor){tensor->height, tensor->width, tensor->channels, .dtype = BG_FP32};
    }
}

static void place_level(bg_reading *reading, bg_config *config, uint32_t l) {
    const bg_match *match = &reading->match;
    bool any_gathered = false, any_stacked = false, all_stacked = true;
    for (bg_head head = 0; head < BG_LEVEL_HEADS; head++) {
        const bg_head_view *view = &match->views[l][head];
        const bool stacked = view->form == BG_FORM_AHWC && view->extent[BG_AXIS_GROUP] > 1;
        any_gathered |= reading->sources[l][head].gathered;
        any_stacked |= stacked;
        all_stacked &= view->channels == 0 || (stacked && view->extent[BG_AXIS_GROUP] ==
                                                              config->levels[l].anchors_per_cell);
    }

    if (match->concatenated && !any_gathered)
        fuse_level(match, config, l);
    else if (all_stacked && !any_gathered && config->numbering == BG_NUMBER_BY_SHAPE &&
             config->channel_order == BG_ANCHOR_MAJOR)
        stack_level(config, l);
    else if (any_stacked)
        gather_level(reading, config, l);
}

void bg_reading_place(bg_reading *reading, bg_config *config) {
    memcpy(reading->levels, config->levels, sizeof reading->levels);
    memcpy(reading->extras, config->extras, sizeof reading->extras);
    reading->prototype = config->prototype;
    for (uint32_t l = 0; l < config->level_count; l++)
        place_level(reading, config, l);

    for (uint32_t l = 0; l < config->level_count; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++) {
            const bg_head_view *view = &reading->match.views[l][head];
            if (view->channels == 0)
                continue;
            const bg_array *array = &config->arrays[view->array];
            reading->sources[l][head].dtype = array->dtype;
            reading->sources[l][head].frame_size =
                bg_array_bytes(array) / view->extent[BG_AXIS_FRAME];
        }
    config->arrays = NULL;
    config->array_count = 0;
}

bg_status bg_reading_locate(const bg_plan *plan, const bg_plan_tensor *tensor,
                            const bg_frame *frame, const uint8_t **data, bg_error *error) {
    const uint32_t index = plan->reading->match.views[tensor->level][tensor->head].array;
    const bg_head_source *source = &plan->reading->sources[tensor->level][tensor->head];
    const bg_array *array = &frame->arrays[index];
    const size_t size = source->frame_size * plan->info.batch;
    if (frame->batch_index >= plan->info.batch)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "there is no frame %u in a batch of %u",
                       frame->batch_index, plan->info.batch);
    if (!array->data || array->size != size || array->dtype != source->dtype)
        return BG_FAIL(
            error, BG_ERROR_BUFFER,
            "array %u must have data, a size of %zu bytes and the type that the plan was made for",
            index, size);

    *data = (const uint8_t *)array->data + frame->batch_index * source->frame_size;
    return BG_OK;
}

void bg_reading_gather(const bg_plan *plan, const bg_plan_tensor *tensor, const bg_frame *frame,
                       float *hwc) {
    const bg_head_view *view = &plan->reading->match.views[tensor->level][tensor->head];
    const bg_codes *codes = &plan->reading->sources[tensor->level][tensor->head].codes;
    for (size_t cell = 0; cell < bg_view_cells(view); cell++)
        bg_view_read(view, frame->arrays, codes, frame->batch_index, cell,
                     hwc + cell * view->channels);
}

bool bg_match_uses(const bg_match *match, uint32_t array) {
    for (uint32_t l = 0; l < match->levels; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++)
            if (match->views[l][head].channels > 0 && match->views[l][head].array == array)
                return true;
    return false;
}

bool bg_match_has_sample(const bg_match *match, bg_outputs outputs) {
    for (uint32_t i = 0; i < outputs.count; i++)
        if (!outputs.arrays[i].data && bg_match_uses(match, i))
            return false;
    return true;
}
