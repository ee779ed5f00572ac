/* Creating and destroying a plan. */
#include "kernels/extras/extras.h"
#include "kernels/fail.h"
#include "kernels/model/config.h"
#include "kernels/model/float_mode.h"
#include "kernels/reading/given.h"
#include "kernels/reading/reading.h"

#include <stdlib.h>

const char *bg_version(void) {
    return BOXGATE_VERSION;
}

/* Under a whole description the recipe is only a label, which all its forms share. */
static const bg_recipe *labelled_recipe(const bg_config *config) {
    const bg_recipe *recipe = bg_recipe_named(config->recipe);
    for (const bg_recipe *form = recipe; form; form = bg_recipe_next_form(form))
        if (form->coding == config->coding && bg_recipe_fits(form, config))
            return form;
    return recipe && bg_recipe_fits(recipe->exported, config) ? recipe->exported : recipe;
}

/* The caller's names and lists may go away, so the plan's configuration points only to its own. */
static bg_status own_config(bg_plan *plan, const bg_fit *fit, bg_error *error) {
    bg_config *config = &plan->config;
    plan->info.recipe = fit->recipe ? fit->recipe : labelled_recipe(config);
    if (bg_config_is_opaque(config)) {
        config->recipe = "none";
        config->priors = NULL;
        config->prior_count = 0;
    } else {
        config->recipe = plan->info.recipe ? plan->info.recipe->name : NULL;
    }

    config->kernel = plan->info.kernel = plan->kernel->name;
    plan->info.config = config;
    config->loc_names = config->conf_names = NULL;
    plan->info.batch =
        plan->reading ? (uint32_t)plan->reading->match.views[0][BG_CONF].extent[BG_AXIS_FRAME] : 1;
    plan->info.top_k = config->top_k;
    plan->info.activation = config->activation;
    if (!config->anchor_sizes)
        return BG_OK;

    const size_t size = 2 * sizeof(float) * config->anchor_size_count;
    plan->anchor_sizes = malloc(size);
    if (!plan->anchor_sizes)
        return bg_out_of_memory(error);
    config->anchor_sizes = memcpy(plan->anchor_sizes, config->anchor_sizes, size);
    return BG_OK;
}

static bg_status add_priors(bg_plan *plan, const bg_fit *fit, bg_error *error) {
    bg_config *config = &plan->config;
    const uint32_t needed = bg_is_decoded(config->coding) ? 0 : plan->info.anchors;
    const uint32_t given = config->priors ? config->prior_count : 0;
    const bool by_recipe = fit->recipe && !config->priors;
    if (!by_recipe && given != needed)
        return BG_FAIL(error, BG_ERROR_SHAPE, "there are %u priors for %u anchors%s", given,
                       plan->info.anchors, needed ? "" : " whose boxes are already decoded");

    bg_status status = BG_OK;
    if (needed > 0) {
        plan->priors = malloc(needed * sizeof *plan->priors);
        if (!plan->priors)
            return bg_out_of_memory(error);
        if (by_recipe)
            bg_priors_generate(config, bg_row_of(fit->recipe)->prior_rule, fit->grids,
                               fit->grid_count, plan->priors);
        else
            status = bg_priors_convert(config, plan->priors, error);
    }

    config->priors = (const float *)plan->priors;
    config->prior_count = needed;
    config->prior_format = BG_PRIORS_CYCXHW;
    config->prior_units = BG_USUAL_UNITS;
    return status;
}

/* Where the kernels cannot read a tensor as it is stored, sets room aside for it as hwc. */
static void add_conversion(bg_plan *plan, bg_plan_tensor *tensor) {
    bg_tensor *readable = &tensor->readable;
    const bool is_readable =
        tensor->head >= BG_EXTRA ||
        (readable->storage != BG_HWC16 && readable->tile_order == BG_TILES_CHANNELS_LAST);
    if (is_readable && !bg_is_gathered(plan, tensor))
        return;

    readable->storage = BG_HWC;
    readable->tile_order = BG_TILES_CHANNELS_LAST;
    readable->tile_height = readable->height;
    readable->tile_width = readable->width;
    readable->tile_channels = readable->channels;

    tensor->converted_at = plan->info.workspace_size;
    plan->info.workspace_size += bg_round_up(bg_tensor_size(readable), BG_ALIGNMENT);
    plan->conversions[plan->info.conversions++] = (uint8_t)tensor->index;
}

