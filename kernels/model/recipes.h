/* The built-in recipes, and matching tensors to them. */
#ifndef BOXGATE_KERNELS_MODEL_RECIPES_H
#define BOXGATE_KERNELS_MODEL_RECIPES_H

#include "kernels/model/priors.h"

/* What the library keeps beside a public recipe. */
typedef struct {
    bg_recipe recipe;
    bg_prior_rule *prior_rule; /* NULL where the priors are the cells */
    const float *anchor_sizes; /* as in a bg_config, for the usual levels; or NULL */
    /* Another form of the same model, which only values may tell from this one; or NULL. */
    const bg_recipe *variant;
    /* Unless it is named, it is considered only where no other recipe reads the arrays. */
    bool yields;
    uint32_t other_bins;    /* that a recipe of one bin also comes with */
    bool has_two_levels;    /* it also comes with strides 16 and 32 alone */
    bool objectness_is_one; /* on every anchor, so that the description has no view of it */
    bool has_queries;       /* DETR: any number of anchors, on no grid, with boxes in fractions */
} bg_recipe_row;

BG_INLINE const bg_recipe_row *bg_row_of(const bg_recipe *recipe) {
    return (const bg_recipe_row *)recipe;
}

/* The extra values of an anchor: 32 coefficients, COCO's 17 points of three values, or an angle. */
BG_INLINE uint32_t bg_usual_extras(const bg_recipe *recipe) {
    static const uint32_t values[] = {[BG_MASKS] = 32, [BG_KEYPOINTS] = 51, [BG_ROTATED] = 1};
    return values[recipe->extra];
}

/* "loc", "conf" and so on. */
const char *bg_head_name(bg_head head);

/* A recipe's forms are its heads, their variants, its export, and the export's variants. This gives
 * the next one, or NULL. */
const bg_recipe *bg_recipe_next_form(const bg_recipe *form);

/* The recipe that one with extras is named after, as yolov8-seg is after yolov8. */
const bg_recipe *bg_recipe_detector(const bg_recipe *recipe);

/* The stride of the level that has side `index` of a described model's anchor sizes. */
BG_INLINE float bg_stride_of_anchor_side(const bg_config *model, size_t index) {
    const size_t level = index * model->level_count / (2 * (size_t)model->anchor_size_count);
    return (float)model->levels[level].stride;
}

/* The values of an anchor that differ from model to model of one recipe. */
typedef struct {
    uint32_t classes, bins, extras;
} bg_depths;

/* The values that one part has for each anchor. */
uint32_t bg_part_depth(bg_part part, bg_depths depths);
/* The head that holds a recipe's extra values. */
bg_head bg_extra_head(const bg_recipe *recipe);
/* The channels that one anchor has in a level's head; 0 if there is no such head. */
uint32_t bg_head_depth(const bg_recipe *recipe, bg_head head, bg_depths depths);
/* Whether a model of this recipe may have so many bins. */
bool bg_recipe_allows_bins(const bg_recipe *recipe, uint32_t bins);
/* Anchors in a cell of level `l`, of `levels` that have not been joined. */
uint32_t bg_recipe_anchors_per_cell(const bg_recipe *recipe, const bg_config *config, uint32_t l,
                                    uint32_t levels);

/* How a configuration's tensors fit a recipe. */
typedef struct {
    const bg_recipe *recipe;
    bg_depths depths;
    uint32_t input_width, input_height;
    bool joined;
    uint32_t grid_count;
    bg_grid grids[BG_MAX_LEVELS];
} bg_fit;

/* Writes a newline and an indented line for each recipe: its levels as rows x columns x anchors a
 * cell or, where it has strides, its heads' channels. */
void bg_recipes_list(char *text, size_t size);

typedef enum { BG_NO_FIT, BG_FITS_ANOTHER_SIZE, BG_FITS } bg_fit_outcome;

/* Tries one form of a recipe on the configuration's levels. */
bg_fit_outcome bg_recipe_fit(const bg_recipe *recipe, const bg_config *config, bg_fit *fit);

/* Says that the levels, which fit `names`, need another input size. */
bg_status bg_refuse_input_size(const bg_config *config, const char *names, bg_error *error);

/* Finds the one recipe that fits the configuration's shapes and, if it gives one, its name. */
bg_status bg_recipe_select(const bg_config *config, bg_fit *fit, bg_error *error);

#endif
