/* The recipes, a row each. docs/recipes.md describes them. */
#include "kernels/model/recipes.h"

/* What the SSD recipes share. */
#define SSD                                                                                        \
    .fixed_grids = true, .level_count = 6, APART, .coding = BG_CODING_OFFSETS, .bins = 1,          \
    .background = BG_BACKGROUND_FIRST, .numbering = BG_NUMBER_BY_CELL, .selection = BG_BEST_CLASS, \
    .nms = BG_NMS_PER_CLASS, .clip = BG_CLIP_BEFORE_NMS, .resize = BG_STRETCH

/* What the recipes with strides share: an input of `side` pixels, and `a` anchors a cell. */
#define STRIDED(side, a) STRIDED_WITH(side, a, 80)
#define STRIDED_WITH(side, a, classes)                                                             \
    .input_side = (side), .usual_classes = (classes), .level_count = 3,                            \
    .grids = {(side) / 8, (side) / 16, (side) / 32}, .anchors_per_cell = {a, a, a},                \
    .background = BG_NO_BACKGROUND, .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_XYWH

#define RULES(selection_, nms_, clip_, resize_)                                                    \
    .selection = (selection_), .nms = (nms_), .clip = (clip_), .resize = (resize_)

/* What a model's heads and its stock export share. */
#define YOLOV8(suffix, classes)                                                                    \
    .name = "yolov8" suffix, STRIDED_WITH(640, 1, classes), .numbering = BG_NUMBER_BY_CELL,        \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX)
#define YOLOX                                                                                      \
    .name = "yolox", STRIDED(416, 1), .numbering = BG_NUMBER_BY_CELL,                              \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX_TOP_LEFT)
#define YOLOV5(suffix)                                                                             \
    .name = "yolov5" suffix, STRIDED(640, 3), .numbering = BG_NUMBER_BY_SHAPE,                     \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX)
#define YOLOV6                                                                                     \
    .name = "yolov6", STRIDED(640, 1), .numbering = BG_NUMBER_BY_CELL, .needs_name = true,         \
    .bins = 1, .activation = BG_NO_ACTIVATION,                                                     \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX)
#define DECODED                                                                                    \
    .name = "decoded", STRIDED(640, 1), .numbering = BG_NUMBER_BY_CELL, .is_export = true,         \
    .needs_name = true, APART, .bins = 1, .activation = BG_NO_ACTIVATION,                          \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX)

/* What NanoDet's two models share, and what each has. */
#define ANY_NANODET                                                                                \
    .numbering = BG_NUMBER_BY_CELL, .needs_name = true, .coding = BG_CODING_DISTANCES, .bins = 8,  \
    .activation = BG_SIGMOID
#define NANODET                                                                                    \
    .name = "nanodet", STRIDED(416, 1), ANY_NANODET,                                               \
    RULES(BG_ALL_CLASSES, BG_NMS_PER_CLASS, BG_CLIP_BEFORE_NMS, BG_LETTERBOX)
#define NANODET_PLUS                                                                               \
    .name = "nanodet-plus", ANY_NANODET, .input_side = 416, .usual_classes = 80, .level_count = 4, \
    .grids = {52, 26, 13, 7}, .anchors_per_cell = {1, 1, 1, 1}, .background = BG_NO_BACKGROUND,    \
    .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_XYWH, .cell_offset = BG_CELL_CORNER,         \
    RULES(BG_ALL_CLASSES, BG_NMS_PER_CLASS, BG_CLIP_BEFORE_NMS, BG_STRETCH)

/* The parts of the usual heads. */
#define APART .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}}
#define CLASSES_FIRST .parts = {[BG_CONF] = {BG_CLASSES, BG_BOXES}}
#define WITH_OBJECTNESS .parts = {[BG_CONF] = {BG_BOXES, BG_OBJECTNESS, BG_CLASSES}}

/* The forms that a detector shares with its models for masks, keypoints and rotated boxes. */
#define YOLOV8_HEADS APART, .coding = BG_CODING_DISTANCES, .bins = 16, .activation = BG_SIGMOID
#define YOLOV8_EXPORT                                                                              \
    .is_export = true, .channels_first = true, .parts = {[BG_CONF] = {BG_BOXES, BG_CLASSES}},      \
    .coding = BG_CODING_DECODED, .bins = 1, .activation = BG_NO_ACTIVATION
