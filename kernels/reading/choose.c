/* Choosing among the matches. It never guesses: where shapes, names and a sample leave two
 * readings, it asks. */
#include "kernels/fail.h"
#include "kernels/model/config.h"
#include "kernels/reading/extras.h"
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
    uint32_t usual = 0, others = 0;
    for (const bg_match *match = found->items;
         status == BG_OK && match < found->items + found->count; match++) {
        usual += match->recipe && !match->yields && !match->needs_name;
        others += !match->yields && (!match->recipe || match->needs_name);
    }
    if ((usual == 1 && others == 0) || config->priors || config->recipe)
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

static bool any_left(const choosing *c) {
    for (uint32_t i = 0; i < c->found.count; i++)
        if (c->left[i])
            return true;
    return false;
}

/* The first that is left and that shapes alone would select, or -1. */
static int find_usual(const choosing *c) {
    for (uint32_t i = 0; i < c->found.count; i++)
        if (c->left[i] && !c->found.items[i].needs_name && !c->found.items[i].in_doubt)
            return (int)i;
    return -1;
}

/* Puts a match in question, unless it fails on the sample. */
static void admit(choosing *c, uint32_t i) {
    bg_plan *plan;
    bg_plan_of_match(&bg_kernel_reference, c->config, &c->found.items[i], &plan, NULL);
    c->tried[i] = bg_try_plan(plan, c->config, &(bg_frame){.arrays = c->config->arrays});
    c->left[i] = c->tried[i].standing != BG_FAILS;
}

/* Those that yield matter where there is no usual reading, or where they beat an untested one. */
static void admit_by_sample(choosing *c) {
    memset(c->left, 0, sizeof c->left);
    bool has_first_rank = false;
    for (uint32_t i = 0; i < c->found.count; i++)
        if (!c->found.items[i].yields) {
            admit(c, i);
            has_first_rank = true;
        }

    const int usual = find_usual(c);
    if ((usual >= 0 && c->tried[usual].standing != BG_UNTESTED) ||
        (c->config->as_given && has_first_rank))
        return;
    for (uint32_t i = 0; i < c->found.count; i++) {
        const bg_match *match = &c->found.items[i];
        if (!match->yields ||
            (usual >= 0 && (match->needs_name ||
                            (match->recipe->extra && match->views[0][BG_PROTOTYPE].channels == 0))))
            continue;
        admit(c, i);
        c->left[i] &= c->tried[i].standing != BG_NO_PLAN &&
                      (usual < 0 || bg_beats(&c->tried[i], &c->tried[usual]));
    }
}

/* Whether match `a` leaves no need for `b`. A detector's last classes would pass for extra values,
 * though not the other way round. */
static bool displaces(const choosing *c, uint32_t a, uint32_t b) {
    const bg_match *first = &c->found.items[a], *second = &c->found.items[b];
    if (c->tried[b].standing == BG_NO_PLAN)
        return c->tried[a].standing == BG_HOLDS;
    if (c->tried[a].standing >= BG_UNTESTED && second->yields && second->recipe->extra &&
        first->recipe && bg_recipe_detector(first->recipe) == bg_recipe_detector(second->recipe) &&
        first->rank == second->rank && first->depths.classes > second->depths.classes &&
        first->depths.bins == second->depths.bins && bg_matches_share_arrays(first, second))
        return true;
    return bg_beats(&c->tried[a], &c->tried[b]);
}

static void drop_displaced(choosing *c) {
    for (uint32_t i = 0; i < c->found.count; i++)
        for (uint32_t j = 0; c->left[i] && j < c->found.count; j++)
            c->left[i] = !(c->left[j] && displaces(c, j, i));
}

static void admit_by_shapes(choosing *c) {
    for (uint32_t i = 0; i < c->found.count; i++)
        c->left[i] = !c->found.items[i].yields;

    const bool has_usual = find_usual(c) >= 0;
    for (uint32_t i = 0; !has_usual && i < c->found.count; i++)
        c->left[i] = true;
}

static const char *name_of(const choosing *c, const bg_match *match) {
    if (!match->recipe)
        return "custom priors";
    return bg_drops_extras(c->config, match->recipe) ? bg_recipe_detector(match->recipe)->name
                                                     : match->recipe->name;
}

static bool has_decoded_boxes_apart(const bg_match *match) {
    return match->recipe && match->recipe->is_export && match->views[0][BG_LOC].channels > 0;
}

static bg_status ask_for_recipe(const choosing *c, bg_error *error) {
    char names[500] = "", advice[300] = "";
    uint32_t count = 0;
    bool has_priors = false;
    for (uint32_t i = 0, last = 0; i < c->found.count; i++) {
        const bg_match *match = &c->found.items[i];
        if (!c->left[i] || (count > 0 && name_of(c, match) == name_of(c, &c->found.items[last])))
            continue;
        bg_append(names, sizeof names, "%s%s (%u classes)", count++ ? " and " : "",
                  name_of(c, match), match->depths.classes);
        if (c->tried && c->tried[i].standing == BG_HOLDS && strlen(advice) < sizeof advice / 2)
            bg_append(advice, sizeof advice, BG_ADVICE BG_OPTION("recipe %s"), name_of(c, match));
        has_priors |= match->recipe->fixed_grids || has_decoded_boxes_apart(match);
        last = i;
    }

    return BG_FAIL(error, BG_ERROR_AMBIGUOUS,
                   "the %s fit %s, %s: name the recipe with " BG_OPTION("recipe") "%s%s",
                   c->tried ? "shapes and values" : "shapes", names,
                   count > 1 ? "which read them differently" : "but other models have them too",
                   has_priors ? ", or give your model's own " BG_OPTION("priors") : "", advice);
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

    admit_by_sample(c);
    drop_displaced(c);
    if (any_left(c))
        return take(c, chosen, error);

    admit_by_shapes(c);
    const bg_status status = take(c, chosen, error);
    if (status == BG_OK || c->config->as_given)
        return status;

    /* Any SSD's joined heads have the shapes of decoded boxes beside scores. */
    for (uint32_t i = (uint32_t)BG_MAX(find_usual(c), 0); !*failed && i < c->found.count; i++)
        if (c->left[i] && c->tried[i].standing == BG_FAILS &&
            (c->config->recipe || !has_decoded_boxes_apart(&c->found.items[i])))
            *failed = &c->tried[i];
    return *failed ? status : bg_refuse_no_fit(c->config, 0, error);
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
    return bg_check_unused_extras(config, recipe, error);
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
    if (status == BG_OK && chosen)
        status = check_chosen(&config, chosen, error);
    if (status == BG_OK && chosen)
        status = bg_plan_of_match(kernel, &config, chosen, plan, error);
    const bool has_extras = chosen && chosen->recipe && chosen->recipe->extra;
    if (status == BG_ERROR_SHAPE && advising && !has_extras &&
        !bg_explain_missing_extras(&config, error))
        bg_advise_recipes(&config, error);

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
