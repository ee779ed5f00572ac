/* Matching the shapes of a configuration's tensors to the recipes. */
#include "kernels/fail.h"
#include "kernels/model/geometry.h"
#include "kernels/model/recipes.h"

#include <stdio.h>

/* The levels that a model without fixed grids may have. The last is only for some recipes. */
static const struct {
    uint32_t finest_stride, levels;
} pyramids[] = {{8, 3}, {8, 4}, {4, 4}, {4, 5}, {16, 2}};

enum { USUAL_PYRAMID, PYRAMID_TO_64, PYRAMIDS = sizeof pyramids / sizeof *pyramids };

static size_t pyramids_of(const bg_recipe *recipe) {
    return bg_row_of(recipe)->has_two_levels ? PYRAMIDS : PYRAMIDS - 1;
}

static bool is_named(const bg_recipe *recipe, const bg_config *config) {
    return config->recipe && strcmp(config->recipe, recipe->name) == 0;
}

static bool is_joined(const bg_config *config) {
    return config->level_count == 1 && config->levels[0].conf.height == 1;
}

static uint32_t anchors_per_cell(const bg_recipe *recipe, const bg_config *config, uint32_t l) {
    return bg_recipe_anchors_per_cell(recipe, config, l, config->level_count);
}

/* A box head of its own tells the bins, but only of a recipe that was named: others' fit too. */
static uint32_t bins_of(const bg_recipe *recipe, const bg_config *config) {
    if (recipe->coding != BG_CODING_DISTANCES)
        return recipe->bins;
    if (config->bins > 0)
        return config->bins;

    const uint32_t told = config->levels[0].loc.channels / 4;
    return is_named(recipe, config) && bg_recipe_allows_bins(recipe, told) ? told : recipe->bins;
}

/* The extra values of an anchor; 0 if the tensors cannot have the recipe's. */
static uint32_t extras_of(const bg_recipe *recipe, const bg_config *config) {
    const uint32_t own = config->extras[0].tensor.channels;
    switch (recipe->extra) {
    case BG_MASKS:
        return config->prototype.channels;
    case BG_KEYPOINTS:
        if (config->extra_values > 0)
            return config->extra_values;
        return own > 0 ? own : bg_usual_extras(recipe);
    default:
        return recipe->extra == BG_ROTATED;
    }
}

/* The classes of level `l`; 0 if it has not the recipe's heads. */
static uint32_t classes_of(const bg_config *config, const bg_fit *fit, uint32_t l) {
    const bg_tensor *conf = &config->levels[l].conf;
    const uint32_t per_cell = fit->joined ? 1 : anchors_per_cell(fit->recipe, config, l);
    bg_depths depths = {0, fit->depths.bins, fit->depths.extras};
    const uint32_t others = bg_head_depth(fit->recipe, BG_CONF, depths);
    if (per_cell == 0 || conf->channels / per_cell <= others)
        return 0;

    depths.classes = conf->channels / per_cell - others;
    for (bg_head head = 0; head <= BG_EXTRA; head++) {
        const bg_tensor *tensor = bg_config_tensor(config, l, head);
        const uint64_t wanted = (uint64_t)per_cell * bg_head_depth(fit->recipe, head, depths);
        if (wanted != (tensor ? tensor->channels : 0))
            return 0;
        if (tensor && (tensor->height != conf->height || tensor->width != conf->width))
            return 0;
    }
    return depths.classes;
}

static bool fit_channels(const bg_config *config, bg_fit *fit) {
    const bg_recipe *recipe = fit->recipe;
    fit->depths = (bg_depths){0, bins_of(recipe, config), extras_of(recipe, config)};
    if (!recipe->extra != !fit->depths.extras ||
        (recipe->extra != BG_MASKS && config->prototype.channels > 0))
        return false;

    for (uint32_t l = 0; l < config->level_count; l++) {
        const uint32_t classes = classes_of(config, fit, l);
        if (classes == 0 || (l > 0 && classes != fit->depths.classes))
            return false;
        fit->depths.classes = classes;
    }
    return true;
}

/* Whether the tensors have the fit's grids or, if they are joined, a cell for each anchor. */
static bool has_grids(const bg_config *config, const bg_fit *fit) {
    uint64_t anchors = 0;
    bool same = config->level_count == fit->grid_count;
    for (uint32_t l = 0; l < fit->grid_count; l++) {
        const bg_grid *grid = &fit->grids[l];
        const bg_tensor *conf = &config->levels[l].conf;
        anchors += (uint64_t)grid->height * grid->width * grid->anchors_per_cell;
        same = same && conf->height == grid->height && conf->width == grid->width;
    }
    return fit->joined ? anchors == config->levels[0].conf.width : same;
}

static bg_fit_outcome fit_fixed_grids(const bg_config *config, bg_fit *fit) {
    const bg_recipe *recipe = fit->recipe;
    fit->input_width = config->input_width ? config->input_width : recipe->input_side;
    fit->input_height = config->input_height ? config->input_height : recipe->input_side;
    fit->grid_count = recipe->level_count;
    for (uint32_t l = 0; l < recipe->level_count; l++)
        fit->grids[l] =
            (bg_grid){recipe->grids[l], recipe->grids[l], recipe->anchors_per_cell[l], 0};
    return has_grids(config, fit) ? BG_FITS : BG_NO_FIT;
}

