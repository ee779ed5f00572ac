/* Neighbouring cells that see one object predict nearly the same box. Under a wrong reading they do
 * not, whatever the mistake was. An anchor's spread is how far the four edges of its box are from
 * those of its best neighbour's, over twice the stride. A box that simply moves with its cell has
 * a spread of 1. */
#include "kernels/extras/rotated/rotated.h"
#include "kernels/reading/grids.h"
#include "kernels/reading/survey.h"

#include <stdlib.h>

enum {
    SPREADS_A_FRAME = 32,
    MOST_BEST = 256, /* anchors among which those with large enough boxes are sought */
    LEAST_CELLS = 2, /* along each side of such a box, or its neighbours may not see it */
};

#define LEAST_SCORE 0.25f
#define DUPLICATE_IOU 0.7f

/* What counts for a neighbour whose box is not finite. */
#define HUGE_SPREAD 1000.0f

typedef struct {
    const bg_plan *plan;
    const bg_input *input;
    const float *scores;
    uint32_t count;
    uint32_t anchors[MOST_BEST]; /* best first */
    bg_corners boxes[MOST_BEST];
} best_anchors;

static void find_best(best_anchors *best) {
    const float *scores = best->scores;
    for (uint32_t anchor = 0; anchor < best->plan->info.anchors; anchor++) {
        if (!(scores[anchor] >= LEAST_SCORE) ||
            (best->count == MOST_BEST && scores[anchor] <= scores[best->anchors[MOST_BEST - 1]]))
            continue;

        best->count += best->count < MOST_BEST;
        uint32_t at = best->count - 1;
        for (; at > 0 && scores[best->anchors[at - 1]] < scores[anchor]; at--)
            best->anchors[at] = best->anchors[at - 1];
        best->anchors[at] = anchor;
    }
}

/* An anchor's box, not clipped. One that is rotated has its own sides, round its true centre. */
static bg_corners box_of(const best_anchors *best, uint32_t anchor) {
    const bg_plan *plan = best->plan;
    const bg_anchored_box upright = {.corners = bg_reference_box(plan, best->input, anchor),
                                     .anchor = anchor};
    if (plan->config.extra != BG_ROTATED)
        return upright.corners;

    bg_rotated box;
    bg_extras_reference.turn(&(bg_extras_work){.plan = plan, .input = best->input}, &upright, 1,
                             &box);
    const bg_span down = bg_span_around(box.cy, box.h), across = bg_span_around(box.cx, box.w);
    const float height = (float)plan->config.input_height, width = (float)plan->config.input_width;
    return (bg_corners){down.low / height, across.low / width, down.high / height,
                        across.high / width};
}

static bool has_size(bg_corners box) {
    return box.ymax > box.ymin && box.xmax > box.xmin;
}

static bool is_duplicate(const best_anchors *best, uint32_t index) {
    for (uint32_t i = 0; i < index; i++)
        if (bg_reference_iou(best->boxes[i], best->boxes[index]) > DUPLICATE_IOU)
            return true;
    return false;
}

/* An anchor's cell. */
typedef struct {
    const bg_anchor_grid *grid;
    uint32_t anchor, y, x;
} place;

static place place_of(const bg_anchor_grids *grids, uint32_t anchor) {
    const bg_anchor_grid *grid = &grids->grids[grids->count - 1];
    while (anchor < grid->first)
        grid--;
    const uint32_t cell = (anchor - grid->first) / grid->per_cell;
    return (place){grid, anchor, cell / grid->width, cell % grid->width};
}

/* The best-scoring of the four anchors beside it, or itself if there are none. */
static uint32_t best_neighbour(const float *scores, place at) {
    const uint32_t across = at.grid->per_cell, down = across * at.grid->width;
    const bool exists[4] = {at.x > 0, at.x + 1 < at.grid->width, at.y > 0,
                            at.y + 1 < at.grid->height};
    const uint32_t beside[4] = {at.anchor - across, at.anchor + across, at.anchor - down,
                                at.anchor + down};

    uint32_t best = at.anchor;
    for (size_t i = 0; i < 4; i++)
        if (exists[i] && (best == at.anchor || scores[beside[i]] > scores[best]))
            best = beside[i];
    return best;
}

