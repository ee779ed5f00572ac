/* Saying why arrays are not read as heads, and what to do about it. */
#include "kernels/reading/matches.h"

#include "kernels/fail.h"

#include <stdio.h>

#define DUMP_THE_HEADS                                                                             \
    "Dump the raw heads in its place: the outputs of the last box and class convolutions, before " \
    "any decoding."
#define OR_NO_RECIPE " With a decoder of your own, give " BG_OPTION("recipe none") "."

bg_status bg_refuse_arrays(bg_outputs outputs, bg_status status, const char *problem,
                           const char *remedy, bg_error *error) {
    enum { ROOM = 500 };
    char seen[ROOM + 160] = "";
    uint32_t left_out = 0;
    for (const bg_array *array = outputs.arrays; array < outputs.arrays + outputs.count; array++) {
        if (!bg_array_is_tensor(array))
            continue;
        left_out += strlen(seen) > ROOM;
        if (left_out > 0)
            continue;
        bg_append(seen, sizeof seen, "%s", *seen ? ", " : "");
        bg_outputs_describe(outputs, array, seen, sizeof seen);
    }
    if (left_out > 0)
        bg_append(seen, sizeof seen, " and %u more", left_out);
    return BG_FAIL(error, status, "%s. It has %s. %s", problem, *seen ? seen : "no tensors",
                   remedy);
}

/* The extent of the axis that is `back` from the last; 1 if there is none. */
static size_t extent_from_end(const bg_array *array, uint32_t back) {
    return back < array->axes ? array->shape[array->axes - 1 - back] : 1;
}

/* Rows of corners, score and class, as YOLO26 and Caffe give them; or TensorFlow's boxes beside a
 * list each of scores and classes. YOLO26's may go on with an angle, coefficients or keypoints. */
static bool holds_detections(bg_outputs outputs, const bg_array *array) {
    enum { YOLO26_ROWS = 300, WITH_COEFFICIENTS = 6 + 32, WITH_KEYPOINTS = 6 + 51 };
    const size_t columns = extent_from_end(array, 0), rows = extent_from_end(array, 1);
    if (array->axes < 2 || (array->axes > 3 && extent_from_end(array, 2) != 1))
        return false;
    if (rows == YOLO26_ROWS && (columns == WITH_COEFFICIENTS || columns == WITH_KEYPOINTS))
        return true;

    uint32_t tensors = 0, lists = 0;
    for (const bg_array *other = outputs.arrays; other < outputs.arrays + outputs.count; other++) {
        tensors += bg_array_is_tensor(other) && other->axes >= 2;
        lists += bg_array_is_tensor(other) && other->axes < array->axes &&
                 extent_from_end(other, 0) == rows &&
                 bg_array_count(other) * 4 == bg_array_count(array);
    }
    return columns == 4 ? lists >= 2 : (columns == 6 || columns == 7) && tensors == 1;
}

/* A [N, 4] or [4, N] beside another array with as many anchors. */
static bool is_joined_boxes(bg_outputs outputs, uint32_t array) {
    for (bg_form form = BG_FORM_NC; form <= BG_FORM_CN; form++) {
        bg_head_view boxes, scores;
        if (!bg_view_as(outputs, array, form, (bg_form_hints){0}, &boxes) || boxes.channels != 4 ||
            boxes.extent[BG_AXIS_FRAME] > 1)
            continue;
        for (uint32_t i = 0; i < outputs.count; i++)
            if (i != array && bg_view_as(outputs, i, form, (bg_form_hints){0}, &scores) &&
                bg_views_share_grid(&boxes, &scores))
                return true;
    }
    return false;
}

static bool has_level(bg_outputs outputs, bg_form form, size_t rows, size_t columns,
                      size_t channels) {
    bg_head_view view;
    for (uint32_t i = 0; i < outputs.count; i++)
        if (bg_view_as(outputs, i, form, (bg_form_hints){0}, &view) && view.channels == channels &&
            view.extent[BG_AXIS_Y] == rows && view.extent[BG_AXIS_X] == columns)
            return true;
    return false;
}

