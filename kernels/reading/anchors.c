/* A model with anchor boxes may come with its own. YOLOv5 keeps them in strides, and lists them in
 * pixels; only a side longer than the coarsest stride shows which these are. */
#include "kernels/fail.h"
#include "kernels/reading/reading.h"

#include <stdlib.h>

/* Whether `sides`, in pixels or with `in_strides` in those of each level, are the model's. */
static bool are_anchors_of(const bg_config *model, const float *sides, bool in_strides) {
    const size_t count = 2 * (size_t)model->anchor_size_count;
    for (size_t i = 0; i < count; i++) {
        const float unit = in_strides ? bg_stride_of_anchor_side(model, i) : 1;
        if (!(fabsf(sides[i] * unit - model->anchor_sizes[i]) <= 0.1f))
            return false;
    }
    return true;
}

static bg_status check_pixels(const bg_config *model, const char *name, const float *sides,
                              bg_error *error) {
    float longest = 0;
    for (size_t i = 0; i < 2 * (size_t)model->anchor_size_count; i++) {
        if (!(sides[i] > 0 && sides[i] <= BG_MAX_IMAGE_SIDE))
            return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%s' has a side of %g, not 0 to %d pixels",
                           name, (double)sides[i], BG_MAX_IMAGE_SIDE);
        longest = BG_MAX(longest, sides[i]);
    }
    if (longest <= (float)model->levels[model->level_count - 1].stride)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "its '%s' are not the recipe's, and may be in strides or in pixels; give "
                       "them in pixels with " BG_OPTION("anchors"),
                       name);
    return BG_OK;
}

static const bg_array *find_anchors(bg_outputs outputs) {
    const bg_array *in_pixels = bg_outputs_find(outputs, "anchor_grid");
    return in_pixels ? in_pixels : bg_outputs_find(outputs, "anchors");
}

bg_status bg_own_anchors(bg_outputs outputs, const bg_config *model, float **sides,
                         bg_error *error) {
    const bg_array *own = find_anchors(outputs);
    const size_t count = 2 * (size_t)model->anchor_size_count;
    *sides = NULL;
    if (!own || bg_array_count(own) != count)
        return BG_OK;

    bg_status status = bg_array_need_data(own, error);
    if (status != BG_OK)
        return status;
    float *read = calloc(count, sizeof *read);
    if (!read)
        return bg_out_of_memory(error);

    bg_array_read(own, 0, 1, count, read);
    const bool are_others =
        !are_anchors_of(model, read, false) && !are_anchors_of(model, read, true);
    status = are_others ? check_pixels(model, own->name, read, error) : BG_OK;
    if (are_others && status == BG_OK)
        *sides = read;
    else
        free(read);
    return status;
}
