/* Armv8.0-A only, so one binary runs on any AArch64 CPU. */
#define VECTOR_BYTES 16
#define BLOCK_BYTES 256
#include "kernels/isa/vector.h"

#include <arm_neon.h>

#define ON(intrinsic, type, a, b) ((vec)intrinsic((type)(a), (type)(b)))
#define BY_WIDTH(name, a, b)                                                                       \
    (width == 1   ? ON(name##_s8, int8x16_t, a, b)                                                 \
     : width == 2 ? ON(name##_s16, int16x8_t, a, b)                                                \
                  : ON(name##_s32, int32x4_t, a, b))

BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets, size_t step) {
    (void)step;
    return v_load(base + offsets[0]);
}

BG_INLINE vec v_load_split(const uint8_t *at, size_t index) {
    const uint8_t *low = at + index / 2 * 2 * BG_BLOCK;
    return v_zip(v_load(low), v_load(low + BG_BLOCK), 1, index % 2);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
    return upper ? BY_WIDTH(vzip2q, a, b) : BY_WIDTH(vzip1q, a, b);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    return BY_WIDTH(vmaxq, a, b);
}

BG_INLINE vec v_max_unsigned_8(vec a, vec b) {
    return ON(vmaxq_u8, uint8x16_t, a, b);
}

BG_INLINE vec v_min_unsigned_16(vec a, vec b) {
    return ON(vminq_u16, uint16x8_t, a, b);
}

BG_INLINE int16_t v_highest(vec lanes, unsigned width) {
    return (int16_t)(width == 1 ? vmaxvq_s8((int8x16_t)lanes) : vmaxvq_s16((int16x8_t)lanes));
}

/* Compares 16 lanes, and leaves a byte for each. */
BG_INLINE uint8x16_t bytes_above(const vec *lanes, vec limit, unsigned width) {
    vec above[4];
    for (size_t v = 0; v < width; v++)
        above[v] = BY_WIDTH(vcgtq, lanes[v], limit);

    for (size_t left = width; left > 1; left /= 2)
        for (size_t v = 0; v < left / 2; v++)
            above[v] = ON(vuzp1q_u8, uint8x16_t, above[2 * v], above[2 * v + 1]);
    return (uint8x16_t)above[0];
}

/* NEON has no move-mask: each byte keeps a bit of its own, and pairwise sums collect them. */
BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width) {
    const uint8x16_t own_bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits[4];
    for (size_t i = 0; i < 4; i++)
        bits[i] = bytes_above(lanes + i * width, limit, width) & own_bit;

    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(sums, sums), 0);
}

BG_INLINE uint32_t f_bits(vec_i32 comparison) {
    return vaddvq_u32((uint32x4_t)(comparison & (vec_i32){1, 2, 4, 8}));
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return (vec_f32)ON(vmaxq_f32, float32x4_t, a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return (vec_f32)ON(vminq_f32, float32x4_t, a, b);
}

#include "kernels/fast/decode.h"

const bg_kernel bg_kernel_neon = FAST_KERNEL("neon");
