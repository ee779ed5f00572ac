/* A plan as Python's threads share it. The interpreter's lock guards all that changes here. */
#ifndef BOXGATE_PYTHON_PLAN_H
#define BOXGATE_PYTHON_PLAN_H

#include "python/native.h"

#include <boxgate/reading.h>

/* The memory of one call. */
typedef struct scratch {
    struct scratch *next;
    bg_workspace workspace;
    bg_detections found; /* without its masks, which go straight into the result */
    bg_mask_window *windows;
} scratch;

typedef struct {
    bg_plan *plan;
    const bg_plan_info *info;
    uint32_t image_width, image_height; /* 0 if the decoder was given none */
    bg_mask_grid mask_grid;
    scratch *spare; /* a list */

    bg_check *check; /* NULL once the reading has been shown to hold, or is taken as given */
    bool is_checking;
    uint32_t checks;
    uint64_t frames_to_skip;
    char reading[1024];
} shared_plan;

#define PLAN_CAPSULE "boxgate.plan"

/* NULL if out of memory. */
scratch *plan_take_scratch(shared_plan *self);
void plan_return_scratch(shared_plan *self, scratch *memory);

/* Tests the reading against a frame that has been decoded into `memory`, if a test is due. That
 * overwrites the workspace. */
bg_status plan_check(shared_plan *self, const bg_frame *frame, const scratch *memory,
                     bg_error *error);

#endif
