/* What a plan settles about its extras, and their part of the workspace. */
#include "kernels/extras/masks/mask.h"
#include "kernels/extras/rotated/rotated.h"
#include "kernels/fail.h"

static bg_status settle_masks(bg_plan *plan, bg_error *error) {
    const bg_tensor *prototype = &plan->config.prototype;
    if (!plan->prototype)
        return BG_FAIL(error, BG_ERROR_SHAPE, "masks need a prototype, which is called proto");
    if (prototype->height > BG_MAX_PROTOTYPE_SIDE || prototype->width > BG_MAX_PROTOTYPE_SIDE ||
        prototype->channels > BG_MAX_COEFFICIENTS)
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "proto is %ux%u with %u channels, past the limits of %d a side and %d "
                       "channels",
                       prototype->height, prototype->width, prototype->channels,
                       BG_MAX_PROTOTYPE_SIDE, BG_MAX_COEFFICIENTS);
    if (prototype->channels != plan->config.extra_values)
        return BG_FAIL(error, BG_ERROR_SHAPE, "proto has %u channels, but coef has %u an anchor",
                       prototype->channels, plan->config.extra_values);

    /* A recipe's prototype covers the input with square cells, of which the last may overhang. */
    const double cell = (double)plan->config.input_width / prototype->width;
    if (plan->info.recipe && fabs(plan->config.input_height / cell - prototype->height) > 2)
        return BG_FAIL(error, BG_ERROR_SHAPE,
                       "proto is %ux%u, which is not the shape of the input's %ux%u",
                       prototype->width, prototype->height, plan->config.input_width,
                       plan->config.input_height);

    plan->info.extras.mask_width = prototype->width;
    plan->info.extras.mask_height = prototype->height;
    return BG_OK;
}

static bg_status settle_point_values(bg_config *config, bg_error *error) {
    const uint32_t values = config->extra_values;
    if (config->point_values == 0 && values % 6 == 0 && values > 0)
        return BG_FAIL(error, BG_ERROR_AMBIGUOUS,
                       "kpt has %u values an anchor, so say whether the keypoints are %ux3, with "
                       "visibility, or %ux2",
                       values, values / 3, values / 2);

    const uint32_t each = config->point_values ? config->point_values : values % 2 ? 3 : 2;
    if (each < 2 || each > 3 || values == 0 || values % each != 0)
        return BG_FAIL(
            error, BG_ERROR_SHAPE,
            "kpt has %u values an anchor, which are not points of %u; a point has 2 or 3", values,
            each);
    config->point_values = each;
    return BG_OK;
}

static bg_status settle_keypoints(bg_plan *plan, bg_error *error) {
    bg_config *config = &plan->config;
    const bg_status status = settle_point_values(config, error);
    if (status != BG_OK)
        return status;

    plan->info.extras.keypoints = config->extra_values / config->point_values;
    if (plan->info.extras.keypoints > BG_MAX_KEYPOINTS)
        return BG_FAIL(error, BG_ERROR_LIMIT, "kpt has %u points, past the limit of %d",
                       plan->info.extras.keypoints, BG_MAX_KEYPOINTS);

    if (!config->point_coding && plan->info.recipe)
        config->point_coding = plan->info.recipe->point_coding;
    if (!config->point_coding)
        config->point_coding = plan->priors ? BG_POINTS_FROM_CORNER : BG_POINTS_DECODED;
    if (config->point_coding > BG_POINTS_DECODED ||
        (config->point_coding == BG_POINTS_DECODED) != !plan->priors)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "point_coding is %u; keypoints are decoded exactly if the boxes are",
                       config->point_coding);
    return BG_OK;
}

static bg_status settle_angles(bg_plan *plan, bg_error *error) {
    bg_config *config = &plan->config;
    if (config->extra_values != 1)
        return BG_FAIL(error, BG_ERROR_SHAPE, "angle has %u values an anchor, not 1",
                       config->extra_values);
    if (config->input_width == 0)
        return BG_FAIL(error, BG_ERROR_INPUT_SIZE, "rotated boxes need the model's input size");
    if (config->clip == BG_CLIP_BEFORE_NMS)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "rotated boxes cannot be clipped before NMS");

    if (!config->angle_coding && plan->info.recipe)
        config->angle_coding = plan->info.recipe->angle_coding;
    if (!config->angle_coding)
        config->angle_coding = plan->priors ? BG_ANGLE_SIGMOID : BG_ANGLE_RADIANS;
    if (config->angle_coding > BG_ANGLE_RADIANS)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "angle_coding is %u, not one of its enum's values",
                       config->angle_coding);
    return BG_OK;
}

static bg_status settle(bg_plan *plan, bg_error *error) {
    const bg_config *config = &plan->config;
    if (config->extra != BG_MASKS && plan->prototype)
        return BG_FAIL(error, BG_ERROR_SHAPE, "there is a proto, but the model has no masks");
    if (config->extra != BG_KEYPOINTS && config->point_values)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "keypoints are given, but the model has none");
    if (config->extra != BG_ROTATED && config->angle_coding)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "an angle is given, but the model has none");

    if (config->extra == BG_MASKS)
        return settle_masks(plan, error);
    if (config->extra == BG_KEYPOINTS)
        return settle_keypoints(plan, error);
    return config->extra == BG_ROTATED ? settle_angles(plan, error) : BG_OK;
}

/* Returns where the bytes are in the workspace. */
static size_t set_aside(bg_plan *plan, size_t size) {
    const size_t at = plan->info.workspace_size;
    plan->info.workspace_size += bg_round_up(size, BG_ALIGNMENT);
    return at;
}

static void add_workspace(bg_plan *plan) {
    const bg_extras *extras = &plan->info.extras;
    bg_plan_extras *own = &plan->extras;
    own->kept_count_at = set_aside(plan, sizeof(uint32_t));
    own->kept_at = set_aside(plan, sizeof(bg_anchored_box) * plan->info.top_k);
    if (extras->kind == BG_MASKS) {
        const size_t cells = (size_t)extras->mask_width * extras->mask_height;
        own->plane_at = set_aside(plan, sizeof(float) * (cells + BG_SPARE_VALUES));
        if (plan->config.prototype.storage == BG_CHW) {
            const size_t padded = bg_round_up(extras->mask_width, BG_BLOCK) * extras->mask_height;
            own->halves_at = set_aside(plan, 2 * sizeof(float) * padded);
        }
    }

    if (extras->kind == BG_ROTATED && plan->config.nms != BG_NMS_NONE) {
        const size_t per_anchor =
            plan->config.selection == BG_ALL_CLASSES ? plan->end_class - plan->first_class : 1;
        own->slots = bg_rival_slots(plan);
        own->newest_at = set_aside(plan, sizeof(uint32_t) * own->slots);
        own->rivals_at = set_aside(plan, sizeof(bg_rival) * per_anchor * plan->info.anchors);
    }
}

bg_status bg_extras_prepare(bg_plan *plan, bg_error *error) {
    plan->info.extras.kind = plan->config.extra;
    const bg_status status = settle(plan, error);
    if (status != BG_OK || plan->config.extra == BG_BOXES_ALONE)
        return status;

    plan->extras.kernel = bg_extras_kernel_of(plan->kernel);
    add_workspace(plan);
    if (plan->prototype && !bg_masks_add_blocks(plan))
        return BG_FAIL(error, BG_ERROR_MEMORY, "out of memory for a plan");
    return BG_OK;
}
