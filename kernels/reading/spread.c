/* Neighbouring cells that see one object predict nearly the same box. Under a wrong reading they do
 * not, whatever the mistake was. An anchor's spread is how far the four edges of its box are from
 * those of its best neighbour's, over twice the stride. A box that simply moves with its cell has
 * a spread of 1. */
#include "kernels/extras/rotated/rotated.h"
#include "kernels/reading/grids.h"
#include "kernels/reading/survey.h"

#include <stdlib.h>

enum {
    MOST_BEST = 256, /* anchors among which those with large enough boxes are sought */
    LEAST_CELLS = 2, /* along each side of such a box, or its neighbours may not see it */
};

#define LEAST_SCORE 0.25f
#define LEAST_FAINT_SCORE 0.001f
#define DUPLICATE_IOU 0.7f

/* What counts for a neighbour whose box is not finite. */
#define HUGE_SPREAD 1000.0f

/* In sides of the input. Far larger boxes agree only because their sizes have saturated. */
#define LARGEST_SIDE 100.0f

typedef struct {
    const bg_plan *plan;
    const bg_input *input;
    const float *scores;
    uint32_t count, strong;      /* all, and those that score LEAST_SCORE */
    uint32_t anchors[MOST_BEST]; /* best first */
    bg_corners boxes[MOST_BEST];
} best_anchors;

static void find_best(best_anchors *best) {
    const float *scores = best->scores;
    for (uint32_t anchor = 0; anchor < best->plan->info.anchors; anchor++) {
        if (!(scores[anchor] >= LEAST_FAINT_SCORE) ||
            (best->count == MOST_BEST && scores[anchor] <= scores[best->anchors[MOST_BEST - 1]]))
            continue;

        best->count += best->count < MOST_BEST;
        uint32_t at = best->count - 1;
        for (; at > 0 && scores[best->anchors[at - 1]] < scores[anchor]; at--)
            best->anchors[at] = best->anchors[at - 1];
        best->anchors[at] = anchor;
    }

    while (best->strong < best->count && scores[best->anchors[best->strong]] >= LEAST_SCORE)
        best->strong++;
}

