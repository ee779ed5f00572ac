/* Box decoding and suppression, a batch of sorted candidates at a time. */
#ifndef BOXGATE_KERNELS_FAST_NMS_H
#define BOXGATE_KERNELS_FAST_NMS_H

#include "kernels/fast/rows.h"
#include "kernels/fast/tickets.h"

enum { BATCH = WINDOWS == 1 ? 16 : 32 }; /* one bit each in a mask */

typedef struct {
    _Alignas(VECTOR_BYTES) float offsets[4][BATCH], priors[4][BATCH]; /* y, x, h, w */
    float ymin[BATCH], xmin[BATCH], ymax[BATCH], xmax[BATCH], area[BATCH];
    int32_t group[BATCH];
    size_t count;
} batch;

BG_INLINE void read_offsets(batch *b, size_t i, const bg_anchor *place, const bg_tensor *tensor,
                            const uint8_t *loc, bg_element element) {
    for (int k = 0; k < 4; k++)
        b->offsets[k][i] = bg_element_real(element, tensor, loc + place->offsets[k]);
}

BG_INLINE void fill_batch(const work *w, batch *b, const uint64_t *tickets) {
    const bg_plan *plan = w->plan;
    size_t last = (b->count - 1) / FLOATS * FLOATS;
    for (int k = 0; k < 4; k++) {
        v_store(&b->offsets[k][last], (vec){0});
        v_store(&b->priors[k][last], (vec){0});
    }
    v_store(&b->group[last], (vec){0});
    for (size_t i = 0; i < b->count; i++) {
        uint32_t anchor = ticket_anchor(plan, tickets[i]);
        const bg_anchor *place = &w->scan->anchors[anchor];
        uint32_t l = place->level;
        WITH_ELEMENT(w->scan->levels[l].loc,
                     read_offsets(b, i, place, &plan->levels[l].loc.readable, w->input->loc[l], E))
        bg_prior prior = plan->priors[anchor];
        b->priors[0][i] = prior.y;
        b->priors[1][i] = prior.x;
        b->priors[2][i] = prior.h;
        b->priors[3][i] = prior.w;
        b->group[i] = plan->nms == BG_NMS_PER_CLASS ? (int32_t)ticket_class(plan, tickets[i]) : 0;
    }
}

/* bg_clip_unit() in each lane. */
BG_INLINE vec_f32 clipped(vec_f32 corners) {
    return f_min((vec_f32)((vec_i32)corners & (corners > 0)), f_splat(1));
}

/* One axis of the boxes. A NaN offset ends as two corners that are equal or NaN. */
BG_INLINE void decode_axis(const bg_plan *plan, const batch *b, int axis, float *restrict low,
                           float *restrict high) {
    const float centre_variance = plan->variances[axis], size_variance = plan->variances[axis + 2];
    const size_t count = b->count;
    FOR_LANES (i, count) {
        float prior = b->priors[axis + 2][i], growth = b->offsets[axis + 2][i] * size_variance;
        float centre = b->offsets[axis][i] * centre_variance * prior + b->priors[axis][i];
        float half = 0.5f * (bg_exp_bounded(bg_beyond(growth, BG_MAX_LOG_GROWTH) ? BG_MAX_LOG_GROWTH
                                                                                 : growth) *
                             prior);
        low[i] = centre - half;
        high[i] = centre + half;
    }
    for (size_t i = 0; plan->clip == BG_CLIP_BEFORE_NMS && i < count; i += FLOATS) {
        v_store(low + i, (vec)clipped(f_load(low + i)));
        v_store(high + i, (vec)clipped(f_load(high + i)));
    }
}

/* Returns a bit for each box that enters NMS. Lanes past the count have empty priors, and so none.
 */
BG_INLINE uint32_t decode_boxes(const bg_plan *plan, batch *b) {
    decode_axis(plan, b, 0, b->ymin, b->ymax);
    decode_axis(plan, b, 1, b->xmin, b->xmax);
    uint32_t alive = 0;
    for (size_t i = 0; i < b->count; i += FLOATS) {
        vec_f32 height = f_load(b->ymax + i) - f_load(b->ymin + i),
                width = f_load(b->xmax + i) - f_load(b->xmin + i);
        v_store(b->area + i, (vec)(height * width));
        alive |= f_bits((height > 0) & (width > 0)) << i;
    }
    return alive;
}