#define YOLOV5_HEADS                                                                               \
    .needs_name = true, WITH_OBJECTNESS, .coding = BG_CODING_SIGMOID_OFFSETS, .bins = 1,           \
    .activation = BG_SIGMOID
#define YOLOV5_EXPORT                                                                              \
    .is_export = true, WITH_OBJECTNESS, .coding = BG_CODING_DECODED, .bins = 1,                    \
    .activation = BG_NO_ACTIVATION
#define YOLO26(suffix, classes)                                                                    \
    .name = "yolo26" suffix, STRIDED_WITH(640, 1, classes), .numbering = BG_NUMBER_BY_CELL,        \
    .needs_name = true, APART, .coding = BG_CODING_DISTANCES, .bins = 1, .activation = BG_SIGMOID, \
    RULES(BG_ALL_CLASSES, BG_NMS_NONE, BG_CLIP_AFTER_NMS, BG_LETTERBOX)

/* DETR's queries lie on no grid. The one here only gives their usual number. */
#define QUERIES(hundreds)                                                                          \
    .is_export = true, .needs_name = true, .input_side = 640, .level_count = 1, .grids = {10},     \
    .anchors_per_cell = {hundreds}, APART, .coding = BG_CODING_DECODED, .bins = 1,                 \
    .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_XYWH, .numbering = BG_NUMBER_BY_CELL

/* clang-format off */
static const float yolov5_anchors[] = {
    10, 13,    16, 30,     33, 23,
    30, 61,    62, 45,     59, 119,
    116, 90,   156, 198,   373, 326,
};

static const bg_recipe_row yolov8_export = {.recipe = {YOLOV8("", 80), YOLOV8_EXPORT}};

static const bg_recipe_row yolov8_seg_export = {.recipe = {
    YOLOV8("-seg", 80), YOLOV8_EXPORT, .extra = BG_MASKS}};

/* Only values tell keypoints or an angle from more classes. */
static const bg_recipe_row yolov8_pose_export = {.yields = true, .recipe = {
    YOLOV8("-pose", 1), YOLOV8_EXPORT, .extra = BG_KEYPOINTS, .point_coding = BG_POINTS_DECODED}};

static const bg_recipe_row yolov8_obb_export = {.yields = true, .recipe = {
    YOLOV8("-obb", 15), YOLOV8_EXPORT, .extra = BG_ROTATED, .angle_coding = BG_ANGLE_RADIANS}};

static const bg_recipe_row yolox_decoded_export = {.recipe = {
    YOLOX, .is_export = true, WITH_OBJECTNESS,
    .coding = BG_CODING_DECODED, .bins = 1, .activation = BG_NO_ACTIVATION}};

static const bg_recipe_row yolox_export = {.recipe = {
    YOLOX, .is_export = true, WITH_OBJECTNESS,
    .coding = BG_CODING_CELL_OFFSETS, .bins = 1, .activation = BG_NO_ACTIVATION},
    .variant = &yolox_decoded_export.recipe};

static const bg_recipe_row yolov5_export = {.recipe = {YOLOV5(""), YOLOV5_EXPORT}};

static const bg_recipe_row yolov5_seg_export = {.recipe = {
    YOLOV5("-seg"), YOLOV5_EXPORT, .extra = BG_MASKS}};

static const bg_recipe_row yolov6_export = {.yields = true, .objectness_is_one = true, .recipe = {
    YOLOV6, .is_export = true, WITH_OBJECTNESS, .coding = BG_CODING_DECODED}};

static const bg_recipe_row yolov6_fused = {.yields = true, .other_bins = 17, .recipe = {
    YOLOV6, .exported = &yolov6_export.recipe, CLASSES_FIRST, .coding = BG_CODING_DISTANCES}};

static const bg_recipe_row nanodet_apart = {.yields = true, .recipe = {NANODET, APART}};
static const bg_recipe_row nanodet_plus_apart = {.yields = true, .recipe = {NANODET_PLUS, APART}};

static const bg_recipe_row decoded_corners = {.yields = true, .recipe = {
    DECODED, .coding = BG_CODING_DECODED_CORNERS}};

