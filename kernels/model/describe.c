/* Filling in a model's description: from its recipe, or as a plain SSD round custom priors. */
#include "kernels/fail.h"
#include "kernels/model/config.h"

/* What a model without a recipe has, where its configuration is silent. */
static const bg_recipe_row plain_ssd = {
    .recipe = {
        .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}},
        .coding = BG_CODING_OFFSETS,
        .bins = 1,
        .background = BG_BACKGROUND_FIRST,
        .channel_order = BG_ANCHOR_MAJOR,
        .numbering = BG_NUMBER_BY_CELL,
        .selection = BG_BEST_CLASS,
        .nms = BG_NMS_PER_CLASS,
        .clip = BG_CLIP_BEFORE_NMS,
        .resize = BG_STRETCH,
    }};

static void inherit(bg_config *config, const bg_recipe *recipe) {
#define INHERIT(field) config->field = config->field ? config->field : recipe->field
    INHERIT(selection);
    INHERIT(nms);
    INHERIT(clip);
    INHERIT(activation);
    INHERIT(background);
    INHERIT(channel_order);
    INHERIT(numbering);
    INHERIT(coding);
    INHERIT(bins);
    INHERIT(box_order);
    INHERIT(resize);
    INHERIT(cell_offset);
#undef INHERIT
}

/* Sets level l's views of the parts that the recipe has in each head. */
static void set_views(bg_config *config, uint32_t l, const bg_recipe *recipe, bg_depths depths) {
    bg_level *level = &config->levels[l];
    bg_view *const views[] = {[BG_BOXES] = &level->boxes,
                              [BG_CLASSES] = &level->classes,
                              [BG_OBJECTNESS] = &level->objectness};
    level->objectness = config->extras[l].view = (bg_view){0};

    for (bg_head head = 0; head <= BG_EXTRA; head++) {
        const bool major = config->channel_order == BG_ANCHOR_MAJOR;
        bg_view view = {.head = head,
                        .anchor_step = major ? bg_head_depth(recipe, head, depths) : 1,
                        .value_step = major ? 1 : level->anchors_per_cell};

        for (size_t i = 0; head < BG_HEADS && i < BG_PARTS && recipe->parts[head][i]; i++) {
            const bg_part part = recipe->parts[head][i];
            view.values = bg_part_depth(part, depths);
            *views[part] = view;
            view.first_channel += view.values * view.value_step;
        }

        view.values = depths.extras;
        if (depths.extras > 0 && head == bg_extra_head(recipe))
            config->extras[l].view = view;
    }

    /* It changes no score, and the fast path would sift the anchors by it in vain. */
    if (bg_row_of(recipe)->objectness_is_one)
        level->objectness = (bg_view){0};
}

static bg_status settle_anchor_sizes(bg_config *config, const bg_fit *fit, bg_error *error) {
    const bg_recipe *recipe = fit->recipe;
    const float *usual = bg_row_of(recipe)->anchor_sizes;
    if (!usual) {
        /* An export has had its model's anchors applied, whichever they were. */
        if (config->anchor_sizes && !bg_row_of(bg_recipe_named(recipe->name))->anchor_sizes)
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "%s takes no anchors", recipe->name);
        config->anchor_sizes = NULL;
        config->anchor_size_count = 0;
        return BG_OK;
    }

    if (!config->anchor_sizes && fit->grid_count == recipe->level_count) {
        config->anchor_sizes = usual;
        config->anchor_size_count = recipe->level_count * recipe->anchors_per_cell[0];
    }
    const uint32_t needed = fit->grid_count * fit->grids[0].anchors_per_cell;
    if (config->anchor_size_count != needed)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "%s with %u levels needs %u anchors, each a width and a height, not %u",
                       recipe->name, fit->grid_count, needed, config->anchor_size_count);
    return BG_OK;
}

