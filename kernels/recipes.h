/* The built-in SSD variants: their shapes and their priors. */
#ifndef BOXGATE_KERNELS_RECIPES_H
#define BOXGATE_KERNELS_RECIPES_H

#include <boxgate/decode.h>

typedef struct {
    float y, x, h, w; /* centre and size, in 0..1 */
} bg_prior;

/* The one recipe that fits the configuration's shapes and, if it gives one, its name. */
bg_status bg_recipe_select(const bg_config *config, const bg_recipe **recipe, bg_error *error);

/* Writes a prior for each anchor, by level, row, column and anchor in the cell. */
void bg_recipe_priors(const bg_recipe *recipe, bg_prior *priors);

/* The corners from which TensorFlow's recipes derive a prior; `a` is the anchor in the cell. */
bg_corners bg_tensorflow_corners(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a);

#endif