static const bg_recipe_row rows[] = {
    {{.name = "ssd-mobile-300-v1", SSD, .input_side = 300, .usual_classes = 91,
      .grids = {19, 10, 5, 3, 2, 1}, .anchors_per_cell = {3, 6, 6, 6, 6, 6},
      .activation = BG_SIGMOID, .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_YXHW},
     .prior_rule = bg_tensorflow_prior},

    {{.name = "ssd-mobile-320-v1", SSD, .input_side = 320, .usual_classes = 91,
      .grids = {20, 10, 5, 3, 2, 1}, .anchors_per_cell = {3, 6, 6, 6, 6, 6},
      .activation = BG_SIGMOID, .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_YXHW},
     .prior_rule = bg_tensorflow_prior},

    {{.name = "ssdlite-mobile-320-v1", SSD, .input_side = 320, .usual_classes = 91,
      .grids = {20, 10, 5, 3, 2, 1}, .anchors_per_cell = {6, 6, 6, 6, 6, 6},
      .activation = BG_SOFTMAX, .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_XYWH},
     .prior_rule = bg_ssdlite_prior},

    {{.name = "ssd300-v1", SSD, .input_side = 300, .usual_classes = 81,
      .grids = {38, 19, 10, 5, 3, 1}, .anchors_per_cell = {4, 6, 6, 6, 4, 4},
      .activation = BG_SOFTMAX, .channel_order = BG_ANCHOR_MINOR, .box_order = BG_XYWH},
     .prior_rule = bg_nvidia300_prior},

    {{.name = "ssd300-torchvision-v1", SSD, .input_side = 300, .usual_classes = 81,
      .grids = {38, 19, 10, 5, 3, 1}, .anchors_per_cell = {4, 6, 6, 6, 4, 4},
      .activation = BG_SOFTMAX, .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_XYWH},
     .prior_rule = bg_torchvision300_prior},

    {.recipe = {YOLOV8("", 80), YOLOV8_HEADS, .exported = &yolov8_export.recipe}},

    /* YOLOv6 has these shapes, and needs NMS. */
    {.recipe = {YOLO26("", 80)}},

    {.recipe = {YOLOX, .exported = &yolox_export.recipe,
      .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}, [BG_OBJ] = {BG_OBJECTNESS}},
      .coding = BG_CODING_CELL_OFFSETS, .bins = 1, .activation = BG_SIGMOID}},

    /* A fused head of almost any depth fits the next four. */
    {{YOLOV5(""), YOLOV5_HEADS, .exported = &yolov5_export.recipe}, .anchor_sizes = yolov5_anchors},

    {{.name = "darknet", STRIDED(416, 3), .numbering = BG_NUMBER_BY_SHAPE,
      .needs_name = true, WITH_OBJECTNESS,
      .coding = BG_CODING_DARKNET, .bins = 1, .activation = BG_SIGMOID,
      RULES(BG_ALL_CLASSES, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_STRETCH)},
     .anchor_sizes = yolov5_anchors, .yields = true, .has_two_levels = true},

    {{NANODET, CLASSES_FIRST}, .variant = &nanodet_apart.recipe},

    {{NANODET_PLUS, CLASSES_FIRST}, .variant = &nanodet_plus_apart.recipe, .yields = true},

    {{YOLOV6, .exported = &yolov6_export.recipe, APART, .coding = BG_CODING_DISTANCES},
     .variant = &yolov6_fused.recipe, .yields = true, .other_bins = 17},

    {{.name = "yolov10", STRIDED(640, 1), .numbering = BG_NUMBER_BY_CELL,
      .needs_name = true, APART,
      .coding = BG_CODING_DISTANCES, .bins = 16, .activation = BG_SIGMOID,
      RULES(BG_ALL_CLASSES, BG_NMS_NONE, BG_CLIP_AFTER_NMS, BG_LETTERBOX)},
     .yields = true},

    {{DECODED, .coding = BG_CODING_DECODED}, .variant = &decoded_corners.recipe, .yields = true},

    {.recipe = {YOLOV8("-seg", 80), YOLOV8_HEADS, .extra = BG_MASKS,
      .exported = &yolov8_seg_export.recipe}},
    {.recipe = {YOLOV8("-pose", 1), YOLOV8_HEADS, .extra = BG_KEYPOINTS,
      .point_coding = BG_POINTS_FROM_CORNER, .exported = &yolov8_pose_export.recipe}},
    {.recipe = {YOLOV8("-obb", 15), YOLOV8_HEADS, .extra = BG_ROTATED,
      .angle_coding = BG_ANGLE_SIGMOID, .exported = &yolov8_obb_export.recipe}},

    {.recipe = {YOLO26("-seg", 80), .extra = BG_MASKS}},
    {.recipe = {YOLO26("-pose", 1), .extra = BG_KEYPOINTS, .point_coding = BG_POINTS_FROM_CENTRE}},
    {.recipe = {YOLO26("-obb", 15), .extra = BG_ROTATED, .angle_coding = BG_ANGLE_RADIANS}},

    {{YOLOV5("-seg"), YOLOV5_HEADS, .extra = BG_MASKS, .exported = &yolov5_seg_export.recipe},
     .anchor_sizes = yolov5_anchors},

    {{.name = "rtdetr", QUERIES(3), .usual_classes = 80,
      .activation = BG_SIGMOID, .background = BG_NO_BACKGROUND,
      RULES(BG_ALL_CLASSES, BG_NMS_NONE, BG_CLIP_AFTER_NMS, BG_STRETCH)},
     .has_queries = true, .yields = true},

    {{.name = "detr", QUERIES(1), .usual_classes = 92,
      .activation = BG_SOFTMAX, .background = BG_BACKGROUND_LAST,
      RULES(BG_BEST_CLASS, BG_NMS_NONE, BG_CLIP_AFTER_NMS, BG_STRETCH)},
     .has_queries = true, .yields = true},
};
/* clang-format on */