static bg_status prepare(bg_plan *plan, const bg_fit *fit, bg_error *error) {
    bg_status status = own_config(plan, fit, error);
    if (status != BG_OK || bg_config_is_opaque(&plan->config))
        return status;

    status = bg_plan_add_levels(plan, error);
    if (status == BG_OK)
        status = add_priors(plan, fit, error);
    if (status != BG_OK)
        return status;

    for (uint32_t i = 0; i < plan->tensor_count; i++)
        add_conversion(plan, &plan->tensors[i]);
    plan->converted_size = plan->info.workspace_size;
    status = bg_extras_prepare(plan, error);
    if (status != BG_OK)
        return status;

    plan->scratch_at = plan->info.workspace_size;
    const size_t scratch = plan->kernel->prepare(plan);
    plan->info.workspace_size += scratch + BG_ALIGNMENT;
    return scratch > 0 ? BG_OK : bg_out_of_memory(error);
}

bg_status bg_plan_build(const bg_kernel *kernel, const bg_config *config, const bg_fit *fit,
                        bg_reading *reading, bg_plan **plan, bg_error *error) {
    *plan = calloc(1, sizeof **plan);
    if (!*plan) {
        bg_reading_free(reading);
        return bg_out_of_memory(error);
    }

    (*plan)->kernel = kernel;
    (*plan)->config = *config;
    (*plan)->reading = reading;
    const bg_status status = prepare(*plan, fit, error);
    if (status != BG_OK) {
        bg_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

static bg_status create_from_levels(const bg_kernel *kernel, bg_config config, bg_plan **plan,
                                    bg_error *error) {
    bg_fit fit;
    const bg_status status = bg_config_describe(&config, &fit, error);
    return status == BG_OK ? bg_plan_build(kernel, &config, &fit, NULL, plan, error) : status;
}

static BG_IN_DEFAULT_MODE bg_status create(const bg_kernel *kernel, const bg_config *given,
                                           bg_plan **plan, bg_error *error) {
    bg_config config;
    bg_status status = bg_config_accept(given, &config, error);
    if (status != BG_OK)
        return status;

    status = bg_config_has_outputs(&config) ? bg_recognise(kernel, &config, plan, error)
                                            : create_from_levels(kernel, config, plan, error);
    return bg_plan_keep_given(plan, &config, bg_respell(status, &config, error), error);
}

bg_status bg_plan_create_on(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                            bg_error *error) {
    *plan = NULL;
    const bg_float_mode callers = bg_float_mode_enter();
    const bg_status status = create(kernel, config, plan, error);
    bg_float_mode_leave(callers);
    return status;
}

bg_status bg_plan_create(const bg_config *config, bg_plan **plan, bg_error *error) {
    if (plan)
        *plan = NULL;
    if (!config || !plan)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "a plan needs a configuration and a place to go");

    const bg_kernel *kernel = NULL;
    bg_status status = bg_kernel_select(config->kernel, &kernel, error);
    if (status != BG_OK)
        return status;
    return bg_plan_create_on(kernel, config, plan, error);
}

void bg_plan_destroy(bg_plan *plan) {
    if (!plan)
        return;

    if (plan->kernel->release)
        plan->kernel->release(plan->tables);
    bg_given_free(plan->given);
    bg_reading_free(plan->reading);
    free(plan->priors);
    free(plan->anchor_sizes);
    free(plan->extras.blocks);
    free(plan);
}

size_t bg_conversion_size(const bg_plan *plan, uint32_t index) {
    return bg_tensor_size(&plan->tensors[plan->conversions[index]].readable);
}

const bg_plan_info *bg_plan_describe(const bg_plan *plan) {
    return plan ? &plan->info : NULL;
}
