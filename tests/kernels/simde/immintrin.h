/* Stands in for the compiler's header, so that the AVX-512 kernel runs on a CPU that lacks it. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* Debian 12's SIMDe lacks these two. */
#define WIDENED(type, lanes)                                                                       \
    ((__m512i) __builtin_convertvector((type __attribute__((vector_size(16 * sizeof(type)))))      \
                                           lanes,                                                  \
                                       uint32_t __attribute__((vector_size(64)))))
#undef _mm512_cvtepu8_epi32
#undef _mm512_cvtepu16_epi32
#define _mm512_cvtepu8_epi32(lanes) WIDENED(uint8_t, lanes)
#define _mm512_cvtepu16_epi32(lanes) WIDENED(uint16_t, lanes)
