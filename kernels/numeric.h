/* The arithmetic that must be bit for bit the same on every path. It is branch-free scalar code,
 * which the reference calls as it is and the compiler widens for each instruction set. */
#ifndef BOXGATE_KERNELS_NUMERIC_H
#define BOXGATE_KERNELS_NUMERIC_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifndef BG_INLINE
#define BG_INLINE static inline __attribute__((always_inline))
#endif
#define BG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BG_MAX(a, b) ((a) > (b) ? (a) : (b))

/* ln(1000/16): a box may grow to 62.5 times its prior. */
#define BG_MAX_LOG_GROWTH 4.135166557f
/* Adding 1.5 * 2^23 rounds to an integer, which is left in the low bits. */
#define BG_ROUNDER 12582912.0f
/* Softmax adds class c into partial sum c % BG_PARTIAL_SUMS, then calls bg_total(). */
#define BG_PARTIAL_SUMS 4

BG_INLINE size_t bg_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

BG_INLINE uint32_t bg_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

BG_INLINE float bg_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* What the bits of a float16 are worth. No subnormal float takes part, as those are slow. */
BG_INLINE float bg_half_real(uint32_t half) {
    const uint32_t magnitude = half & 0x7fff, is_small = -(uint32_t)(magnitude < 0x400);
    const uint32_t small = bg_bits((float)(int32_t)magnitude * 0x1p-24f);
    const uint32_t normal = (magnitude << 13) + (magnitude < 0x7c00 ? 112u << 23 : 224u << 23);
    return bg_float((half & 0x8000) << 16 | (small & is_small) | (normal & ~is_small));
}

/* The nearest float16, and of two the even one. */
BG_INLINE uint16_t bg_half_of(float real) {
    const uint32_t sign = bg_bits(real) >> 16 & 0x8000, magnitude = bg_bits(real) & INT32_MAX;
    if (!(fabsf(real) < 65520))
        return (uint16_t)(sign | (isnan(real) ? 0x7e00 : 0x7c00));

    /* The last place of a float near a half is that of a subnormal float16. */
    if (fabsf(real) < 0x1p-14f)
        return (uint16_t)(sign | (bg_bits(fabsf(real) + 0.5f) - bg_bits(0.5f)));
    return (uint16_t)(sign | (magnitude - (112u << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13);
}

/* All ones if `value` is a number from just past `edge` to the infinity of the same sign. It
 * compares bits, because gcc 12 spends eight NEON instructions on a comparison that must let NaN
 * through. */
BG_INLINE uint32_t bg_beyond(float value, float edge) {
    uint32_t first = bg_bits(edge) + 1;
    return -(uint32_t)(bg_bits(value) - first <= bg_bits(copysignf(INFINITY, edge)) - first);
}

/* x is n ln 2 + r. This is n, in the last bits of a float. */
BG_INLINE float bg_exp_steps(float x) {
    return x * 1.44269504f + BG_ROUNDER;
}

/* And this is r. ln 2 is in two parts, the first short enough that its product with n is exact. */
BG_INLINE float bg_exp_rest(float x) {
    float n = bg_exp_steps(x) - BG_ROUNDER;
    return (x - n * 0.693145751953125f) - n * 1.42860682e-6f;
}

/* bg_exp_bounded(), where `r` is bg_exp_rest(x). */
BG_INLINE float bg_exp_with_rest(float x, float r) {
    float r2 = r * r;
    float low = r * (1.0f / 6) + 1.0f / 2;
    float middle = r * (1.0f / 120) + 1.0f / 24;
    float high = r * (1.0f / 5040) + 1.0f / 720;
    float series = 1.0f + (r + r2 * (low + r2 * (middle + r2 * high)));
    float power = series * bg_float((bg_bits(bg_exp_steps(x)) + 127) << 23);
    return bg_float(bg_bits(power) & ~bg_beyond(x, -87.0f));
}

/* bg_exp() for x up to 87. */
BG_INLINE float bg_exp_bounded(float x) {
    return bg_exp_with_rest(x, bg_exp_rest(x));
}

/* e^x to about one unit in the last place for |x| <= 87; beyond that 0 or infinity, so that no
 * result is subnormal. It never decreases as x grows, which lets the fast paths turn a threshold on
 * scores into an exact threshold on logits. */
BG_INLINE float bg_exp(float x) {
    float power = bg_exp_bounded(x);
    return bg_beyond(x, 87.0f) ? INFINITY : power;
}

BG_INLINE float bg_sigmoid(float logit) {
    return 1.0f / (1.0f + bg_exp(-logit));
}

/* A logit below all whose sigmoid reaches `score`. The slack is far more than any rounding. */
BG_INLINE float bg_logit_below(float score) {
    double eased = score * (1 - 1e-4);
    return eased > 0 ? (float)(log(eased / (1 - eased)) - 1e-3) : -INFINITY;
}

BG_INLINE double bg_total(const double sums[BG_PARTIAL_SUMS]) {
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

BG_INLINE float bg_clip_unit(float value) {
    value = value > 0.0f ? value : 0.0f;
    return value < 1.0f ? value : 1.0f;
}

#endif
