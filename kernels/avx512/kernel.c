#define VECTOR_BYTES 64
#define MASK_BITS 1
#include "kernels/fast/vector.h"

#include <immintrin.h>

#define ON(intrinsic, a, b) ((vec)intrinsic((__m512i)(a), (__m512i)(b)))

BG_INLINE vec v_broadcast(const void *at) {
    return (vec)_mm512_broadcast_i32x4(_mm_loadu_si128(at));
}

BG_INLINE vec v_gather(const uint8_t *const at[WINDOWS]) {
    __m256i low = _mm256_loadu2_m128i((const void *)at[1], (const void *)at[0]);
    __m256i high = _mm256_loadu2_m128i((const void *)at[3], (const void *)at[2]);
    return (vec)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    return width == 1   ? ON(_mm512_max_epi8, a, b)
           : width == 2 ? ON(_mm512_max_epi16, a, b)
                        : ON(_mm512_max_epi32, a, b);
}

BG_INLINE vec v_min(vec a, vec b, unsigned width) {
    return width == 1   ? ON(_mm512_min_epi8, a, b)
           : width == 2 ? ON(_mm512_min_epi16, a, b)
                        : ON(_mm512_min_epi32, a, b);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
#define ZIP(bits)                                                                                  \
    (upper ? ON(_mm512_unpackhi_epi##bits, a, b) : ON(_mm512_unpacklo_epi##bits, a, b))
    return width == 1 ? ZIP(8) : width == 2 ? ZIP(16) : width == 4 ? ZIP(32) : ZIP(64);
}

/* The maxima of neighbouring windows: those of `a`, then those of `b`. */
BG_INLINE vec pair_up(vec a, vec b, unsigned width) {
    return v_max((vec)_mm512_shuffle_i32x4((__m512i)a, (__m512i)b, 0x88),
                 (vec)_mm512_shuffle_i32x4((__m512i)a, (__m512i)b, 0xdd), width);
}

BG_INLINE vec v_join(const vec rows[WINDOWS], unsigned width) {
    return pair_up(pair_up(rows[0], rows[1], width), pair_up(rows[2], rows[3], width), width);
}

BG_INLINE vec v_pick(vec from, vec indices) {
    return ON(_mm512_shuffle_epi8, from, indices);
}

BG_INLINE vec v_add_saturating(vec a, vec b) {
    return ON(_mm512_adds_epi8, a, b);
}

BG_INLINE int v_highest_byte(vec bytes) {
    bytes = pair_up(bytes, bytes, 1);
    __m128i quarter = ~_mm512_castsi512_si128((__m512i)pair_up(bytes, bytes, 1));
    return (uint8_t)~_mm_cvtsi128_si32(
        _mm_minpos_epu16(_mm_min_epu8(quarter, _mm_srli_epi16(quarter, 8))));
}

BG_INLINE uint32_t v_sum_bytes(vec bytes) {
    vec_u32 sums = (vec_u32)ON(_mm512_sad_epu8, bytes, (vec){0});
    return sums[0] + sums[2] + sums[4] + sums[6] + sums[8] + sums[10] + sums[12] + sums[14];
}

BG_INLINE vec v_narrow(const vec_i32 four[4]) {
    const vec_i32 order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    vec by_windows = ON(_mm512_packs_epi16, ON(_mm512_packs_epi32, four[0], four[1]),
                        ON(_mm512_packs_epi32, four[2], four[3]));
    return ON(_mm512_permutexvar_epi32, order, by_windows);
}

BG_INLINE uint64_t v_bits(vec mask) {
    return _mm512_movepi8_mask((__m512i)mask);
}

BG_INLINE uint32_t f_bits(vec_i32 mask) {
    return _mm512_movepi32_mask((__m512i)mask);
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return _mm512_max_ps(a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return _mm512_min_ps(a, b);
}

#include "kernels/fast/decode.h"

const bg_kernel bg_kernel_avx512 = FAST_KERNEL("avx512");
