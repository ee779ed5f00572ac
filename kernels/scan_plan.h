/* The tables that let one scan read every storage, element type and channel order.
 *
 * A row is one anchor's confidences. Rows are read through taps: 16-byte windows at fixed offsets
 * from the start of a cell. The lane-wise maximum of a row's taps holds its best foreground logit
 * in some lane, and a vector holds that maximum for several neighbouring cells at once. */
#ifndef BOXGATE_KERNELS_SCAN_PLAN_H
#define BOXGATE_KERNELS_SCAN_PLAN_H

#include "kernels/keys.h"
#include "kernels/plan.h"

enum {
    BG_WINDOW = 16,       /* bytes */
    BG_STEP_CELLS = 1024, /* the most in one step */
    BG_NO_LANE = 0x80,    /* in a pick: this byte comes from another one */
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
} bg_taps;

/* Foreground taps that have the same anchor in each lane, and the picks of those backgrounds. */
typedef struct {
    bg_taps foreground, background;
} bg_fold;

typedef struct {
    bg_fold fold;
    bg_taps whole;          /* every class, where they are neighbours; else none */
    uint32_t class_offsets; /* where its offsets, one for each class, start in the plan's */
    uint32_t first_channel, channel_step; /* of class 0, and from class to class */
    uint32_t level;
    bool windowed; /* whether its taps can be read in every cell */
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
    bg_element conf, loc;
    uint32_t first_step, steps;
    uint32_t conf_size;
    /* The lowest key that can pass. Under softmax, the lowest that is a number. */
    int32_t lowest_key;
    /* Under softmax with integers: the lead over the background, in steps, that passing needs. */
    int32_t key_margin;
} bg_scan_level;

typedef struct {
    uint32_t cell; /* byte offset of its cell in conf */
    uint32_t row;
    uint32_t offsets[4]; /* byte offsets in loc of y, x, h and w */
} bg_anchor;

typedef struct bg_scan_plan {
    bg_scan_level levels[BG_MAX_LEVELS];
    bg_anchor *anchors;
    bg_step *steps;
    bg_row *rows;
    bg_fold *sieves;
    bg_tap *taps;
    uint32_t *offsets;
    uint32_t step_count, row_count, sieve_count, tap_count, offset_count;
    uint32_t step_rows; /* summed over the steps */
    uint32_t most_taps; /* in any row's foreground */
    float lowest_logit; /* without softmax: the lowest whose score reaches the threshold */
    float margin;       /* under softmax: a lead over the background below which none does */
    bool out_of_memory;
} bg_scan_plan;

/* NULL if out of memory. */
bg_scan_plan *bg_scan_plan_create(const bg_plan *plan);
void bg_scan_plan_destroy(bg_scan_plan *scan);

/* Sets the lowest logit, the lowest keys and the margins from the plan's score threshold. */
void bg_scan_plan_set_bars(bg_scan_plan *scan, const bg_plan *plan);

#endif