const bg_recipe *bg_recipe_at(size_t index) {
    return index < sizeof rows / sizeof *rows ? &rows[index].recipe : NULL;
}

const bg_recipe *bg_recipe_named(const char *name) {
    const bg_recipe *recipe;
    for (size_t i = 0; name && (recipe = bg_recipe_at(i)); i++)
        if (strcmp(recipe->name, name) == 0)
            return recipe;
    return NULL;
}

uint32_t bg_recipe_anchors(const bg_recipe *recipe) {
    uint32_t anchors = 0;
    for (uint32_t l = 0; l < recipe->level_count; l++)
        anchors += recipe->grids[l] * recipe->grids[l] * recipe->anchors_per_cell[l];
    return anchors;
}

const char *bg_head_name(bg_head head) {
    static const char *const names[] = {"loc", "conf", "obj", "extra", "proto"};
    return names[head];
}

const bg_recipe *bg_recipe_next_form(const bg_recipe *form) {
    return bg_row_of(form)->variant ? bg_row_of(form)->variant : form->exported;
}

const bg_recipe *bg_recipe_detector(const bg_recipe *recipe) {
    const size_t length = strcspn(recipe->name, "-");
    const bg_recipe *detector;
    for (size_t i = 0; (detector = bg_recipe_at(i)); i++)
        if (strlen(detector->name) == length && strncmp(detector->name, recipe->name, length) == 0)
            return detector;
    return recipe;
}

uint32_t bg_part_depth(bg_part part, bg_depths depths) {
    const uint32_t by_part[] = {
        [BG_BOXES] = 4 * depths.bins, [BG_CLASSES] = depths.classes, [BG_OBJECTNESS] = 1};
    return by_part[part];
}

bg_head bg_extra_head(const bg_recipe *recipe) {
    return recipe->parts[BG_LOC][0] ? BG_EXTRA : BG_CONF;
}

uint32_t bg_head_depth(const bg_recipe *recipe, bg_head head, bg_depths depths) {
    uint32_t depth = head == bg_extra_head(recipe) ? depths.extras : 0;
    for (size_t i = 0; (unsigned)head < BG_HEADS && i < BG_PARTS; i++)
        depth += bg_part_depth(recipe->parts[head][i], depths);
    return depth;
}

uint32_t bg_recipe_depth(const bg_recipe *recipe, bg_head head, uint32_t classes) {
    return bg_head_depth(recipe, head, (bg_depths){classes, recipe->bins, 0});
}

bool bg_recipe_allows_bins(const bg_recipe *recipe, uint32_t bins) {
    if (recipe->bins > 1)
        return bins > 1 && bins <= BG_MAX_BINS;
    return bins == 1 || (bins > 1 && bins == bg_row_of(recipe)->other_bins);
}

uint32_t bg_recipe_anchors_per_cell(const bg_recipe *recipe, const bg_config *config, uint32_t l,
                                    uint32_t levels) {
    if (recipe->fixed_grids)
        return recipe->anchors_per_cell[l];

    const uint32_t given = config->anchor_size_count;
    if (bg_row_of(recipe)->anchor_sizes && given > 0 && given % levels == 0)
        return given / levels;
    return recipe->anchors_per_cell[0];
}
