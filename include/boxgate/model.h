/* The words in which a detector is described, and the built-in recipes that fill in a description.
 * docs/recipes.md has the formulas. In each enum, the first value leaves the choice to the recipe.
 */
#ifndef BOXGATE_MODEL_H
#define BOXGATE_MODEL_H

#include <boxgate/extras.h>
#include <boxgate/tensor.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BG_MAX_LEVELS 16
#define BG_MAX_BINS 32

typedef enum { BG_RECIPE_ACTIVATION, BG_SIGMOID, BG_SOFTMAX, BG_NO_ACTIVATION } bg_activation;

/* The column that is never reported. A class id is a column's number in every case. */
typedef enum {
    BG_RECIPE_BACKGROUND,
    BG_BACKGROUND_FIRST,
    BG_BACKGROUND_LAST,
    BG_NO_BACKGROUND,
} bg_background;

/* How an anchor's box values and its prior make a box. */
typedef enum {
    BG_RECIPE_CODING,
    BG_CODING_OFFSETS,         /* SSD: a shift and a log size, times the variances */
    BG_CODING_CELL_OFFSETS,    /* YOLOX: the same, without variances or SSD's cap on growth */
    BG_CODING_SIGMOID_OFFSETS, /* YOLOv5: a shift and a size, each bounded by a sigmoid */
    BG_CODING_DISTANCES,       /* YOLOv8: from the prior's centre to each side, in `bins` values */
    BG_CODING_DECODED,         /* stock exports: a centre and a size, with no prior */
    BG_CODING_DECODED_CORNERS, /* the same as two corners */
    BG_CODING_BOUNDED_OFFSETS, /* YOLOv5's, where the model has applied the sigmoid */
    BG_CODING_DARKNET,         /* YOLOv3 and v4: a shift bounded by a sigmoid, and a log size */
} bg_coding;

/* The point of a cell from which distances are measured. */
typedef enum { BG_RECIPE_CELL_OFFSET, BG_CELL_CORNER, BG_CELL_CENTRE } bg_cell_point;

/* Whether y or x comes first. Distances are top, left, bottom, right, or left, top, right, bottom.
 */
typedef enum { BG_RECIPE_BOX_ORDER, BG_YXHW, BG_XYWH } bg_box_order;

/* With A anchors a cell and N values an anchor, value n of anchor a is in channel a*N + n
 * (anchor-major) or n*A + a (anchor-minor). */
typedef enum { BG_RECIPE_CHANNEL_ORDER, BG_ANCHOR_MAJOR, BG_ANCHOR_MINOR } bg_channel_order;

/* A level's anchors are numbered by row, column and a, or by a, row and column. The numbering
 * orders the priors and decides ties. */
typedef enum { BG_RECIPE_NUMBERING, BG_NUMBER_BY_CELL, BG_NUMBER_BY_SHAPE } bg_numbering;

typedef enum { BG_RECIPE_SELECTION, BG_BEST_CLASS, BG_ALL_CLASSES } bg_selection;
typedef enum { BG_RECIPE_NMS, BG_NMS_PER_CLASS, BG_NMS_ANY_CLASS, BG_NMS_NONE } bg_nms;
typedef enum { BG_RECIPE_CLIP, BG_CLIP_BEFORE_NMS, BG_CLIP_AFTER_NMS } bg_clip;

/* How the source image was fitted to the model's input. */
typedef enum {
    BG_RECIPE_RESIZE,
    BG_STRETCH,
    BG_LETTERBOX,
    BG_LETTERBOX_TOP_LEFT,
    BG_CROP,
} bg_resize;

/* Lengths as fractions of the model's input, or in its pixels. */
typedef enum { BG_USUAL_UNITS, BG_FRACTIONS, BG_PIXELS } bg_units;

/* The four columns of a prior. No recipe has a say in this: the first is the default. */
typedef enum { BG_PRIORS_CYCXHW, BG_PRIORS_CXCYWH, BG_PRIORS_YXYX, BG_PRIORS_XYXY } bg_prior_format;

/* The tensors that a level may have. Every level has a conf, and a fused head is a conf alone.
 * A bg_level holds the first BG_HEADS, and a bg_config the others. The prototype of a model's masks
 * has a grid of its own, and counts as level 0's. */
