/* Armv8.0-A only, so one binary runs on any AArch64 CPU. */
#define VECTOR_BYTES 16
#define PREFETCHED_BYTES 0
#define PREFETCHES_STREAMS false
#define IN_ORDER true
#include "kernels/isa/vector.h"

#include <arm_neon.h>

#define ON(intrinsic, type, a, b) ((vec)intrinsic((type)(a), (type)(b)))
#define BY_WIDTH(name, a, b)                                                                       \
    (width == 1   ? ON(name##_s8, int8x16_t, a, b)                                                 \
     : width == 2 ? ON(name##_s16, int16x8_t, a, b)                                                \
                  : ON(name##_s32, int32x4_t, a, b))

BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets) {
    return v_load(base + offsets[0]);
}

BG_INLINE vec v_unsplit(vec a, vec b, bool second) {
    return v_zip(a, b, 1, second);
}

BG_INLINE vec_u32 v_widen(const uint8_t *at, unsigned width) {
    return widen_by_zips(at, width);
}

/* gcc would bunch the loads and pair them, and both cost such a core cycles. */
BG_INLINE vec v_in_turn(vec lanes) {
    __asm__ volatile("" : : "w"(lanes));
    return lanes;
}

BG_INLINE vec v_every_other(vec a, vec b, bool second) {
    return second ? b : a;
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

BG_INLINE vec v_min_8(vec a, vec b) {
    return ON(vminq_s8, int8x16_t, a, b);
}

BG_INLINE vec v_min_unsigned(vec a, vec b, unsigned width) {
    return width == 1 ? ON(vminq_u8, uint8x16_t, a, b) : ON(vminq_u16, uint16x8_t, a, b);
}

BG_INLINE vec max_of_pairs(vec a, vec b, unsigned width) {
    return BY_WIDTH(vpmaxq, a, b);
}

BG_INLINE vec v_merge(const vec *vectors, unsigned width) {
    vec four[4];
    UNROLL(4)
    for (size_t i = 0; i < 4; i++)
        four[i] = width == 4 ? vectors[i] : max_of_pairs(vectors[2 * i], vectors[2 * i + 1], width);
    return max_of_pairs(max_of_pairs(four[0], four[1], width),
                        max_of_pairs(four[2], four[3], width), width);
}

BG_INLINE bool v_any_above(vec lanes, vec limit, unsigned width) {
    const uint8x8_t narrowed = vshrn_n_u16((uint16x8_t)v_above(lanes, limit, width), 4);
    return vget_lane_u64((uint64x1_t)narrowed, 0) != 0;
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

BG_INLINE vec_f32 f_load_halves(const uint8_t *at) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(at)));
}

BG_INLINE uint32_t f_bits(vec_i32 comparison) {
    return vaddvq_u32((uint32x4_t)(comparison & (vec_i32){1, 2, 4, 8}));
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return (vec_f32)ON(vmaxnmq_f32, float32x4_t, a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return (vec_f32)ON(vminq_f32, float32x4_t, a, b);
}

#include "kernels/fast/decode_tmpl.h"

const bg_kernel bg_kernel_neon = FAST_KERNEL("neon");
