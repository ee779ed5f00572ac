/* The built-in recipes, and matching tensors to them. */
#ifndef BOXGATE_KERNELS_MODEL_RECIPES_H
#define BOXGATE_KERNELS_MODEL_RECIPES_H

#include "kernels/model/priors.h"

/* What the library keeps beside a public recipe. */
typedef struct {
    bg_recipe recipe;
    bg_prior_rule *prior_rule; /* NULL where the priors are the cells */
    const float *anchor_sizes; /* as in a bg_config, for the usual levels; or NULL */
} bg_recipe_row;

BG_INLINE const bg_recipe_row *bg_row_of(const bg_recipe *recipe) {
    return (const bg_recipe_row *)recipe;
}

/* "loc", "conf" and so on. */
const char *bg_head_name(bg_head head);

/* The values that one part has for each anchor. */
uint32_t bg_part_depth(const bg_recipe *recipe, bg_part part, uint32_t classes);

/* How a configuration's tensors fit a recipe. */
typedef struct {
    const bg_recipe *recipe;
    uint32_t classes;
    uint32_t input_width, input_height;
    bool joined;
    uint32_t grid_count;
    bg_grid grids[BG_MAX_LEVELS];
} bg_fit;

/* Writes a newline and an indented line for each recipe: its levels as rows x columns x anchors a
 * cell or, where it has strides, its heads' channels. */
void bg_recipes_list(char *text, size_t size);

/* Finds the one recipe that fits the configuration's shapes and, if it gives one, its name. */
bg_status bg_recipe_select(const bg_config *config, bg_fit *fit, bg_error *error);

#endif
