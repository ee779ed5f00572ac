/* The kept boxes, in the source image and in the forms that the caller asked for. */
#ifndef BOXGATE_KERNELS_BOXES_OUTPUT_TMPL_H
#define BOXGATE_KERNELS_BOXES_OUTPUT_TMPL_H

#include "kernels/extras/extras.h"
#include "kernels/ranking/keys_tmpl.h"

/* A box's ymin, xmin, ymax and xmax. */
typedef float corner_floats __attribute__((vector_size(16)));
typedef int32_t corner_ints __attribute__((vector_size(16)));

/* bg_to_source(), on the four corners at once. */
BG_INLINE corner_floats in_source(const bg_corners *box, corner_floats scale,
                                  corner_floats offset) {
    corner_floats corners;
    memcpy(&corners, box, sizeof corners);
    corners = corners * scale + offset;

    const corner_floats ones = {1, 1, 1, 1};
    const corner_ints inside = (corners > 0) & (corners < 1);
    return (corner_floats)(((corner_ints)corners & inside) | ((corner_ints)ones & (corners >= 1)));
}

/* bg_to_pixel() on the four corners, and then x, y, w and h. */
BG_INLINE corner_ints in_pixels(corner_floats corners, corner_floats sides) {
    corner_ints pixels = __builtin_convertvector(corners * sides + 0.5f, corner_ints);
    pixels = __builtin_shufflevector(pixels, pixels, 1, 0, 3, 2);
    return pixels - __builtin_shufflevector(pixels, (corner_ints){0}, 4, 5, 0, 1);
}

BG_INLINE bg_anchored_box anchored(const bg_kept_box *box, unsigned rotation) {
    return (bg_anchored_box){box->corners, anchor_of_id(id_of_key(box->key, rotation)), box->group};
}

BG_INLINE void write_detections(const bg_work *work, bg_detections *detections) {
    const bg_mapping *map = &work->input->mapping;
    const corner_floats scale = {map->scale_y, map->scale_x, map->scale_y, map->scale_x};
    const corner_floats offset = {map->offset_y, map->offset_x, map->offset_y, map->offset_x};
    const float height = (float)work->input->frame->image_height;
    const float width = (float)work->input->frame->image_width;
    const unsigned rotation = id_rotation(work);

    detections->count = work->kept_count;
    const bg_detections out = *detections;
    const bg_kept_box *kept = work->kept;

    for (size_t k = 0; k < out.count; k++) {
        out.scores[k] = score_of_key(kept[k].key);
        out.classes[k] = (int32_t)class_of_id(id_of_key(kept[k].key, rotation));

        const corner_floats corners = in_source(&kept[k].corners, scale, offset);
        if (out.corners)
            memcpy(&out.corners[k], &corners, sizeof corners);
        if (out.boxes) {
            const corner_ints box =
                in_pixels(corners, (corner_floats){height, width, height, width});
            memcpy(&out.boxes[k], &box, sizeof box);
        }
    }

    for (size_t k = 0; out.anchors && k < out.count; k++)
        out.anchors[k] = anchor_of_id(id_of_key(kept[k].key, rotation));

    const bg_extras_work *extras = work->input->extras;
    for (size_t k = 0; extras && k < out.count; k++)
        extras->kept[k] = anchored(&kept[k], rotation);
}

#endif
