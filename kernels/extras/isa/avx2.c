#define FLOATS 8
#define MULTIPLIES_BYTES 0
#include "kernels/extras/isa/lanes.h"

#include <immintrin.h>

BG_INLINE __m128i load_16(const void *at) {
    return _mm_loadu_si128(at);
}

BG_INLINE words load_widened(const uint8_t *at, bg_element element) {
    if (element == BG_B16)
        return (words)_mm256_cvtepu16_epi32(load_16(at));
    const __m128i bytes = _mm_loadu_si64(at);
    return (words)(element == BG_I8 ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
}

BG_INLINE floats load_halves(const uint8_t *at) {
    return _mm256_cvtph_ps(load_16(at));
}

BG_INLINE void load_split(const uint8_t *low, const uint8_t *high,
                          floats block[BG_BLOCK / FLOATS]) {
    /* Each window gets eight low bytes and their high ones, and picks four of each. */
    const __m256i picks = _mm256_setr_epi32(0x08008080, 0x09018080, 0x0a028080, 0x0b038080,
                                            0x0c048080, 0x0d058080, 0x0e068080, 0x0f078080);
    for (size_t v = 0; v < 2; v++) {
        const __m256i both =
            _mm256_blend_epi32(_mm256_broadcastq_epi64(_mm_loadu_si64(low + 8 * v)),
                               _mm256_broadcastq_epi64(_mm_loadu_si64(high + 8 * v)), 0xcc);
        block[v] = (floats)_mm256_shuffle_epi8(both, picks);
    }
}

BG_INLINE floats pick(const float *at, words numbers) {
    return _mm256_permutevar8x32_ps(load_floats(at), (__m256i)numbers);
}

/* The lower half of `a` plus its upper half, and then the same of `b`. */
BG_INLINE floats add_halves(floats a, floats b) {
    return _mm256_blend_ps(a, b, 0xf0) + _mm256_permute2f128_ps(a, b, 0x21);
}

BG_INLINE floats total_of_cells(const floats sums[BG_MASK_SUMS]) {
    return _mm256_hadd_ps(
        _mm256_hadd_ps(add_halves(sums[0], sums[4]), add_halves(sums[1], sums[5])),
        _mm256_hadd_ps(add_halves(sums[2], sums[6]), add_halves(sums[3], sums[7])));
}

BG_INLINE words pair_products(__m128i bytes, __m256i weights, bg_element element) {
    return (words)_mm256_madd_epi16(
        element == BG_I8 ? _mm256_cvtepi8_epi16(bytes) : _mm256_cvtepu8_epi16(bytes), weights);
}

BG_INLINE words add_block_products(words sums, const uint8_t *at, const int16_t *weights,
                                   bg_element element) {
    return sums + pair_products(load_16(at), _mm256_loadu_si256((const void *)weights), element);
}

BG_INLINE words sum_of_each(const words sums[FLOATS]) {
    __m256i folded[4];
    for (size_t i = 0; i < 4; i++) {
        const __m256i a = (__m256i)sums[i], b = (__m256i)sums[i + 4];
        folded[i] =
            _mm256_add_epi32(_mm256_blend_epi32(a, b, 0xf0), _mm256_permute2x128_si256(a, b, 0x21));
    }
    return (words)_mm256_hadd_epi32(_mm256_hadd_epi32(folded[0], folded[1]),
                                    _mm256_hadd_epi32(folded[2], folded[3]));
}

BG_INLINE void add_plane_products(words sums[BG_BLOCK / FLOATS], const uint8_t *first,
                                  const uint8_t *second, const int16_t *weights,
                                  bg_element element) {
    const __m256i both = _mm256_broadcastd_epi32(_mm_loadu_si32(weights));
    sums[0] += pair_products(_mm_unpacklo_epi8(load_16(first), load_16(second)), both, element);
    sums[1] += pair_products(_mm_unpackhi_epi8(load_16(first), load_16(second)), both, element);
}

#include "kernels/extras/kernel_tmpl.h"

const bg_extras_kernel bg_extras_avx2 = EXTRAS_KERNEL;
