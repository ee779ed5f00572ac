/* Taking a configuration across the ABI, and checking each of its fields. */
#include "kernels/model/config.h"

#include "kernels/fail.h"

#include <boxgate/provider.h>
#include <stdio.h>

/* Where the first sized bg_config ended. No caller's is shorter. */
#define LEAST_CONFIG_SIZE (offsetof(bg_config, array_count) + sizeof(uint32_t))

void bg_config_init(bg_config *config, size_t struct_size) {
    if (!config || struct_size < LEAST_CONFIG_SIZE)
        return;

    memset(config, 0, struct_size);
    config->struct_size = struct_size;
    config->score_threshold = (float)BG_DEFAULT_SCORE_THRESHOLD;
    config->iou_threshold = (float)BG_DEFAULT_IOU_THRESHOLD;
    config->top_k = BG_DEFAULT_TOP_K;
}

bg_config bg_config_for_provider(const bg_config *config, uint32_t version) {
    if (version > BG_OLDEST_PROVIDER_VERSION)
        return *config;

    bg_config first = {0};
    memcpy(&first, config, LEAST_CONFIG_SIZE);
    first.struct_size = offsetof(bg_config, revision);
    return first;
}

bool bg_config_is_opaque(const bg_config *config) {
    return config->recipe && strcmp(config->recipe, "none") == 0;
}

bool bg_config_has_outputs(const bg_config *config) {
    return config->level_count == 0 && config->arrays && !bg_config_is_opaque(config);
}

static bool is_zero(const void *memory, size_t size) {
    const uint8_t *bytes = memory;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] != 0)
            return false;
    return true;
}

static bg_status refuse_later_fields(bg_error *error) {
    return BG_FAIL(error, BG_ERROR_UNSUPPORTED,
                   "the configuration sets a field that libboxgate " BOXGATE_VERSION
                   " does not have, or leaves a reserved one uninitialised");
}

static bg_status check_modes(const bg_config *c, bg_error *error) {
    const struct {
        const char *name;
        unsigned value, last;
    } modes[] = {
        {"selection", c->selection, BG_ALL_CLASSES},
        {"nms", c->nms, BG_NMS_NONE},
        {"clip", c->clip, BG_CLIP_AFTER_NMS},
        {"activation", c->activation, BG_NO_ACTIVATION},
        {"background", c->background, BG_NO_BACKGROUND},
        {"channel_order", c->channel_order, BG_ANCHOR_MINOR},
        {"numbering", c->numbering, BG_NUMBER_BY_SHAPE},
        {"coding", c->coding, BG_CODING_DARKNET},
        {"box_order", c->box_order, BG_XYWH},
        {"box_units", c->box_units, BG_PIXELS},
        {"prior_format", c->prior_format, BG_PRIORS_XYXY},
        {"prior_units", c->prior_units, BG_PIXELS},
        {"resize", c->resize, BG_CROP},
        {"spelling", c->spelling, BG_SPELL_FLAGS},
        {"extra", c->extra, BG_ROTATED},
    };
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (modes[i].value > modes[i].last)
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "%s is %u, not one of its enum's values",
                           modes[i].name, modes[i].value);
    return BG_OK;
}

static bg_status check_rules(const bg_config *c, bg_error *error) {
    if (!(c->score_threshold >= 0 && c->score_threshold <= 1 && c->iou_threshold >= 0 &&
          c->iou_threshold <= 1))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "thresholds lie in 0..1, unlike score %g or IoU %g",
                       (double)c->score_threshold, (double)c->iou_threshold);
    if (c->top_k < 1 || c->top_k > BG_MAX_TOP_K)
        return BG_FAIL(error, BG_ERROR_LIMIT, "top-K is %u, not 1 to %d", c->top_k, BG_MAX_TOP_K);
    return check_modes(c, error);
}

static bg_status check_lengths(const bg_config *c, bg_error *error) {
    if (c->input_width > BG_MAX_IMAGE_SIDE || c->input_height > BG_MAX_IMAGE_SIDE ||
        !c->input_width != !c->input_height)
        return BG_FAIL(error, BG_ERROR_LIMIT, "the input is %ux%u, but its sides must be 1 to %d",
                       c->input_width, c->input_height, BG_MAX_IMAGE_SIDE);

    for (size_t k = 0; k < 4; k++)
        if (!(c->variances[k] >= 0 && isfinite(c->variances[k])))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "variance %g is not a positive number",
                           (double)c->variances[k]);

    if ((unsigned)c->cell_offset > BG_CELL_CENTRE)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a cell offset is 0, the corner, or 0.5, the centre");
    if (c->bins > BG_MAX_BINS || c->extra_values > INT16_MAX)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "there are %u bins and %u extra values; distances have up to %d bins",
                       c->bins, c->extra_values, BG_MAX_BINS);
    if (!(c->scale_xy == 0 || (c->scale_xy >= 1 && c->scale_xy <= 4)))
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "scale_xy is %g, not 1 to 4", (double)c->scale_xy);

    if (!c->anchor_sizes != !c->anchor_size_count ||
        c->anchor_size_count > BG_MAX_LEVELS * BG_MAX_ANCHORS_PER_CELL)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "anchor sizes need a list and its count, to %d",
                       BG_MAX_LEVELS * BG_MAX_ANCHORS_PER_CELL);
    for (size_t i = 0; i < 2 * (size_t)c->anchor_size_count; i++)
        if (!(c->anchor_sizes[i] > 0 && c->anchor_sizes[i] <= BG_MAX_IMAGE_SIDE))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "an anchor's side is %g, not 0 to %d pixels",
                           (double)c->anchor_sizes[i], BG_MAX_IMAGE_SIDE);
    return BG_OK;
}

