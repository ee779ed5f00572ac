/* Choosing among the matches. It never guesses: where shapes, names and a sample leave two
 * readings, it asks. */
#include "kernels/fail.h"
#include "kernels/model/config.h"
#include "kernels/reading/prior_tables.h"
#include "kernels/reading/reading.h"
#include "kernels/reading/tried.h"

#include <stdlib.h>

typedef struct {
    const bg_config *config;
    bg_matches found;
    bool left[BG_MOST_MATCHES]; /* those that are still in question */
    bg_tried *tried;            /* by match; NULL without a sample */
} choosing;

/* By a recipe or the given priors; failing those, as a custom model with the arrays' own priors. */
static bg_status find_matches(const bg_config *config, bg_matches *found, bg_error *error) {
    const bg_status status =
        bg_matches_find(config, config->priors ? config->prior_count : 0, found, error);
    bool has_recipe = false;
    for (uint32_t i = 0; status == BG_OK && i < found->count; i++)
        has_recipe |= found->items[i].recipe && !found->items[i].needs_name;
    if ((has_recipe && found->count == 1) || config->priors || config->recipe)
        return status;

    bg_prior_table own = {0};
    bg_matches custom = {0};
    const bool is_custom = bg_prior_table_find(bg_outputs_of(config), 0, &own, NULL) == BG_OK &&
                           own.count > 0 &&
                           bg_matches_find(config, own.count, &custom, NULL) == BG_OK;
    free(own.rows);
    bg_matches_clear(is_custom ? found : &custom);
    if (is_custom)
        *found = custom;
    return is_custom ? BG_OK : status;
}

static bool any_left(const choosing *c, bool nameless_only) {
    for (uint32_t i = 0; i < c->found.count; i++)
        if (c->left[i] && !(nameless_only && c->found.items[i].needs_name))
            return true;
    return false;
}

/* Puts those that yield, or the others, in question; with a sample, only if they do not fail. */
static void admit(choosing *c, bool yielding) {
    const bg_frame sample = {.arrays = c->config->arrays};
    for (uint32_t i = 0; i < c->found.count; i++) {
        const bg_match *match = &c->found.items[i];
        if (match->yields != yielding)
            continue;

        c->left[i] = true;
        if (!c->tried)
            continue;
        bg_plan *plan;
        bg_plan_of_match(&bg_kernel_reference, c->config, match, &plan, NULL);
        c->tried[i] = bg_try_plan(plan, c->config, &sample);
        c->left[i] = c->tried[i].standing != BG_FAILS;
    }
}

/* One that yields, and for which no plan could be made, is not worth asking about. */
static void drop_beaten(choosing *c) {
    for (uint32_t i = 0; i < c->found.count; i++) {
        const bool has_plan = c->tried[i].standing != BG_NO_PLAN;
        c->left[i] &= has_plan || !c->found.items[i].yields;
        for (uint32_t j = 0; c->left[i] && j < c->found.count; j++)
            c->left[i] =
                has_plan ? !bg_beats(&c->tried[j], &c->tried[i]) : c->tried[j].standing != BG_HOLDS;
    }
}

static void admit_by_shapes(choosing *c) {
    bg_tried *tried = c->tried;
    c->tried = NULL;
    admit(c, false);
    if (!any_left(c, true))
        admit(c, true);
    c->tried = tried;
}

static const char *name_of(const choosing *c, const bg_match *match) {
    if (!match->recipe)
        return "custom priors";
    return bg_drops_extras(c->config, match->recipe) ? bg_recipe_detector(match->recipe)->name
                                                     : match->recipe->name;
}

static bg_status ask_for_recipe(const choosing *c, bg_error *error) {
    char names[600] = "";
    uint32_t count = 0;
    bool has_priors = false;
    for (uint32_t i = 0, last = 0; i < c->found.count; i++) {
        const bg_match *match = &c->found.items[i];
        if (!c->left[i] || (count > 0 && name_of(c, match) == name_of(c, &c->found.items[last])))
            continue;
        bg_append(names, sizeof names, "%s%s (%u classes)", count++ ? " and " : "",
                  name_of(c, match), match->depths.classes);
        has_priors |= match->recipe->fixed_grids;
        last = i;
    }

    return BG_FAIL(error, BG_ERROR_AMBIGUOUS,
                   "the %s fit %s, %s: name the recipe with " BG_OPTION("recipe") "%s",
                   c->tried ? "shapes and values" : "shapes", names,
                   count > 1 ? "which read them differently" : "but other models have them too",
                   has_priors ? ", or give your model's own " BG_OPTION("priors") : "");
}

/* Takes the first that is left, which is its recipe's usual form, if the rest are only other forms.
 */
