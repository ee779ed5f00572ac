/* A reading in one line. */
#include "kernels/fail.h"
#include "kernels/reading/given.h"
#include "kernels/reading/reading.h"

/* Whether the frame's boxes map back as under that resize, to within a pixel of the input. */
static bool is_resized_by(const bg_plan *plan, bg_resize resize, const bg_frame *frame) {
    bg_config config = plan->config;
    config.resize = resize;
    const bg_transform own = frame->transform;
    const bg_transform usual = bg_transform_of(&config, frame->image_width, frame->image_height);
    const double pixel = config.input_width ? 1 : 1e-3;
    return fabsf(own.factor_x - usual.factor_x) * (double)frame->image_width <= pixel &&
           fabsf(own.factor_y - usual.factor_y) * (double)frame->image_height <= pixel &&
           fabsf(own.pad_x - usual.pad_x) <= pixel && fabsf(own.pad_y - usual.pad_y) <= pixel;
}

/* A frame's own transform wins over the recipe's resize. */
static const char *resize_name(const bg_plan *plan, const bg_frame *frame) {
    static const char *const names[] = {[BG_STRETCH] = "stretch",
                                        [BG_LETTERBOX] = "letterbox",
                                        [BG_LETTERBOX_TOP_LEFT] = "letterbox_top_left",
                                        [BG_CROP] = "crop"};
    const bg_resize usual = plan->config.resize;
    if (!frame || frame->transform.factor_x == 0 || is_resized_by(plan, usual, frame))
        return names[usual];

    for (bg_resize other = BG_STRETCH; other <= BG_CROP; other++)
        if (is_resized_by(plan, other, frame))
            return names[other];
    return "each frame's own transform";
}

static void append_model(const bg_plan *plan, char *text, size_t size) {
    static const char *const backgrounds[] = {[BG_BACKGROUND_FIRST] = "background first",
                                              [BG_BACKGROUND_LAST] = "background last",
                                              [BG_NO_BACKGROUND] = "no background"};
    static const char *const activations[] = {
        [BG_SIGMOID] = "sigmoid", [BG_SOFTMAX] = "softmax", [BG_NO_ACTIVATION] = "no activation"};

    const bg_plan_info *info = &plan->info;
    const bg_recipe *recipe = info->recipe;
    const bool exported = recipe && recipe->is_export && !bg_recipe_named(recipe->name)->is_export;
    bg_append(text, size, "%s%s: %u class%s, %s, %s", recipe ? recipe->name : "custom priors",
              exported ? " (stock export)" : "", info->classes, info->classes == 1 ? "" : "es",
              backgrounds[plan->config.background], activations[info->activation]);

    if (recipe && plan->config.bins != recipe->bins)
        bg_append(text, size, ", %u bins", plan->config.bins);
    if (plan->config.coding == BG_CODING_DECODED_CORNERS)
        bg_append(text, size, ", corners");
    if (info->extras.kind == BG_KEYPOINTS)
        bg_append(text, size, ", %u keypoints", info->extras.keypoints);
    if (info->extras.kind == BG_MASKS)
        bg_append(text, size, ", masks of %ux%u", info->extras.mask_width,
                  info->extras.mask_height);
    if (plan->reading && plan->reading->own_priors)
        bg_append(text, size, ", the archive's anchors");
}

static void append_unused(const bg_plan *plan, char *text, size_t size) {
    const bg_outputs outputs = bg_outputs_of(&plan->given->config);
    const char *before = "; unused: ";
    for (uint32_t i = 0; plan->reading && i < outputs.count; i++) {
        const bg_array *array = &outputs.arrays[i];
        if (array->axes < 2 || bg_array_is_companion(array) ||
            bg_match_uses(&plan->reading->match, i))
            continue;
        bg_append(text, size, "%s%s", before, bg_outputs_label(outputs, array).text);
        before = ", ";
    }
}

void bg_reading_describe(const bg_plan *plan, const bg_frame *frame, const bg_evidence *evidence,
                         char *text, size_t size) {
    if (!text || size == 0)
        return;
    *text = '\0';
    if (!plan)
        return;

    const bg_config *config = &plan->config;
    bg_append(text, size, "Read as ");
    if (plan->info.level_count > 0)
        append_model(plan, text, size);
    else
        bg_append(text, size, "saved, with no recipe: %u array%s", config->array_count,
                  config->array_count == 1 ? "" : "s");

    bg_append(text, size, ", %s", resize_name(plan, frame));
    if (config->input_width)
        bg_append(text, size, " to %ux%u", config->input_width, config->input_height);
    if (evidence && !evidence->shown && plan->info.level_count > 0)
        bg_append(text, size, "; untested, %s",
                  config->as_given ? "as given"
                                   : "for want of neighbouring cells that see an object");
    append_unused(plan, text, size);
}
