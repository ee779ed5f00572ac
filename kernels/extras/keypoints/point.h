/* From a keypoint's values to the source image. Every kernel does these very operations. */
#ifndef BOXGATE_KERNELS_EXTRAS_KEYPOINTS_POINT_H
#define BOXGATE_KERNELS_EXTRAS_KEYPOINTS_POINT_H

#include "kernels/extras/extras.h"

/* One axis: fraction of the source = value * scale + offset, and the image has `side` pixels. */
typedef struct {
    float scale, offset, side;
} bg_point_axis;

typedef struct {
    bg_point_axis x, y;
} bg_point_coder;

BG_INLINE bg_point_coder bg_point_coder_of(const bg_extras_work *work, uint32_t anchor) {
    const bg_plan *plan = work->plan;
    const float *units = plan->levels[0].coder.scales;
    bg_prior unit = plan->priors ? plan->priors[anchor] : (bg_prior){0, 0, units[0], units[1]};
    if (plan->config.point_coding == BG_POINTS_FROM_CORNER)
        unit = (bg_prior){unit.y - 0.5f * unit.h, unit.x - 0.5f * unit.w, 2 * unit.h, 2 * unit.w};

    const bg_mapping *map = &work->input->mapping;
    const bg_frame *frame = work->input->frame;
    return (bg_point_coder){
        {unit.w * map->scale_x, unit.x * map->scale_x + map->offset_x, (float)frame->image_width},
        {unit.h * map->scale_y, unit.y * map->scale_y + map->offset_y, (float)frame->image_height}};
}

BG_INLINE float bg_point_place(float value, float scale, float offset, float side) {
    return bg_clip_unit(value * scale + offset) * side;
}

/* Only decoded points have had their sigmoid. */
BG_INLINE float bg_point_visibility(float value, bool is_logit) {
    return bg_clip_unit(is_logit ? bg_sigmoid(value) : value);
}

#endif
