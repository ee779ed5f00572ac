/* From the model's input back to the source image. */
#ifndef BOXGATE_KERNELS_MODEL_GEOMETRY_H
#define BOXGATE_KERNELS_MODEL_GEOMETRY_H

#include "kernels/numeric.h"

#include <boxgate/decode.h>

/* fraction of the source = fraction of the input * scale + offset. A stretch has scales of one and
 * offsets of zero, which change no bit. All four are finite, and the scales positive. */
typedef struct {
    float scale_y, scale_x, offset_y, offset_x;
} bg_mapping;

BG_INLINE bool bg_is_image_size(uint64_t width, uint64_t height) {
    return width >= 1 && width <= BG_MAX_IMAGE_SIDE && height >= 1 && height <= BG_MAX_IMAGE_SIDE;
}

/* The transform that a settled configuration's `resize` gives for an image of this size. */
bg_transform bg_transform_of(const bg_config *config, uint32_t image_width, uint32_t image_height);

/* Whether the frame has an image size within the limit. */
bg_status bg_image_check(const bg_frame *frame, bg_error *error);

/* The mapping of a frame: by its own transform, or else by the configuration's `resize`. */
bg_status bg_mapping_of(const bg_config *config, const bg_frame *frame, bg_mapping *mapping,
                        bg_error *error);

/* A box that has been kept, in the source image and clipped to it. */
BG_INLINE bg_corners bg_to_source(const bg_mapping *mapping, bg_corners box) {
    return (bg_corners){bg_clip_unit(box.ymin * mapping->scale_y + mapping->offset_y),
                        bg_clip_unit(box.xmin * mapping->scale_x + mapping->offset_x),
                        bg_clip_unit(box.ymax * mapping->scale_y + mapping->offset_y),
                        bg_clip_unit(box.xmax * mapping->scale_x + mapping->offset_x)};
}

/* A corner in 0..1 to its nearest pixel. The sum is positive, so truncating it rounds down. */
BG_INLINE int32_t bg_to_pixel(float corner, uint32_t side) {
    return (int32_t)(corner * (float)side + 0.5f);
}

BG_INLINE bg_box bg_to_pixels(bg_corners box, uint32_t width, uint32_t height) {
    const int32_t x = bg_to_pixel(box.xmin, width), y = bg_to_pixel(box.ymin, height);
    return (bg_box){x, y, bg_to_pixel(box.xmax, width) - x, bg_to_pixel(box.ymax, height) - y};
}

#endif
