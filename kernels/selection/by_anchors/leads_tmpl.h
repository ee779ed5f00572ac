/* A softmax score depends on the anchor's other classes, so no limit on logits will do. But it is
 * at most the sigmoid of its lead: how far its logit lies above the background's. An anchor's entry
 * is the lead of its best class or, without softmax, that class's logit. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_LEADS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_LEADS_TMPL_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"

/* Of two vectors of floats, given as their bits. */
BG_INLINE vec_u32 difference(vec_u32 a, vec_u32 b) {
    return (vec_u32)((vec_f32)a - (vec_f32)b);
}

BG_INLINE void store_upper_halves(int16_t *entries, vec_f32 leads) {
    typedef int16_t narrowed __attribute__((vector_size(VECTOR_BYTES / 2)));
    const narrowed ranks =
        __builtin_convertvector((vec_i32)in_order((vec)leads, BG_F32) >> 16, narrowed);
    memcpy(entries, &ranks, sizeof ranks);
}

/* Stores the differences of two vectors of elements: for integers in steps, and for floats as the
 * ranks of their upper 16 bits. */
BG_INLINE void store_leads(int16_t *restrict entries, vec best, vec background,
                           bg_element element) {
    if (element <= BG_U8) {
        const vec high = in_order(best, element), low = in_order(background, element);
#pragma omp simd
        for (size_t i = 0; i < VECTOR_BYTES; i++)
            entries[i] = (int16_t)(high[i] - low[i]);
        return;
    }

    if (element == BG_F32) {
        store_upper_halves(entries, (vec_f32)best - (vec_f32)background);
        return;
    }

    if (element == BG_F16) {
        for (size_t i = 0; i < (size_t)2 * FLOATS; i += FLOATS)
            store_upper_halves(entries + i,
                               f_load_halves((const uint8_t *)&best + 2 * i) -
                                   f_load_halves((const uint8_t *)&background + 2 * i));
        return;
    }

    const vec_u32 a = (vec_u32)best, b = (vec_u32)background;
    const vec_u32 even = difference(a << 16, b << 16),
                  odd = difference(a & 0xffff0000, b & 0xffff0000);
    v_store(entries, in_order((vec)((odd & 0xffff0000) | even >> 16), BG_B16));
}

#endif
