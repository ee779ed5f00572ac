/* The faults that a description shows by itself, whatever the frame. */
#include "kernels/fail.h"
#include "kernels/reading/faults.h"
#include "kernels/reading/reading.h"

/* A step of the scores that is coarse even under a low threshold. */
#define COARSE_STEP 0.1f

/* Pixels in 8 bits have steps of less than this, and a reciprocal is far more. */
#define MOST_PIXELS_A_STEP 16.0f

/* 0 for floats. */
static float finest_scale(const bg_plan *plan, const bg_plan_tensor *tensor) {
    if (!bg_is_gathered(plan, tensor))
        return tensor->stored.dtype <= BG_UINT8 ? tensor->stored.scale : 0;

    const bg_codes *codes = &plan->reading->sources[tensor->level][tensor->head].codes;
    float finest = codes->count > 0 ? INFINITY : 0;
    for (size_t c = 0; c < codes->count; c++)
        finest = BG_MIN(finest, codes->scales[c]);
    return finest;
}

static bool has_fault_in_scale(bg_subject subject, const bg_plan_tensor *tensor, bg_fault *fault) {
    const bg_config *config = &subject.plan->config;
    const bg_plan_level *level = &subject.plan->levels[tensor->level];
    const bg_tensor_name name = bg_name_of_tensor(subject, tensor);
    const float scale = finest_scale(subject.plan, tensor);

    /* No head has steps of more than one logit or offset. */
    const bool in_pixels = tensor == level->boxes.tensor && bg_is_decoded(config->coding) &&
                           config->box_units == BG_PIXELS;
    if (scale > (in_pixels ? MOST_PIXELS_A_STEP : 1))
        return bg_fault_set(
            fault, BG_NO_REMEDY, NULL,
            "the scale of '%s' is %g, which looks like a reciprocal such as Neat's q_scale; "
            "real = (q - zero_point) * scale, so give %g",
            name.text, (double)scale, 1 / (double)scale);

    const bool holds_scores =
        tensor == level->classes.tensor && config->activation == BG_NO_ACTIVATION;
    return holds_scores && scale > BG_MAX(config->score_threshold, COARSE_STEP) &&
           bg_fault_set(fault, BG_NO_REMEDY,
                        in_pixels ? "Export the boxes and the scores apart, the boxes as "
                                    "fractions, or the raw heads."
                                  : NULL,
                        "one step of '%s' is %g, which is more than the score threshold%s",
                        name.text, (double)scale,
                        in_pixels ? ": one scale for pixels and scores leaves every score 0" : "");
}

bool bg_find_fault_in_scales(bg_subject subject, bg_fault *fault) {
    for (uint32_t i = 0; i < subject.plan->tensor_count; i++)
        if (has_fault_in_scale(subject, &subject.plan->tensors[i], fault))
            return true;
    return false;
}

static bool anchors_are_within_cells(const bg_config *config) {
    const size_t count = 2 * (size_t)config->anchor_size_count;
    for (size_t i = 0; i < count; i++)
        if (config->anchor_sizes[i] >= bg_stride_of_anchor_side(config, i))
            return false;
    return count > 0;
}

bool bg_find_fault_in_description(bg_subject subject, bg_fault *fault) {
    const bg_plan *plan = subject.plan;
    const bg_config *config = &plan->config;
    const float *v = config->variances;
    if (BG_MAX(BG_MAX(v[0], v[1]), BG_MAX(v[2], v[3])) > 1)
        return bg_fault_set(
            fault, BG_TRY_RECIPROCAL_VARIANCES, NULL,
            "variances over 1 look like reciprocals, such as TensorFlow's scale factors");
    if (anchors_are_within_cells(config))
        return bg_fault_set(
            fault, BG_TRY_ANCHORS_IN_STRIDES, NULL,
            "the anchors are smaller than a cell on every level, so they are not in pixels");

    /* No spread can tell the two. */
    if (config->level_count == 4 && !config->cell_offset && config->recipe &&
        strcmp(config->recipe, "nanodet") == 0)
        return bg_fault_set(
            fault, BG_TRY_NOTHING,
            "Give " BG_OPTION("recipe nanodet-plus") " for the first, or " BG_OPTION(
                "cell-offset 0.5") " for the second.",
            "four levels may be NanoDet-Plus's, from each cell's corner, or PicoDet's, from its "
            "centre");

    return bg_find_fault_in_scales(subject, fault);
}
