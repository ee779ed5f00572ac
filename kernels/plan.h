/* What a plan holds, and what a kernel is. */
#ifndef BOXGATE_KERNELS_PLAN_H
#define BOXGATE_KERNELS_PLAN_H

#include "kernels/recipes.h"
#include "kernels/storage.h"

enum {
    BG_ALIGNMENT = 64
}; /* of the workspace and its parts: a cache line, and the widest vector */

/* One frame's tensors: as the caller stored them, and as they are after any conversion. */
typedef struct {
    const bg_frame *frame;
    const uint8_t *loc[BG_MAX_LEVELS], *conf[BG_MAX_LEVELS];
} bg_input;

typedef struct {
    const char *name;
    /* Adds to the plan what decode() needs and returns its scratch size, or 0 if out of memory. */
    size_t (*prepare)(bg_plan *plan);
    /* The arguments have been checked, and `scratch` is aligned. */
    void (*decode)(const bg_plan *plan, const bg_input *input, void *scratch, bg_detections *out);
    /* The read floor: the largest of `size` signed bytes, read once in address order. */
    int8_t (*read)(const void *data, size_t size);
} bg_kernel;

typedef struct {
    bg_tensor stored, readable; /* the second differs only after a conversion */
    size_t stored_size;
    size_t converted_at; /* in the workspace */
} bg_plan_head;

typedef struct {
    bg_plan_head loc, conf;
    uint32_t first_anchor, anchors_per_cell;
} bg_plan_level;

struct bg_plan {
    bg_plan_info info;
    bg_config config;
    const bg_kernel *kernel;
    struct bg_scan_plan *scan; /* the fast paths' tables */

    float score_threshold, iou_threshold;
    uint32_t considered; /* class ids from 1 to below this can be candidates */
    bg_selection selection;
    bg_nms nms;
    bg_clip clip;
    bg_channel_order channel_order;
    uint32_t offset_of[4]; /* which of an anchor's four offsets is y, x, h and w */
    float variances[4];    /* of y, x, h and w */

    bg_prior *priors;
    size_t scratch_at;                      /* in the workspace, after the converted tensors */
    uint8_t conversions[2 * BG_MAX_LEVELS]; /* 2 * level, plus 1 for conf */
    bg_plan_level levels[BG_MAX_LEVELS];
};

extern const bg_kernel bg_kernel_reference, bg_kernel_portable, bg_kernel_avx2, bg_kernel_avx512,
    bg_kernel_neon;

/* The kernel of that name if this CPU can run it; NULL or "auto" gives the fastest. */
bg_status bg_kernel_select(const char *name, const bg_kernel **kernel, bg_error *error);

/* bg_plan_create() on a given kernel. */
bg_status bg_plan_create_on(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                            bg_error *error);

/* Checks `config` and sets everything in `plan` but its priors, conversions and kernel. */
bg_status bg_plan_configure(bg_plan *plan, const bg_config *config, bg_error *error);

/* The channel of value `n` of anchor `a`, where each anchor has `values` of them. */
BG_INLINE uint32_t bg_channel(const bg_plan *plan, uint32_t anchors_per_cell, uint32_t values,
                              uint32_t a, uint32_t n) {
    return plan->channel_order == BG_ANCHOR_MAJOR ? a * values + n : n * anchors_per_cell + a;
}

#endif
