/* The count of anchors in joined levels gives only the input's area: 512x288 has as many as 288x512
 * and 384x384. But a cell's box values are much like those of the cell below it, which comes one
 * row later. So the difference between values that are a fixed distance apart dips at the length
 * of a row. This needs no object in the picture. */
#include "kernels/reading/grids.h"
#include "kernels/reading/survey.h"

#include <stdlib.h>

enum {
    LEAST_CELLS = 256, /* fewer may dip by chance */
    MOST_ASPECT = 4,   /* of the inputs that are tried */
    ASIDE = 3,         /* cells from a dip to where it must have ended */
};

/* At most this share of the difference elsewhere is a dip. Photographs give 0.2 to 0.6. */
#define DIP 0.7

/* The first two box values of each anchor of the finest level. */
typedef struct {
    const float *pairs;
    size_t anchors;
    size_t step; /* anchors from one cell to the next */
} finest_level;

static double mean_difference(const finest_level *level, size_t cells_apart) {
    const size_t apart = 2 * cells_apart * level->step;
    double sum = 0;
    for (size_t i = apart; i < 2 * level->anchors; i++)
        sum += fabsf(level->pairs[i] - level->pairs[i - apart]);
    return sum / ((double)(2 * level->anchors) - (double)apart);
}

static bool dips_at(const finest_level *level, size_t row) {
    const double beside =
        fmin(mean_difference(level, row - ASIDE), mean_difference(level, row + ASIDE));
    return row > ASIDE && mean_difference(level, row) < DIP * beside;
}

/* Another width must suit the values clearly better than the plan's own. 0 if none suits them. */
static uint32_t width_shown(const bg_config *config, const bg_anchor_grids *grids,
                            const finest_level orders[2]) {
    const size_t own_row = grids->grids[0].width;
    const uint64_t stride =
        (uint64_t)lroundf(grids->grids[0].cell_width * (float)config->input_width);
    const uint64_t unit =
        (uint64_t)lroundf(grids->grids[grids->count - 1].cell_width * (float)config->input_width);
    const uint64_t area = (uint64_t)config->input_width * config->input_height;

    double least =
        DIP * fmin(mean_difference(&orders[0], own_row), mean_difference(&orders[1], own_row));
    uint32_t best =
        dips_at(&orders[0], own_row) || dips_at(&orders[1], own_row) ? config->input_width : 0;
    for (uint64_t width = unit; stride > 0 && unit > 0 && width * width <= MOST_ASPECT * area;
         width += unit) {
        if (area % (width * unit) != 0 || MOST_ASPECT * width * width < area)
            continue;

        for (size_t i = 0; i < 2; i++) {
            const double difference = mean_difference(&orders[i], width / stride);
            if (difference < least && dips_at(&orders[i], width / stride)) {
                least = difference;
                best = (uint32_t)width;
            }
        }
    }
    return best;
}

bg_size_shown bg_input_size_shown(const bg_plan *plan, const bg_input *input) {
    const bg_recipe *recipe = plan->info.recipe;
    const bg_plan_level *level = &plan->levels[0];
    if (!recipe || recipe->fixed_grids || plan->info.level_count > 1 || level->height > 1)
        return (bg_size_shown){0};

    const bg_anchor_grids grids = bg_anchor_grids_of(plan, BG_NUMBER_BY_CELL);
    const bg_anchor_grid *finest = &grids.grids[0];
    const size_t cells = (size_t)finest->height * finest->width, anchors = cells * finest->per_cell;
    float *pairs = cells >= LEAST_CELLS && finest->height > 1 && anchors <= level->width
                       ? calloc(2 * anchors, sizeof *pairs)
                       : NULL;
    if (!pairs)
        return (bg_size_shown){0};

    for (size_t i = 0; i < anchors; i++)
        bg_read_values(input, &level->boxes, (uint32_t)i, 0, 2, pairs + 2 * i);

    /* YOLOv5's ONNX export numbers its anchors by shape first, and its TFLite one by cell. */
    const finest_level orders[] = {{pairs, anchors, 1}, {pairs, anchors, finest->per_cell}};
    const uint32_t width = width_shown(&plan->config, &grids, orders);
    free(pairs);
    const uint64_t area = (uint64_t)plan->config.input_width * plan->config.input_height;
    return (bg_size_shown){width, width ? (uint32_t)(area / width) : 0};
}
