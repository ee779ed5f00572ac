/* What the companions say of the image and of the model's input. */
#include "kernels/extras/rotated/rotated.h"
#include "kernels/fail.h"
#include "kernels/reading/given.h"
#include "kernels/reading/reading.h"

typedef struct {
    double x, y;
} pair;

/* One frame of some arrays. */
typedef struct {
    bg_outputs outputs;
    size_t index, count;
} frame_of;

/* One number for both axes, two, or a row of two for each frame. */
static bg_status read_pair(const bg_array *stored, frame_of frame, pair *value, bg_error *error) {
    const bg_status status = bg_outputs_check((bg_outputs){stored, 1}, error);
    if (status != BG_OK)
        return status;

    const size_t count = bg_array_count(stored);
    const bool each = stored->axes == 2 && stored->shape[0] == frame.count &&
                      stored->shape[1] == 2 && frame.index < frame.count;
    if (!each && count != 1 && count != 2)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "'%s' must be %s, or one such row for each frame",
                       stored->name, strstr(stored->name, "_size") ? "[width, height]" : "[x, y]");
    if (!stored->data)
        return bg_array_need_data(stored, error);

    const size_t first = each ? 2 * frame.index : 0;
    *value = (pair){bg_array_value(stored, first), bg_array_value(stored, first + (count > 1))};
    return BG_OK;
}

static bool is_side(double side) {
    return side >= 1 && side <= BG_MAX_IMAGE_SIDE && side == floor(side);
}

/* Leaves `size` alone if there is no such array. */
static bg_status read_size(const bg_array *stored, frame_of frame, pair *size, bg_error *error) {
    const bg_status status = stored ? read_pair(stored, frame, size, error) : BG_OK;
    if (stored && status == BG_OK && !(is_side(size->x) && is_side(size->y)))
        return BG_FAIL(error, BG_ERROR_LIMIT,
                       "'%s' is %g x %g; sides are whole numbers from 1 to %d", stored->name,
                       size->x, size->y, BG_MAX_IMAGE_SIDE);
    return status;
}

/* NULL too where it is a tensor's shape, whose order of axes is unknown. */
static const bg_array *find_input_size(bg_outputs outputs) {
    const bg_array *stored = bg_outputs_find(outputs, "input_size");
    return stored && stored->axes == 1 && stored->shape[0] > 2 ? NULL : stored;
}

bg_status bg_read_input_size(bg_config *config, bg_error *error) {
    const bg_array *stored = find_input_size(bg_outputs_of(config));
    if (config->input_width || !stored)
        return BG_OK;

    pair size = {0};
    const bg_status status = read_size(stored, (frame_of){.count = stored->shape[0]}, &size, error);
    if (status == BG_OK) {
        config->input_width = (uint32_t)size.x;
        config->input_height = (uint32_t)size.y;
    }
    return status;
}

static bg_status check_input(frame_of frame, pair input, bg_error *error) {
    pair stated = input;
    const bg_status status = read_size(find_input_size(frame.outputs), frame, &stated, error);
    if (status == BG_OK && (stated.x != input.x || stated.y != input.y))
        return BG_FAIL(error, BG_ERROR_INPUT_SIZE,
                       "its input_size is %g x %g, and the first frame's %g x %g; the frames must "
                       "be of one model at one size",
                       stated.x, stated.y, input.x, input.y);
    return status;
}

/* How an image became the input. */
typedef struct {
    pair image, input, factor, pad;
} resizing;

/* Whether the image and its padding fill the input on one axis, and overflow it on neither. */
static bool fills_input(resizing r) {
    const double slack_x = r.input.x - r.image.x * r.factor.x - 2 * r.pad.x;
    const double slack_y = r.input.y - r.image.y * r.factor.y - 2 * r.pad.y;
    return fabs(BG_MIN(slack_x, slack_y)) <= 2;
}

/* Any transform may be meant. But one that fits only once it is turned round is a slip. */
static bg_status check_transform(resizing r, bg_error *error) {
    resizing inverted = r, turned = r;
    inverted.factor = (pair){1 / r.factor.x, 1 / r.factor.y};
    turned.image = (pair){r.image.y, r.image.x};
    if (r.input.x == 0 || fills_input(r))
        return BG_OK;

    if (fills_input(inverted))
        return BG_FAIL(error, BG_ERROR_READING,
                       "'resize_factor' %g looks like its reciprocal; save input pixels for each "
                       "source pixel, or give " BG_OPTION("resize") " or " BG_AS_GIVEN,
                       r.factor.x);
    if (fills_input(turned))
        return BG_FAIL(
            error, BG_ERROR_READING,
            "'image_size' %g x %g fits 'resize_factor' and 'pad' only as [height, width]; "
            "save [width, height], or give " BG_AS_GIVEN,
            r.image.x, r.image.y);
    return BG_OK;
}