static bg_status take(const choosing *c, const bg_match **chosen, bg_error *error) {
    bool same_arrays = true, same_recipe = true, in_doubt = false;
    for (uint32_t i = 0; i < c->found.count; i++) {
        const bg_match *match = &c->found.items[i];
        if (!c->left[i])
            continue;
        if (!*chosen) {
            *chosen = match;
            in_doubt = match->in_doubt && !(c->tried && c->tried[i].standing == BG_HOLDS);
        }
        same_recipe &= strcmp(name_of(c, match), name_of(c, *chosen)) == 0;
        same_arrays &= !match->alike && bg_matches_share_arrays(match, *chosen);
    }

    if (!*chosen || !same_recipe || in_doubt || (*chosen)->needs_name)
        return ask_for_recipe(c, error);
    if (!same_arrays)
        return bg_refuse_arrays(
            bg_outputs_of(c->config), BG_ERROR_AMBIGUOUS,
            "neither shapes nor names tell which arrays are which heads",
            "Name them, level by level, with " BG_OPTION("loc") " and " BG_OPTION(
                "conf") "; a fused head or an export needs only the second.",
            error);
    return BG_OK;
}

/* Whether a sample could change what the shapes say. */
static bool is_worth_testing(const choosing *c) {
    uint32_t rivals = 0;
    bool has_sample = true, in_doubt = false;
    for (uint32_t i = 0; i < c->found.count; i++) {
        const bg_match *match = &c->found.items[i];
        const bool counts = c->left[i] || !match->needs_name;
        rivals += counts;
        in_doubt |= counts && (match->in_doubt || match->needs_name);
        has_sample &= bg_match_has_sample(match, bg_outputs_of(c->config));
    }
    return has_sample && (rivals > 1 || in_doubt);
}

/* With every reading at fault, one that the shapes select is taken: checking it will say why it
 * fails. Otherwise, `*failed` is set to the first, unless it is NULL. */
static bg_status choose_by_sample(choosing *c, const bg_match **chosen, const bg_tried **failed,
                                  bg_error *error) {
    c->tried = calloc(c->found.count, sizeof *c->tried);
    if (!c->tried)
        return bg_out_of_memory(error);

    memset(c->left, 0, sizeof c->left);
    admit(c, false);
    if (!any_left(c, true) &&
        !(c->config->as_given && c->config->recipe && !c->found.items[0].yields))
        admit(c, true);
    drop_beaten(c);
    if (any_left(c, false))
        return take(c, chosen, error);

    admit_by_shapes(c);
    const bg_status status = take(c, chosen, error);
    for (uint32_t i = c->found.count; status != BG_OK && !c->config->as_given && i-- > 0;)
        if (c->left[i] && c->tried[i].standing == BG_FAILS &&
            !(*failed && c->found.items[i].yields))
            *failed = &c->tried[i];
    return status;
}

static bg_status check_chosen(const bg_config *config, const bg_match *match, bg_error *error) {
    const bg_recipe *recipe = match->recipe;
    if (recipe && recipe->extra == BG_ROTATED && bg_drops_extras(config, recipe) &&
        !config->as_given)
        return BG_FAIL(error, BG_ERROR_READING,
                       "the model has an angle for each box, and its boxes are wrong without it. "
                       "Give:" BG_ADVICE BG_OPTION("recipe %s"),
                       recipe->name);

    /* Where a cell's channels are anchor-minor, joining them can number the anchors in two ways. */
    if (recipe && match->views[0][BG_CONF].form == BG_FORM_CN &&
        recipe->channel_order == BG_ANCHOR_MINOR)
        return BG_FAIL(
            error, BG_ERROR_SHAPE,
            "joined heads of %s with channels first may number their anchors in either of "
            "two ways; save the heads level by level, or give the model's " BG_OPTION("priors"),
            recipe->name);
    return BG_OK;
}

static bg_status recognise(const bg_kernel *kernel, bg_config config, bool advising, bg_plan **plan,
                           bg_error *error) {
    choosing c = {.config = &config};
    const bg_match *chosen = NULL;
    const bg_tried *failed = NULL;
    bg_status status = bg_outputs_check(bg_outputs_of(&config), error);
    if (status == BG_OK)
        status = bg_read_input_size(&config, error);
    if (status == BG_OK)
        status = find_matches(&config, &c.found, error);

    if (status == BG_OK) {
        admit_by_shapes(&c);
        status = is_worth_testing(&c) ? choose_by_sample(&c, &chosen, &failed, error)
                                      : take(&c, &chosen, error);
    }
    if (failed && advising)
        status = bg_refuse_reading((bg_subject){failed->plan, &config}, &failed->fault,
                                   &(bg_frame){.arrays = config.arrays}, error);
    if (status == BG_OK)
        status = check_chosen(&config, chosen, error);
    if (status == BG_OK)
        status = bg_plan_of_match(kernel, &config, chosen, plan, error);

    for (uint32_t i = 0; c.tried && i < c.found.count; i++)
        bg_plan_destroy(c.tried[i].plan);
    free(c.tried);
    bg_matches_clear(&c.found);
    return status;
}

bg_status bg_recognise(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                       bg_error *error) {
    return recognise(kernel, *config, true, plan, error);
}

bg_tried bg_try_config(const bg_config *config, const bg_frame *frame) {
    bg_plan *plan = NULL;
    if (bg_config_has_outputs(config))
        recognise(&bg_kernel_reference, *config, false, &plan, NULL);
    else
        bg_plan_create_on(&bg_kernel_reference, config, &plan, NULL);
    return bg_try_plan(plan, config, frame);
}