static bool fit_pyramid(const bg_config *config, size_t pyramid, uint64_t width, uint64_t height,
                        bg_fit *fit) {
    if (!bg_is_image_size(width, height))
        return false;

    fit->input_width = (uint32_t)width;
    fit->input_height = (uint32_t)height;
    fit->grid_count = pyramids[pyramid].levels;
    for (uint32_t l = 0; l < fit->grid_count; l++) {
        const uint32_t stride = pyramids[pyramid].finest_stride << l;
        fit->grids[l] = (bg_grid){(fit->input_height + stride - 1) / stride,
                                  (fit->input_width + stride - 1) / stride,
                                  anchors_per_cell(fit->recipe, config, l), stride};
    }
    return has_grids(config, fit);
}

/* The input is the finest grid times its stride. */
static bg_fit_outcome infer_size_of_levels(const bg_config *config, bg_fit *fit) {
    const bg_tensor *finest = &config->levels[0].conf;
    for (size_t p = 0; p < pyramids_of(fit->recipe); p++) {
        const uint64_t stride = pyramids[p].finest_stride;
        if (!fit_pyramid(config, p, finest->width * stride, finest->height * stride, fit))
            continue;
        /* Four levels may start at either stride, which matters to anchors in pixels. */
        return fit->grid_count == 4 && bg_row_of(fit->recipe)->anchor_sizes ? BG_FITS_ANOTHER_SIZE
                                                                            : BG_FITS;
    }
    return BG_NO_FIT;
}

/* A count of anchors tells the size only of a square input with the usual levels. */
static bg_fit_outcome infer_size_of_joined(const bg_config *config, bg_fit *fit) {
    const uint32_t anchors = config->levels[0].conf.width;
    const size_t last = fit->recipe->level_count == 4 ? PYRAMID_TO_64 : USUAL_PYRAMID;
    for (size_t p = USUAL_PYRAMID; p <= last; p++)
        for (uint64_t side = 32; side * side / 64 <= anchors; side += 32)
            if (fit_pyramid(config, p, side, side, fit))
                return BG_FITS;

    /* Each level has four times the cells of the next. So whatever the input's size, three levels
     * have a multiple of 1 + 4 + 16 cells, and so on. */
    for (size_t p = 0; p < pyramids_of(fit->recipe); p++) {
        const uint32_t cells = ((1u << 2 * pyramids[p].levels) - 1) / 3;
        if (anchors % (cells * fit->recipe->anchors_per_cell[0]) == 0)
            return BG_FITS_ANOTHER_SIZE;
    }
    return BG_NO_FIT;
}

static bg_fit_outcome fit_strides(const bg_config *config, bg_fit *fit) {
    for (size_t p = 0; p < pyramids_of(fit->recipe); p++)
        if (fit_pyramid(config, p, config->input_width, config->input_height, fit))
            return BG_FITS;

    const bg_fit_outcome inferred =
        fit->joined ? infer_size_of_joined(config, fit) : infer_size_of_levels(config, fit);
    return inferred == BG_FITS && config->input_width ? BG_FITS_ANOTHER_SIZE : inferred;
}

bg_fit_outcome bg_recipe_fit(const bg_recipe *recipe, const bg_config *config, bg_fit *fit) {
    *fit = (bg_fit){.recipe = recipe, .joined = is_joined(config)};

    if (recipe->is_export && !fit->joined)
        return BG_NO_FIT;

    /* Heads that shapes alone cannot tell would, once joined, pass for an export. */
    if (fit->joined && recipe->needs_name && !recipe->is_export &&
        (!is_named(recipe, config) || recipe->exported || bg_row_of(recipe)->anchor_sizes))
        return BG_NO_FIT;

    if (!fit_channels(config, fit))
        return BG_NO_FIT;
    if (bg_row_of(recipe)->has_queries) {
        fit->input_width = config->input_width;
        fit->input_height = config->input_height;
        return BG_FITS;
    }
    return recipe->fixed_grids ? fit_fixed_grids(config, fit) : fit_strides(config, fit);
}

bool bg_recipe_fits(const bg_recipe *recipe, const bg_config *config) {
    if (!recipe || !config || config->level_count == 0 || config->level_count > BG_MAX_LEVELS)
        return false;

    bg_fit fit;
    return bg_recipe_fit(recipe, config, &fit) != BG_NO_FIT;
}

#define APPEND(text, ...) bg_append(text, sizeof(text), __VA_ARGS__)

typedef struct {
    char text[288];
} message_part;

static message_part shapes_given(const bg_config *config) {
    message_part seen = {""};
    for (uint32_t l = 0; l < config->level_count; l++) {
        const bg_level *level = &config->levels[l];
        APPEND(seen.text, "%s%ux%u", l ? ", " : "", level->conf.height, level->conf.width);
        const char *separator = "x";
        for (bg_head head = 0; head < BG_HEADS; head++) {
            if (!bg_level_tensor(level, head))
                continue;
            APPEND(seen.text, "%s%u", separator, bg_level_tensor(level, head)->channels);
            separator = "+";
        }
    }
    return seen;
}

