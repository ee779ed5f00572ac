/* What a plan holds, and what a kernel is. */
#ifndef BOXGATE_KERNELS_MODEL_PLAN_H
#define BOXGATE_KERNELS_MODEL_PLAN_H

#include "kernels/model/coding.h"
#include "kernels/model/geometry.h"
#include "kernels/model/storage.h"

/* Of the workspace and its parts: a cache line, and the widest vector. */
enum { BG_ALIGNMENT = 64 };

/* One frame, as a kernel gets it. */
typedef struct {
    const bg_frame *frame; /* with the tensors as the caller stored them */
    bg_mapping mapping;
    const uint8_t *data[BG_MAX_LEVELS][BG_HEADS]; /* of the `readable` tensors that exist */
} bg_input;

typedef struct {
    const char *name;
    /* Sets the plan's `tables` and returns decode()'s scratch size, or 0 if out of memory. */
    size_t (*prepare)(bg_plan *plan);
    /* The arguments have been checked, `scratch` is aligned, and the floating-point mode is the
     * default. Under `skip_candidates`, out->candidates need not be set. */
    void (*decode)(const bg_plan *plan, const bg_input *input, void *scratch, bg_detections *out);
    /* The read floor: the largest of `size` signed bytes, read once in address order. */
    int8_t (*read)(const void *data, size_t size);
    /* Frees the plan's `tables`, which may be NULL or half made. NULL if it makes none. */
    void (*release)(void *tables);
} bg_kernel;

typedef struct {
    /* Both are settled. They differ where the first is converted to hwc: if it is hwc16, or has
     * its tiles with channels first. */
    bg_tensor stored, readable;
    size_t stored_size;  /* 0 if the level has no such tensor */
    size_t converted_at; /* in the workspace */
} bg_plan_head;

typedef struct {
    bg_plan_head heads[BG_HEADS];
    /* Each lies inside its tensor. A channel that none of them covers may hold anything. */
    bg_view boxes, classes, objectness;
    uint32_t height, width, anchors_per_cell;
    /* Anchor a of cell y * width + x is number first_anchor + cell * cell_step + a * shape_step. */
    uint32_t first_anchor, cell_step, shape_step;
    bg_box_coder coder;
} bg_plan_level;

/* A tensor that is rearranged before it is decoded. */
typedef struct {
    uint8_t level, head;
} bg_conversion;

struct bg_plan {
    bg_plan_info info;
    bg_config config; /* settled: the rules and the activation are read from here */
    const bg_kernel *kernel;
    void *tables; /* the kernel's own */

    uint32_t first_class, end_class; /* the columns that can be candidates; never none */
    bool has_objectness;             /* in every level, and then never under softmax */
    bg_prior *priors;                /* by anchor number; NULL for BG_CODING_DECODED */
    float *anchor_sizes;             /* what the configuration points to, or NULL */

    size_t scratch_at; /* in the workspace, after converted tensors */
    bg_conversion conversions[BG_HEADS * BG_MAX_LEVELS];
    bg_plan_level levels[BG_MAX_LEVELS];
};

extern const bg_kernel bg_kernel_reference, bg_kernel_portable, bg_kernel_avx2, bg_kernel_avx512,
    bg_kernel_neon;

/* The kernel of that name if this CPU can run it; NULL or "auto" gives the fastest. */
bg_status bg_kernel_select(const char *name, const bg_kernel **kernel, bg_error *error);

/* bg_plan_create() on a given kernel. */
bg_status bg_plan_create_on(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                            bg_error *error);

/* The bytes that a conversion writes. */
size_t bg_conversion_size(const bg_plan *plan, uint32_t index);

/* The channel of value `n` of a cell's anchor `a`. */
BG_INLINE uint32_t bg_view_channel(const bg_view *view, uint32_t a, uint32_t n) {
    return view->first_channel + a * view->anchor_step + n * view->value_step;
}

BG_INLINE uint32_t bg_anchor_number(const bg_plan_level *level, uint32_t cell, uint32_t a) {
    return level->first_anchor + cell * level->cell_step + a * level->shape_step;
}

#endif
