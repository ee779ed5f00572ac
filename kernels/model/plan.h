/* What a plan holds, and what a kernel is. */
#ifndef BOXGATE_KERNELS_MODEL_PLAN_H
#define BOXGATE_KERNELS_MODEL_PLAN_H

#include "kernels/model/coding.h"
#include "kernels/model/geometry.h"
#include "kernels/model/storage.h"

/* Of the workspace and its parts: a cache line, and the widest vector. */
enum { BG_ALIGNMENT = 64 };

/* The kinds of bg_head that every level may have; and those with the prototype. */
#define BG_LEVEL_HEADS (BG_EXTRA + 1)
#define BG_ALL_HEADS (BG_PROTOTYPE + 1)
#define BG_MAX_TENSORS (BG_LEVEL_HEADS * BG_MAX_LEVELS + 1)

/* See extras/extras.h. */
typedef struct bg_extras_work bg_extras_work;
typedef struct bg_extras_kernel bg_extras_kernel;

/* One frame, as a kernel gets it. Both lists follow the plan's tensors. */
typedef struct {
    const bg_frame *frame; /* for its image size */
    bg_mapping mapping;
    bg_extras_work *extras;                /* NULL for boxes alone */
    const uint8_t *stored[BG_MAX_TENSORS]; /* laid out as `stored` */
    const uint8_t *data[BG_MAX_TENSORS];   /* laid out as `readable` */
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

/* A model is a list of these: by level and then by bg_head, with any prototype last. */
typedef struct {
    uint32_t index; /* in the list */
    uint32_t level;
    bg_head head;
    size_t stored_size;
    /* Both are settled. They differ where the first is converted to hwc: if it is hwc16, or has
     * its tiles with channels first. Extras of their own and a prototype are never converted. */
    bg_tensor stored, readable;
    size_t converted_at; /* in the workspace */
} bg_plan_tensor;

/* A bg_view into one of the plan's tensors. */
typedef struct {
    const bg_plan_tensor *tensor; /* NULL where there are no values */
    uint32_t first_channel, anchor_step, value_step, values;
} bg_plan_view;

typedef struct {
    /* Each lies inside its tensor. A channel that none of them covers may hold anything. */
    bg_plan_view boxes, classes, objectness, extra;
    uint32_t height, width, anchors_per_cell;
    /* Anchor a of cell y * width + x is number first_anchor + cell * cell_step + a * shape_step. */
    uint32_t first_anchor, cell_step, shape_step;
    bg_box_coder coder;
} bg_plan_level;

/* For masks, keypoints and rotated boxes. */
typedef struct {
    const bg_extras_kernel *kernel;
    /* The prototype's byte offsets, by row, block of channels and column; or NULL. */
    uint32_t *blocks;
    uint32_t slots; /* of rotated NMS, or 0 */
    size_t kept_count_at, kept_at, plane_at, halves_at, newest_at, rivals_at; /* in the workspace */
} bg_plan_extras;

typedef struct bg_reading bg_reading;
typedef struct bg_given bg_given;

struct bg_plan {
    bg_plan_info info;
    bg_config config; /* settled: the rules and the activation are read from here */
    const bg_kernel *kernel;
    void *tables; /* the kernel's own */

    uint32_t first_class, end_class; /* the columns that can be candidates; never none */
    bool has_objectness;             /* in every level, and then never under softmax */
    bg_prior *priors;                /* by anchor number; NULL for BG_CODING_DECODED */
    float *anchor_sizes;             /* what the configuration points to, or NULL */

    bg_given *given;     /* the caller's configuration */
    bg_reading *reading; /* where the tensors are in a frame's arrays; NULL if it has `heads` */

    size_t converted_size; /* at the start of the workspace */
    size_t scratch_at;     /* the kernel's part of it */
    bg_plan_level levels[BG_MAX_LEVELS];
    const bg_plan_tensor *prototype; /* or NULL */
    uint32_t tensor_count;
    bg_plan_tensor tensors[BG_MAX_TENSORS];
    uint8_t conversions[BG_MAX_TENSORS]; /* the tensors that are rearranged before decoding */
    bg_plan_extras extras;
};

extern const bg_kernel bg_kernel_reference, bg_kernel_portable, bg_kernel_avx2, bg_kernel_avx512,
    bg_kernel_neon;

/* The kernel of that name if this CPU can run it; NULL or "auto" gives the fastest. */
bg_status bg_kernel_select(const char *name, const bg_kernel **kernel, bg_error *error);

/* bg_plan_create() on a given kernel. */
bg_status bg_plan_create_on(const bg_kernel *kernel, const bg_config *config, bg_plan **plan,
                            bg_error *error);

/* Converts a frame's tensors in a workspace of `converted_size` + BG_ALIGNMENT bytes or more, and
 * finds them all. The input gets no mapping. */
bg_status bg_frame_find_tensors(const bg_plan *plan, const bg_frame *frame, bg_workspace workspace,
                                bg_input *input, bg_error *error);

/* An anchor's box by the reference's arithmetic, not clipped. It is all NaN if a value is. */
bg_corners bg_reference_box(const bg_plan *plan, const bg_input *input, uint32_t anchor);
float bg_reference_iou(bg_corners a, bg_corners b);

/* The bytes that a conversion writes. */
size_t bg_conversion_size(const bg_plan *plan, uint32_t index);

/* Whether the caller was built before the reserved words of frames and detections had a meaning.
 * Nothing ever checked them for zero, so such a caller's are neither read nor written. */
BG_INLINE bool bg_plan_has_old_caller(const bg_plan *plan) {
    return plan->config.struct_size <= offsetof(bg_config, revision);
}

/* A tensor's place in a configuration, whether or not it has one there. */
BG_INLINE bg_tensor *bg_config_place(bg_config *config, uint32_t level, bg_head head) {
    bg_level *own = &config->levels[level];
    bg_tensor *const places[BG_ALL_HEADS] = {&own->loc, &own->conf, &own->obj,
                                             &config->extras[level].tensor, &config->prototype};
    return places[head];
}

typedef struct {
    const void *data;
    size_t size;
} bg_bytes;

/* A tensor's data in a frame that has `heads`. */
BG_INLINE bg_bytes bg_frame_tensor(const bg_frame *frame, uint32_t level, bg_head head) {
    if (head == BG_PROTOTYPE)
        return (bg_bytes){frame->prototype, frame->prototype_size};

    /* bg_heads_data() would load every field, and this runs for each tensor of each frame. */
    static const uint8_t fields[BG_LEVEL_HEADS][2] = {
        {offsetof(bg_heads, loc), offsetof(bg_heads, loc_size)},
        {offsetof(bg_heads, conf), offsetof(bg_heads, conf_size)},
        {offsetof(bg_heads, obj), offsetof(bg_heads, obj_size)},
        {offsetof(bg_heads, extra), offsetof(bg_heads, extra_size)}};
    const uint8_t *heads = (const uint8_t *)&frame->heads[level];
    return (bg_bytes){*(const void *const *)(heads + fields[head][0]),
                      *(const size_t *)(heads + fields[head][1])};
}

/* Sets it, where `heads` is the frame's own list. */
BG_INLINE void bg_frame_set_tensor(bg_frame *frame, bg_heads *heads, uint32_t level, bg_head head,
                                   bg_bytes bytes) {
    if (head != BG_PROTOTYPE) {
        bg_heads_set(&heads[level], head, bytes.data, bytes.size);
        return;
    }
    frame->prototype = bytes.data;
    frame->prototype_size = bytes.size;
}

/* The channel of value `n` of a cell's anchor `a`. */
BG_INLINE uint32_t bg_view_channel(const bg_plan_view *view, uint32_t a, uint32_t n) {
    return view->first_channel + a * view->anchor_step + n * view->value_step;
}

BG_INLINE uint32_t bg_anchor_number(const bg_plan_level *level, uint32_t cell, uint32_t a) {
    return level->first_anchor + cell * level->cell_step + a * level->shape_step;
}

#endif
