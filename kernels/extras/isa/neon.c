/* Armv8.0-A only, so without sdot. */
#define FLOATS 4
#define MULTIPLIES_BYTES 1
#include "kernels/extras/isa/lanes.h"

#include <arm_neon.h>

BG_INLINE int16x8_t widened(uint8x8_t bytes, bg_element element) {
    return element == BG_I8 ? vmovl_s8((int8x8_t)bytes) : (int16x8_t)vmovl_u8(bytes);
}

BG_INLINE words load_widened(const uint8_t *at, bg_element element) {
    if (element == BG_B16)
        return (words)vmovl_u16((uint16x4_t)vld1_u8(at));

    uint32_t four;
    memcpy(&four, at, sizeof four);
    return (words)vmovl_s16(vget_low_s16(widened((uint8x8_t)vdup_n_u32(four), element)));
}

BG_INLINE floats load_halves(const uint8_t *at) {
    return (floats)vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(at)));
}

BG_INLINE void load_split(const uint8_t *low, const uint8_t *high,
                          floats block[BG_BLOCK / FLOATS]) {
    const uint8x16x2_t joined = vzipq_u8(vld1q_u8(low), vld1q_u8(high));
    for (size_t half = 0; half < 2; half++) {
        block[2 * half] = (floats)vshll_n_u16(vget_low_u16((uint16x8_t)joined.val[half]), 16);
        block[2 * half + 1] = (floats)vshll_high_n_u16((uint16x8_t)joined.val[half], 16);
    }
}

BG_INLINE floats pick(const float *at, words numbers) {
    const words bytes = numbers * 0x04040404 + 0x03020100;
    return (floats)vqtbl1q_u8((uint8x16_t)load_floats(at), (uint8x16_t)bytes);
}

BG_INLINE floats total_of_cells(const floats sums[BG_MASK_SUMS]) {
    return (floats)vpaddq_f32(vpaddq_f32(sums[0] + sums[1], sums[2] + sums[3]),
                              vpaddq_f32(sums[4] + sums[5], sums[6] + sums[7]));
}

BG_INLINE words add_block_products(words sums, const uint8_t *at, const int16_t *weights,
                                   bg_element element) {
    for (size_t i = 0; i < BG_BLOCK; i += 8) {
        const int16x8_t values = widened(vld1_u8(at + i), element), by = vld1q_s16(weights + i);
        sums = vmlal_high_s16(vmlal_s16(sums, vget_low_s16(values), vget_low_s16(by)), values, by);
    }
    return sums;
}

BG_INLINE words add_byte_products(const words *sums, const uint8_t *at, const uint8_t *flips,
                                  const uint8_t *weights) {
    const uint8x16_t values = vld1q_u8(at) ^ vld1q_u8(flips), by = vld1q_u8(weights);
    const uint16x8_t lower = vmull_u8(vget_low_u8(values), vget_low_u8(by));
    const uint16x8_t pairs = vmlal_high_u8(lower, values, by);
    return (words)(sums ? vpadalq_u16((uint32x4_t)*sums, pairs) : vpaddlq_u16(pairs));
}

BG_INLINE words sum_of_each(const words sums[FLOATS]) {
    return vpaddq_s32(vpaddq_s32(sums[0], sums[1]), vpaddq_s32(sums[2], sums[3]));
}

BG_INLINE void add_plane_products(words sums[BG_BLOCK / FLOATS], const uint8_t *first,
                                  const uint8_t *second, const int16_t *weights,
                                  bg_element element) {
    for (size_t plane = 0; plane < 2; plane++)
        for (size_t half = 0; half < 2; half++) {
            const int16x8_t values = widened(vld1_u8((plane ? second : first) + 8 * half), element);
            sums[2 * half] = vmlal_n_s16(sums[2 * half], vget_low_s16(values), weights[plane]);
            sums[2 * half + 1] = vmlal_high_n_s16(sums[2 * half + 1], values, weights[plane]);
        }
}

#include "kernels/extras/kernel_tmpl.h"

const bg_extras_kernel bg_extras_neon = EXTRAS_KERNEL;
