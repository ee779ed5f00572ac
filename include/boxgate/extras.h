/* What some models give beside a box: a mask, keypoints or an angle. A model has at most one of the
 * three. docs/decoding.md has the formulas. */
#ifndef BOXGATE_EXTRAS_H
#define BOXGATE_EXTRAS_H

#include <boxgate/status.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BG_MAX_PROTOTYPE_SIDE 1024
#define BG_MAX_COEFFICIENTS 256
#define BG_MAX_KEYPOINTS 256

typedef enum { BG_BOXES_ALONE, BG_MASKS, BG_KEYPOINTS, BG_ROTATED } bg_extra_kind;

/* What each of a model's detections has. Zeros mean boxes alone. */
typedef struct {
    bg_extra_kind kind;
    uint32_t keypoints;               /* BG_KEYPOINTS: the points of one detection */
    uint32_t mask_width, mask_height; /* BG_MASKS: the prototype's size, in cells */
} bg_extras;

typedef struct {
    float x, y;       /* source pixels, clipped to the image and not rounded */
    float visibility; /* 0..1; always 1 from a model that has none */
} bg_keypoint;

typedef struct {
    float cx, cy, w, h; /* source pixels, not clipped */
    float angle;        /* radians, clockwise in the image */
} bg_rotated_box;

/* What a mask's pixels are: those of the source image, or the prototype's cells. The cells cover
 * the model's whole input, with any padding. */
typedef enum { BG_AT_SOURCE, BG_AT_PROTOTYPE } bg_mask_grid;

/* The part of the grid that holds one mask. All else is outside the mask. A window may be empty. */
typedef struct {
    uint32_t x, y, width, height;
    size_t offset; /* of its width * height bytes in `pixels`, row by row */
} bg_mask_window;

/* The caller sets the first four, and decoding sets the rest. */
typedef struct {
    bg_mask_grid grid;
    bg_mask_window *windows; /* one for each detection that there is room for */
    /* Decoding gives 1 inside a mask and 0 outside. Whatever reads masks takes any byte but 0 as
     * inside. At the prototype's size, top_k * mask_width * mask_height bytes are always enough. */
    uint8_t *pixels;
    size_t capacity; /* of `pixels`, in bytes */

    size_t size;            /* the bytes that this frame's masks need */
    uint32_t width, height; /* of the whole grid */
    uint64_t reserved[2];
} bg_masks;

#ifdef __cplusplus
}
#endif
#endif
