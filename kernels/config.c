/* Checking a configuration, and settling what it leaves to the recipe. */
#include "kernels/fail.h"
#include "kernels/plan.h"

#include <stdio.h>

bg_config bg_config_default(void) {
    return (bg_config){
        .score_threshold = (float)BG_DEFAULT_SCORE_THRESHOLD,
        .iou_threshold = (float)BG_DEFAULT_IOU_THRESHOLD,
        .top_k = BG_DEFAULT_TOP_K,
    };
}

static bg_status check_settings(const bg_config *c, bg_error *error) {
    if (!(c->score_threshold >= 0 && c->score_threshold <= 1 && c->iou_threshold >= 0 &&
          c->iou_threshold <= 1))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "thresholds lie in 0..1, unlike score %g or IoU %g",
                       (double)c->score_threshold, (double)c->iou_threshold);
    if (c->top_k < 1 || c->top_k > BG_MAX_TOP_K)
        return BG_FAIL(error, BG_ERROR_LIMIT, "top-K is %u, not 1 to %d", c->top_k, BG_MAX_TOP_K);
    if (c->level_count < 1 || c->level_count > BG_MAX_LEVELS)
        return BG_FAIL(error, BG_ERROR_LIMIT, "there are %u levels, not 1 to %d", c->level_count,
                       BG_MAX_LEVELS);
    if ((unsigned)c->selection > BG_ALL_CLASSES || (unsigned)c->nms > BG_NMS_ANY_CLASS ||
        (unsigned)c->clip > BG_CLIP_AFTER_NMS || (unsigned)c->activation > BG_NO_ACTIVATION ||
        (unsigned)c->channel_order > BG_ANCHOR_MINOR || (unsigned)c->box_order > BG_XYWH)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "a mode in the configuration is not one of its enum's values");
    return BG_OK;
}

static bg_status settle_head(bg_plan_head *head, const bg_tensor *given, const char *kind,
                             uint32_t level, bg_error *error) {
    char name[32];
    snprintf(name, sizeof name, "%s%u", kind, level);
    head->stored = *given;
    head->stored_size = bg_tensor_size(given);
    return bg_tensor_settle(&head->stored, name, error);
}

static bg_status add_level(bg_plan *plan, const bg_level *given, bg_error *error) {
    uint32_t l = plan->info.level_count++;
    bg_plan_level *level = &plan->levels[l];
    const bg_tensor *loc = &given->loc, *conf = &given->conf;
    bg_status status = settle_head(&level->loc, loc, "loc", l, error);
    if (status == BG_OK)
        status = settle_head(&level->conf, conf, "conf", l, error);
    if (status != BG_OK)
        return status;

    uint32_t per_cell = loc->channels / 4;
    if (per_cell == 0 || loc->channels % 4 != 0 || conf->channels % per_cell != 0 ||
        conf->channels / per_cell < 2 || loc->height != conf->height || loc->width != conf->width)
        return BG_FAIL(error, BG_ERROR_SHAPE,
                       "level %u has loc %ux%ux%u and conf %ux%ux%u, not HxWx(4*A) and HxWx(C*A) "
                       "with C of 2 or more",
                       l, loc->height, loc->width, loc->channels, conf->height, conf->width,
                       conf->channels);
    if (l > 0 && conf->channels / per_cell != plan->info.classes)
        return BG_FAIL(error, BG_ERROR_SHAPE, "level %u has %u classes, but level 0 has %u", l,
                       conf->channels / per_cell, plan->info.classes);
    plan->info.classes = conf->channels / per_cell;
    level->anchors_per_cell = per_cell;
    level->first_anchor = plan->info.anchors;
    plan->info.anchors += loc->height * loc->width * per_cell;
    return per_cell <= BG_MAX_ANCHORS_PER_CELL
               ? BG_OK
               : BG_FAIL(error, BG_ERROR_LIMIT, "%u anchors a cell is past the limit of %d",
                         per_cell, BG_MAX_ANCHORS_PER_CELL);
}

