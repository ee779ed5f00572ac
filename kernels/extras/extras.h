/* Masks, keypoints and rotated boxes. A kernel selects and decodes upright boxes as for any model,
 * and leaves those that it keeps in a bg_extras_work. All else happens in this folder, and only
 * for those detections. The one exception is the NMS of rotated boxes, which a kernel calls in
 * place of its own. */
#ifndef BOXGATE_KERNELS_EXTRAS_EXTRAS_H
#define BOXGATE_KERNELS_EXTRAS_EXTRAS_H

#include "kernels/model/plan.h"

enum {
    BG_TURNED_AT_ONCE = 16, /* rotated boxes */
    BG_SPARE_VALUES = 48,   /* floats past a list's end that whole vectors may read and write */
};

/* A candidate whose upright box has been decoded. */
typedef struct {
    bg_corners corners; /* in fractions of the input */
    uint32_t anchor;
    int32_t group; /* its class, or 0 where any class suppresses another */
} bg_anchored_box;

typedef struct bg_rotated bg_rotated;
typedef struct bg_rival bg_rival;
typedef struct bg_mask_job bg_mask_job;

/* One frame's state. Its arrays are in the workspace. */
struct bg_extras_work {
    const bg_plan *plan;
    const bg_input *input;
    uint32_t *kept_count;
    bg_anchored_box *kept; /* the kernel sets each detection's corners and anchor */

    float *plane;  /* masks: one detection's values, */
    float *halves; /* and for a planar prototype, two sums on the way to each */

    bg_rival *rivals; /* rotated NMS: every candidate so far, */
    uint32_t rival_count;
    uint32_t *newest; /* and in each slot of the grid, 1 + the index of the newest; or 0 */
};

/* The steps that each instruction set compiles, and that the reference does plainly. */
struct bg_extras_kernel {
    /* Sets the points of the first `count` kept boxes. */
    void (*find_keypoints)(const bg_extras_work *work, uint32_t count, bg_keypoint *points);
    /* Turns up to BG_TURNED_AT_ONCE boxes by their angles. */
    void (*turn)(const bg_extras_work *work, const bg_anchored_box *boxes, uint32_t count,
                 bg_rotated *turned);
    /* Whether an earlier candidate suppresses this one, which then joins them. */
    bool (*meet_rivals)(bg_extras_work *work, const bg_rotated *box, int32_t group);
    /* Writes the bytes of one mask's window, which is not empty. */
    void (*draw_mask)(const bg_extras_work *work, const bg_mask_job *job, uint8_t *pixels);
};

extern const bg_extras_kernel bg_extras_reference, bg_extras_portable, bg_extras_avx2,
    bg_extras_neon;

/* The steps that go with a kernel. */
const bg_extras_kernel *bg_extras_kernel_of(const bg_kernel *kernel);

/* Checks the description of a plan's extras, and prepares for them. This adds to the workspace. */
bg_status bg_extras_prepare(bg_plan *plan, bg_error *error);

/* Lays a frame's state out in the workspace, whose contents it leaves alone. */
bg_extras_work bg_extras_work_in(const bg_plan *plan, const bg_input *input, uint8_t *workspace);

/* Calls the kernel's decode(), and adds any keypoints or rotated boxes. */
bg_status bg_extras_decode(const bg_plan *plan, bg_input *input, uint8_t *workspace,
                           bg_detections *out, bg_error *error);

/* NMS for up to BG_TURNED_AT_ONCE rotated candidates, which come in visiting order. Returns a bit
 * for each that survives. */
uint32_t bg_rotated_survivors(bg_extras_work *work, const bg_anchored_box *boxes, uint32_t count);

/* The masks of the detections that the workspace has kept. */
bg_status bg_masks_decode(const bg_extras_work *work, const bg_detections *out, bg_error *error);

#endif
