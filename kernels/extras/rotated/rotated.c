/* Rotated boxes on their way into NMS, and out to the source image. */
#include "kernels/extras/rotated/rotated.h"

#include "kernels/fail.h"

/* Source pixels for each pixel of the input. */
static float zoom(float scale, uint32_t image, uint32_t input) {
    return scale * (float)image / (float)input;
}

bg_status bg_rotated_check(const bg_extras_work *work, bg_error *error) {
    const bg_config *config = &work->plan->config;
    const bg_frame *frame = work->input->frame;
    bg_status status = bg_image_check(frame, error);
    if (status != BG_OK)
        return status;

    /* A letterbox rounds the image's sides to whole pixels of the input. */
    const bg_mapping *map = &work->input->mapping;
    const float across = 1 / zoom(map->scale_x, frame->image_width, config->input_width);
    const float down = 1 / zoom(map->scale_y, frame->image_height, config->input_height);
    if (!(fabsf(across - down) * (float)BG_MIN(frame->image_width, frame->image_height) <= 1))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "the image was resized by %.4g across and %.4g down, so a rotated box would "
                       "be no rectangle in it; letterbox the image",
                       (double)across, (double)down);
    return BG_OK;
}

uint32_t bg_rotated_survivors(bg_extras_work *work, const bg_anchored_box *boxes, uint32_t count) {
    const bg_extras_kernel *kernel = work->plan->extras.kernel;
    const bool has_nms = work->plan->config.nms != BG_NMS_NONE;
    bg_rotated turned[BG_TURNED_AT_ONCE];
    kernel->turn(work, boxes, count, turned);

    uint32_t survivors = 0;
    for (uint32_t i = 0; i < count; i++)
        if (bg_is_usable(&turned[i]))
            survivors |=
                (uint32_t) !(has_nms && kernel->meet_rivals(work, &turned[i], boxes[i].group)) << i;
    return survivors;
}

static void write_box(const bg_extras_work *work, const bg_rotated *box, bg_detections *out,
                      uint32_t k) {
    const bg_config *config = &work->plan->config;
    const bg_mapping *map = &work->input->mapping;
    const uint32_t width = work->input->frame->image_width,
                   height = work->input->frame->image_height;
    const float across = zoom(map->scale_x, width, config->input_width);
    const float down = zoom(map->scale_y, height, config->input_height);
    const bg_rotated_box source = {box->cx * across + map->offset_x * (float)width,
                                   box->cy * down + map->offset_y * (float)height, box->w * across,
                                   box->h * across, box->angle};
    if (out->rotated)
        out->rotated[k] = source;

    const float cos = fabsf(box->cos), sin = fabsf(box->sin);
    const bg_span x = bg_span_around(source.cx, source.w * cos + source.h * sin);
    const bg_span y = bg_span_around(source.cy, source.w * sin + source.h * cos);
    const bg_corners around = {
        bg_clip_unit(y.low / (float)height), bg_clip_unit(x.low / (float)width),
        bg_clip_unit(y.high / (float)height), bg_clip_unit(x.high / (float)width)};
    if (out->corners)
        out->corners[k] = around;
    if (out->boxes)
        out->boxes[k] = bg_to_pixels(around, width, height);
}

void bg_rotated_write(const bg_extras_work *work, bg_detections *out) {
    for (uint32_t first = 0; first < out->count; first += BG_TURNED_AT_ONCE) {
        const uint32_t count = BG_MIN(out->count - first, BG_TURNED_AT_ONCE);
        bg_rotated turned[BG_TURNED_AT_ONCE];
        work->plan->extras.kernel->turn(work, work->kept + first, count, turned);
        for (uint32_t i = 0; i < count; i++)
            write_box(work, &turned[i], out, first + i);
    }
}
