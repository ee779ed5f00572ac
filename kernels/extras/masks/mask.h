/* The arithmetic of a mask. Every kernel does these very operations.
 *
 * A cell's value is the sum of its channels, each times its coefficient. Only its sign matters, so
 * an integer counts as its distance from the zero point, without the scale. With integers on both
 * sides, every sum is then a whole number below 2^24, and exact in any order. */
#ifndef BOXGATE_KERNELS_EXTRAS_MASKS_MASK_H
#define BOXGATE_KERNELS_EXTRAS_MASKS_MASK_H

#include "kernels/extras/extras.h"

/* Channel k is added into partial sum k % BG_MASK_SUMS, in the order of k. */
enum { BG_MASK_SUMS = 8 };

/* Nearly every model has so many. They get code of their own, in which they stay in registers. */
enum { BG_USUAL_COEFFICIENTS = 32 };

_Static_assert(BG_MAX_COEFFICIENTS * 255 * 255 < 1 << 24, "a sum of integers fits a float");

#define BG_MASK_TOTAL(sums)                                                                        \
    ((((sums)[0] + (sums)[4]) + ((sums)[1] + (sums)[5])) +                                         \
     (((sums)[2] + (sums)[6]) + ((sums)[3] + (sums)[7])))

/* One axis from the source to the prototype: the centre of pixel i is at i * scale + offset, where
 * the centre of cell j is at j. */
typedef struct {
    float scale, offset;
    int32_t last; /* cell */
} bg_mask_axis;

struct bg_mask_job {
    uint32_t anchor;
    bg_mask_grid grid;
    bg_mask_window window; /* in that grid */
    bg_mask_window cells;  /* of the prototype, whose values the window needs */
    bg_mask_axis x, y;     /* for BG_AT_SOURCE */
};

/* It never decreases as the pixel grows, and edges repeat. */
BG_INLINE float bg_mask_place(int32_t pixel, float scale, float offset, int32_t last) {
    float place = (float)pixel * scale + offset;
    place = place > 0 ? place : 0;
    return place < (float)last ? place : (float)last;
}

BG_INLINE float bg_place_on(bg_mask_axis axis, uint32_t pixel) {
    return bg_mask_place((int32_t)pixel, axis.scale, axis.offset, axis.last);
}

/* A value as it is interpolated: NaN and the tiniest are 0, and none is infinite. So a blend of
 * positive values is always positive, and a blend of the others never is. */
BG_INLINE float bg_tamed(float value) {
    const float size = fabsf(value);
    return copysignf(size >= 1e-30f ? BG_MIN(size, 1e30f) : 0, value);
}

/* A pixel blends the two cells of each row, and then the two rows. */
BG_INLINE float bg_blend(float first, float second, float share) {
    return first * (1 - share) + second * share;
}

/* Sets the plan's table of where the prototype's blocks of channels are; false if out of memory. */
bool bg_masks_add_blocks(bg_plan *plan);

#endif