static message_part shapes_wanted(const bg_recipe *recipe) {
    message_part wanted = {""};
    if (recipe->fixed_grids) {
        APPEND(wanted.text, " (%u anchors):", bg_recipe_anchors(recipe));
        for (uint32_t l = 0; l < recipe->level_count; l++)
            APPEND(wanted.text, " %ux%ux%u", recipe->grids[l], recipe->grids[l],
                   recipe->anchors_per_cell[l]);
        return wanted;
    }

    APPEND(wanted.text, recipe->is_export ? ", joined:" : ":");
    const uint32_t per_cell = recipe->is_export ? 1 : recipe->anchors_per_cell[0];
    for (bg_head head = 0; head < BG_HEADS; head++) {
        const uint32_t depth = per_cell * bg_recipe_depth(recipe, head, 0);
        if (head != BG_CONF && depth > 0)
            APPEND(wanted.text, " %s %u", bg_head_name(head), depth);
        else if (head == BG_CONF && depth == 0)
            APPEND(wanted.text, " conf C");
        else if (head == BG_CONF && per_cell == 1)
            APPEND(wanted.text, " head %u+C", depth);
        else if (head == BG_CONF)
            APPEND(wanted.text, " head %u(%u+C)", per_cell, depth / per_cell);
    }

    static const char *const extras[] = {[BG_BOXES_ALONE] = "",
                                         [BG_MASKS] = ", coef, proto",
                                         [BG_KEYPOINTS] = ", kpt",
                                         [BG_ROTATED] = ", angle"};
    APPEND(wanted.text, "%s", extras[recipe->extra]);
    return wanted;
}

void bg_recipes_list(char *text, size_t size) {
    const bg_recipe *recipe;
    size_t used = 0;
    for (size_t i = 0; used < size && (recipe = bg_recipe_at(i)); i++)
        used += (size_t)snprintf(text + used, size - used, "\n  %s%s", recipe->name,
                                 shapes_wanted(recipe).text);
}

static bg_status refuse_shapes(const bg_config *config, bg_error *error) {
    const bg_recipe *named = bg_recipe_named(config->recipe);
    if (named)
        return BG_FAIL(error, BG_ERROR_SHAPE, "the levels (%s) fit no recipe named %s (%s%s)",
                       shapes_given(config).text, named->name, named->name,
                       shapes_wanted(named).text);
    return BG_FAIL(error, BG_ERROR_SHAPE,
                   "the levels (%s) fit no recipe%s%.40s. Give a recipe's heads, or custom priors",
                   shapes_given(config).text, config->recipe ? " named " : "",
                   config->recipe ? config->recipe : "");
}

bg_status bg_refuse_input_size(const bg_config *config, const char *names, bg_error *error) {
    if (config->input_width == 0)
        return BG_FAIL(
            error, BG_ERROR_INPUT_SIZE,
            "the levels (%s) fit %s, but do not tell the model's input size: give " BG_OPTION(
                "input-size WxH"),
            shapes_given(config).text, names);
    return BG_FAIL(
        error, BG_ERROR_INPUT_SIZE,
        "the levels (%s) fit %s, but not at an input of %ux%u: give the model's own " BG_OPTION(
            "input-size WxH"),
        shapes_given(config).text, names, config->input_width, config->input_height);
}

/* The recipes that got one outcome. */
typedef struct {
    uint32_t count;
    char names[256];
} recipe_list;

bg_status bg_recipe_select(const bg_config *config, bg_fit *fit, bg_error *error) {
    recipe_list by_outcome[BG_FITS + 1] = {0};
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++) {
        if (config->recipe && !is_named(recipe, config))
            continue;

        bg_fit tried;
        bg_fit_outcome found = BG_NO_FIT;
        for (const bg_recipe *form = recipe; form && !found; form = bg_recipe_next_form(form))
            if (config->recipe || !bg_row_of(form)->yields)
                found = bg_recipe_fit(form, config, &tried);
        if (found == BG_FITS)
            *fit = tried;

        recipe_list *kind = &by_outcome[found];
        APPEND(kind->names, "%s%s", kind->count++ ? " and " : "", recipe->name);
    }

    const recipe_list *fitting = &by_outcome[BG_FITS];
    if (fitting->count == 0 && by_outcome[BG_FITS_ANOTHER_SIZE].count > 0)
        return bg_refuse_input_size(config, by_outcome[BG_FITS_ANOTHER_SIZE].names, error);
    if (fitting->count == 0)
        return refuse_shapes(config, error);
    if (fitting->count > 1)
        return BG_FAIL(error, BG_ERROR_AMBIGUOUS,
                       "the shapes fit %s%s, which read them differently: name the recipe",
                       fitting->count == 2 ? "both " : "", fitting->names);
    if (fit->recipe->needs_name && !config->recipe)
        return BG_FAIL(error, BG_ERROR_AMBIGUOUS,
                       "the shapes fit %s, but other models have them too: name the recipe",
                       fitting->names);
    return BG_OK;
}
