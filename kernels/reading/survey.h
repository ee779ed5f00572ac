/* What a frame's values show under a plan's reading. Nothing here judges: faults.h does. */
#ifndef BOXGATE_KERNELS_READING_SURVEY_H
#define BOXGATE_KERNELS_READING_SURVEY_H

#include "kernels/model/plan.h"

enum {
    BG_LEAST_PAIRS = 3,
    BG_MOST_PAIRS = 32,    /* of one frame */
    BG_SAMPLE_FRAMES = 8,  /* of a batch, that recognition looks at */
    BG_LEAST_EVIDENCE = 8, /* anchors; fewer show nothing */
    BG_MOST_SPREADS = 256, /* that are pooled */
};

/* How far rounding and quantisation can take a probability outside 0..1. */
#define BG_SCORE_SLACK 0.05f

/* How a kind of value lies round 0..1. */
typedef struct {
    uint64_t count, outside, nonzero, nan;
} bg_value_range;

/* Sums for the correlation of two series. */
typedef struct {
    double n, a, b, aa, bb, ab;
} bg_correlation;

/* What adds up over frames. */
typedef struct {
    uint64_t anchors, sure; /* all, and those whose best class scores 0.5 or more */
    uint64_t objects;       /* those whose objectness is 0.5 or more, */
    uint64_t classless;     /* and of them, those on which no class scores 0.1 */
    /* Anchors by the score of their first and last columns. */
    uint64_t first_likely, first_sure, last_likely, last_sure;
    bool any_score; /* other than 0 */
    /* Of an export with no objectness: for each column, the anchors on which it is far from 0. */
    uint64_t far_from_zero[BG_MAX_CLASSES];

    /* Of an export with extra values: the anchors on which the first is far from 0, and is almost
     * 0. */
    uint64_t first_extra_far, first_extra_small;

    /* Each frame's best anchors; those whose box has no size; and those whose box is a better
     * one's. */
    uint64_t best, sizeless, duplicates;
    uint32_t spread_count;
    float spreads[BG_MOST_SPREADS];
} bg_totals;

typedef struct {
    uint32_t width, height; /* zeros if the values show none */
} bg_size_shown;

/* An anchor and one of its neighbours. */
typedef struct {
    uint32_t anchor, neighbour;
    uint32_t y, x;                 /* the anchor's cell */
    float cell_height, cell_width; /* in fractions of the input */
} bg_pair;

/* Those of a frame's best anchors, of which there are a few even if they score little. */
typedef struct {
    uint32_t count;
    bg_pair items[BG_MOST_PAIRS];
} bg_pairs;

typedef struct {
    bg_totals totals;
    bg_pairs pairs;
    float faint_spread;            /* theirs; NaN if too few have boxes that are large enough */
    float lowest_box, highest_box; /* of each anchor's first box value */
    bg_value_range scores, objectness, boxes;
    uint64_t like_corners, negative_sizes; /* anchors, by their four box values */
    bg_correlation with_centre[2][2];      /* box value 0 or 1, and its prior's y or x */
    bg_units units;
    bg_size_shown size;
} bg_survey;

/* A frame whose tensors can be read as the plan's `stored` ones. */
typedef struct {
    bg_input input;
    void *memory;
} bg_opened_frame;

/* Whether the plan passes over a column after each box, as an objectness that is always 1. */
bool bg_skips_objectness(const bg_plan *plan);

/* A `workspace` without data has one allocated, until the frame is closed. */
bg_status bg_frame_open(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                        bg_opened_frame *opened, bg_error *error);
void bg_frame_close(bg_opened_frame *opened);

bg_status bg_survey_frame(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                          bg_survey *survey, bg_error *error);

void bg_totals_add(bg_totals *totals, const bg_totals *more);

/* 0 of none. There are at most BG_MOST_SPREADS. */
float bg_median(const float *values, size_t count);

/* The median of the spreads; 0 if there are none. */
float bg_totals_spread(const bg_totals *totals);

/* An anchor's first `count` values of a view of its level. */
void bg_read_values(const bg_input *input, const bg_plan_view *view, uint32_t cell, uint32_t a,
                    uint32_t count, float *values);

/* The units of decoded boxes; BG_USUAL_UNITS if they are all zeros, or are not decoded. */
bg_units bg_units_shown(const bg_plan *plan, const bg_input *input);

/* The size of the input in whose rows the boxes of joined levels lie. */
bg_size_shown bg_input_size_shown(const bg_plan *plan, const bg_input *input);

/* Sets what the survey has of the best anchors, given every anchor's best score. */
void bg_survey_best(const bg_plan *plan, const bg_input *input, const float *scores,
                    bg_survey *survey);

/* Sets the pair's spread, and returns whether the anchor's box is large enough for it to count. */
bool bg_pair_spread(const bg_plan *plan, const bg_input *input, const bg_pair *pair, float *spread);

#endif
