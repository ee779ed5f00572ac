/* Whether a decoder's boxes are the right ones, and which are not. */
#ifndef BOXGATE_CHECK_MATCH_H
#define BOXGATE_CHECK_MATCH_H

#include "check/detections.h"

typedef struct {
    double score, pixels; /* how far a score and a coordinate may be from the right one */
    uint32_t top_k;       /* the right boxes may go on past this, to show the ties at the cut */
    /* Against boxgate's reference, boxes come best first, and the coordinates compared are x, y,
     * width and height. Otherwise any order will do, and they are the corners. */
    gboolean of_reference;
} match_rules;

/* The rules for a file of expected boxes, or for the reference, with any tolerances given. */
match_rules match_rules_of(const fixture *frames, gboolean of_reference);

typedef struct {
    GArray *missing; /* guint: right boxes that were not found, best first */
    GArray *extra;   /* guint: found boxes that are not right, in their order */
    gboolean out_of_order;
} mismatch;

void mismatch_clear(mismatch *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mismatch, mismatch_clear)

/* Pairs as many boxes as can be, each at most once, and gives those that are left. */
mismatch mismatch_of(const bg_detections *found, const bg_detections *right,
                     const match_rules *rules);

gboolean mismatch_is_empty(const mismatch *self);

gboolean boxes_match(const bg_detections *found, const bg_detections *right,
                     const match_rules *rules);

#endif
