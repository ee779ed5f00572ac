/* A running maximum in each lane. Floats are kept as they are stored, which is cheaper than making
 * keys of them all: as integers, the best is the highest, or if all are negative the lowest. A
 * negative NaN never wins by that rule. A positive one does, and hides the others. */
#ifndef BOXGATE_KERNELS_FAST_MAXIMUM_H
#define BOXGATE_KERNELS_FAST_MAXIMUM_H

#include "kernels/fast/vector.h"

typedef struct {
    vec high, low; /* of bytes, only the highest key */
} maximum;

BG_INLINE vec v_infinity(unsigned width) {
    return v_splat((int32_t)(bg_bits(INFINITY) >> (32 - 8 * width)), width);
}

BG_INLINE maximum maximum_of(vec raw, bg_element element) {
    return (maximum){element <= BG_U8 ? v_keys(raw, element) : raw, raw};
}

/* A float with every bit set is a negative NaN. */
BG_INLINE maximum no_maximum(bg_element element) {
    const vec start = v_splat(element <= BG_U8 ? INT8_MIN : -1, 1);
    return (maximum){start, start};
}

/* `mask` is a tap's lanes, or NULL for all. With `screen`, no NaN hides anything; softmax can do
 * without, since a NaN drops its anchor. */
BG_INLINE void raise_maximum(maximum *best, vec raw, const vec *mask, bool screen,
                             bg_element element) {
    const unsigned width = bg_element_width(element);
    if (element <= BG_U8) {
        raw = v_keys(raw, element);
        best->high = v_max(best->high, mask ? v_min(raw, *mask, 1) : raw, 1);
        return;
    }
    if (mask)
        raw |= v_below(*mask, (vec){0}, width);
    if (screen)
        raw |= v_below(v_infinity(width), raw, width);
    *best = (maximum){v_max(best->high, raw, width), v_min(best->low, raw, width)};
}

/* The same for the low and high bytes of split bf16. */
BG_INLINE void raise_by_bytes(maximum *best, vec low, vec high, bool screen) {
    raise_maximum(best, v_zip(low, high, 1, false), NULL, screen, BG_B16);
    raise_maximum(best, v_zip(low, high, 1, true), NULL, screen, BG_B16);
}

BG_INLINE vec maximum_keys(maximum best, bg_element element) {
    if (element <= BG_U8)
        return best.high;
    const vec negative = v_below(best.high, (vec){0}, bg_element_width(element));
    return v_keys((best.low & negative) | (best.high & ~negative), element);
}

/* The keys of two unscreened maxima together, with infinity's where a NaN may hide something. */
BG_INLINE vec upper_bound(maximum a, maximum b, bg_element element) {
    const unsigned width = bg_element_width(element);
    const vec high = v_max(a.high, b.high, width);
    if (element <= BG_U8)
        return high;
    return maximum_keys(
        (maximum){v_min(high, v_infinity(width), width), v_min(a.low, b.low, width)}, element);
}

#endif
