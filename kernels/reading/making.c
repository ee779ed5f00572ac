/* From a match to its plan. */
#include "kernels/reading/making.h"

#include "kernels/fail.h"
#include "kernels/model/config.h"

#include <stdlib.h>

void bg_reading_free(bg_reading *reading) {
    for (uint32_t l = 0; reading && l < reading->match.levels; l++)
        for (bg_head head = 0; head < BG_ALL_HEADS; head++)
            bg_codes_clear(&reading->sources[l][head].codes);
    free(reading);
}

/* Checks that describing would make too, but in words that name the options. */
static bg_status check_custom(const bg_making *m, bg_error *error) {
    const bg_config *config = &m->config;
    const char *origin = m->reading->own_priors ? " (the arrays have their own)" : "";
    if (config->recipe && strcmp(config->recipe, "custom") != 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "give either " BG_OPTION("recipe") " or " BG_OPTION("priors") ", not both");
    if (!config->activation)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "custom priors%s need an activation; give " BG_OPTION(
                           "activation") " sigmoid, softmax or none",
                       origin);
    if (!config->box_order)
        return BG_FAIL(
            error, BG_ERROR_ARGUMENT,
            "custom priors%s need a box order; give " BG_OPTION("box-order") " yxhw or xywh",
            origin);

    for (uint32_t l = 0; l < config->level_count && !config->channel_order; l++)
        if (config->levels[l].loc.channels > 4)
            return BG_FAIL(error, BG_ERROR_ARGUMENT,
                           "custom priors%s need a channel order; give " BG_OPTION(
                               "channel-order") " anchor_major or anchor_minor",
                           origin);
    return BG_OK;
}

static bg_status use_own_priors(bg_making *m, bg_error *error) {
    m->reading->own_priors = true;
    return bg_prior_table_use(&m->priors, &m->config, error);
}

static bg_status describe_custom(bg_making *m, bg_error *error) {
    bg_status status = m->priors.count > 0 ? use_own_priors(m, error) : BG_OK;
    if (status == BG_OK && m->config.priors)
        status = bg_priors_settle(&m->config, error);
    if (status == BG_OK && m->config.priors)
        status = check_custom(m, error);
    return status == BG_OK ? bg_config_describe(&m->config, &m->fit, error) : status;
}

static bg_status has_recipes_priors(const bg_making *m, bool *has, bg_error *error) {
    bg_config model = m->config;
    bg_prior *priors = malloc(m->priors.count * sizeof *priors);
    if (!priors)
        return bg_out_of_memory(error);

    bg_priors_generate(&model, bg_row_of(m->fit.recipe)->prior_rule, m->fit.grids,
                       m->fit.grid_count, priors);
    model.priors = (const float *)priors;
    model.prior_count = m->priors.count;
    *has = bg_prior_table_equals(&m->priors, &model);
    free(priors);
    return BG_OK;
}

/* An SSD whose anchors were configured anew keeps the rest of its recipe. `shapes` is the
 * configuration before the recipe described it. */
static bg_status adopt_priors(bg_making *m, const bg_config *shapes, bg_error *error) {
    const bg_outputs outputs = bg_outputs_of(m->given);
    const bg_recipe *recipe = m->fit.recipe;
    if (bg_array_is_priors(&outputs.arrays[m->reading->match.views[0][BG_LOC].array]))
        return BG_OK;

    bool are_usual = true;
    bg_status status = bg_prior_table_find(outputs, bg_recipe_anchors(recipe), &m->priors, error);
    if (status == BG_OK && m->priors.count > 0)
        status = has_recipes_priors(m, &are_usual, error);
    if (status != BG_OK || are_usual)
        return status;

    /* Priors with the other axis first are from another framework, and the shapes a coincidence. */
    const bg_prior_format format =
        m->priors.states_format ? m->priors.format : m->given->prior_format;
    if (bg_priors_are_x_first(format) && recipe->box_order == BG_YXHW && !m->given->recipe) {
        m->config = *shapes;
        m->config.recipe = NULL;
        m->config.input_width = m->fit.input_width;
        m->config.input_height = m->fit.input_height;
        return describe_custom(m, error);
    }

    if (m->priors.variances[0] > 0)
        memcpy(m->config.variances, m->given->variances, sizeof m->config.variances);
    status = use_own_priors(m, error);
    return status == BG_OK ? bg_priors_settle(&m->config, error) : status;
}

