#define VECTOR_BYTES 64
#define PREFETCHED_BYTES 4096
#define PREFETCHES_STREAMS true
#define IN_ORDER false
#include "kernels/isa/vector.h"

#include <immintrin.h>

#define ON(intrinsic, a, b) ((vec)intrinsic((__m512i)(a), (__m512i)(b)))

BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets) {
    const __m256i low =
        _mm256_loadu2_m128i((const void *)(base + offsets[1]), (const void *)(base + offsets[0]));
    const __m256i high =
        _mm256_loadu2_m128i((const void *)(base + offsets[3]), (const void *)(base + offsets[2]));
    return (vec)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

/* Brings 8 low bytes and their high bytes into each window, and interleaves them there. */
BG_INLINE vec v_unsplit(vec a, vec b, bool second) {
    const __m128i order = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    const vec_i64 eighths = {0, 2, 1, 3, 4, 6, 5, 7};
    const vec halves = ON(_mm512_permutexvar_epi64, eighths, (second ? b : a));
    return ON(_mm512_shuffle_epi8, halves, _mm512_broadcast_i32x4(order));
}

BG_INLINE vec_u32 v_widen(const uint8_t *at, unsigned width) {
    if (width == 1)
        return (vec_u32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)at));
    return (vec_u32)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)at));
}

BG_INLINE vec v_in_turn(vec lanes) {
#ifdef __AVX512F__ /* and not emulated */
    __asm__ volatile("" : : "v"(lanes));
#endif
    return lanes;
}

BG_INLINE vec v_every_other(vec a, vec b, bool second) {
    if (second)
        return (vec)_mm512_shuffle_i32x4((__m512i)a, (__m512i)b, 0xdd);
    return (vec)_mm512_shuffle_i32x4((__m512i)a, (__m512i)b, 0x88);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
    if (width == 1)
        return upper ? ON(_mm512_unpackhi_epi8, a, b) : ON(_mm512_unpacklo_epi8, a, b);
    if (width == 2)
        return upper ? ON(_mm512_unpackhi_epi16, a, b) : ON(_mm512_unpacklo_epi16, a, b);
    return upper ? ON(_mm512_unpackhi_epi32, a, b) : ON(_mm512_unpacklo_epi32, a, b);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    if (width == 1)
        return ON(_mm512_max_epi8, a, b);
    return width == 2 ? ON(_mm512_max_epi16, a, b) : ON(_mm512_max_epi32, a, b);
}

BG_INLINE vec v_max_unsigned_8(vec a, vec b) {
    return ON(_mm512_max_epu8, a, b);
}

BG_INLINE vec v_min_8(vec a, vec b) {
    return ON(_mm512_min_epi8, a, b);
}

BG_INLINE vec v_min_unsigned(vec a, vec b, unsigned width) {
    return width == 1 ? ON(_mm512_min_epu8, a, b) : ON(_mm512_min_epu16, a, b);
}

BG_INLINE vec v_merge(const vec *vectors, unsigned width) {
    return merge_by_zips(vectors, width);
}

BG_INLINE bool v_any_above(vec lanes, vec limit, unsigned width) {
    if (width == 1)
        return _mm512_cmpgt_epi8_mask((__m512i)lanes, (__m512i)limit) != 0;
    return _mm512_cmpge_epi16_mask((__m512i)limit, (__m512i)lanes) != UINT32_MAX;
}

BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width) {
    if (width == 1)
        return _mm512_cmpgt_epi8_mask((__m512i)lanes[0], (__m512i)limit);

    uint64_t bits = 0;
    for (size_t v = 0; v < width; v++) {
        const uint64_t some =
            width == 2 ? (uint32_t)~_mm512_cmpge_epi16_mask((__m512i)limit, (__m512i)lanes[v])
                       : _mm512_cmpgt_epi32_mask((__m512i)lanes[v], (__m512i)limit);
        bits |= some << v * BG_WORD / width;
    }
    return bits;
}

BG_INLINE vec_f32 f_load_halves(const uint8_t *at) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)at));
}

BG_INLINE uint32_t f_bits(vec_i32 comparison) {
    return _mm512_movepi32_mask((__m512i)comparison);
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return _mm512_max_ps(a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return _mm512_min_ps(a, b);
}

#include "kernels/fast/decode_tmpl.h"

const bg_kernel bg_kernel_avx512 = FAST_KERNEL("avx512");
