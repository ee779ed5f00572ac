#define VECTOR_BYTES 32
#define MASK_BITS 1
#include "kernels/fast/vector.h"

#include <immintrin.h>

#define ON(intrinsic, a, b) ((vec)intrinsic((__m256i)(a), (__m256i)(b)))

BG_INLINE vec v_broadcast(const void *at) {
    return (vec)_mm256_broadcastsi128_si256(_mm_loadu_si128(at));
}

BG_INLINE vec v_gather(const uint8_t *const at[WINDOWS]) {
    return (vec)_mm256_loadu2_m128i((const void *)at[1], (const void *)at[0]);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    return width == 1   ? ON(_mm256_max_epi8, a, b)
           : width == 2 ? ON(_mm256_max_epi16, a, b)
                        : ON(_mm256_max_epi32, a, b);
}

BG_INLINE vec v_min(vec a, vec b, unsigned width) {
    return width == 1   ? ON(_mm256_min_epi8, a, b)
           : width == 2 ? ON(_mm256_min_epi16, a, b)
                        : ON(_mm256_min_epi32, a, b);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
#define ZIP(bits)                                                                                  \
    (upper ? ON(_mm256_unpackhi_epi##bits, a, b) : ON(_mm256_unpacklo_epi##bits, a, b))
    return width == 1 ? ZIP(8) : width == 2 ? ZIP(16) : width == 4 ? ZIP(32) : ZIP(64);
}

BG_INLINE vec v_join(const vec rows[WINDOWS], unsigned width) {
    __m256i first = (__m256i)rows[0], second = (__m256i)rows[1];
    return v_max((vec)_mm256_blend_epi32(first, second, 0xf0),
                 (vec)_mm256_permute2x128_si256(first, second, 0x21), width);
}

BG_INLINE vec v_pick(vec from, vec indices) {
    return ON(_mm256_shuffle_epi8, from, indices);
}

BG_INLINE vec v_add_saturating(vec a, vec b) {
    return ON(_mm256_adds_epi8, a, b);
}

/* The one horizontal instruction finds the lowest of eight words, hence the inversion. */
BG_INLINE int v_highest_byte(vec bytes) {
    __m128i half = ~_mm_max_epu8(_mm256_castsi256_si128((__m256i)bytes),
                                 _mm256_extracti128_si256((__m256i)bytes, 1));
    return (uint8_t)~_mm_cvtsi128_si32(
        _mm_minpos_epu16(_mm_min_epu8(half, _mm_srli_epi16(half, 8))));
}

BG_INLINE uint32_t v_sum_bytes(vec bytes) {
    __m256i sums = _mm256_sad_epu8((__m256i)bytes, (__m256i){0});
    __m128i half = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
    return (uint32_t)(half[0] + half[1]);
}

BG_INLINE vec v_narrow(const vec_i32 four[4]) {
    vec by_windows = ON(_mm256_packs_epi16, ON(_mm256_packs_epi32, four[0], four[1]),
                        ON(_mm256_packs_epi32, four[2], four[3]));
    return ON(_mm256_permutevar8x32_epi32, by_windows, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

BG_INLINE uint64_t v_bits(vec mask) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)mask);
}

BG_INLINE uint32_t f_bits(vec_i32 mask) {
    return (uint32_t)_mm256_movemask_ps((__m256)mask);
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return _mm256_max_ps(a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return _mm256_min_ps(a, b);
}

#include "kernels/fast/decode.h"

const bg_kernel bg_kernel_avx2 = FAST_KERNEL("avx2");