static bg_status add_levels(bg_plan *plan, const bg_config *config, bg_error *error) {
    size_t bytes = 0;
    for (uint32_t l = 0; l < config->level_count; l++) {
        bg_status status = add_level(plan, &config->levels[l], error);
        if (status != BG_OK)
            return status;
        bytes += plan->levels[l].loc.stored_size + plan->levels[l].conf.stored_size;
    }
    const bg_plan_info *info = &plan->info;
    if (info->classes > BG_MAX_CLASSES || info->anchors > BG_MAX_ANCHORS ||
        bytes > BG_MAX_FRAME_BYTES)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "%u classes, %u anchors and %zu bytes a frame are past the limits of %d "
                       "classes, %d anchors and 256 MiB",
                       info->classes, info->anchors, bytes, BG_MAX_CLASSES, BG_MAX_ANCHORS);
    if (config->classes == 1 || config->classes > info->classes)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "classes is %u, but must be 2 to the tensors' %u",
                       config->classes, info->classes);
    plan->considered = config->classes ? config->classes : info->classes;
    return BG_OK;
}

static bg_status check_custom(const bg_plan *plan, const bg_config *config, bg_error *error) {
    if (config->recipe && strcmp(config->recipe, "custom") != 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "give either a recipe or priors, not both");
    if (config->prior_count != plan->info.anchors)
        return BG_FAIL(error, BG_ERROR_SHAPE, "there are %u priors for %u anchors",
                       config->prior_count, plan->info.anchors);
    for (size_t i = 0; i < 4 * (size_t)config->prior_count; i++)
        if (!isfinite(config->priors[i]) || (i % 4 >= 2 && config->priors[i] < 0))
            return BG_FAIL(
                error, BG_ERROR_ARGUMENT,
                "prior %zu holds %g; each is (cy, cx, h, w), finite and of no negative size", i / 4,
                (double)config->priors[i]);
    if (!config->activation)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "custom priors need an activation: sigmoid, softmax or none");
    if (!config->box_order)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "custom priors need a box order: yxhw or xywh");
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        if (!config->channel_order && plan->levels[l].anchors_per_cell > 1)
            return BG_FAIL(error, BG_ERROR_ARGUMENT,
                           "custom priors need a channel order: anchor_major or anchor_minor");
    return BG_OK;
}

static bg_status settle_reading(bg_plan *plan, const bg_config *config, bg_error *error) {
    static const bg_recipe custom = {.channel_order = BG_ANCHOR_MAJOR};
    static const float usual[4] = {0.1f, 0.1f, 0.2f, 0.2f};
    const bg_recipe *recipe = plan->info.recipe ? plan->info.recipe : &custom;
    plan->info.activation = config->activation ? config->activation : recipe->activation;
    plan->channel_order = config->channel_order ? config->channel_order : recipe->channel_order;
    bg_box_order box_order = config->box_order ? config->box_order : recipe->box_order;
    plan->config.activation = plan->info.activation;
    plan->config.channel_order = plan->channel_order;
    plan->config.box_order = box_order;
    for (uint32_t k = 0; k < 4; k++) {
        plan->offset_of[k] = box_order == BG_YXHW ? k : k ^ 1;
        float given = config->variances[plan->offset_of[k]];
        if (!(given >= 0 && isfinite(given)))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "variance %g is not a positive number",
                           (double)given);
        plan->variances[k] = given > 0 ? given : usual[k];
        plan->config.variances[plan->offset_of[k]] = plan->variances[k];
    }
    return BG_OK;
}

bg_status bg_plan_configure(bg_plan *plan, const bg_config *config, bg_error *error) {
    plan->score_threshold = config->score_threshold + 0.0f; /* -0 becomes +0 */
    plan->config = *config;
    plan->iou_threshold = config->iou_threshold;
    plan->info.top_k = config->top_k;
    plan->selection = config->selection;
    plan->nms = config->nms;
    plan->clip = config->clip;
    bg_status status = check_settings(config, error);
    if (status == BG_OK)
        status = add_levels(plan, config, error);
    if (status == BG_OK)
        status = config->priors ? check_custom(plan, config, error)
                                : bg_recipe_select(config, &plan->info.recipe, error);
    return status == BG_OK ? settle_reading(plan, config, error) : status;
}
