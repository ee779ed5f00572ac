#define VECTOR_BYTES 32
#define PREFETCHED_BYTES 4096
/* A cold frame is read 15% slower for it on a Zen 3, and 10% faster on a Zen 5. */
#define PREFETCHES_STREAMS __builtin_cpu_supports("avx512f")
#define IN_ORDER false
#include "kernels/isa/vector.h"

#include <immintrin.h>

#define ON(intrinsic, a, b) ((vec)intrinsic((__m256i)(a), (__m256i)(b)))

BG_INLINE vec v_gather(const uint8_t *base, const uint32_t *offsets) {
    return (vec)_mm256_loadu2_m128i((const void *)(base + offsets[1]),
                                    (const void *)(base + offsets[0]));
}

/* Brings 8 low bytes and their high bytes into each window, and interleaves them there. */
BG_INLINE vec v_unsplit(vec a, vec b, bool second) {
    const __m128i order = _mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15);
    const __m256i halves = _mm256_permute4x64_epi64((__m256i)(second ? b : a), 0xd8);
    return ON(_mm256_shuffle_epi8, halves, _mm256_broadcastsi128_si256(order));
}

BG_INLINE vec_u32 v_widen(const uint8_t *at, unsigned width) {
    if (width == 1)
        return (vec_u32)_mm256_cvtepu8_epi32(_mm_loadu_si64(at));
    return (vec_u32)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)at));
}

BG_INLINE vec v_in_turn(vec lanes) {
    __asm__ volatile("" : : "v"(lanes));
    return lanes;
}

BG_INLINE vec v_every_other(vec a, vec b, bool second) {
    if (second)
        return (vec)_mm256_permute2x128_si256((__m256i)a, (__m256i)b, 0x31);
    return (vec)_mm256_permute2x128_si256((__m256i)a, (__m256i)b, 0x20);
}

BG_INLINE vec v_zip(vec a, vec b, unsigned width, bool upper) {
    if (width == 1)
        return upper ? ON(_mm256_unpackhi_epi8, a, b) : ON(_mm256_unpacklo_epi8, a, b);
    if (width == 2)
        return upper ? ON(_mm256_unpackhi_epi16, a, b) : ON(_mm256_unpacklo_epi16, a, b);
    return upper ? ON(_mm256_unpackhi_epi32, a, b) : ON(_mm256_unpacklo_epi32, a, b);
}

BG_INLINE vec v_max(vec a, vec b, unsigned width) {
    if (width == 1)
        return ON(_mm256_max_epi8, a, b);
    return width == 2 ? ON(_mm256_max_epi16, a, b) : ON(_mm256_max_epi32, a, b);
}

BG_INLINE vec v_max_unsigned_8(vec a, vec b) {
    return ON(_mm256_max_epu8, a, b);
}

BG_INLINE vec v_min_8(vec a, vec b) {
    return ON(_mm256_min_epi8, a, b);
}

BG_INLINE vec v_min_unsigned(vec a, vec b, unsigned width) {
    return width == 1 ? ON(_mm256_min_epu8, a, b) : ON(_mm256_min_epu16, a, b);
}

BG_INLINE vec v_merge(const vec *vectors, unsigned width) {
    return merge_by_zips(vectors, width);
}

BG_INLINE bool v_any_above(vec lanes, vec limit, unsigned width) {
    return _mm256_movemask_epi8((__m256i)v_above(lanes, limit, width)) != 0;
}

BG_INLINE uint64_t v_bits_above(const vec *lanes, vec limit, unsigned width) {
    uint64_t bits = 0;
    if (width == 4) {
        for (size_t v = 0; v < 8; v++)
            bits |= (uint64_t)f_bits((vec_i32)lanes[v] > (vec_i32)limit) << 8 * v;
        return bits;
    }

    for (size_t half = 0; half < 2; half++) {
        vec above = lanes[half] > limit;
        if (width == 2) {
            /* Packing works window by window, so the quarters must be put back in order. */
            const vec packed = ON(_mm256_packs_epi16, (vec_i16)lanes[2 * half] > (vec_i16)limit,
                                  (vec_i16)lanes[2 * half + 1] > (vec_i16)limit);
            above = (vec)_mm256_permute4x64_epi64((__m256i)packed, 0xd8);
        }
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)above) << 32 * half;
    }
    return bits;
}

BG_INLINE vec_f32 f_load_halves(const uint8_t *at) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)at));
}

BG_INLINE uint32_t f_bits(vec_i32 comparison) {
    return (uint32_t)_mm256_movemask_ps((__m256)comparison);
}

BG_INLINE vec_f32 f_max(vec_f32 a, vec_f32 b) {
    return _mm256_max_ps(a, b);
}

BG_INLINE vec_f32 f_min(vec_f32 a, vec_f32 b) {
    return _mm256_min_ps(a, b);
}

#include "kernels/fast/decode_tmpl.h"

const bg_kernel bg_kernel_avx2 = FAST_KERNEL("avx2");
