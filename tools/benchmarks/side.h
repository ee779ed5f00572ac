/* A side is one revision's libboxgate behind an interface that every revision can meet, so that one
 * process can time several on the same frames. side.c is compiled against each revision's own
 * headers, and so nothing here uses their types. */
#ifndef BOXGATE_TOOLS_BENCHMARKS_SIDE_H
#define BOXGATE_TOOLS_BENCHMARKS_SIDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SIDE_LEVELS = 16, SIDE_HEADS = 2 }; /* a level has loc and conf */

typedef struct {
    uint32_t height, width, channels, stride, tile_height, tile_width, tile_channels;
    int dtype, storage;
    float scale;
    int32_t zero_point;
} side_tensor;

/* A recipe, or an SSD with custom priors. */
typedef struct {
    uint32_t level_count;
    side_tensor tensors[SIDE_LEVELS][SIDE_HEADS];
    const char *recipe, *kernel;
    const float *priors;
    uint32_t prior_count;
    int activation, channel_order, box_order;

    float score_threshold, iou_threshold;
    uint32_t top_k;
    bool all_classes, clips_late;
    bool counts_candidates; /* 0.1.0 always does */
} side_model;

typedef struct {
    const void *data[SIDE_LEVELS][SIDE_HEADS];
    size_t sizes[SIDE_LEVELS][SIDE_HEADS];
    uint32_t image_width, image_height;
} side_frame;

/* What a side exports, as `side`. It holds one plan, which lasts as long as the process. */
typedef struct {
    /* False if this revision cannot decode such a model. */
    bool (*open)(const side_model *model);
    /* Takes the next frame, outside the timing. */
    void (*bind)(const side_frame *frame);
    /* One bg_decode(). Returns the number of boxes, or -1. */
    int (*decode)(void);
} side_calls;

#endif
