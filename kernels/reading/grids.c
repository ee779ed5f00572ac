#include "kernels/reading/grids.h"

#include "kernels/model/recipes.h"

/* Less than any cell, and more than a table of priors loses in float16. */
#define SAME 1e-3f

static bool is_near(float a, float b) {
    return fabsf(a - b) <= SAME;
}

/* Priors are listed row by row, and those of a cell share its centre. */
static bg_anchor_grid grid_at(const bg_prior *priors, uint32_t first, uint32_t end) {
    const bg_prior *start = &priors[first];
    const size_t left = end - first;
    size_t per_cell = 1, width = 1, height = 1;
    while (per_cell < left && is_near(start[per_cell].y, start->y) &&
           is_near(start[per_cell].x, start->x))
        per_cell++;
    while ((width + 1) * per_cell <= left && is_near(start[width * per_cell].y, start->y) &&
           start[width * per_cell].x > start[(width - 1) * per_cell].x)
        width++;

    const size_t row = width * per_cell;
    while ((height + 1) * row <= left && is_near(start[height * row].x, start->x) &&
           start[height * row].y > start[(height - 1) * row].y)
        height++;

    return (bg_anchor_grid){first,
                            (uint32_t)height,
                            (uint32_t)width,
                            (uint32_t)per_cell,
                            height > 1 ? start[row].y - start->y : 1,
                            width > 1 ? start[per_cell].x - start->x : 1};
}

static bg_anchor_grids grids_of_priors(const bg_prior *priors, uint32_t count) {
    bg_anchor_grids found = {0};
    for (uint32_t first = 0; first < count; found.count++) {
        if (found.count == BG_MOST_GRIDS)
            return (bg_anchor_grids){0};
        const bg_anchor_grid grid = found.grids[found.count] = grid_at(priors, first, count);
        first += grid.height * grid.width * grid.per_cell;
    }
    return found;
}

static bg_anchor_grids grids_of_export(const bg_plan *plan, bg_numbering numbering) {
    bg_anchor_grids found = {0};
    bg_fit fit;
    if (!plan->info.recipe || !plan->info.recipe->is_export ||
        bg_recipe_fit(plan->info.recipe, &plan->config, &fit) != BG_FITS ||
        plan->levels[0].anchors_per_cell != 1)
        return found;

    uint32_t first = 0;
    for (const bg_grid *level = fit.grids; level < fit.grids + fit.grid_count; level++) {
        const uint32_t per_cell = numbering == BG_NUMBER_BY_CELL ? level->anchors_per_cell : 1;
        for (uint32_t a = 0; a < level->anchors_per_cell; a += per_cell) {
            found.grids[found.count++] =
                (bg_anchor_grid){first,
                                 level->height,
                                 level->width,
                                 per_cell,
                                 (float)level->stride / (float)fit.input_height,
                                 (float)level->stride / (float)fit.input_width};
            first += level->height * level->width * per_cell;
        }
    }
    return found;
}

bg_anchor_grids bg_anchor_grids_of(const bg_plan *plan, bg_numbering numbering) {
    return plan->priors ? grids_of_priors(plan->priors, plan->info.anchors)
                        : grids_of_export(plan, numbering);
}
