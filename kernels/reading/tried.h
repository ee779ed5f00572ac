/* Trying readings on a sample, and comparing them. */
#ifndef BOXGATE_KERNELS_READING_TRIED_H
#define BOXGATE_KERNELS_READING_TRIED_H

#include "kernels/reading/faults.h"

typedef enum { BG_NO_PLAN, BG_FAILS, BG_UNTESTED, BG_HOLDS } bg_standing;

typedef struct {
    bg_standing standing;
    bg_plan *plan;      /* on the reference kernel; to be destroyed */
    float spread;       /* where it holds */
    float faint_spread; /* the survey's, where it does not fail */
    bg_fault fault;     /* where it fails */
} bg_tried;

/* Takes over a plan, which may be NULL, and tests it on the frame and on a few more of its batch.
 */
bg_tried bg_try_plan(bg_plan *plan, const bg_config *given, const bg_frame *frame);

/* The reading that a configuration leads to, where `frame` is its sample. */
bg_tried bg_try_config(const bg_config *config, const bg_frame *frame);

/* Whether two plans take each anchor's box from the same values, by the same formula. */
bool bg_read_boxes_alike(const bg_plan *a, const bg_plan *b);

/* Whether `a` clearly beats `b`, which does not fail. Both were tried on the same frames. */
bool bg_beats(const bg_tried *a, const bg_tried *b);

/* The same by their spreads alone, where `a` holds. */
bool bg_has_less_spread(const bg_tried *a, const bg_tried *b);

/* How the frame's data lies, if the plan holds with another storage or order of channels; or NULL.
 * `own` is how it fares in its own, and NULL where it fails. */
const char *bg_better_layout(const bg_plan *plan, const bg_tried *own, const bg_frame *frame);

/* Refuses a reading for its fault, and advises the options that hold on `frame` in its place. */
bg_status bg_refuse_reading(bg_subject subject, const bg_fault *fault, const bg_frame *frame,
                            bg_error *error);

/* The same without any advice. */
bg_status bg_refuse_fault(const bg_plan *plan, const bg_fault *fault, bg_error *error);

/* Adds to a refusal of the arrays' shapes the recipes that hold, once they are named. */
void bg_advise_recipes(const bg_config *config, bg_error *error);

/* Refuses a reading without a fault if one much like it clearly beats it on `frame`. */
bg_status bg_refuse_if_beaten(bg_subject subject, const bg_tried *own, const bg_frame *frame,
                              bg_error *error);

#endif