typedef enum { BG_LOC, BG_CONF, BG_OBJ, BG_EXTRA, BG_PROTOTYPE } bg_head;
#define BG_HEADS 3

/* Where one kind of value lies in a level: value n of a cell's anchor a is in channel
 * first_channel + a * anchor_step + n * value_step of the tensor `head`. */
typedef struct {
    bg_head head;
    uint32_t first_channel, anchor_step, value_step;
    uint32_t values; /* for each anchor: 4 * bins, the classes, or 1; 0 for no objectness */
} bg_view;

/* One feature map's tensors, all on the same grid. One that the model lacks is left as zeros. A
 * model whose levels are already joined has one level of height 1, with a cell for each anchor. */
typedef struct {
    bg_tensor loc, conf, obj;

    /* A recipe fills in the rest. */
    uint32_t anchors_per_cell;
    uint32_t stride; /* input pixels from cell to cell; 0 where the priors tell all */
    bg_view boxes, classes, objectness;
    uint32_t reserved[8];
} bg_level;

/* A level's extra values: in a tensor of their own, which is then BG_EXTRA, or in another. */
typedef struct {
    bg_tensor tensor;
    bg_view view; /* a recipe fills it in */
} bg_level_extra;

/* A level's loc, conf or obj, or NULL if it has none. */
static inline const bg_tensor *bg_level_tensor(const bg_level *level, bg_head head) {
    const bg_tensor *tensors[BG_HEADS] = {&level->loc, &level->conf, &level->obj};
    return tensors[head]->channels ? tensors[head] : NULL;
}

/* What a run of an anchor's channels holds. */
typedef enum { BG_NO_PART, BG_BOXES, BG_CLASSES, BG_OBJECTNESS } bg_part;
#define BG_PARTS 3

/* A built-in recipe. Only the library makes these, so a later release may add fields at the end. */
typedef struct bg_recipe {
    const char *name;
    /* The same model's stock export, which has the same name; NULL if boxgate reads none. */
    const struct bg_recipe *exported;
    bool is_export;      /* one joined level, with a cell for each anchor of the model's levels */
    bool channels_first; /* an export that is saved as [channels, anchors] */
    bool needs_name;     /* other models have its shapes, so shapes alone never select it */
    bool fixed_grids;    /* else any grids of strides 8, 16 and 32, perhaps with 4 or 64 */

    /* The model at its usual size, which is the only one where the grids are fixed. */
    uint32_t input_side; /* in pixels */
    uint32_t usual_classes;
    uint32_t level_count;
    uint32_t grids[BG_MAX_LEVELS], anchors_per_cell[BG_MAX_LEVELS];

    /* What an anchor has in each head, in channel order. A head with nothing does not exist. */
    bg_part parts[BG_HEADS][BG_PARTS];
    bg_coding coding;
    uint32_t bins;
    bg_activation activation;
    bg_background background;
    bg_channel_order channel_order;
    bg_box_order box_order;
    bg_numbering numbering;

    bg_selection selection;
    bg_nms nms;
    bg_clip clip;
    bg_resize resize;

    bg_cell_point cell_offset;
    /* Extra values have a head of their own where the boxes do, and otherwise end the conf. */
    bg_extra_kind extra;
    bg_point_coding point_coding;
    bg_angle_coding angle_coding;
} bg_recipe;

/* The built-in recipes, without their exports; NULL past the end. */
BG_API const bg_recipe *bg_recipe_at(size_t index);
/* NULL if there is none of that name. */
BG_API const bg_recipe *bg_recipe_named(const char *name);
/* Anchors over all levels, at the usual size. */
BG_API uint32_t bg_recipe_anchors(const bg_recipe *recipe);
/* The channels that one anchor has in a head, with `classes` columns; 0 if there is no such head.
 */
BG_API uint32_t bg_recipe_depth(const bg_recipe *recipe, bg_head head, uint32_t classes);

/* input pixel = source pixel * factor + pad. Where the input's size is unknown, it counts as 1x1.
 */
typedef struct {
    float factor_x, factor_y, pad_x, pad_y;
} bg_transform;

#ifdef __cplusplus
}
#endif
#endif
