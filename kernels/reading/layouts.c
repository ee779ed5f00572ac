/* The commonest mistake is in no option: data that lies otherwise than its description says, as
 * when an array was reshaped where it should have been transposed. It scatters the very anchors
 * that would show it, so the other layouts of the same bytes are tried. */
#include "kernels/reading/reading.h"
#include "kernels/reading/tried.h"

#define GOOD_FAINT_SPREAD 0.4f
#define POOR_FAINT_SPREAD 0.9f

/* The plan's description, with every tensor in another storage. False if some would not have as
 * many bytes, or if none would change. */
static bool lay_out(const bg_plan *plan, bg_storage storage, bg_config *config) {
    bool changes = false;
    *config = plan->config;
    for (const bg_plan_tensor *t = plan->tensors; t < plan->tensors + plan->tensor_count; t++) {
        bg_tensor *tensor = bg_config_place(config, t->level, t->head);
        changes |= tensor->storage != storage;
        *tensor = (bg_tensor){tensor->height,
                              tensor->width,
                              tensor->channels,
                              tensor->dtype,
                              storage,
                              .scale = tensor->scale,
                              .zero_point = tensor->zero_point};
        if (bg_tensor_size(tensor) != t->stored_size || bg_is_gathered(plan, t))
            return false;
    }
    return changes;
}

static bool find_heads(const bg_plan *plan, const bg_frame *frame, bg_frame *by_heads,
                       bg_heads *heads) {
    *by_heads = (bg_frame){.heads = heads};
    for (const bg_plan_tensor *t = plan->tensors; t < plan->tensors + plan->tensor_count; t++) {
        const uint32_t array =
            plan->reading ? plan->reading->match.views[t->level][t->head].array : 0;
        const bg_bytes bytes =
            plan->reading ? (bg_bytes){frame->arrays[array].data, frame->arrays[array].size}
                          : bg_frame_tensor(frame, t->level, t->head);
        if (!bytes.data)
            return false;
        bg_frame_set_tensor(by_heads, heads, t->level, t->head, bytes);
    }
    return true;
}

/* The description of fused heads whose boxes are at the other end of each anchor's channels. */
static bool turn_round(const bg_plan *plan, bg_config *config) {
    *config = plan->config;
    for (bg_level *level = config->levels; level < config->levels + config->level_count; level++) {
        bg_view *boxes = &level->boxes;
        if (boxes->head != level->classes.head || boxes->value_step != 1 || config->extra)
            return false;

        const uint32_t shift = boxes->first_channel == 0 ? -boxes->values : boxes->values;
        boxes->first_channel =
            boxes->first_channel == 0 ? level->classes.values + level->objectness.values : 0;
        level->classes.first_channel += shift;
        level->objectness.first_channel += level->objectness.values ? shift : 0;
    }
    return !bg_is_gathered(plan, &plan->tensors[0]);
}

static bool is_better(const bg_config *config, const bg_frame *frame, const bg_tried *own) {
    const bg_tried other = bg_try_config(config, frame);
    bg_plan_destroy(other.plan);

    /* A model without NMS has one sure anchor for each object, so fainter ones must do. */
    if (other.standing == BG_UNTESTED && (!own || own->standing == BG_UNTESTED))
        return other.faint_spread < GOOD_FAINT_SPREAD &&
               !(own && own->faint_spread < POOR_FAINT_SPREAD);
    return other.standing == BG_HOLDS &&
           bg_has_less_spread(&other, own ? own : &(bg_tried){.standing = BG_UNTESTED});
}

const char *bg_better_layout(const bg_plan *plan, const bg_tried *own, const bg_frame *frame) {
    static const char *const layouts[] = {[BG_HWC] = "with its channels last (hwc)",
                                          [BG_CHW] = "with its channels first (chw)",
                                          [BG_CBLOCK] = "in blocks of 16 channels (cblock)"};
    bg_heads heads[BG_MAX_LEVELS] = {0};
    bg_frame by_heads;
    bg_config config;
    if (!find_heads(plan, frame, &by_heads, heads))
        return NULL;

    for (bg_storage storage = BG_HWC; storage <= BG_CBLOCK; storage++)
        if (lay_out(plan, storage, &config) && is_better(&config, &by_heads, own))
            return layouts[storage];

    if (!turn_round(plan, &config) || !is_better(&config, &by_heads, own))
        return NULL;
    return plan->levels[0].boxes.first_channel == 0 ? "with its boxes after its scores"
                                                    : "with its boxes before its scores";
}
