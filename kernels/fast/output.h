/* The kept boxes, in the forms that the caller asked for. */
#ifndef BOXGATE_KERNELS_FAST_OUTPUT_H
#define BOXGATE_KERNELS_FAST_OUTPUT_H

#include "kernels/fast/tickets.h"

typedef float four_floats __attribute__((vector_size(16)));
typedef int32_t four_ints __attribute__((vector_size(16)));

/* From ymin, xmin, ymax and xmax to x, y, w and h. */
BG_INLINE four_ints in_pixels(four_floats corners, float width, float height) {
    four_ints at = __builtin_convertvector(
        corners * (four_floats){height, width, height, width} + 0.5f, four_ints);
    at = __builtin_shufflevector(at, at, 1, 0, 3, 2);
    return at - __builtin_shufflevector(at, (four_ints){0}, 4, 5, 0, 1);
}

static void write_detections(const work *w) {
    const bg_detections out = *w->out;
    const float width = (float)w->input->frame->image_width;
    const float height = (float)w->input->frame->image_height;
    for (uint32_t k = 0; k < out.count; k++) {
        const kept_box *box = &w->kept[k];
        out.scores[k] = ticket_score(box->ticket);
        out.classes[k] = (int32_t)ticket_class(w->names, box->ticket);
        const bg_corners mapped = bg_to_source(
            &w->input->mapping, (bg_corners){box->ymin, box->xmin, box->ymax, box->xmax});
        const four_floats corners = {mapped.ymin, mapped.xmin, mapped.ymax, mapped.xmax};
        if (out.corners)
            memcpy(&out.corners[k], &corners, sizeof corners);
        if (out.boxes) {
            const four_ints pixels = in_pixels(corners, width, height);
            memcpy(&out.boxes[k], &pixels, sizeof pixels);
        }
    }
}

#endif
