/* Which anchors are neighbours, whether or not a model's levels have been joined. */
#ifndef BOXGATE_KERNELS_READING_GRIDS_H
#define BOXGATE_KERNELS_READING_GRIDS_H

#include "kernels/model/plan.h"

/* Anchor a of cell (y, x) is number first + (y * width + x) * per_cell + a. A level whose anchors
 * are numbered by shape has a grid for each shape. */
typedef struct {
    uint32_t first, height, width, per_cell;
    float cell_height, cell_width; /* in fractions of the input */
} bg_anchor_grid;

enum { BG_MOST_GRIDS = 64 };

typedef struct {
    uint32_t count; /* 0 if the anchors lie on none, as DETR's do */
    bg_anchor_grid grids[BG_MOST_GRIDS];
} bg_anchor_grids;

/* From the plan's priors. An export has none, so its recipe tells, with this `numbering`. */
bg_anchor_grids bg_anchor_grids_of(const bg_plan *plan, bg_numbering numbering);

#endif
