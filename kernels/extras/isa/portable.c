/* The primitives in C with the compiler's vector types, for any little-endian CPU. */
#define FLOATS 4
#define MULTIPLIES_BYTES 0
#include "kernels/extras/isa/lanes.h"

typedef int8_t chars __attribute__((vector_size(16)));
typedef int16_t shorts __attribute__((vector_size(16)));
typedef int64_t longs __attribute__((vector_size(16)));

#define EVENS(a, b) __builtin_shufflevector(a, b, 0, 2, 4, 6)
#define ODDS(a, b) __builtin_shufflevector(a, b, 1, 3, 5, 7)

/* Each element fills its lane with copies of itself, and a shift leaves one. */
BG_INLINE words load_widened(const uint8_t *at, bg_element element) {
    int64_t stored = 0;
    memcpy(&stored, at, (size_t)FLOATS * bg_element_width(element));
    chars lanes = (chars)(longs){stored};
    if (element != BG_B16)
        lanes =
            __builtin_shufflevector(lanes, lanes, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7);
    const words copies =
        (words)__builtin_shufflevector((shorts)lanes, (shorts)lanes, 0, 0, 1, 1, 2, 2, 3, 3);

    if (element == BG_I8)
        return copies >> 24;
    return (words)((unsigned_words)copies >> (element == BG_U8 ? 24 : 16));
}

BG_INLINE floats load_halves(const uint8_t *at) {
    const words halves = load_widened(at, BG_B16);
    floats reals;
#pragma omp simd
    for (size_t i = 0; i < FLOATS; i++)
        reals[i] = bg_half_real((uint32_t)halves[i]);
    return reals;
}

BG_INLINE void load_split(const uint8_t *low, const uint8_t *high,
                          floats block[BG_BLOCK / FLOATS]) {
    uint32_t bits[BG_BLOCK];
#pragma omp simd
    for (size_t i = 0; i < BG_BLOCK; i++)
        bits[i] = (uint32_t)(uint16_t)(low[i] | high[i] << 8) << 16;
    memcpy(block, bits, sizeof bits);
}

BG_INLINE floats pick(const float *at, words numbers) {
    return (floats){at[numbers[0]], at[numbers[1]], at[numbers[2]], at[numbers[3]]};
}

BG_INLINE floats add_pairs(floats a, floats b) {
    return EVENS(a, b) + ODDS(a, b);
}

BG_INLINE floats total_of_cells(const floats sums[BG_MASK_SUMS]) {
    return add_pairs(add_pairs(sums[0] + sums[1], sums[2] + sums[3]),
                     add_pairs(sums[4] + sums[5], sums[6] + sums[7]));
}

BG_INLINE int16_t integer_at(const uint8_t *at, bg_element element) {
    return (int16_t)(element == BG_I8 ? (int8_t)*at : *at);
}

BG_INLINE words add_block_products(words sums, const uint8_t *at, const int16_t *weights,
                                   bg_element element) {
    int32_t sum = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < BG_BLOCK; i++)
        sum += integer_at(at + i, element) * weights[i];
    return sums + (words){sum};
}

BG_INLINE words sum_of_each(const words sums[FLOATS]) {
    return (words){sums[0][0], sums[1][0], sums[2][0], sums[3][0]};
}

BG_INLINE void add_plane_products(words sums[BG_BLOCK / FLOATS], const uint8_t *first,
                                  const uint8_t *second, const int16_t *weights,
                                  bg_element element) {
    /* Plain x86-64 multiplies floats much faster than words, and these products are exact. */
    for (size_t v = 0; v < BG_BLOCK / FLOATS; v++) {
        const floats a = __builtin_convertvector(load_widened(first + v * FLOATS, element), floats);
        const floats b =
            __builtin_convertvector(load_widened(second + v * FLOATS, element), floats);
        sums[v] += __builtin_convertvector(a * (float)weights[0] + b * (float)weights[1], words);
    }
}

#include "kernels/extras/kernel_tmpl.h"

const bg_extras_kernel bg_extras_portable = EXTRAS_KERNEL;
