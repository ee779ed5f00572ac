/* A configuration as its caller gave it, in memory of its own. A plan keeps one, so that other
 * readings can be tried in its place. */
#ifndef BOXGATE_KERNELS_READING_GIVEN_H
#define BOXGATE_KERNELS_READING_GIVEN_H

#include "kernels/reading/outputs.h"

struct bg_given {
    bg_config config; /* of its arrays, only the companions have data */
    struct bg_block_of_memory *blocks;
    bool out_of_memory;
};

/* NULL if out of memory. */
bg_given *bg_given_copy(const bg_config *original);
void bg_given_free(bg_given *given);

/* A copy of some bytes that lasts as long as `given`. NULL for NULL, or if out of memory. */
void *bg_given_keep(bg_given *given, const void *data, size_t size);

/* Ends the making of a plan: if `status` is BG_OK, gives the plan a copy of `config`. */
bg_status bg_plan_keep_given(bg_plan **plan, const bg_config *config, bg_status status,
                             bg_error *error);

#endif
