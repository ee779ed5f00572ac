/* What an instruction set supplies for the extras. Its file defines FLOATS, the floats in a vector,
 * as 4 or 8, and MULTIPLIES_BYTES as 1 or 0. It then includes this, defines what is declared here,
 * and includes kernel_tmpl.h. */
#ifndef BOXGATE_KERNELS_EXTRAS_ISA_LANES_H
#define BOXGATE_KERNELS_EXTRAS_ISA_LANES_H

#include "kernels/extras/masks/mask.h"

typedef float floats __attribute__((vector_size(4 * FLOATS)));
typedef int32_t words __attribute__((vector_size(4 * FLOATS)));
typedef uint32_t unsigned_words __attribute__((vector_size(4 * FLOATS)));

enum { SUM_VECTORS = BG_MASK_SUMS / FLOATS }; /* that hold one cell's partial sums */

/* FLOATS elements, each in 32 bits: BG_I8 with its sign, and BG_U8 and BG_B16 without. */
BG_INLINE words load_widened(const uint8_t *at, bg_element element);
BG_INLINE floats load_halves(const uint8_t *at);
/* BG_BLOCK bf16 elements whose low and high bytes lie apart. */
BG_INLINE void load_split(const uint8_t *low, const uint8_t *high, floats block[BG_BLOCK / FLOATS]);

/* In each lane, one of the FLOATS values from `at`. */
BG_INLINE floats pick(const float *at, words numbers);

/* BG_MASK_TOTAL() of FLOATS cells, each of which has SUM_VECTORS of these. */
BG_INLINE floats total_of_cells(const floats sums[BG_MASK_SUMS]);

/* `sums`, with the products of BG_BLOCK bytes and their weights added into any of its lanes. */
BG_INLINE words add_block_products(words sums, const uint8_t *at, const int16_t *weights,
                                   bg_element element);
#if MULTIPLIES_BYTES
/* The same, faster, for unsigned weights, with each byte taken as unsigned after ^ its flip. Two
 * weights that are half a block apart add up to at most 257, so their products fit in 16 bits.
 * `sums` is NULL for the first block. */
BG_INLINE words add_byte_products(const words *sums, const uint8_t *at, const uint8_t *flips,
                                  const uint8_t *weights);
#endif
/* The sum of each of FLOATS vectors. */
BG_INLINE words sum_of_each(const words sums[FLOATS]);

/* Adds to each of BG_BLOCK cells its byte at `first` times weights[0], and its byte at `second`
 * times weights[1]. */
BG_INLINE void add_plane_products(words sums[BG_BLOCK / FLOATS], const uint8_t *first,
                                  const uint8_t *second, const int16_t *weights,
                                  bg_element element);

BG_INLINE floats load_floats(const void *at) {
    floats lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

BG_INLINE void store_floats(float *at, floats lanes) {
    memcpy(at, &lanes, sizeof lanes);
}

#endif
