/* A batch of candidates' boxes, from their offsets and priors. */
#ifndef BOXGATE_KERNELS_FAST_BOXES_H
#define BOXGATE_KERNELS_FAST_BOXES_H

#include "kernels/fast/tickets.h"

enum { BATCH = 256, DROPPED = -1 };

typedef struct {
    vec_f32 ymin, xmin, ymax, xmax, area;
    vec_i32 group; /* or DROPPED */
} box_vector;

/* What one box is made from: two windows of y, x, h and w. */
typedef struct {
    _Alignas(BG_WINDOW) int32_t offsets[4]; /* less the zero point; or the bits of floats */
    bg_prior prior;
} ingredients;

BG_INLINE void read_offsets(ingredients *to, const bg_anchor *place, const uint8_t *loc,
                            bg_element element) {
    const int32_t zero_point = place->loc_zero_point;
    for (int k = 0; k < 4; k++) {
        const uint8_t *at = loc + place->offsets[k];
        to->offsets[k] = element > BG_U8 ? (int32_t)bg_element_bits(element, at)
                                         : (element == BG_I8 ? (int8_t)*at : *at) - zero_point;
    }
}

/* The four values at `first` in each of FLOATS ingredients, as four vectors. */
BG_INLINE void transpose(const void *first, vec_f32 columns[4]) {
    vec loaded[4], paired[4];
    for (size_t i = 0; i < 4; i++) {
        const uint8_t *windows[WINDOWS];
        for (size_t window = 0; window < WINDOWS; window++)
            windows[window] = (const uint8_t *)first + (4 * window + i) * sizeof(ingredients);
        loaded[i] = v_gather(windows);
    }
    for (size_t i = 0; i < 4; i++)
        paired[i] = v_zip(loaded[i / 2 * 2], loaded[i / 2 * 2 + 1], 4, i % 2);
    for (size_t i = 0; i < 4; i++)
        columns[i] = (vec_f32)v_zip(paired[i / 2], paired[2 + i / 2], 8, i % 2);
}

/* Lanes whose scale is 0 are floats already. */
BG_INLINE vec_f32 dequantised(vec_f32 raw, vec_f32 scales) {
    const vec_i32 are_floats = (vec_i32)scales == 0;
    const vec_f32 scaled = __builtin_convertvector((vec_i32)raw, vec_f32) * scales;
    return (vec_f32)(((vec_i32)raw & are_floats) | ((vec_i32)scaled & ~are_floats));
}

/* bg_clip_unit() in each lane. */
BG_INLINE vec_f32 clipped(vec_f32 corners) {
    return f_min((vec_f32)((vec_i32)corners & (corners > 0)), f_splat(1));
}

/* One axis of a vector of boxes. A NaN offset ends as two corners that are equal or NaN. */
BG_INLINE void decode_axis(const bg_plan *plan, const vec_f32 offsets[4], const vec_f32 priors[4],
                           int axis, vec_f32 *low, vec_f32 *high) {
    float growth[FLOATS];
    v_store(growth, (vec)(offsets[axis + 2] * plan->levels[0].coder.scales[axis + 2]));
    FOR_LANES (i, FLOATS)
        growth[i] =
            bg_exp_bounded(bg_beyond(growth[i], BG_MAX_LOG_GROWTH) ? BG_MAX_LOG_GROWTH : growth[i]);
    const vec_f32 centre =
        offsets[axis] * plan->levels[0].coder.scales[axis] * priors[axis + 2] + priors[axis];
    const vec_f32 half = 0.5f * (f_load(growth) * priors[axis + 2]);
    const bool clip = plan->config.clip == BG_CLIP_BEFORE_NMS;
    *low = clip ? clipped(centre - half) : centre - half;
    *high = clip ? clipped(centre + half) : centre + half;
}

/* Drops the boxes that may not enter NMS. */
BG_INLINE box_vector decode_vector(const bg_plan *plan, const ingredients *from, vec_f32 scales,
                                   vec_i32 groups) {
    vec_f32 offsets[4], priors[4];
    transpose(from->offsets, offsets);
    transpose(&from->prior, priors);
    for (int k = 0; k < 4; k++)
        offsets[k] = dequantised(offsets[k], scales);
    box_vector boxes;
    decode_axis(plan, offsets, priors, 0, &boxes.ymin, &boxes.ymax);
    decode_axis(plan, offsets, priors, 1, &boxes.xmin, &boxes.xmax);
    const vec_f32 height = boxes.ymax - boxes.ymin, width = boxes.xmax - boxes.xmin;
    boxes.area = height * width;
    boxes.group = groups | ~((height > 0) & (width > 0));
    return boxes;
}

/* For 1 to BATCH tickets. Lanes past the count are of no meaning. */
BG_INLINE void decode_boxes(const work *w, box_vector *boxes, const uint64_t *tickets,
                            size_t count) {
    ingredients from[BATCH];
    float scales[BATCH];
    uint32_t groups[BATCH];
    const naming names = w->names;
    for (size_t i = 0; i < bg_round_up(count, FLOATS); i++) {
        const uint64_t ticket = tickets[BG_MIN(i, count - 1)];
        const bg_anchor *place = &w->scan->anchors[ticket_anchor(names, ticket)];
        WITH_ELEMENT(place->loc,
                     read_offsets(&from[i], place, w->input->data[place->level][BG_LOC], E))
        memcpy(&from[i].prior, &place->prior, sizeof place->prior);
        scales[i] = place->loc_scale;
        groups[i] = ticket_group(names, ticket);
    }
    for (size_t i = 0; i < count; i += FLOATS)
        *boxes++ =
            decode_vector(w->plan, from + i, f_load(scales + i), (vec_i32)v_load(groups + i));
}

#endif