/* An anchor's box, not clipped. One that is rotated has its own sides, round its true centre. */
static bg_corners box_of(const bg_plan *plan, const bg_input *input, uint32_t anchor) {
    const bg_anchored_box upright = {.corners = bg_reference_box(plan, input, anchor),
                                     .anchor = anchor};
    if (plan->config.extra != BG_ROTATED)
        return upright.corners;

    bg_rotated box;
    bg_extras_reference.turn(&(bg_extras_work){.plan = plan, .input = input}, &upright, 1, &box);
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

/* The anchors beside it: up to four. Returns how many. */
static uint32_t find_neighbours(place at, uint32_t neighbours[4]) {
    const uint32_t across = at.grid->per_cell, down = across * at.grid->width;
    const bool exists[4] = {at.x > 0, at.x + 1 < at.grid->width, at.y > 0,
                            at.y + 1 < at.grid->height};
    const uint32_t beside[4] = {at.anchor - across, at.anchor + across, at.anchor - down,
                                at.anchor + down};

    uint32_t count = 0;
    for (size_t i = 0; i < 4; i++)
        if (exists[i])
            neighbours[count++] = beside[i];
    return count;
}

/* The best-scoring of them, or itself if there are none. */
static uint32_t best_neighbour(const float *scores, place at) {
    uint32_t neighbours[4] = {at.anchor};
    const uint32_t count = find_neighbours(at, neighbours);
    uint32_t best = neighbours[0];
    for (uint32_t i = 1; i < count; i++)
        best = scores[neighbours[i]] > scores[best] ? neighbours[i] : best;
    return best;
}

/* How many cells lie between an anchor's cell and its box. */
static float distance_outside(const bg_pair *at, bg_corners box) {
    const float down = BG_MAX(box.ymin / at->cell_height - (float)(at->y + 1),
                              (float)at->y - box.ymax / at->cell_height);
    const float across = BG_MAX(box.xmin / at->cell_width - (float)(at->x + 1),
                                (float)at->x - box.xmax / at->cell_width);
    return BG_MAX(down, across);
}

bool bg_pair_spread(const bg_plan *plan, const bg_input *input, const bg_pair *pair,
                    float *spread) {
    const bg_corners a = box_of(plan, input, pair->anchor),
                     b = box_of(plan, input, pair->neighbour);
    const float down = (fabsf(a.ymin - b.ymin) + fabsf(a.ymax - b.ymax)) / pair->cell_height;
    const float across = (fabsf(a.xmin - b.xmin) + fabsf(a.xmax - b.xmax)) / pair->cell_width;
    *spread = fminf((down + across) / 2, HUGE_SPREAD);

    /* Boxes agree too if all are in one wrong place. */
    if (plan->config.extra != BG_ROTATED)
        *spread = fminf(fmaxf(*spread, distance_outside(pair, a)), HUGE_SPREAD);
    if (fmaxf(a.ymax - a.ymin, a.xmax - a.xmin) > LARGEST_SIDE)
        *spread = HUGE_SPREAD;
    return a.ymax - a.ymin >= LEAST_CELLS * pair->cell_height &&
           a.xmax - a.xmin >= LEAST_CELLS * pair->cell_width;
}

static bg_pair pair_of(const best_anchors *best, place at) {
    return (bg_pair){
        at.anchor,          best_neighbour(best->scores, at), at.y, at.x, at.grid->cell_height,
        at.grid->cell_width};
}

static void add_spreads(const best_anchors *best, const bg_anchor_grids *grids, bg_totals *totals) {
    for (uint32_t i = 0;
         grids->count > 0 && i < best->strong && totals->spread_count < BG_MOST_PAIRS; i++) {
        const place at = place_of(grids, best->anchors[i]);
        const bg_pair pair = pair_of(best, at);
        float spread;
        if (pair.neighbour == pair.anchor ||
            !bg_pair_spread(best->plan, best->input, &pair, &spread))
            continue;

        totals->spreads[totals->spread_count++] = spread;
    }
}

/* Where strong anchors are few, each is paired with all its neighbours, and fainter ones join. */
static void add_pairs(const best_anchors *best, const bg_anchor_grids *grids, bg_pairs *pairs) {
    const bool are_few = best->strong < BG_LEAST_EVIDENCE;
    for (uint32_t i = 0; grids->count > 0 && i < best->count &&
                         (i < best->strong || pairs->count < BG_LEAST_EVIDENCE);
         i++) {
        const place at = place_of(grids, best->anchors[i]);
        bg_pair pair = pair_of(best, at);
        uint32_t neighbours[4] = {pair.neighbour};
        const uint32_t count = are_few && i < best->strong ? find_neighbours(at, neighbours)
                                                           : pair.neighbour != pair.anchor;
        for (uint32_t n = 0; n < count && pairs->count < BG_MOST_PAIRS; n++) {
            pair.neighbour = neighbours[n];
            pairs->items[pairs->count++] = pair;
        }
    }
}

static float spread_of_pairs(const bg_plan *plan, const bg_input *input, const bg_pairs *pairs) {
    float spreads[BG_MOST_PAIRS] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < pairs->count; i++)
        count += bg_pair_spread(plan, input, &pairs->items[i], &spreads[count]);
    return count >= BG_LEAST_PAIRS ? bg_median(spreads, count) : NAN;
}

/* YOLOv5's ONNX export numbers its anchors by shape, and its TFLite one by cell. */
static void try_other_numbering(const best_anchors *best, bg_totals *totals) {
    bg_totals other = {0};
    const bg_anchor_grids grids = bg_anchor_grids_of(best->plan, BG_NUMBER_BY_CELL);
    add_spreads(best, &grids, &other);
    if (bg_totals_spread(&other) >= bg_totals_spread(totals))
        return;
    totals->spread_count = other.spread_count;
    memcpy(totals->spreads, other.spreads, sizeof other.spreads);
}

void bg_survey_best(const bg_plan *plan, const bg_input *input, const float *scores,
                    bg_survey *survey) {
    best_anchors best = {.plan = plan, .input = input, .scores = scores};
    bg_totals *totals = &survey->totals;
    find_best(&best);
    totals->best = best.strong;
    for (uint32_t i = 0; i < best.strong; i++) {
        best.boxes[i] = box_of(plan, input, best.anchors[i]);
        totals->sizeless += !has_size(best.boxes[i]);
        totals->duplicates += plan->config.nms == BG_NMS_NONE && is_duplicate(&best, i);
    }

    const bg_anchor_grids grids = bg_anchor_grids_of(plan, plan->config.numbering);
    add_pairs(&best, &grids, &survey->pairs);
    survey->faint_spread = spread_of_pairs(plan, input, &survey->pairs);
    add_spreads(&best, &grids, totals);
    if (!plan->priors && plan->config.numbering == BG_NUMBER_BY_SHAPE)
        try_other_numbering(&best, totals);
}

static int compare_floats(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

float bg_median(const float *values, size_t count) {
    float sorted[BG_MOST_SPREADS];
    memcpy(sorted, values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, compare_floats);
    return count > 0 ? (sorted[(count - 1) / 2] + sorted[count / 2]) / 2 : 0;
}

float bg_totals_spread(const bg_totals *totals) {
    return bg_median(totals->spreads, totals->spread_count);
}
