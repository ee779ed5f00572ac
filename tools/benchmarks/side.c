/* See side.h. This must compile against the headers of every release. */
#include "side.h"

#include <boxgate/decode.h>
#include <stdlib.h>

static bg_plan *plan;
static uint32_t level_count;
static bg_heads heads[SIDE_LEVELS];
static bg_frame frame = {.heads = heads};
static bg_workspace workspace;
static bg_detections found;

static bg_tensor tensor_of(const side_tensor *t) {
    return (bg_tensor){.height = t->height,
                       .width = t->width,
                       .channels = t->channels,
                       .dtype = t->dtype,
                       .storage = t->storage,
                       .stride = t->stride,
                       .tile_height = t->tile_height,
                       .tile_width = t->tile_width,
                       .tile_channels = t->tile_channels,
                       .scale = t->scale,
                       .zero_point = t->zero_point};
}

static bg_config config_of(const side_model *model) {
    bg_config config = bg_config_default();
    config.level_count = model->level_count;
    for (uint32_t l = 0; l < model->level_count; l++) {
        config.levels[l].loc = tensor_of(&model->tensors[l][0]);
        config.levels[l].conf = tensor_of(&model->tensors[l][1]);
    }

    config.recipe = model->recipe;
    config.kernel = model->kernel;
    config.priors = model->priors;
    config.prior_count = model->prior_count;
    config.activation = model->activation;
    config.channel_order = model->channel_order;
    config.box_order = model->box_order;
    config.score_threshold = model->score_threshold;
    config.iou_threshold = model->iou_threshold;
    config.top_k = model->top_k;
    config.selection = model->all_classes ? BG_ALL_CLASSES : BG_BEST_CLASS;
    config.clip = model->clips_late ? BG_CLIP_AFTER_NMS : BG_CLIP_BEFORE_NMS;
#ifdef BG_MAX_ARRAYS /* which came in the same release */
    config.skip_candidates = !model->counts_candidates;
#endif
    return config;
}

static bool side_open(const side_model *model) {
    const bg_config config = config_of(model);
    if (bg_plan_create(&config, &plan, NULL) != BG_OK)
        return false;

    level_count = model->level_count;
    workspace.size = bg_plan_describe(plan)->workspace_size;
    workspace.data = malloc(workspace.size);
    found = (bg_detections){.capacity = model->top_k,
                            .boxes = calloc(model->top_k, sizeof(bg_box)),
                            .scores = calloc(model->top_k, sizeof(float)),
                            .classes = calloc(model->top_k, sizeof(int32_t))};
    return true;
}

static void side_bind(const side_frame *next) {
    for (uint32_t l = 0; l < level_count; l++)
        heads[l] = (bg_heads){.loc = next->data[l][0],
                              .conf = next->data[l][1],
                              .loc_size = next->sizes[l][0],
                              .conf_size = next->sizes[l][1]};
    frame.image_width = next->image_width;
    frame.image_height = next->image_height;
}

static int side_decode(void) {
    return bg_decode(plan, &frame, workspace, &found, NULL) == BG_OK ? (int)found.count : -1;
}

__attribute__((visibility("default"))) const side_calls side = {side_open, side_bind, side_decode};
