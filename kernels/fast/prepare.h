/* The fast path's prepare() and release(), which no instruction set needs a copy of. */
#ifndef BOXGATE_KERNELS_FAST_PREPARE_H
#define BOXGATE_KERNELS_FAST_PREPARE_H

#include "kernels/model/plan.h"

/* Sets the plan's `tables`, for an instruction set whose vectors and blocks have these sizes.
 * Returns the size of the workspace, or 0 if out of memory. */
size_t bg_tables_create(bg_plan *plan, uint32_t vector_bytes, uint32_t streamed_blocks);
void bg_tables_destroy(void *plan_tables);

#endif
