/* What the scans share: the bar that a key must reach, and the growing hot list of one level. */
#ifndef BOXGATE_KERNELS_FAST_SCAN_H
#define BOXGATE_KERNELS_FAST_SCAN_H

#include "kernels/fast/work.h"

enum { UNROLL = 4 }; /* vectors that share one pass over the taps */

typedef struct {
    const bg_scan_plan *scan;
    const uint8_t *data, *end;
    uint32_t considered;
    bool softmax;
    bool counting;       /* whether to count the foreground keys that reach the bar */
    size_t passing_bits; /* the mask bits of those */
    vec lowest_key;
    vec margin; /* half of an integer margin, which a byte could not hold whole; or a float one */
    vec margin_rest;

    /* Where the next hot entries go. */
    uint32_t *anchors;
    vec *folded;
} scanner;

/* Under softmax, the keys that foreground lanes must reach beside the raw `background`. Rounding
 * cannot lift the bar over a key that is at or above the exact sum. */
BG_INLINE vec softmax_bar(const scanner *s, vec background, bg_element element) {
    if (element <= BG_U8)
        return v_add_saturating(v_add_saturating(v_keys(background, element), s->margin),
                                s->margin_rest);
    vec_f32 margin = (vec_f32)s->margin;
    if (element == BG_F32)
        return v_keys((vec)((vec_f32)background + margin), element);
    vec_u32 even = (vec_u32)((vec_f32)((vec_u32)background << 16) + margin);
    vec_u32 odd = (vec_u32)((vec_f32)((vec_u32)background & 0xffff0000) + margin);
    return v_keys((vec)(even >> 16 | (odd & 0xffff0000)), element);
}

/* A running maximum in each lane. Floats are kept as they are stored, which is cheaper than making
 * keys of them all: taken as integers, the best is the highest, or if all are negative the lowest.
 */
typedef struct {
    vec high, low;
} maximum;

BG_INLINE maximum no_maximum(bg_element element) {
    const vec start = v_splat(element <= BG_U8 ? INT8_MIN : -1, 1);
    return (maximum){start, start};
}

/* `mask` is a tap's lanes, or NULL for all. A float with every bit set is a NaN that never wins. A
 * positive NaN would, and hide the others; under softmax its anchor is dropped in any case. */
BG_INLINE void raise_maximum(const scanner *s, maximum *best, vec raw, const vec *mask,
                             bg_element element) {
    const unsigned width = bg_element_width(element);
    if (element <= BG_U8) {
        raw = v_keys(raw, element);
        best->high = v_max(best->high, mask ? v_min(raw, *mask, 1) : raw, 1);
        return;
    }
    if (mask)
        raw |= v_below(*mask, (vec){0}, width);
    if (!s->softmax)
        raw |=
            v_below(v_splat((int32_t)(bg_bits(INFINITY) >> (32 - 8 * width)), width), raw, width);
    *best = (maximum){v_max(best->high, raw, width), v_min(best->low, raw, width)};
}

BG_INLINE vec maximum_keys(maximum best, bg_element element) {
    if (element <= BG_U8)
        return best.high;
    const vec negative = v_below(best.high, (vec){0}, bg_element_width(element));
    return v_keys((best.low & negative) | (best.high & ~negative), element);
}

/* The mask bits of the lanes that reach the bar. */
BG_INLINE uint64_t reaching(vec keys, vec bar, bg_element element) {
    return v_bits(v_below(keys, bar, bg_element_width(element))) ^ ALL_BITS;
}

BG_INLINE int32_t key_at(const void *keys, size_t index, unsigned width) {
    typedef int16_t __attribute__((may_alias)) any_i16;
    typedef int32_t __attribute__((may_alias)) any_i32;
    return width == 1   ? ((const int8_t *)keys)[index]
           : width == 2 ? ((const any_i16 *)keys)[index]
                        : ((const any_i32 *)keys)[index];
}

#endif