static bg_status check_level(const bg_config *c, uint32_t l, bg_error *error) {
    const bg_level *level = &c->levels[l];
    if (!is_zero(level->reserved, sizeof level->reserved))
        return refuse_later_fields(error);

    for (bg_head head = 0; head < BG_ALL_HEADS; head++) {
        const bg_tensor *given = head == BG_CONF ? &level->conf : bg_config_tensor(c, l, head);
        if (!given)
            continue;
        if (!is_zero(given->reserved, sizeof given->reserved))
            return refuse_later_fields(error);

        char name[32];
        snprintf(name, sizeof name, "%s%u", bg_head_name(head), l);
        bg_tensor settled = *given;
        bg_status status = bg_tensor_settle(&settled, name, error);
        if (status != BG_OK)
            return status;
    }

    if ((uint64_t)level->conf.height * level->conf.width > BG_MAX_ANCHORS)
        return BG_FAIL(error, BG_ERROR_LIMIT, "level %u alone is past the limit of %d anchors", l,
                       BG_MAX_ANCHORS);
    return BG_OK;
}

bg_status bg_config_check_levels(const bg_config *c, bg_error *error) {
    if (c->level_count < 1 || c->level_count > BG_MAX_LEVELS)
        return BG_FAIL(error, BG_ERROR_LIMIT, "there are %u levels, not 1 to %d", c->level_count,
                       BG_MAX_LEVELS);

    bg_status status = BG_OK;
    for (uint32_t l = 0; status == BG_OK && l < c->level_count; l++)
        status = check_level(c, l, error);
    return status;
}

static bg_status check_outputs(const bg_config *c, bg_error *error) {
    if (c->array_count == 0 || c->array_count > BG_MAX_OUTPUTS)
        return BG_FAIL(error, BG_ERROR_LIMIT, "there are %u arrays, not 1 to %d", c->array_count,
                       BG_MAX_OUTPUTS);
    if (c->coding)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a coding of your own needs levels with views, in place of arrays");
    if (c->priors && (c->prior_count == 0 || c->prior_count > BG_MAX_ANCHORS))
        return BG_FAIL(error, BG_ERROR_LIMIT, "there are %u priors, not 1 to %d", c->prior_count,
                       BG_MAX_ANCHORS);

    for (uint32_t i = 0; i < c->array_count; i++)
        if (!is_zero(c->arrays[i].reserved, sizeof c->arrays[i].reserved))
            return refuse_later_fields(error);
    return BG_OK;
}

static bg_status check_tensors(const bg_config *c, bg_error *error) {
    if (bg_config_is_opaque(c)) {
        if (c->level_count > 0 || !c->arrays || c->array_count == 0 ||
            c->array_count > BG_MAX_ARRAYS)
            return BG_FAIL(error, BG_ERROR_LIMIT,
                           "the recipe none takes 1 to %d arrays and no levels, not %u and %u",
                           BG_MAX_ARRAYS, c->array_count, c->level_count);
        return BG_OK;
    }

    return bg_config_has_outputs(c) ? check_outputs(c, error) : bg_config_check_levels(c, error);
}

bg_status bg_config_accept(const bg_config *given, bg_config *config, bg_error *error) {
    const size_t size = given->struct_size;
    if (size < LEAST_CONFIG_SIZE || size > 4 * sizeof *config)
        return BG_FAIL(
            error, BG_ERROR_ARGUMENT,
            "the configuration has no valid struct_size; start from bg_config_default()");
    if (size > sizeof *config && !is_zero(given + 1, size - sizeof *config))
        return refuse_later_fields(error);

    memset(config, 0, sizeof *config);
    memcpy(config, given, BG_MIN(size, sizeof *config));
    /* The caller may copy the plan's description into a structure of its own size. */
    config->struct_size = BG_MIN(size, sizeof *config);
    config->padding = 0;
    config->score_threshold += 0.0f; /* -0 becomes +0 */

    bg_status status = check_rules(config, error);
    if (status == BG_OK)
        status = check_lengths(config, error);
    if (status == BG_OK)
        status = check_tensors(config, error);
    return status;
}
