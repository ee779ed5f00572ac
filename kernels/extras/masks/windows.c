/* Each mask's window, and its place among the caller's pixels. */
#include "kernels/extras/masks/mask.h"
#include "kernels/wire/checks.h"

/* The first pixel that is not before `edge`, which is a fraction of `side` pixels. */
static uint32_t first_pixel(float edge, uint32_t side) {
    const float place = bg_clip_unit(edge) * (float)side;
    const uint32_t below = (uint32_t)place;
    return below + ((float)below < place);
}

static bg_mask_window window_of(const bg_extras_work *work, const bg_masks *masks, bg_corners box) {
    if (masks->grid == BG_AT_SOURCE)
        box = bg_to_source(&work->input->mapping, box);

    const uint32_t left = first_pixel(box.xmin, masks->width),
                   right = first_pixel(box.xmax, masks->width);
    const uint32_t top = first_pixel(box.ymin, masks->height),
                   bottom = first_pixel(box.ymax, masks->height);
    if (left >= right || top >= bottom)
        return (bg_mask_window){0};
    return (bg_mask_window){left, top, right - left, bottom - top, 0};
}

/* The inverse of one axis of a bg_mapping. */
static bg_mask_axis axis_of(float scale, float offset, uint32_t pixels, uint32_t cells) {
    const double step = cells / ((double)scale * pixels);
    const double origin = 0.5 * step - (double)offset / scale * cells - 0.5;
    return (bg_mask_axis){(float)step, (float)origin, (int32_t)cells - 1};
}

/* Sets the cells that some pixels blend, on one axis. */
static void find_cells(bg_mask_axis axis, uint32_t pixel, uint32_t pixels, uint32_t *cell,
                       uint32_t *cells) {
    const int32_t last = (int32_t)bg_place_on(axis, pixel + pixels - 1) + 1;
    *cell = (uint32_t)bg_place_on(axis, pixel);
    *cells = (uint32_t)BG_MIN(last, axis.last) + 1 - *cell;
}

static void draw_masks(const bg_extras_work *work, const bg_masks *masks, uint32_t count) {
    const bg_extras *extras = &work->plan->info.extras;
    const bg_mapping *map = &work->input->mapping;
    bg_mask_job job = {
        .grid = masks->grid,
        .x = axis_of(map->scale_x, map->offset_x, masks->width, extras->mask_width),
        .y = axis_of(map->scale_y, map->offset_y, masks->height, extras->mask_height)};

    for (uint32_t k = 0; k < count; k++) {
        job.anchor = work->kept[k].anchor;
        job.cells = job.window = masks->windows[k];
        if (job.window.width == 0)
            continue;

        if (job.grid == BG_AT_SOURCE) {
            find_cells(job.x, job.window.x, job.window.width, &job.cells.x, &job.cells.width);
            find_cells(job.y, job.window.y, job.window.height, &job.cells.y, &job.cells.height);
        }
        work->plan->extras.kernel->draw_mask(work, &job, masks->pixels + job.window.offset);
    }
}

static bool is_of_detections(const bg_extras_work *work, const bg_detections *out) {
    if (*work->kept_count != out->count ||
        out->count > BG_MIN(work->plan->info.top_k, out->capacity))
        return false;
    for (uint32_t k = 0; k < out->count; k++)
        if (work->kept[k].anchor >= work->plan->info.anchors)
            return false;
    return true;
}

static bg_status check_request(const bg_extras_work *work, const bg_detections *out,
                               bg_error *error) {
    const bg_masks *masks = out ? out->masks : NULL;
    if (!work->plan->prototype)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "the model has no masks");
    if (!masks || !masks->windows || (!masks->pixels && masks->capacity > 0) ||
        masks->grid > BG_AT_PROTOTYPE)
        return BG_FAIL(error, BG_ERROR_ARGUMENT, "masks need a grid, windows and pixels");
    if (!is_of_detections(work, out))
        return BG_FAIL(error, BG_ERROR_ARGUMENT,
                       "masks need the workspace and the detections as decoding left them");
    return masks->grid == BG_AT_SOURCE ? bg_image_check(work->input->frame, error) : BG_OK;
}

bg_status bg_masks_decode(const bg_extras_work *work, const bg_detections *out, bg_error *error) {
    const bg_status status = check_request(work, out, error);
    if (status != BG_OK)
        return status;

    bg_masks *masks = out->masks;
    const bg_frame *frame = work->input->frame;
    const bool at_source = masks->grid == BG_AT_SOURCE;
    masks->width = at_source ? frame->image_width : work->plan->info.extras.mask_width;
    masks->height = at_source ? frame->image_height : work->plan->info.extras.mask_height;

    uint64_t size = 0;
    for (uint32_t k = 0; k < out->count; k++) {
        bg_mask_window *window = &masks->windows[k];
        *window = window_of(work, masks, work->kept[k].corners);
        window->offset = (size_t)size;
        size += (uint64_t)window->width * window->height;
    }
    masks->size = (size_t)BG_MIN(size, SIZE_MAX);
    if (size > masks->capacity)
        return bg_refuse_pixels(masks, error);

    draw_masks(work, masks, out->count);
    return BG_OK;
}
