/* Each array in turn is taken for the conf of the finest level. With the bins and the extra values,
 * that fixes the classes and every other head's shape, so the rest is a look-up. Whether the grids
 * are those of the recipe is for bg_recipe_fit() to say, and nothing here knows a recipe by name.
 */
#include "kernels/reading/trial.h"

#include <stdlib.h>

/* What custom priors stand for. */
static const bg_recipe_row custom = {
    .recipe = {.parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}}, .bins = 1}};

/* The bins that models have come with. Where a fused head has others, they must be given. */
static const uint32_t known_bins[] = {1, 8, 11, 16, 17};

static bool has_own(const bg_shape_trial *t, bg_head head) {
    return !t->concatenated && bg_head_depth(t->recipe, head, (bg_depths){1, 1, 1}) > 0 &&
           head != BG_CONF;
}

static bool may_be(const bg_viewed *array, bg_head head, const bg_viewed *finest) {
    return array != finest && array->offer->heads & 1u << head &&
           bg_views_share_grid(&array->view, &finest->view);
}

/* A prototype lies as the heads do, and has twice the finest grid's rows. Beside joined heads, or
 * under its name, its channels are its shortest axis. */
static bool suits_prototype(const bg_shape_trial *t, const bg_offer *offer,
                            const bg_head_view *view, const bg_head_view *finest) {
    const size_t *extent = view->extent;
    if (offer->array == finest->array || extent[BG_AXIS_FRAME] != finest->extent[BG_AXIS_FRAME])
        return false;
    if (bg_form_is_joined(t->form) || t->form > BG_FORM_CHW ||
        (view->form != t->form && offer->hinted == BG_PROTOTYPE))
        return view->channels <= BG_MIN(extent[BG_AXIS_Y], extent[BG_AXIS_X]) && view->channels > 4;
    return view->form == t->form && (offer->hinted == BG_PROTOTYPE ||
                                     ((extent[BG_AXIS_Y] + 1) / 2 == finest->extent[BG_AXIS_Y] &&
                                      (extent[BG_AXIS_X] + 1) / 2 == finest->extent[BG_AXIS_X]));
}

static void try_prototypes(bg_shape_trial t, const bg_viewed *finest) {
    const bg_outputs outputs = bg_outputs_of(t.query->config);
    for (const bg_offer *offer = t.query->offers; offer < t.query->offers + t.query->offer_count;
         offer++)
        for (bg_form form = BG_FORM_HWC; offer->heads & 1u << BG_PROTOTYPE && form <= BG_FORM_CHW;
             form++) {
            if (!bg_view_as(outputs, offer->array, form, (bg_form_hints){0}, &t.prototype) ||
                !suits_prototype(&t, offer, &t.prototype, &finest->view) ||
                t.prototype.channels > INT16_MAX)
                continue;
            t.depths.extras = (uint32_t)t.prototype.channels;
            bg_trial_fill(&t, finest);
        }
}

static void try_keypoints(bg_shape_trial t, const bg_viewed *finest) {
    const uint32_t given = t.query->config->extra_values;
    if (given > 0 || !has_own(&t, BG_EXTRA)) {
        t.depths.extras = given ? given : bg_usual_extras(t.recipe);
        bg_trial_fill(&t, finest);
        return;
    }

    /* Points without visibility need some name that says so: 32 values are more often a mask's. */
    const bool is_named = t.named && !bg_drops_extras(t.query->config, t.recipe);
    for (const bg_viewed *at = t.arrays; at < t.arrays + t.array_count; at++)
        if (may_be(at, BG_EXTRA, finest) && at->view.channels <= INT16_MAX &&
            (at->view.channels % 3 == 0 || is_named || at->offer->extra)) {
            t.depths.extras = (uint32_t)at->view.channels;
            bg_trial_fill(&t, finest);
        }
}

static void try_extras(bg_shape_trial t, const bg_viewed *finest, uint32_t bins) {
    t.depths = (bg_depths){.bins = bins, .extras = t.recipe->extra == BG_ROTATED};
    if (t.recipe->extra == BG_MASKS)
        try_prototypes(t, finest);
    else if (t.recipe->extra == BG_KEYPOINTS)
        try_keypoints(t, finest);
    else
        bg_trial_fill(&t, finest);
}

