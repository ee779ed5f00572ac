/* Armv8.0-A only, so one binary runs on any AArch64 CPU. */
#define VECTOR_BYTES 16
#define MASK_BITS 4
#ifndef __clang__
#define HAS_LOAD_FOUR
#endif
#include "kernels/fast/vector.h"

#include <arm_neon.h>

#define ON(intrinsic, type, a, b) ((vec)intrinsic((type)(a), (type)(b)))
#define BY_WIDTH(name, a, b)                                                                       \
    (width == 1   ? ON(name##_s8, int8x16_t, a, b)                                                 \
     : width == 2 ? ON(name##_s16, int16x8_t, a, b)                                                \
                  : ON(name##_s32, int32x4_t, a, b))

BG_INLINE vec v_broadcast(const void *at) {
    return v_load(at);
}

#ifdef HAS_LOAD_FOUR
/* gcc 12 does not keep the intrinsic's post-increment, and this is the innermost loop. */
BG_INLINE const uint8_t *v_load_four(const uint8_t *at, vec four[4]) {
    int8x16x4_t loaded;
    __asm__("ld1 {%S0.16b - %V0.16b}, [%1], #64"
            : "=w"(loaded), "+r"(at)
            : "m"(*(const uint8_t(*)[64])at));
    for (int i = 0; i < 4; i++)
        four[i] = (vec)loaded.val[i];
    return at;
}

#endif

BG_INLINE int v_highest_byte(vec bytes) {
    return vmaxvq_u8((uint8x16_t)bytes);
}

BG_INLINE uint32_t v_sum_bytes(vec bytes) {
    return vaddlvq_u8((uint8x16_t)bytes);
}

BG_INLINE vec v_narrow(const vec_i32 four[4]) {
    int16x8_t low = vqmovn_high_s32(vqmovn_s32((int32x4_t)four[0]), (int32x4_t)four[1]);
    int16x8_t high = vqmovn_high_s32(vqmovn_s32((int32x4_t)four[2]), (int32x4_t)four[3]);
    return (vec)vqmovn_high_s16(vqmovn_s16(low), high);
}

BG_INLINE vec v_gather(const uint8_t *const at[WINDOWS]) {
    return v_load(at[0]);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    return BY_WIDTH(vmaxq, a, b);
}

BG_INLINE vec v_min(vec a, vec b, unsigned width) {
    return BY_WIDTH(vminq, a, b);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
    if (width == 8)
        return upper ? ON(vzip2q_s64, int64x2_t, a, b) : ON(vzip1q_s64, int64x2_t, a, b);
    return upper ? BY_WIDTH(vzip2q, a, b) : BY_WIDTH(vzip1q, a, b);
}

BG_INLINE vec v_join(const vec rows[WINDOWS], unsigned width) {
    (void)width;
    return rows[0];
}

BG_INLINE vec v_pick(vec from, vec indices) {
    return ON(vqtbl1q_u8, uint8x16_t, from, indices);
}

BG_INLINE vec v_add_saturating(vec a, vec b) {
    return ON(vqaddq_s8, int8x16_t, a, b);
}

/* NEON has no move-mask; a narrowing shift keeps four bits of each byte. */
BG_INLINE uint64_t v_bits(vec mask) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)mask, 4)), 0);
}

BG_INLINE uint32_t f_bits(vec_i32 mask) {
    return vaddvq_u32((uint32x4_t)(mask & (vec_i32){1, 2, 4, 8}));
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return (vec_f32)ON(vmaxq_f32, float32x4_t, a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return (vec_f32)ON(vminq_f32, float32x4_t, a, b);
}

#include "kernels/fast/decode.h"

const bg_kernel bg_kernel_neon = FAST_KERNEL("neon");