/* How many cells lie between a cell and a box that the model decoded for it. */
static float distance_outside(place at, bg_corners box) {
    const float cell_height = at.grid->cell_height, cell_width = at.grid->cell_width;
    const float down =
        BG_MAX(box.ymin / cell_height - (float)(at.y + 1), (float)at.y - box.ymax / cell_height);
    const float across =
        BG_MAX(box.xmin / cell_width - (float)(at.x + 1), (float)at.x - box.xmax / cell_width);
    return BG_MAX(down, across);
}

static float spread_between(const bg_anchor_grid *grid, bg_corners a, bg_corners b) {
    const float down = (fabsf(a.ymin - b.ymin) + fabsf(a.ymax - b.ymax)) / grid->cell_height;
    const float across = (fabsf(a.xmin - b.xmin) + fabsf(a.xmax - b.xmax)) / grid->cell_width;
    return (down + across) / 2;
}

static void add_spreads(const best_anchors *best, bg_numbering numbering, bg_totals *totals) {
    const bg_anchor_grids grids = bg_anchor_grids_of(best->plan, numbering);
    for (uint32_t i = 0;
         grids.count > 0 && i < best->count && totals->spread_count < SPREADS_A_FRAME; i++) {
        const place at = place_of(&grids, best->anchors[i]);
        const bg_corners box = best->boxes[i];
        const uint32_t neighbour = best_neighbour(best->scores, at);
        if (neighbour == at.anchor || !(box.ymax - box.ymin >= LEAST_CELLS * at.grid->cell_height &&
                                        box.xmax - box.xmin >= LEAST_CELLS * at.grid->cell_width))
            continue;

        /* Boxes that were decoded in the model agree even if all are in the wrong place. */
        float spread = spread_between(at.grid, box, box_of(best, neighbour));
        if (!best->plan->priors && best->plan->config.extra != BG_ROTATED)
            spread = fmaxf(spread, distance_outside(at, box));
        totals->spreads[totals->spread_count++] = spread <= HUGE_SPREAD ? spread : HUGE_SPREAD;
    }
}

/* YOLOv5's ONNX export numbers its anchors by shape, and its TFLite one by cell. */
static void try_other_numbering(const best_anchors *best, bg_totals *totals) {
    bg_totals other = {0};
    add_spreads(best, BG_NUMBER_BY_CELL, &other);
    if (bg_totals_spread(&other) >= bg_totals_spread(totals))
        return;
    totals->spread_count = other.spread_count;
    memcpy(totals->spreads, other.spreads, sizeof other.spreads);
}

void bg_survey_best(const bg_plan *plan, const bg_input *input, const float *scores,
                    bg_totals *totals) {
    best_anchors best = {.plan = plan, .input = input, .scores = scores};
    find_best(&best);
    for (uint32_t i = 0; i < best.count; i++)
        best.boxes[i] = box_of(&best, best.anchors[i]);

    totals->best = best.count;
    for (uint32_t i = 0; i < best.count; i++) {
        totals->sizeless += !has_size(best.boxes[i]);
        totals->duplicates += plan->config.nms == BG_NMS_NONE && is_duplicate(&best, i);
    }

    add_spreads(&best, plan->config.numbering, totals);
    if (!plan->priors && plan->config.numbering == BG_NUMBER_BY_SHAPE)
        try_other_numbering(&best, totals);

}

static int compare_floats(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

float bg_totals_spread(const bg_totals *totals) {
    const size_t count = totals->spread_count;
    float sorted[BG_MOST_SPREADS];
    memcpy(sorted, totals->spreads, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, compare_floats);
    return count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
}
