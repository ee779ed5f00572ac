/* The innermost loop: from blocks of stored elements to the highest of each.
 *
 * Elements are compared as integers, after a flip of some of their bits (see bg_limit). The flip is
 * folded into the choice of instruction, so each vector costs one load and one maximum. */
#ifndef BOXGATE_KERNELS_SELECTION_FOLD_H
#define BOXGATE_KERNELS_SELECTION_FOLD_H

#include "kernels/isa/vector.h"

/* How a level's elements are compared while it is summarised. */
typedef struct {
    bg_element element;
    int32_t flip;    /* that of the level's threshold, for a byte or for a float's upper half */
    bool high_bytes; /* split bf16 is compared by its high bytes alone, as if they were int8 */
} comparison;

/* fp32 is compared in halves, of which the upper count. */
BG_INLINE unsigned compared_width(comparison how) {
    return how.element <= BG_U8 ? 1 : 2;
}

/* The elements of vector number `index` of some stored ones. */
BG_INLINE vec elements_in(const vec *stored, size_t index, bg_element element) {
    if (element != BG_B16_SPLIT)
        return stored[index];
    return v_unsplit(stored[index / 2 * 2], stored[index / 2 * 2 + 1], index % 2);
}

/* The stored element that is the lowest of all once flipped. */
BG_INLINE vec lowest_element(int32_t flip, unsigned width) {
    return v_splat((INT32_MIN >> (32 - 8 * width)) ^ flip, width);
}

/* The lanes that are higher once flipped, without flipping them. */
BG_INLINE vec higher(vec a, vec b, comparison how) {
    if (how.flip == 0)
        return v_in_turn(v_max(a, b, compared_width(how)));
    if (how.flip == INT8_MIN)
        return v_in_turn(v_max_unsigned_8(a, b));
    return v_in_turn(v_min_unsigned(a, b, compared_width(how)));
}

/* Vector number `index` of those that are compared. At each block, it asks for a later one: a frame
 * that has just arrived is not in any cache. */
BG_INLINE vec load_compared(const uint8_t *data, size_t index, comparison how) {
    const size_t offset = index * VECTOR_BYTES * (how.high_bytes ? 2 : 1);
    if (offset % BLOCK_BYTES == 0)
        prefetch((uintptr_t)data + offset + PREFETCHED_BYTES, BLOCK_BYTES);

    return v_in_turn(v_load(data + offset + (how.high_bytes ? BG_BLOCK : 0)));
}

/* Finds the lane-wise highest elements in each of up to eight neighbouring blocks. `mask` is NULL
 * or that of the one block.
 *
 * Most of a frame's time goes here, so this unrolls into one straight pipeline. Each step loads a
 * vector, and does the later stages of vectors that were loaded LAG steps earlier and more. No
 * instruction then waits for the one before it, which an in-order core could not hide. */
BG_INLINE void fold_blocks(vec *folded, size_t count, const uint8_t *data, const uint8_t *mask,
                           comparison how) {
    enum { LAG = 4, RING = 2 * LAG };
    const size_t per_block = how.high_bytes ? BLOCK_VECTORS / 2 : BLOCK_VECTORS;
    const size_t vectors = count * per_block, steps = vectors + (size_t)4 * LAG;
    const vec filler = lowest_element(how.flip, compared_width(how));
    vec stored[RING], masks[RING], elements[RING], chains[8][LAG];

    UNROLL(256)
    for (size_t step = 0; step < steps; step++) {
        /* Each stage's vector number is unsigned, so it is out of range before it starts, too. */
        size_t v = step;
        if (v < vectors) {
            stored[v % RING] = load_compared(data, v, how);
            masks[v % RING] = mask ? v_in_turn(v_load(mask + v * VECTOR_BYTES)) : ~(vec){0};
        }

        v -= LAG;
        if (v < vectors) {
            const vec whole = elements_in(stored, v % RING, how.element);
            elements[v % RING] = v_in_turn(v_blend(masks[v % RING], whole, filler));
        }

        v -= LAG;
        if (v < vectors) {
            vec *chain = &chains[v / per_block][v % LAG];
            const vec next = elements[v % RING];
            *chain = v % per_block < LAG ? next : higher(*chain, next, how);
        }

        /* A block's four chains become two, and then one. */
        v -= LAG;
        if (v < vectors && v % per_block >= per_block - 2) {
            vec *chain = &chains[v / per_block][v % 2];
            *chain = higher(chain[0], chain[2], how);
        }

        v -= LAG;
        if (v < vectors && v % per_block == per_block - 1)
            folded[v / per_block] = higher(chains[v / per_block][0], chains[v / per_block][1], how);
    }
}

/* The entries of eight folded blocks, which share the work of finding their highest lanes. */
BG_INLINE window entries_of(const vec folded[8], comparison how) {
    vec flipped[8];
    UNROLL(8)
    for (size_t i = 0; i < 8; i++) {
        flipped[i] = folded[i] ^ v_splat(how.flip, compared_width(how));
        if (how.element == BG_F32)
            flipped[i] = v_blend(v_splat(UINT16_MAX, 4), v_splat(INT16_MIN, 2), flipped[i]);
    }

    /* A high byte stands for the highest element that has it. */
    const window highest = v_highest(flipped, compared_width(how));
    return how.high_bytes ? highest * 256 + UINT8_MAX : highest;
}

#endif