/* Sets the frame's transform from the companions, whose own image is r.image. */
static bg_status set_own_transform(const bg_plan *plan, resizing r, bg_frame *frame,
                                   bg_error *error) {
    if (!(r.factor.x >= 1e-6 && r.factor.x <= 1e6 && r.factor.y >= 1e-6 && r.factor.y <= 1e6 &&
          fabs(r.pad.x) <= 1e9 && fabs(r.pad.y) <= 1e9))
        return BG_FAIL(
            error, BG_ERROR_ARGUMENT,
            "'resize_factor' must be positive and 'pad' finite, unlike %g, %g and %g, %g",
            r.factor.x, r.factor.y, r.pad.x, r.pad.y);
    const bg_status status = plan->config.as_given ? BG_OK : check_transform(r, error);
    if (status != BG_OK)
        return status;

    if (r.input.x == 0 && plan->info.level_count > 0) {
        const bool stretched = r.pad.x == 0 && r.pad.y == 0 && r.factor.x != r.factor.y;
        return stretched ? BG_OK
                         : BG_FAIL(error, BG_ERROR_INPUT_SIZE,
                                   "'resize_factor' and 'pad' need the model's input size; save "
                                   "input_size, or give " BG_OPTION(
                                       "input-size WxH") " or " BG_OPTION("resize"));
    }

    /* A size that the caller gave asks for the same picture at another size. */
    frame->transform = (bg_transform){
        .factor_x = (float)(r.factor.x * r.image.x / frame->image_width),
        .factor_y = (float)(r.factor.y * r.image.y / frame->image_height),
        .pad_x = (float)r.pad.x,
        .pad_y = (float)r.pad.y,
    };
    return BG_OK;
}

static bg_status set_image_size(const bg_plan *plan, resizing r, bg_frame *frame, bg_error *error) {
    /* Without an image, boxes stay in the model's own frame. */
    const pair size = r.image.x ? r.image : r.input;
    if (frame->image_width == 0) {
        frame->image_width = (uint32_t)size.x;
        frame->image_height = (uint32_t)size.y;
    }
    if (frame->image_width == 0)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "nothing tells the size of the image; give " BG_OPTION("image-size WxH"));
    return bg_frame_fit(plan, frame, error);
}

static bg_status read_geometry(const bg_plan *plan, const bg_config *given, frame_of from,
                               bg_frame *frame, bg_error *error) {
    const bg_array *factor = bg_outputs_find(from.outputs, "resize_factor");
    const bg_array *pad = bg_outputs_find(from.outputs, "pad");
    const bool has_transform = factor && pad && !given->resize;
    resizing r = {.image = {frame->image_width, frame->image_height},
                  .input = {plan->config.input_width, plan->config.input_height}};

    bg_status status =
        given->input_width || r.input.x == 0 ? BG_OK : check_input(from, r.input, error);
    if (status == BG_OK && (has_transform || frame->image_width == 0))
        status = read_size(bg_outputs_find(from.outputs, "image_size"), from, &r.image, error);
    if (status == BG_OK)
        status = set_image_size(plan, r, frame, error);
    if (status != BG_OK || !has_transform || r.image.x == 0)
        return status;

    status = read_pair(factor, from, &r.factor, error);
    if (status == BG_OK)
        status = read_pair(pad, from, &r.pad, error);
    return status == BG_OK ? set_own_transform(plan, r, frame, error) : status;
}

/* What decoding would refuse. */
static bg_status check_rotated(const bg_plan *plan, const bg_frame *frame, bg_error *error) {
    bg_input input = {.frame = frame};
    const bg_status status = bg_mapping_of(&plan->config, frame, &input.mapping, error);
    return status == BG_OK
               ? bg_rotated_check(&(bg_extras_work){.plan = plan, .input = &input}, error)
               : status;
}

bg_status bg_read_geometry(const bg_plan *plan, const bg_config *given, bg_outputs outputs,
                           uint32_t batch, bg_frame *frame, bg_error *error) {
    const frame_of from = {outputs, frame->batch_index, batch};
    bg_status status = read_geometry(plan, given, from, frame, error);
    if (status == BG_OK && plan->config.extra == BG_ROTATED)
        status = check_rotated(plan, frame, error);
    return bg_respell(status, &plan->config, error);
}

bg_status bg_frame_read_geometry(const bg_plan *plan, bg_frame *frame, bg_error *error) {
    if (!plan || !frame || !plan->reading || !frame->arrays)
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "geometry is read for a plan and a frame of arrays");
    const bg_outputs outputs = {frame->arrays, plan->given->config.array_count};
    return bg_read_geometry(plan, &plan->given->config, outputs, plan->info.batch, frame, error);
}