/* Whether the box heads are those of an SSD recipe, but for one. */
static bool lacks_an_ssd_level(bg_outputs outputs, bg_form form) {
    bool lacks = false;
    const bg_recipe *recipe;
    for (size_t i = 0; (recipe = bg_recipe_at(i)); i++) {
        uint32_t present = 0;
        for (uint32_t l = 0; recipe->fixed_grids && l < recipe->level_count; l++)
            present += has_level(outputs, form, recipe->grids[l], recipe->grids[l],
                                 (size_t)4 * recipe->anchors_per_cell[l]);
        if (present == recipe->level_count)
            return false;
        lacks |= recipe->fixed_grids && present + 1 == recipe->level_count;
    }
    return lacks;
}

/* Whether some head is on just two of three grids, each of which has half the rows of the last. */
static bool lacks_a_strided_level(bg_outputs outputs, bg_form form) {
    bool lacks = false;
    bg_head_view view;
    for (uint32_t i = 0; i < outputs.count; i++) {
        if (!bg_view_as(outputs, i, form, (bg_form_hints){0}, &view) || bg_view_cells(&view) < 16)
            continue;
        const size_t rows = view.extent[BG_AXIS_Y], columns = view.extent[BG_AXIS_X];
        const uint32_t coarser =
            has_level(outputs, form, (rows + 1) / 2, (columns + 1) / 2, view.channels) +
            has_level(outputs, form, (rows + 3) / 4, (columns + 3) / 4, view.channels);
        if (coarser == 2)
            return false;
        lacks |= coarser == 1;
    }
    return lacks;
}

static bool lacks_a_level(bg_outputs outputs) {
    for (bg_form form = BG_FORM_HWC; form <= BG_FORM_CHW; form++)
        if (lacks_an_ssd_level(outputs, form) || lacks_a_strided_level(outputs, form))
            return true;
    return false;
}

static bg_status refuse_recipes(const bg_config *config, bool has_joined_boxes, bg_error *error) {
    const bg_outputs outputs = bg_outputs_of(config);
    if (lacks_a_level(outputs))
        return bg_refuse_arrays(outputs, BG_ERROR_SHAPE,
                                "a level is missing, so the shapes fit no recipe",
                                "Save every level.", error);

    char problem[96];
    snprintf(problem, sizeof problem, "the shapes fit no recipe%s%.40s",
             config->recipe ? " named " : "", config->recipe ? config->recipe : "");
    const char *remedy = has_joined_boxes
                             ? "If the boxes are an SSD's offsets, give its " BG_OPTION(
                                   "priors") ". If they are already decoded, dump the raw heads in "
                                             "their place." OR_NO_RECIPE
                             : "For another SSD, give its " BG_OPTION("priors") " with " BG_OPTION(
                                   "loc") " and " BG_OPTION("conf") "." OR_NO_RECIPE;
    return bg_refuse_arrays(outputs, BG_ERROR_SHAPE, problem, remedy, error);
}

bg_status bg_refuse_no_fit(const bg_config *config, size_t priors, bg_error *error) {
    const bg_outputs outputs = bg_outputs_of(config);
    uint32_t joined_boxes = 0;
    const char *misnamed = NULL;
    char problem[160];

    for (uint32_t i = 0; i < outputs.count; i++) {
        const bg_array *array = &outputs.arrays[i];
        if (bg_array_is_tensor(array) && holds_detections(outputs, array))
            return bg_refuse_arrays(outputs, BG_ERROR_SHAPE,
                                    "this output is final detections, with nothing to decode",
                                    DUMP_THE_HEADS, error);
        if (!is_joined_boxes(outputs, i))
            continue;
        if (bg_array_is_named_as_positions(array))
            misnamed = array->name;
        else
            joined_boxes++;
    }

    if (misnamed && joined_boxes == 0) {
        snprintf(problem, sizeof problem,
                 "by its name, '%.80s' holds anchors or decoded boxes, not offsets", misnamed);
        return bg_refuse_arrays(outputs, BG_ERROR_SHAPE, problem,
                                DUMP_THE_HEADS " If it is one, give " BG_AS_GIVEN ".", error);
    }
    if (priors > 0) {
        snprintf(problem, sizeof problem, "no loc and conf are found for the %zu priors", priors);
        return bg_refuse_arrays(
            outputs, BG_ERROR_SHAPE, problem,
            "Check the priors, or name the arrays, level by level, with " BG_OPTION(
                "loc") " and " BG_OPTION("conf") ".",
            error);
    }
    return refuse_recipes(config, joined_boxes > 0, error);
}
