/* What some models give beside a box: a mask, keypoints or an angle. A model has at most one of the
 * three. docs/recipes.md has the formulas. */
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

/* How a keypoint's value t gives its place, where `cell` is the anchor's column or row. */
typedef enum {
    BG_RECIPE_POINTS,
    BG_POINTS_FROM_CORNER, /* YOLOv8: (cell + 2t) * stride */
    BG_POINTS_FROM_CENTRE, /* YOLO26: (cell + 0.5 + t) * stride */
    BG_POINTS_DECODED,     /* exports: t, in the boxes' units. Visibility has had its sigmoid */
} bg_point_coding;

/* How an angle's value t gives its radians. */
typedef enum {
    BG_RECIPE_ANGLE,
    BG_ANGLE_SIGMOID, /* (sigmoid(t) - 0.25) * pi */
    BG_ANGLE_RADIANS,
} bg_angle_coding;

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

/* Mask number `index` as the "counts" of COCO's compressed run lengths, whose "size" is [height,
 * width]. Like snprintf(), it writes at most `size` bytes with the last a NUL, and returns the
 * whole text's length. It returns 0 if the window leaves the grid or the pixels. */
BG_API size_t bg_mask_to_coco(const bg_masks *masks, uint32_t index, char *text, size_t size);

#ifdef __cplusplus
}
#endif
#endif
