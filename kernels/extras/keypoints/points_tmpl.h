/* The keypoints of the kept boxes. */
#ifndef BOXGATE_KERNELS_EXTRAS_KEYPOINTS_POINTS_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_KEYPOINTS_POINTS_TMPL_H

#include "kernels/extras/keypoints/point.h"
#include "kernels/extras/values_tmpl.h"

enum { POINTS_AT_ONCE = FLOATS };

/* Sets `count` points, and some after them, from `depth` values each. */
BG_INLINE void decode_points(const float *restrict values, bg_point_coder coder, size_t count,
                             bg_keypoint *restrict points, size_t depth, bool has_logits) {
    const bg_point_axis x = coder.x, y = coder.y;
    for (size_t first = 0; first < count; first += POINTS_AT_ONCE) {
        const float *from = values + depth * first;
        bg_keypoint *to = points + first;
#pragma omp simd
        for (size_t i = 0; i < POINTS_AT_ONCE; i++) {
            to[i].x = bg_point_place(from[depth * i], x.scale, x.offset, x.side);
            to[i].y = bg_point_place(from[depth * i + 1], y.scale, y.offset, y.side);
            to[i].visibility = depth == 2 ? 1 : bg_point_visibility(from[3 * i + 2], has_logits);
        }
    }
}

static void find_keypoints(const bg_extras_work *work, uint32_t count, bg_keypoint *points) {
    const bg_config *config = &work->plan->config;
    const size_t each = work->plan->info.extras.keypoints;
    float values[3 * BG_MAX_KEYPOINTS + BG_SPARE_VALUES];
    bg_keypoint decoded[BG_MAX_KEYPOINTS + POINTS_AT_ONCE];
    memset(values + config->extra_values, 0, BG_SPARE_VALUES * sizeof *values);

    for (uint32_t k = 0; k < count; k++, points += each) {
        const bg_channels channels = bg_extra_channels(work, work->kept[k].anchor);
        const bg_point_coder coder = bg_point_coder_of(work, work->kept[k].anchor);
        read_channels(&channels, channels.tensor->scale, values);

        if (config->point_values == 2)
            decode_points(values, coder, each, decoded, 2, false);
        else if (config->point_coding == BG_POINTS_DECODED)
            decode_points(values, coder, each, decoded, 3, false);
        else
            decode_points(values, coder, each, decoded, 3, true);
        memcpy(points, decoded, each * sizeof *points);
    }
}

#endif