static bg_status describe_by_recipe(bg_config *config, bg_fit *fit, bg_error *error) {
    bg_status status = fit->recipe ? BG_OK : bg_recipe_select(config, fit, error);
    if (status != BG_OK)
        return status;

    if (fit->recipe->coding == BG_CODING_DISTANCES)
        config->bins = fit->depths.bins;
    config->extra = fit->recipe->extra;
    config->extra_values = fit->depths.extras;
    inherit(config, fit->recipe);
    if (bg_row_of(fit->recipe)->has_queries && !config->box_units)
        config->box_units = BG_FRACTIONS;

    /* An export that applies YOLOv5's sigmoid does so to every channel. */
    if (config->coding == BG_CODING_SIGMOID_OFFSETS && config->activation == BG_NO_ACTIVATION)
        config->coding = BG_CODING_BOUNDED_OFFSETS;

    config->recipe = fit->recipe->name;
    config->input_width = fit->input_width;
    config->input_height = fit->input_height;
    for (uint32_t l = 0; l < config->level_count; l++) {
        bg_level *level = &config->levels[l];
        level->anchors_per_cell = fit->joined ? 1 : fit->grids[l].anchors_per_cell;
        level->stride = fit->joined ? 0 : fit->grids[l].stride;
        set_views(config, l, fit->recipe, fit->depths);
    }
    return settle_anchor_sizes(config, fit, error);
}

static bg_status describe_by_priors(bg_config *config, bg_error *error) {
    if (config->anchor_sizes)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "give either anchors or priors, not both");

    bool several = false;
    for (uint32_t l = 0; l < config->level_count; l++) {
        bg_level *level = &config->levels[l];
        const bg_tensor *loc = &level->loc, *conf = &level->conf;
        const uint32_t per_cell = loc->channels / 4;
        if (per_cell == 0 || loc->channels % 4 != 0 || conf->channels % per_cell != 0 ||
            bg_level_tensor(level, BG_OBJ))
            return BG_FAIL(error, BG_ERROR_SHAPE,
                           "level %u has loc %ux%ux%u and conf %ux%ux%u, not just HxWx(4*A) and "
                           "HxWx(C*A)",
                           l, loc->height, loc->width, loc->channels, conf->height, conf->width,
                           conf->channels);

        level->anchors_per_cell = per_cell;
        level->stride = 0;
        set_views(config, l, &plain_ssd.recipe, (bg_depths){conf->channels / per_cell, 1, 0});
        several |= per_cell > 1;
    }

    if (several && !config->channel_order)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "custom priors need a channel order: anchor_major or anchor_minor");
    return BG_OK;
}

static bg_status settle_variances(bg_config *config, bg_error *error) {
    static const float usual[4] = {0.1f, 0.1f, 0.2f, 0.2f};
    const bool used = config->coding == BG_CODING_OFFSETS;
    for (size_t k = 0; k < 4; k++) {
        if (!used && config->variances[k] > 0)
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "only an SSD's offsets have variances");
        if (used && config->variances[k] == 0)
            config->variances[k] = usual[k];
    }
    return BG_OK;
}

static bg_status settle_coding(bg_config *config, bg_error *error) {
    if (config->scale_xy > 0 && config->coding != BG_CODING_DARKNET)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "only Darknet's boxes have a scale_xy");
    if (config->cell_offset && config->coding != BG_CODING_DISTANCES)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "only boxes of distances have a cell offset");

    if (config->coding == BG_CODING_DARKNET && config->scale_xy == 0)
        config->scale_xy = 1;
    if (!config->box_units)
        config->box_units = BG_PIXELS;
    return settle_variances(config, error);
}

bg_status bg_config_describe(bg_config *config, bg_fit *fit, bg_error *error) {
    *fit = (bg_fit){0};
    return bg_config_describe_as(config, fit, error);
}

bg_status bg_config_describe_as(bg_config *config, bg_fit *fit, bg_error *error) {
    if (bg_config_is_opaque(config)) {
        inherit(config, &(bg_recipe){.resize = BG_STRETCH});
        return BG_OK;
    }

    const bool by_recipe = !config->coding && !config->priors;
    if (config->priors && !config->coding && config->recipe &&
        strcmp(config->recipe, "custom") != 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "give either a recipe or priors, not both");
    if (!by_recipe && !config->activation)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "custom priors need an activation: sigmoid, softmax or none");
    if (!by_recipe && !config->box_order)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "custom priors need a box order: yxhw or xywh");

    bg_status status = BG_OK;
    if (by_recipe)
        status = describe_by_recipe(config, fit, error);
    else if (!config->coding)
        status = describe_by_priors(config, error);
    if (status != BG_OK)
        return status;

    inherit(config, &plain_ssd.recipe);
    return settle_coding(config, error);
}
