/* What the scans share: the bar that a key must reach, and the growing hot list of one level. */
#ifndef BOXGATE_KERNELS_FAST_SCAN_H
#define BOXGATE_KERNELS_FAST_SCAN_H

#include "kernels/fast/maximum.h"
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
