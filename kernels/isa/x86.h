/* What AVX2 and AVX-512 share. */
#ifndef BOXGATE_KERNELS_ISA_X86_H
#define BOXGATE_KERNELS_ISA_X86_H

#include "kernels/numeric.h"

#include <immintrin.h>

/* The one horizontal instruction finds the lowest of eight unsigned words. Flipping every bit but
 * the sign makes the highest signed lane the lowest unsigned one. */
BG_INLINE int16_t highest_of_256(__m256i lanes, unsigned width) {
    const __m128i low = _mm256_castsi256_si128(lanes), high = _mm256_extracti128_si256(lanes, 1);
    if (width == 2) {
        const __m128i words = _mm_max_epi16(low, high) ^ _mm_set1_epi16(INT16_MAX);
        return (int16_t)(_mm_cvtsi128_si32(_mm_minpos_epu16(words)) ^ INT16_MAX);
    }

    const __m128i bytes = _mm_max_epi8(low, high) ^ _mm_set1_epi8(INT8_MAX);
    const __m128i words = _mm_min_epu8(bytes, _mm_srli_epi16(bytes, 8));
    return (int16_t)(INT8_MAX - _mm_cvtsi128_si32(_mm_minpos_epu16(words)));
}

#endif
