#include "check/reading.h"

#include "kernels/model/geometry.h"

/* Whether the frame's boxes map back as under that resize, to within a pixel of the input. */
static gboolean is_resized_by(const bg_config *config, const bg_frame *frame) {
    const bg_transform own = frame->transform;
    const bg_transform usual = bg_transform_of(config, frame->image_width, frame->image_height);
    const double pixel = config->input_width ? 1 : 1e-3;
    return fabsf(own.factor_x - usual.factor_x) * (double)frame->image_width <= pixel &&
           fabsf(own.factor_y - usual.factor_y) * (double)frame->image_height <= pixel &&
           fabsf(own.pad_x - usual.pad_x) <= pixel && fabsf(own.pad_y - usual.pad_y) <= pixel;
}

static gboolean all_resized_by(const fixture *frames, bg_resize resize) {
    bg_config config = *bg_plan_describe(frames->plan)->config;
    const gboolean is_default = resize == config.resize;
    config.resize = resize;
    for (guint i = 0; i < frames->frames->len; i++) {
        const bg_frame *frame = &((const fixture_frame *)frames->frames->pdata[i])->frame;
        if (frame->transform.factor_x == 0 ? !is_default : !is_resized_by(&config, frame))
            return FALSE;
    }
    return TRUE;
}

/* An archive's own transform wins over the recipe's resize, so the frames are asked. */
static const char *resize_name(const fixture *frames) {
    const bg_resize usual = bg_plan_describe(frames->plan)->config->resize;
    if (all_resized_by(frames, usual))
        return options_word(OPT_RESIZE, (int)usual - 1);

    for (bg_resize other = BG_STRETCH; other <= BG_CROP; other++)
        if (all_resized_by(frames, other))
            return options_word(OPT_RESIZE, (int)other - 1);
    return "each frame's own transform";
}

static void append_model(GString *line, const bg_plan_info *info) {
    static const char *const backgrounds[] = {[BG_BACKGROUND_FIRST] = "background first",
                                              [BG_BACKGROUND_LAST] = "background last",
                                              [BG_NO_BACKGROUND] = "no background"};
    static const char *const activations[] = {
        [BG_SIGMOID] = "sigmoid", [BG_SOFTMAX] = "softmax", [BG_NO_ACTIVATION] = "no activation"};

    const gboolean exported = info->recipe && info->recipe->is_export;
    g_string_append_printf(
        line, "%s%s: %u class%s, %s, %s", info->recipe ? info->recipe->name : "custom priors",
        exported ? " (stock export)" : "", info->classes, info->classes == 1 ? "" : "es",
        backgrounds[info->config->background], activations[info->activation]);
}

char *reading_describe(const fixture *frames) {
    const bg_plan_info *info = bg_plan_describe(frames->plan);
    const bg_config *config = info->config;
    GString *line = g_string_new("Read as ");
    if (info->level_count > 0)
        append_model(line, info);
    else
        g_string_append_printf(line, "saved, with no recipe: %u array%s", config->array_count,
                               config->array_count == 1 ? "" : "s");

    if (frames->own_priors)
        g_string_append(line, ", the archive's anchors");
    g_string_append_printf(line, ", %s", resize_name(frames));
    if (config->input_width)
        g_string_append_printf(line, " to %ux%u", config->input_width, config->input_height);
    return g_string_free(line, FALSE);
}
