/* The priors of a model: by an SSD's rule, from the cells of its grids, or from the caller's table.
 */
#ifndef BOXGATE_KERNELS_MODEL_PRIORS_H
#define BOXGATE_KERNELS_MODEL_PRIORS_H

#include "kernels/model/coding.h"

/* One of the model's own feature maps, whether or not its tensors have been joined. */
typedef struct {
    uint32_t height, width, anchors_per_cell;
    uint32_t stride; /* 0 in an SSD */
} bg_grid;

/* The prior of anchor `a` in cell (y, x) of a square grid. */
typedef bg_prior bg_prior_rule(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a);

bg_prior_rule bg_tensorflow_prior, bg_ssdlite_prior, bg_torchvision300_prior, bg_nvidia300_prior;

/* The corners from which TensorFlow's recipes derive a prior. */
bg_corners bg_tensorflow_corners(uint32_t level, uint32_t grid, uint32_t y, uint32_t x, uint32_t a);

/* Writes a prior for each anchor of the grids, in the configuration's numbering. Without a `rule`,
 * a prior is its cell, with the size of the configuration's anchor box if there are any. */
void bg_priors_generate(const bg_config *config, bg_prior_rule *rule, const bg_grid *grids,
                        uint32_t grid_count, bg_prior *priors);

/* Checks the configuration's own priors, and writes them as centres and sizes in fractions. */
bg_status bg_priors_convert(const bg_config *config, bg_prior *priors, bg_error *error);

#endif
