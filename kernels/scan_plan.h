/* The tables that let one scan read every storage, element type and channel order.
 *
 * A row is one anchor's confidences. Rows are read through taps: 16-byte windows at fixed offsets
 * from the start of a cell. The lane-wise maximum of a row's taps holds its best foreground logit
 * in some lane, and a vector holds that maximum for several neighbouring cells at once. */
#ifndef BOXGATE_KERNELS_SCAN_PLAN_H
#define BOXGATE_KERNELS_SCAN_PLAN_H

#include "kernels/keys.h"
#include "kernels/model/plan.h"

enum {
    BG_WINDOW = 16, /* bytes */

    BG_GATHERED = 4, /* a row's class offsets are padded to a multiple of this */
    BG_SEARCH_WINDOWS = 8,
    BG_TOP_RANK = 127,
    BG_NO_LANE = 0x80, /* in a pick: this byte comes from another one */
};

typedef struct {
    /* A tap has the highest key in the lanes that count and the lowest in the rest. A pick has, for
     * each byte, the byte of its window that holds the background of the anchor in that lane. */
    uint8_t lanes[BG_WINDOW];
    uint32_t offset;  /* from the cell's start */
    uint32_t channel; /* in lane 0 */
    bool upper;       /* split bf16: the block's second eight channels */
} bg_tap;

typedef struct {
    uint32_t first, count; /* in the plan's taps */
    uint32_t full;         /* how many of the last have only lanes that count */
} bg_taps;

/* Foreground taps that have the same anchor in each lane, and the picks of those backgrounds. */
typedef struct {
    bg_taps foreground, background;
    uint8_t anchors[BG_WINDOW]; /* of a sieve: which of the cell's is in each lane */
} bg_fold;

/* Windows in which to look for a value among some of a row's foreground classes. Every byte of a
 * class's lane has BG_TOP_RANK less the class's distance from the first; other lanes have 0. */
typedef struct {
    uint8_t ranks[BG_SEARCH_WINDOWS][BG_WINDOW];
    uint32_t offsets[BG_SEARCH_WINDOWS];
    uint32_t first_class;
} bg_search;

typedef struct {
    bg_fold fold;
    uint32_t first_search, searches; /* none where windows cannot be read in every cell */
    bg_taps whole;                   /* every class, where they are neighbours; else none */
    uint32_t class_offsets; /* where its offsets, one for each class, start in the plan's */
    uint32_t first_channel, channel_step; /* of class 0, and from class to class */
} bg_row;

/* A run of equally spaced cells, with the anchors that are read in them together. */
typedef struct {
    uint32_t offset, cell_step; /* bytes */
    uint32_t cells;
    uint32_t safe_cells; /* whose windows end inside the tensor */
    uint32_t first_anchor, anchor_step;
    uint32_t first_row, rows;
    /* Where a cell's anchors are interleaved: folds that cover them all in one reading. */
    uint32_t first_sieve, sieves;
} bg_step;

typedef struct {
    bg_element conf;
    uint32_t first_step, steps;
    uint32_t conf_size;
    /* The lowest key that can pass. Under softmax, the lowest that is a number. */
    int32_t lowest_key;
    /* Under softmax with integers: the lead over the background, in steps, that passing needs. */
    int32_t key_margin;
    /* And exp(logit - highest) for every key up to every highest key; see bg_terms_below(). */
    float *terms;
} bg_scan_level;

/* All that a candidate needs, together so that it takes few cache lines. */
typedef struct {
    bg_prior prior;
    uint32_t offsets[4]; /* byte offsets in loc of y, x, h and w */
    uint32_t cell;       /* byte offset of its cell in conf */
    uint32_t row;
    float loc_scale; /* 0 for floats */
    int16_t loc_zero_point;
    uint8_t level, loc; /* the second is a bg_element */
} bg_anchor;

/* A run of bytes that a sweep reads. */
typedef struct {
    /* Keys, repeated along the tensor; in lanes of padding, the highest of all. */
    uint8_t highest_failing[BG_ALIGNMENT];
    bool in_chunks; /* whether every window of those is the same */
    const bg_tensor *tensor;
    uint32_t start, end, level, first_anchor, anchors_per_cell;
    uint32_t run;                  /* elements in a cell of hwc, or in a plane of the others */
    uint32_t first_role;           /* of the level's channels */
    uint32_t lane_bits, lane_mask; /* a plane has 1 << lane_bits channels */
    bool by_planes;
} bg_segment;

typedef struct {
    uint16_t a, class_id; /* class 0 stands for padding too */
} bg_channel_role;

typedef struct bg_scan_plan {
    bg_segment segments[2 * BG_MAX_LEVELS];
    uint32_t segment_count; /* 0 where a sweep cannot be used */
    bg_channel_role *roles;
    bg_scan_level levels[BG_MAX_LEVELS];
    bg_anchor *anchors;
    bg_step *steps;
    bg_row *rows;
    bg_fold *sieves;
    bg_search *searches;
    bg_tap *taps;
    uint32_t *offsets;
    uint32_t step_count, row_count, sieve_count, search_count, tap_count, offset_count;
    uint32_t step_rows; /* summed over the steps */

    float lowest_logit; /* without softmax: the lowest whose score reaches the threshold */
    float margin;       /* under softmax: a lead over the background below which none does */
    bool out_of_memory;
} bg_scan_plan;

BG_INLINE uint32_t bg_channel(const bg_plan *plan, uint32_t anchors_per_cell, uint32_t values,
                              uint32_t a, uint32_t n) {
    return plan->config.channel_order == BG_ANCHOR_MAJOR ? a * values + n
                                                         : n * anchors_per_cell + a;
}

/* NULL if out of memory. */
bg_scan_plan *bg_scan_plan_create(const bg_plan *plan);
void bg_scan_plan_destroy(bg_scan_plan *scan);

/* Sets the segments and roles. Returns false if out of memory. */
bool bg_scan_plan_add_sweep(bg_scan_plan *scan, const bg_plan *plan);

/* Sets the lowest logit, the lowest keys and the margins from the plan's score threshold, and
 * tabulates the softmax terms. Returns false if out of memory. */
bool bg_scan_plan_add_scores(bg_scan_plan *scan, const bg_plan *plan);

/* Where in `terms` key 0 would be, in a row whose highest key is `highest`. */
BG_INLINE ptrdiff_t bg_terms_below(int32_t highest) {
    return (highest + 128) * (highest + 129) / 2 + 128;
}

#endif
