/* From a match to its plan: what making.c and alike.c share. */
#ifndef BOXGATE_KERNELS_READING_MAKING_H
#define BOXGATE_KERNELS_READING_MAKING_H

#include "kernels/reading/prior_tables.h"
#include "kernels/reading/reading.h"

/* A plan in the making, and the memory that its configuration points to. */
typedef struct {
    const bg_config *given;
    bg_config config;
    bg_fit fit;
    bg_reading *reading;
    bg_prior_table priors;
    float *anchor_sizes;
} bg_making;

/* NULL if out of memory. */
bg_reading *bg_reading_new(const bg_match *match);

/* Builds the plan if `status` is BG_OK, and frees what is left in either case. */
bg_status bg_making_finish(bg_making *m, bg_status status, const bg_kernel *kernel, bg_plan **plan,
                           bg_error *error);

#endif
