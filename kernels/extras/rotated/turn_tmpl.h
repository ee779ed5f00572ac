/* The angles of some boxes, side by side. */
#ifndef BOXGATE_KERNELS_EXTRAS_ROTATED_TURN_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_ROTATED_TURN_TMPL_H

#include "kernels/extras/rotated/rotated.h"
#include "kernels/extras/values_tmpl.h"

static void turn(const bg_extras_work *work, const bg_anchored_box *boxes, uint32_t count,
                 bg_rotated *turned) {
    float angles[BG_TURNED_AT_ONCE] = {0}, cosines[BG_TURNED_AT_ONCE], sines[BG_TURNED_AT_ONCE];
    for (uint32_t i = 0; i < count; i++) {
        bg_channels angle = bg_extra_channels(work, boxes[i].anchor);
        angle.count = 1;
        WITH_ELEMENT(bg_tensor_element(angle.tensor),
                     read_channels_as(&angle, angle.tensor->scale, angles + i, ELEMENT));
    }

    if (work->plan->config.angle_coding == BG_ANGLE_SIGMOID) {
#pragma omp simd
        for (size_t i = 0; i < BG_TURNED_AT_ONCE; i++)
            angles[i] = bg_angle_of(angles[i], true);
    }
#pragma omp simd
    for (size_t i = 0; i < BG_TURNED_AT_ONCE; i++) {
        cosines[i] = bg_wave(angles[i], true);
        sines[i] = bg_wave(angles[i], false);
    }

    for (uint32_t i = 0; i < count; i++)
        turned[i] =
            bg_turned(bg_unturned_of(work->plan, &boxes[i]), angles[i], cosines[i], sines[i]);
}

#endif