static bg_status adopt_anchors(bg_making *m, bg_error *error) {
    const bg_status status =
        bg_own_anchors(bg_outputs_of(m->given), &m->config, &m->anchor_sizes, error);
    m->reading->own_priors = m->anchor_sizes != NULL;
    if (m->anchor_sizes)
        m->config.anchor_sizes = m->anchor_sizes;
    return status;
}

/* Leaves the detector of a model with masks or keypoints. Its classes stay where they are. */
static void drop_extras(bg_making *m) {
    bg_config *config = &m->config;
    const bg_recipe *full = m->fit.recipe, *detector = bg_recipe_detector(full);
    m->fit.recipe = full->is_export ? detector->exported : detector;
    config->recipe = detector->name;
    config->extra = BG_BOXES_ALONE;
    config->extra_values = config->point_values = 0;
    memset(config->extras, 0, sizeof config->extras);
    config->prototype = (bg_tensor){0};
    for (uint32_t l = 0; l < config->level_count; l++)
        m->reading->match.views[l][BG_EXTRA] = m->reading->match.views[l][BG_PROTOTYPE] =
            (bg_head_view){0};
}

static bg_status describe_by_recipe(bg_making *m, bg_error *error) {
    const bg_recipe *recipe = m->reading->match.recipe;
    bg_config *config = &m->config;
    config->recipe = recipe->name;
    if (bg_recipe_fit(recipe, config, &m->fit) != BG_FITS)
        return bg_refuse_input_size(config, recipe->name, error);

    const bg_config shapes = *config;
    const bg_status status = bg_config_describe_as(config, &m->fit, error);
    if (status != BG_OK)
        return status;

    if (bg_drops_extras(m->given, recipe))
        drop_extras(m);
    if (config->anchor_sizes && !m->given->anchor_sizes)
        return adopt_anchors(m, error);
    return config->coding == BG_CODING_OFFSETS ? adopt_priors(m, &shapes, error) : BG_OK;
}

static bg_status describe(bg_making *m, bg_error *error) {
    const bg_match *match = &m->reading->match;
    bg_config *config = &m->config;
    bg_match_configure(match, config);
    bg_status status = bg_reading_describe_tensors(m->reading, config, error);
    if (status != BG_OK)
        return status;

    /* Nothing but a background would never find anything, so one column is a class. */
    if (!config->background && (!match->recipe || match->recipe->fixed_grids) &&
        4 * (size_t)config->levels[0].conf.channels == config->levels[0].loc.channels)
        config->background = BG_NO_BACKGROUND;
    if (match->recipe)
        return describe_by_recipe(m, error);

    if (!config->priors && !config->recipe)
        status = bg_prior_table_find(bg_outputs_of(config), 0, &m->priors, error);
    return status == BG_OK ? describe_custom(m, error) : status;
}

bg_status bg_making_finish(bg_making *m, bg_status status, const bg_kernel *kernel, bg_plan **plan,
                           bg_error *error) {
    *plan = NULL;
    if (status == BG_OK) {
        bg_reading_place(m->reading, &m->config);
        status = bg_plan_build(kernel, &m->config, &m->fit, m->reading, plan, error);
    } else {
        bg_reading_free(m->reading);
    }
    free(m->priors.rows);
    free(m->anchor_sizes);
    return status;
}

bg_reading *bg_reading_new(const bg_match *match) {
    bg_reading *reading = calloc(1, sizeof *reading);
    if (reading)
        reading->match = *match;
    return reading;
}

bg_status bg_plan_as_told(const bg_kernel *kernel, const bg_config *config, const bg_match *match,
                          bg_plan **plan, bg_error *error) {
    bg_making m = {.given = config, .config = *config, .reading = bg_reading_new(match)};
    return bg_making_finish(&m, m.reading ? describe(&m, error) : bg_out_of_memory(error), kernel,
                            plan, error);
}

bg_config bg_reading_apart(const bg_plan *plan) {
    bg_config config = plan->config;
    memcpy(config.levels, plan->reading->levels, sizeof config.levels);
    memcpy(config.extras, plan->reading->extras, sizeof config.extras);
    config.prototype = plan->reading->prototype;
    return config;
}
