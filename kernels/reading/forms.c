#include "kernels/reading/forms.h"

enum {
    FRAME = BG_AXIS_FRAME,
    Y = BG_AXIS_Y,
    X = BG_AXIS_X,
    GROUP = BG_AXIS_GROUP,
    CHANNEL = BG_AXIS_CHANNEL
};

/* The axes of each form, after a batch axis if there is one. */
static const struct {
    uint32_t axes;
    int roles[4];
} forms[BG_FORMS] = {
    [BG_FORM_HWC] = {3, {Y, X, CHANNEL}},
    [BG_FORM_CHW] = {3, {CHANNEL, Y, X}},
    [BG_FORM_AHWC] = {4, {GROUP, Y, X, CHANNEL}},
    [BG_FORM_HWAC] = {4, {Y, X, GROUP, CHANNEL}},
    [BG_FORM_ACHW] = {4, {GROUP, CHANNEL, Y, X}},
    [BG_FORM_BLOCKS] = {4, {GROUP, Y, X, CHANNEL}},
    [BG_FORM_CELLS] = {2, {X, CHANNEL}},
    [BG_FORM_CELLS_LAST] = {2, {CHANNEL, X}},
    [BG_FORM_NC] = {2, {X, CHANNEL}},
    [BG_FORM_CN] = {2, {CHANNEL, X}},
    [BG_FORM_FLAT] = {1, {CHANNEL}},
};

static bool assign_axes(bg_head_view *view, const bg_array *source, const int *roles,
                        uint32_t named) {
    if (source->axes < named || source->axes > named + 1)
        return false;

    const uint32_t batch = source->axes - named;
    for (uint32_t axis = 0; axis < source->axes; axis++) {
        const int role = axis < batch ? FRAME : roles[axis - batch];
        view->extent[role] = source->shape[axis];
        view->stride[role] = bg_array_stride(source, axis);
    }
    return true;
}

/* Joined heads may have a spare axis of extent 1 anywhere after the batch. TensorFlow's boxes are
 * [batch, anchors, 1, 4], and accelerators make every tensor four-dimensional. */
static bool assign_padded_axes(bg_head_view *view, const bg_array *source, const int *roles) {
    const size_t *shape = source->shape;
    if (shape[2] == 1)
        return assign_axes(view, source, (const int[]){roles[0], Y, roles[1]}, 3);
    if (shape[1] == 1)
        return assign_axes(view, source, (const int[]){Y, roles[0], roles[1]}, 3);
    return shape[3] == 1 && assign_axes(view, source, (const int[]){roles[0], roles[1], Y}, 3);
}

/* Makes `count` steps along a new `outer` axis of what the `inner` axis has run over. */
static bool split_axis(bg_head_view *view, int inner, int outer, size_t count) {
    if (count == 0 || view->extent[inner] % count != 0)
        return false;

    view->extent[outer] = count;
    view->extent[inner] /= count;
    view->stride[outer] = view->extent[inner] * view->stride[inner];
    return true;
}

/* The rows of a level that has so many cells; 0 if no level has. */
static size_t rows_of(size_t cells, bg_form_hints hints) {
    if (hints.input_width == 0) {
        const size_t side = (size_t)llround(sqrt((double)cells));
        return side * side == cells ? side : 0;
    }

    for (size_t stride = 4; stride <= 64; stride *= 2) {
        const size_t rows = (hints.input_height + stride - 1) / stride;
        if (rows * ((hints.input_width + stride - 1) / stride) == cells)
            return rows;
    }
    return 0;
}

static bool unflatten(bg_head_view *view, bg_form_hints hints) {
    switch (view->form) {
    case BG_FORM_FLAT:
        return split_axis(view, CHANNEL, X, hints.anchors);
    case BG_FORM_CELLS:
    case BG_FORM_CELLS_LAST:
        return split_axis(view, X, Y, rows_of(view->extent[X], hints));
    default:
        return view->form != BG_FORM_BLOCKS || view->extent[CHANNEL] == BG_BLOCK;
    }
}

bool bg_view_as(bg_outputs outputs, uint32_t array, bg_form form, bg_form_hints hints,
                bg_head_view *view) {
    const bg_array *source = &outputs.arrays[array];
    *view = (bg_head_view){.array = array, .form = form, .extent = {1, 1, 1, 1, 1}};

    /* Without its batch axis, a form with groups would be a batch of plain heads. */
    if (bg_array_count(source) == 0 || (forms[form].axes == 4 && source->axes != 5))
        return false;

    const bool padded = (form == BG_FORM_NC || form == BG_FORM_CN) && source->axes == 4;
    const int *roles = forms[form].roles;
    if (padded ? !assign_padded_axes(view, source, roles)
               : !assign_axes(view, source, roles, forms[form].axes))
        return false;
    if (!unflatten(view, hints))
        return false;

    for (int axis = 0; axis < BG_AXES; axis++)
        view->stride[axis] *= view->extent[axis] > 1;
    view->channels = bg_view_array_channels(view);
    return true;
}

bool bg_views_share_grid(const bg_head_view *a, const bg_head_view *b) {
    return a->extent[X] == b->extent[X] && a->extent[Y] == b->extent[Y] &&
           a->extent[FRAME] == b->extent[FRAME];
}

bool bg_views_are_equal(const bg_head_view *a, const bg_head_view *b) {
    return a->array == b->array && a->first_channel == b->first_channel &&
           a->channels == b->channels && memcmp(a->extent, b->extent, sizeof a->extent) == 0 &&
           memcmp(a->stride, b->stride, sizeof a->stride) == 0;
}

void bg_view_read(const bg_head_view *view, const bg_array *arrays, const bg_codes *codes,
                  size_t frame, size_t cell, float *values) {
    const size_t *stride = view->stride, width = view->extent[X], depth = view->extent[CHANNEL];
    const size_t start =
        frame * stride[FRAME] + cell / width * stride[Y] + cell % width * stride[X];

    for (size_t done = 0; done < view->channels;) {
        const size_t channel = view->first_channel + done, in_group = channel % depth;
        const size_t run = BG_MIN(view->channels - done, depth - in_group);
        bg_array_read(&arrays[view->array],
                      start + channel / depth * stride[GROUP] + in_group * stride[CHANNEL],
                      stride[CHANNEL], run, values + done);
        done += run;
    }
    bg_codes_apply(codes, view->first_channel, view->channels, values);
}
