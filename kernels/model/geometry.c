#include "kernels/model/geometry.h"

#include "kernels/fail.h"

/* A side that covers the input to within this share was stretched, and only rounding says not. */
#define STRETCH_TOLERANCE 1e-5

typedef struct {
    double width, height;
} extent;

static extent input_of(const bg_config *config) {
    return config->input_width ? (extent){config->input_width, config->input_height}
                               : (extent){1, 1};
}

/* What a centred resize adds before the image on one axis; a crop's is negative. */
static float centring_pad(const bg_config *config, double input, double scaled) {
    if (config->input_width == 0)
        return (float)((input - scaled) / 2);

    /* Preprocessing works in whole pixels. A tie goes to the even one, as in Python's round(). */
    return (float)trunc((input - rint(scaled)) / 2) + 0.0f;
}

bg_transform bg_transform_of(const bg_config *config, uint32_t image_width, uint32_t image_height) {
    const extent input = input_of(config);
    const double across = input.width / image_width, down = input.height / image_height;
    if (config->resize == BG_STRETCH)
        return (bg_transform){(float)across, (float)down, 0, 0};

    const double factor = config->resize == BG_CROP ? BG_MAX(across, down) : BG_MIN(across, down);
    bg_transform transform = {(float)factor, (float)factor, 0, 0};
    if (config->resize != BG_LETTERBOX_TOP_LEFT) {
        transform.pad_x = centring_pad(config, input.width, image_width * factor);
        transform.pad_y = centring_pad(config, input.height, image_height * factor);
    }
    return transform;
}

/* Returns false if the axis has no mapping that floats can hold. */
static bool map_axis(double input, uint32_t image, float factor, float pad, float *scale,
                     float *offset) {
    const double covered = (double)factor * image;
    if (pad == 0 && fabs(covered - input) <= STRETCH_TOLERANCE * input)
        return true;

    *scale = (float)(input / covered);
    *offset = (float)(-pad / covered);
    return *scale > 0 && isfinite(*scale) && isfinite(*offset);
}

bg_status bg_image_check(const bg_frame *frame, bg_error *error) {
    if (!bg_is_image_size(frame->image_width, frame->image_height))
        return BG_FAIL(error, BG_ERROR_LIMIT, "the image is %ux%u, but its sides must be 1 to %d",
                       frame->image_width, frame->image_height, BG_MAX_IMAGE_SIDE);
    return BG_OK;
}

bg_status bg_mapping_of(const bg_config *config, const bg_frame *frame, bg_mapping *mapping,
                        bg_error *error) {
    *mapping = (bg_mapping){.scale_y = 1, .scale_x = 1};
    bg_transform t = frame->transform;
    const bool given = t.factor_x != 0 || t.factor_y != 0 || t.pad_x != 0 || t.pad_y != 0;
    if (!given && config->resize == BG_STRETCH)
        return BG_OK;

    bg_status status = bg_image_check(frame, error);
    if (status != BG_OK)
        return status;
    if (!given)
        t = bg_transform_of(config, frame->image_width, frame->image_height);

    const extent input = input_of(config);
    if (!map_axis(input.width, frame->image_width, t.factor_x, t.pad_x, &mapping->scale_x,
                  &mapping->offset_x) ||
        !map_axis(input.height, frame->image_height, t.factor_y, t.pad_y, &mapping->scale_y,
                  &mapping->offset_y))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "the frame's transform has factors %g, %g and pads %g, %g; factors are "
                       "positive, and all are finite",
                       (double)t.factor_x, (double)t.factor_y, (double)t.pad_x, (double)t.pad_y);
    return BG_OK;
}