BG_INLINE kept_box box_in(const batch *b, size_t i) {
    return (kept_box){b->ymin[i], b->xmin[i], b->ymax[i], b->xmax[i], b->area[i], b->group[i]};
}

/* The lanes, of the vector that starts at candidate `i`, that `box` suppresses. */
BG_INLINE vec_i32 overlapped(const batch *b, size_t i, const kept_box *box, float limit) {
    const vec_f32 zero = {0};
    vec_f32 height = f_min(f_load(b->ymax + i), f_splat(box->ymax)) -
                     f_max(f_load(b->ymin + i), f_splat(box->ymin));
    vec_f32 width = f_min(f_load(b->xmax + i), f_splat(box->xmax)) -
                    f_max(f_load(b->xmin + i), f_splat(box->xmin));
    vec_f32 shared = f_max(height, zero) * f_max(width, zero);
    return (shared / (f_load(b->area + i) + box->area - shared) > limit) &
           ((vec_i32)v_load(b->group + i) == box->group);
}

/* Which of the `alive` survive the boxes kept before and the survivors ahead of them in the batch.
 */
BG_INLINE uint32_t suppress(const work *w, const batch *b, uint32_t alive) {
    const float limit = w->plan->iou_threshold;
    for (size_t first = 0; first < b->count; first += FLOATS) {
        vec_i32 dropped = {0};
        for (uint32_t k = 0; k < w->out->count; k++)
            dropped |= overlapped(b, first, &w->kept[k], limit);
        for (uint32_t earlier = alive & ((1u << first) - 1); earlier; earlier &= earlier - 1) {
            kept_box box = box_in(b, (size_t)__builtin_ctz(earlier));
            dropped |= overlapped(b, first, &box, limit);
        }
        alive &= ~(f_bits(dropped) << first);
        /* Comparing a box that turns out to be dropped costs less than waiting to know. */
        for (size_t i = first; i < first + FLOATS - 1; i++) {
            kept_box box = box_in(b, i);
            uint32_t behind = f_bits(overlapped(b, first, &box, limit)) << first & ~1u << i;
            alive &= ~(behind & -(alive >> i & 1));
        }
    }
    return alive;
}

BG_INLINE void keep(const work *w, kept_box box, uint64_t ticket) {
    typedef float four_floats __attribute__((vector_size(16)));
    typedef int32_t four_ints __attribute__((vector_size(16)));
    bg_detections *out = w->out;
    uint32_t k = out->count++;
    w->kept[k] = box;
    out->scores[k] = ticket_score(ticket);
    out->classes[k] = (int32_t)ticket_class(w->plan, ticket);
    four_floats corners = {box.ymin, box.xmin, box.ymax, box.xmax};
    if (w->plan->clip == BG_CLIP_AFTER_NMS)
        for (int i = 0; i < 4; i++)
            corners[i] = bg_clip_unit(corners[i]);
    if (out->corners)
        memcpy(&out->corners[k], &corners, sizeof corners);
    if (out->boxes) {
        float width = (float)w->input->frame->image_width,
              height = (float)w->input->frame->image_height;
        four_ints at = __builtin_convertvector(
            corners * (four_floats){height, width, height, width} + 0.5f, four_ints);
        out->boxes[k] = (bg_box){at[1], at[0], at[3] - at[1], at[2] - at[0]};
    }
}

/* Visits the first `count` of w->tickets, which are sorted, until top-K are kept. */
static void visit(const work *w, size_t count) {
    const uint32_t top_k = w->plan->info.top_k;
    batch b;
    for (size_t first = 0; first < count && w->out->count < top_k; first += BATCH) {
        b.count = BG_MIN((size_t)BATCH, count - first);
        fill_batch(w, &b, w->tickets + first);
        uint32_t alive = suppress(w, &b, decode_boxes(w->plan, &b));
        for (; alive && w->out->count < top_k; alive &= alive - 1) {
            size_t i = (size_t)__builtin_ctz(alive);
            keep(w, box_in(&b, i), w->tickets[first + i]);
        }
    }
}

#endif
