/* The recipes, a row each. docs/decoding.md describes them. */
#include "kernels/model/recipes.h"

/* What the SSD recipes share. */
#define SSD                                                                                        \
    .fixed_grids = true, .level_count = 6,                                                         \
    .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}}, .coding = BG_CODING_OFFSETS,       \
    .bins = 1, .background = BG_BACKGROUND_FIRST, .numbering = BG_NUMBER_BY_CELL,                  \
    .selection = BG_BEST_CLASS, .nms = BG_NMS_PER_CLASS, .clip = BG_CLIP_BEFORE_NMS,               \
    .resize = BG_STRETCH

/* What the recipes with strides share: an input of `side` pixels, and `a` anchors a cell. */
#define STRIDED(side, a)                                                                           \
    .input_side = (side), .usual_classes = 80, .level_count = 3,                                   \
    .grids = {(side) / 8, (side) / 16, (side) / 32}, .anchors_per_cell = {a, a, a},                \
    .background = BG_NO_BACKGROUND, .channel_order = BG_ANCHOR_MAJOR, .box_order = BG_XYWH

#define RULES(selection_, nms_, clip_, resize_)                                                    \
    .selection = (selection_), .nms = (nms_), .clip = (clip_), .resize = (resize_)

/* What a model's heads and its stock export share. */
#define YOLOV8                                                                                     \
    .name = "yolov8", STRIDED(640, 1), .numbering = BG_NUMBER_BY_CELL,                             \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX)
#define YOLOX                                                                                      \
    .name = "yolox", STRIDED(416, 1), .numbering = BG_NUMBER_BY_CELL,                              \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX_TOP_LEFT)
#define YOLOV5                                                                                     \
    .name = "yolov5", STRIDED(640, 3), .numbering = BG_NUMBER_BY_SHAPE,                            \
    RULES(BG_BEST_CLASS, BG_NMS_PER_CLASS, BG_CLIP_AFTER_NMS, BG_LETTERBOX)

/* clang-format off */
static const float yolov5_anchors[] = {
    10, 13,    16, 30,     33, 23,
    30, 61,    62, 45,     59, 119,
    116, 90,   156, 198,   373, 326,
};

static const bg_recipe_row yolov8_export = {.recipe = {
    YOLOV8, .is_export = true, .channels_first = true,
    .parts = {[BG_CONF] = {BG_BOXES, BG_CLASSES}},
    .coding = BG_CODING_DECODED, .bins = 1, .activation = BG_NO_ACTIVATION}};

static const bg_recipe_row yolox_export = {.recipe = {
    YOLOX, .is_export = true,
    .parts = {[BG_CONF] = {BG_BOXES, BG_OBJECTNESS, BG_CLASSES}},
    .coding = BG_CODING_CELL_OFFSETS, .bins = 1, .activation = BG_NO_ACTIVATION}};

static const bg_recipe_row yolov5_export = {.recipe = {
    YOLOV5, .is_export = true,
    .parts = {[BG_CONF] = {BG_BOXES, BG_OBJECTNESS, BG_CLASSES}},
    .coding = BG_CODING_DECODED, .bins = 1, .activation = BG_NO_ACTIVATION}};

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

    {.recipe = {YOLOV8, .exported = &yolov8_export.recipe,
      .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}},
      .coding = BG_CODING_DISTANCES, .bins = 16, .activation = BG_SIGMOID}},

    /* YOLOv6 has these shapes, and needs NMS. */
    {.recipe = {.name = "yolo26", STRIDED(640, 1), .numbering = BG_NUMBER_BY_CELL,
      .needs_name = true, .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}},
      .coding = BG_CODING_DISTANCES, .bins = 1, .activation = BG_SIGMOID,
      RULES(BG_ALL_CLASSES, BG_NMS_NONE, BG_CLIP_AFTER_NMS, BG_LETTERBOX)}},

    {.recipe = {YOLOX, .exported = &yolox_export.recipe,
      .parts = {[BG_LOC] = {BG_BOXES}, [BG_CONF] = {BG_CLASSES}, [BG_OBJ] = {BG_OBJECTNESS}},
      .coding = BG_CODING_CELL_OFFSETS, .bins = 1, .activation = BG_SIGMOID}},

    /* A fused head of almost any depth fits the next two. */
    {{YOLOV5, .exported = &yolov5_export.recipe,
      .needs_name = true, .parts = {[BG_CONF] = {BG_BOXES, BG_OBJECTNESS, BG_CLASSES}},
      .coding = BG_CODING_SIGMOID_OFFSETS, .bins = 1, .activation = BG_SIGMOID},
     .anchor_sizes = yolov5_anchors},

    {.recipe = {.name = "nanodet", STRIDED(416, 1), .numbering = BG_NUMBER_BY_CELL,
      .needs_name = true, .parts = {[BG_CONF] = {BG_CLASSES, BG_BOXES}},
      .coding = BG_CODING_DISTANCES, .bins = 8, .activation = BG_SIGMOID,
      RULES(BG_ALL_CLASSES, BG_NMS_PER_CLASS, BG_CLIP_BEFORE_NMS, BG_LETTERBOX)}},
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

uint32_t bg_part_depth(const bg_recipe *recipe, bg_part part, uint32_t classes) {
    const uint32_t depths[] = {
        [BG_BOXES] = 4 * recipe->bins, [BG_CLASSES] = classes, [BG_OBJECTNESS] = 1};
    return depths[part];
}

uint32_t bg_recipe_depth(const bg_recipe *recipe, bg_head head, uint32_t classes) {
    uint32_t depth = 0;
    for (size_t i = 0; (unsigned)head < BG_HEADS && i < BG_PARTS; i++)
        depth += bg_part_depth(recipe, recipe->parts[head][i], classes);
    return depth;
}
