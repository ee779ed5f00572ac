/* The extras as a plain reading of docs/recipes.md: the oracle for every fast step. */
#include "kernels/extras/keypoints/point.h"
#include "kernels/extras/masks/mask.h"
#include "kernels/extras/rotated/rotated.h"
#include "kernels/extras/values.h"

static float real_value(const bg_channels *from, uint32_t n) {
    return bg_tensor_real(from->tensor, from->data, from->cell / from->tensor->width,
                          from->cell % from->tensor->width, from->first + n * from->step);
}

static void find_keypoints(const bg_extras_work *work, uint32_t count, bg_keypoint *points) {
    const bg_config *config = &work->plan->config;
    const bool has_logits = config->point_coding != BG_POINTS_DECODED;
    for (uint32_t k = 0; k < count; k++) {
        const bg_channels values = bg_extra_channels(work, work->kept[k].anchor);
        const bg_point_coder to = bg_point_coder_of(work, work->kept[k].anchor);
        for (uint32_t n = 0; n < values.count; n += config->point_values)
            *points++ = (bg_keypoint){
                bg_point_place(real_value(&values, n), to.x.scale, to.x.offset, to.x.side),
                bg_point_place(real_value(&values, n + 1), to.y.scale, to.y.offset, to.y.side),
                config->point_values == 2
                    ? 1
                    : bg_point_visibility(real_value(&values, n + 2), has_logits)};
    }
}

static void turn(const bg_extras_work *work, const bg_anchored_box *boxes, uint32_t count,
                 bg_rotated *turned) {
    const bool is_logit = work->plan->config.angle_coding == BG_ANGLE_SIGMOID;
    for (uint32_t i = 0; i < count; i++) {
        const bg_channels values = bg_extra_channels(work, boxes[i].anchor);
        const float angle = bg_angle_of(real_value(&values, 0), is_logit);
        turned[i] = bg_turned(bg_unturned_of(work->plan, &boxes[i]), angle, bg_wave(angle, true),
                              bg_wave(angle, false));
    }
}

static bool meet_rivals(bg_extras_work *work, const bg_rotated *box, int32_t group) {
    const double least = bg_least_likeness(work->plan->config.iou_threshold);
    bool suppressed = false;
    for (uint32_t i = 0; i < work->rival_count && !suppressed; i++)
        suppressed =
            work->rivals[i].group == group && bg_rotated_overlap(box, &work->rivals[i].box, least);

    work->rivals[work->rival_count++] = (bg_rival){.box = *box, .group = group};
    return suppressed;
}

static void read_unscaled(bg_channels from, float *values) {
    bg_tensor unscaled = *from.tensor;
    unscaled.scale = 1;
    from.tensor = &unscaled;
    for (uint32_t n = 0; n < from.count; n++)
        values[n] = real_value(&from, n);
}

static float cell_value(const bg_extras_work *work, const float *weights, uint32_t y, uint32_t x) {
    const bg_channels cell = bg_prototype_channels(work, y, x);
    float values[BG_MAX_COEFFICIENTS], sums[BG_MASK_SUMS] = {0};
    read_unscaled(cell, values);
    for (uint32_t k = 0; k < cell.count; k++)
        sums[k % BG_MASK_SUMS] += weights[k] * values[k];
    return BG_MASK_TOTAL(sums);
}

static float blended_row(const float *row, bg_mask_axis axis, uint32_t pixel) {
    const float place = bg_place_on(axis, pixel);
    const int32_t left = (int32_t)place, right = BG_MIN(left + 1, axis.last);
    return bg_blend(bg_tamed(row[left]), bg_tamed(row[right]), place - (float)left);
}

/* `plane` has the size of the whole prototype. */
static float pixel_value(const bg_mask_job *job, const float *plane, size_t width, uint32_t y,
                         uint32_t x) {
    if (job->grid == BG_AT_PROTOTYPE)
        return plane[y * width + x];

    const float place = bg_place_on(job->y, y);
    const int32_t top = (int32_t)place, bottom = BG_MIN(top + 1, job->y.last);
    return bg_blend(blended_row(plane + top * width, job->x, x),
                    blended_row(plane + bottom * width, job->x, x), place - (float)top);
}

static void draw_mask(const bg_extras_work *work, const bg_mask_job *job, uint8_t *pixels) {
    const size_t width = work->plan->info.extras.mask_width;
    const bg_mask_window cells = job->cells, window = job->window;
    float weights[BG_MAX_COEFFICIENTS] = {0};
    read_unscaled(bg_extra_channels(work, job->anchor), weights);

    for (uint32_t y = cells.y; y < cells.y + cells.height; y++)
        for (uint32_t x = cells.x; x < cells.x + cells.width; x++)
            work->plane[y * width + x] = cell_value(work, weights, y, x);

    for (uint32_t y = window.y; y < window.y + window.height; y++)
        for (uint32_t x = window.x; x < window.x + window.width; x++)
            *pixels++ = pixel_value(job, work->plane, width, y, x) > 0;
}

const bg_extras_kernel bg_extras_reference = {find_keypoints, turn, meet_rivals, draw_mask};
