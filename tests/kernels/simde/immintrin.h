/* Stands in for the compiler's header, so that the AVX-512 kernel runs on a CPU that lacks it. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/f16c.h>

/* Debian 12's SIMDe lacks these. */
#define WIDENED(type, lanes)                                                                       \
    ((__m512i) __builtin_convertvector((type __attribute__((vector_size(16 * sizeof(type)))))      \
                                           lanes,                                                  \
                                       uint32_t __attribute__((vector_size(64)))))
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepu16_epi32
#define _mm512_cvtepu8_epi32(lanes) WIDENED(uint8_t, lanes)
#define _mm512_cvtepu16_epi32(lanes) WIDENED(uint16_t, lanes)

static inline __m512 halves_as_floats(__m256i halves) {
    const __m256 parts[2] = {_mm256_cvtph_ps(_mm256_castsi256_si128(halves)),
                             _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1))};
    return _mm512_loadu_ps(parts);
}
#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps halves_as_floats
