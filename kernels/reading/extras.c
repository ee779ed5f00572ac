#include "kernels/reading/extras.h"

#include "kernels/fail.h"
#include "kernels/reading/tried.h"

/* The first array that is named as that head, or NULL. */
static const bg_array *named_as(const bg_config *config, bg_head head) {
    for (const bg_array *array = config->arrays; array < config->arrays + config->array_count;
         array++)
        if (bg_array_is_tensor(array) && array->axes >= 2 && bg_head_hinted(array) == (int)head)
            return array;
    return NULL;
}

static const char *problem_of(const bg_config *config, bg_extra_kind kind) {
    const bool has_values = named_as(config, BG_EXTRA),
               has_prototype = named_as(config, BG_PROTOTYPE);
    if (kind == BG_ROTATED)
        return "rotated boxes need an angle at each level, with one channel";
    if (kind == BG_KEYPOINTS && config->extra_values > 0)
        return "the keypoints need a kpt at each level, with the P x D channels of " BG_OPTION(
            "keypoints");
    if (kind == BG_KEYPOINTS)
        return "keypoints need a kpt at each level, with as many channels in each";
    if (has_values && !has_prototype)
        return "masks need a prototype, but there is no proto";
    return "masks need one proto, and a coef at each level with as many channels as that";
}

/* `detector` is the recipe that is advised for boxes alone, or NULL. */
static bg_status refuse(const bg_config *config, bg_extra_kind kind, const bg_recipe *detector,
                        bg_status status, bg_error *error) {
    char remedy[120] = "";
    if (kind == BG_ROTATED)
        bg_append(remedy, sizeof remedy, "Without their angles, rotated boxes are wrong.");
    else if (detector)
        bg_append(remedy, sizeof remedy, "For boxes alone, give:" BG_ADVICE BG_OPTION("recipe %s"),
                  detector->name);
    else
        bg_append(remedy, sizeof remedy, "Check " BG_OPTION("keypoints") ".");
    return bg_refuse_arrays(bg_outputs_of(config), status, problem_of(config, kind), remedy, error);
}

static bool has_sibling(const bg_recipe *detector, bg_extra_kind kind) {
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++)
        if (recipe->extra == kind && strcmp(bg_recipe_detector(recipe)->name, detector->name) == 0)
            return true;
    return false;
}

bg_status bg_check_unused_extras(const bg_config *config, const bg_recipe *chosen,
                                 bg_error *error) {
    const bg_array *values = named_as(config, BG_EXTRA);
    if (!chosen || chosen->extra || config->as_given ||
        (!values && !named_as(config, BG_PROTOTYPE)))
        return BG_OK;

    const bg_extra_kind kind = values ? bg_extra_hinted(values) : BG_MASKS;
    const bool wants_boxes = config->recipe || config->boxes_alone || config->classes > 0;
    if (kind != BG_ROTATED && (wants_boxes || !has_sibling(chosen, kind)))
        return BG_OK;
    return refuse(config, kind, chosen, BG_ERROR_READING, error);
}

/* Without a sample, it is enough that there is a plan. */
static bool can_be_read(const bg_config *config) {
    const bg_tried tried = bg_try_config(config, &(bg_frame){.arrays = config->arrays});
    const bool can = tried.plan && tried.standing != BG_FAILS;
    bg_plan_destroy(tried.plan);
    return can;
}

bool bg_explain_missing_extras(const bg_config *config, bg_error *error) {
    const bg_recipe *named = bg_recipe_named(config->recipe);
    if (!named || !named->extra)
        return false;

    bg_config plain = *config;
    plain.recipe = bg_recipe_detector(named)->name;
    plain.extra_values = plain.point_values = 0;
    if (!can_be_read(&plain))
        return false;

    /* Advice adds options, and cannot take the keypoints away. */
    refuse(config, named->extra, config->point_values ? NULL : bg_recipe_detector(named),
           BG_ERROR_SHAPE, error);
    return true;
}