/* Other bins than the usual would fit almost any shapes, so they need the recipe's name. */
static void try_bins(bg_shape_trial t, const bg_viewed *finest) {
    const uint32_t given = t.recipe->coding == BG_CODING_DISTANCES ? t.query->config->bins : 0;
    try_extras(t, finest, given ? given : t.recipe->bins);
    if (given || !t.named)
        return;

    if (!has_own(&t, BG_LOC)) {
        for (size_t i = 0; i < sizeof known_bins / sizeof *known_bins; i++)
            if (known_bins[i] != t.recipe->bins && bg_recipe_allows_bins(t.recipe, known_bins[i]))
                try_extras(t, finest, known_bins[i]);
        return;
    }

    t.yields = true;
    for (const bg_viewed *at = t.arrays; at < t.arrays + t.array_count; at++) {
        const uint32_t bins = (uint32_t)BG_MIN(at->view.channels / 4, UINT32_MAX);
        if (may_be(at, BG_LOC, finest) && bins != t.recipe->bins &&
            bg_recipe_allows_bins(t.recipe, bins))
            try_extras(t, finest, bins);
    }
}

static void try_finest(const bg_shape_trial *t) {
    for (const bg_viewed *at = t->arrays; at < t->arrays + t->array_count; at++)
        if (at->offer->heads & 1u << BG_CONF && bg_trial_levels(t, &at->view) > 0)
            try_bins(*t, at);
}

static bool takes_form(const bg_shape_trial *t) {
    const bg_recipe *recipe = t->recipe;
    if (recipe->is_export || t->is_custom) {
        /* Converters put an export's channels last, but only a user would put them first. */
        return bg_form_is_joined(t->form) &&
               (t->form != BG_FORM_CN || t->is_custom || t->named || recipe->channels_first);
    }
    return !recipe->fixed_grids || t->form < BG_FORM_BLOCKS || bg_form_is_joined(t->form);
}

static void try_form(bg_shape_trial t, bg_viewed *arrays) {
    const bg_config *config = t.query->config;
    bg_form_hints hints = {t.query->priors, config->input_width, config->input_height};
    if (t.recipe->fixed_grids)
        hints.anchors = bg_recipe_anchors(t.recipe);

    t.arrays = arrays;
    for (const bg_offer *offer = t.query->offers; offer < t.query->offers + t.query->offer_count;
         offer++) {
        t.listed_count += offer->listed;
        arrays[t.array_count].offer = offer;
        t.array_count += bg_view_as(bg_outputs_of(config), offer->array, t.form, hints,
                                    &arrays[t.array_count].view);
    }
    try_finest(&t);

    /* Joined, such an array has the shape of an export. */
    t.concatenated = true;
    t.yields |= bg_form_is_joined(t.form);
    if (t.recipe->parts[BG_LOC][0] && !t.recipe->fixed_grids && !t.recipe->is_export &&
        !t.is_custom)
        try_finest(&t);
}

static void try_recipe(bg_shape_trial t, bg_viewed *arrays) {
    for (t.form = 0; t.form < BG_FORMS; t.form++)
        if (takes_form(&t))
            try_form(t, arrays);
}

static void try_recipes(bg_shape_trial t, bg_viewed *arrays) {
    const bg_config *config = t.query->config;
    const bg_recipe *recipe;
    t.named = config->recipe != NULL;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++) {
        /* A limit on the classes is how users have left extra values out themselves. */
        const bool drops = bg_drops_extras(config, recipe);
        const bool is_it = t.named && strcmp(config->recipe, recipe->name) == 0;
        if (drops ? config->classes > 0 && recipe->extra != BG_ROTATED : t.named && !is_it)
            continue;

        /* An option for keypoints or angles says that the model has them. */
        const bg_extra_kind asked = config->point_values   ? BG_KEYPOINTS
                                    : config->angle_coding ? BG_ROTATED
                                                           : recipe->extra;
        if (!t.named && recipe->extra != asked)
            continue;

        for (t.recipe = recipe; t.recipe; t.recipe = bg_recipe_next_form(t.recipe)) {
            t.yields = !is_it && bg_row_of(t.recipe)->yields;
            try_recipe(t, arrays);
        }
    }
}

void bg_shapes_match(const bg_match_query *query, bg_matches *found) {
    bg_viewed *arrays = malloc((query->offer_count + 1) * sizeof *arrays);
    const bg_shape_trial t = {
        .query = query, .found = found, .recipe = &custom.recipe, .is_custom = query->priors > 0};
    found->out_of_memory |= !arrays;
    if (arrays && t.is_custom)
        try_recipe(t, arrays);
    else if (arrays)
        try_recipes(t, arrays);
    free(arrays);
}
