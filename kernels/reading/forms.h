/* An array seen as frames of [row][column][channel], whichever way its axes lie. */
#ifndef BOXGATE_KERNELS_READING_FORMS_H
#define BOXGATE_KERNELS_READING_FORMS_H

#include "kernels/reading/codes.h"

/* A cell's channels may come in groups with an axis of their own: YOLOv5's anchors, or blocks of
 * 16. A head's channels run over both axes. */
enum { BG_AXIS_FRAME, BG_AXIS_Y, BG_AXIS_X, BG_AXIS_GROUP, BG_AXIS_CHANNEL, BG_AXES };

typedef enum {
    BG_FORM_HWC,
    BG_FORM_CHW,
    BG_FORM_AHWC,
    BG_FORM_HWAC,
    BG_FORM_ACHW,
    BG_FORM_BLOCKS,     /* Rockchip's [C/16, H, W, 16] */
    BG_FORM_CELLS,      /* a level's [H * W, C] */
    BG_FORM_CELLS_LAST, /* and [C, H * W] */
    /* The rest have all levels joined, in one row with a column for each anchor. */
    BG_FORM_NC,
    BG_FORM_CN,
    BG_FORM_FLAT, /* Caffe's N * C */
    BG_FORMS,
} bg_form;

typedef struct {
    uint32_t array; /* its place in the list */
    bg_form form;
    size_t extent[BG_AXES], stride[BG_AXES];
    /* The head's share of the array, which is usually all. A head that the model lacks has none. */
    size_t first_channel, channels;
} bg_head_view;

BG_INLINE bool bg_form_is_joined(bg_form form) {
    return form >= BG_FORM_NC;
}

BG_INLINE bool bg_form_is_channels_first(bg_form form) {
    return form == BG_FORM_CHW || form == BG_FORM_CELLS_LAST || form == BG_FORM_CN;
}

/* How such an array lies in memory. [A, H, W, C] is hwc only as a grid of A * H rows. */
BG_INLINE bg_storage bg_form_storage(bg_form form) {
    if (form == BG_FORM_BLOCKS)
        return BG_CBLOCK;
    return bg_form_is_channels_first(form) || form == BG_FORM_ACHW ? BG_CHW : BG_HWC;
}

/* What a flattened shape does not tell. Zeros are unknown, and an unknown input is square. */
typedef struct {
    size_t anchors;
    uint32_t input_width, input_height;
} bg_form_hints;

/* False if the array cannot have that form. */
bool bg_view_as(bg_outputs outputs, uint32_t array, bg_form form, bg_form_hints hints,
                bg_head_view *view);

bool bg_views_share_grid(const bg_head_view *a, const bg_head_view *b);
/* Whether they give the same elements in the same order. */
bool bg_views_are_equal(const bg_head_view *a, const bg_head_view *b);

BG_INLINE size_t bg_view_cells(const bg_head_view *view) {
    return view->extent[BG_AXIS_Y] * view->extent[BG_AXIS_X];
}

/* All the channels of the view's array. */
BG_INLINE size_t bg_view_array_channels(const bg_head_view *view) {
    return view->extent[BG_AXIS_GROUP] * view->extent[BG_AXIS_CHANNEL];
}

/* The view's `channels` values in cell y * width + x, under `codes`. Its array has data. */
void bg_view_read(const bg_head_view *view, const bg_array *arrays, const bg_codes *codes,
                  size_t frame, size_t cell, float *values);

#endif
