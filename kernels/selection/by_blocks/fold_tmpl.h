/* The innermost loop: from blocks of stored elements to the highest of each.
 *
 * Elements are compared as integers, after a flip of some of their bits. The flip is folded into
 * the choice of instruction, so each vector costs one load and one maximum. Negative floats fall as
 * their bits rise, so against a negative threshold all but the sign bit are flipped. That reverses
 * the positive ones, but those pass in any case. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_FOLD_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_FOLD_TMPL_H

#include "kernels/isa/vector.h"

/* How a level's elements are compared while it is summarised. All but the limit are constants
 * after inlining. */
typedef struct {
    bg_element element;
    bool is_reversed; /* floats, against a negative threshold */
    bool high_bytes;  /* split bf16 is compared by its high bytes alone */
    int32_t limit;    /* on entries, at the threshold */
} comparison;

/* fp32 is compared in halves, of which the upper count. */
BG_INLINE unsigned compared_width(comparison how) {
    return how.element <= BG_U8 || how.high_bytes ? 1 : 2;
}

/* A byte of the lowest element. For floats, all ones are a negative NaN. */
BG_INLINE vec filler_of(bg_element element) {
    return v_splat(element == BG_I8 ? INT8_MIN : element == BG_U8 ? 0 : -1, 1);
}

/* The lanes that are higher once flipped, without flipping them. */
BG_INLINE vec higher(vec a, vec b, comparison how) {
    if (how.is_reversed)
        return v_in_turn(v_min_unsigned(a, b, compared_width(how)));
    if (how.element == BG_U8)
        return v_in_turn(v_max_unsigned_8(a, b));
    return v_in_turn(v_max(a, b, compared_width(how)));
}

/* Loads a vector and, at each cache line, asks for a later one. */
BG_INLINE vec load_ahead(const uint8_t *data, size_t offset) {
    if (offset % BG_ALIGNMENT == 0)
        prefetch(data + offset, PREFETCHED_BYTES);
    return v_in_turn(v_load(data + offset));
}

/* Finds the lane-wise highest elements in one or eight neighbouring blocks. `mask` is NULL
 * or that of the one block.
 *
 * Most of a frame's time goes here, so this unrolls into one straight pipeline. Each step loads a
 * vector, and does the later stages of vectors that were loaded LAG steps earlier and more. No
 * instruction then waits for the one before it, which an in-order core could not hide. */
BG_INLINE void fold_blocks(vec *folded, size_t count, const uint8_t *data, const uint8_t *mask,
                           comparison how) {
    enum { LAG = 4, RING = 4 * LAG };
    const size_t per_block = how.high_bytes ? BLOCK_VECTORS / 2 : BLOCK_VECTORS;
    const size_t vectors = count * per_block, steps = vectors + (size_t)4 * LAG;
    vec stored[RING], masks[RING], elements[RING], chains[8][LAG];

    UNROLL(256)
    for (size_t step = 0; step < steps; step++) {
        /* Each stage's vector number is unsigned, so it is out of range before it starts, too. */
        size_t v = step;
        if (v < vectors) {
            const size_t offset = (how.high_bytes ? 2 * v + 1 : v) * VECTOR_BYTES;
            stored[v % RING] = load_ahead(data, offset);
            masks[v % RING] = mask ? v_in_turn(v_load(mask + offset)) : ~(vec){0};
        }

        v -= LAG;
        if (v < vectors)
            stored[v % RING] =
                v_in_turn(v_blend(masks[v % RING], stored[v % RING], filler_of(how.element)));

        v -= LAG / 2;
        if (v < vectors)
            elements[v % RING] =
                v_in_turn(elements_in(stored, v % RING, how.high_bytes ? BG_I8 : how.element));

        v -= LAG / 2;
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

/* A folded block's lanes as signed integers, of which only those that count can be highest. */
BG_INLINE vec flipped(vec folded, comparison how) {
    if (how.is_reversed)
        folded ^= ~v_lowest(compared_width(how));
    if (how.element == BG_F32)
        return v_blend(v_splat(UINT16_MAX, 4), v_lowest(2), folded);
    return how.element == BG_U8 ? folded ^ INT8_MIN : folded;
}

/* Turns each two bytes, which hold a block's highest lane, into its entry. */
BG_INLINE vec_i16 entries_of(vec pairs, comparison how) {
    if (compared_width(how) == 2)
        return (vec_i16)pairs;

    /* A high byte stands for the highest element that has it. */
    const vec_i16 raised = (vec_i16)v_max(pairs, (vec)((vec_u16)pairs << 8), 2);
    return how.high_bytes ? raised | UINT8_MAX : raised >> 8;
}

/* A block's entry. Most blocks fall short of the threshold, whose limit then bounds them. */
BG_INLINE int16_t summarise_block(const uint8_t *data, const uint8_t *mask, comparison how) {
    const unsigned width = compared_width(how);
    const int32_t on_lanes = how.high_bytes ? ((how.limit + 1) >> 8) - 1 : how.limit;
    const int32_t limit = width == 1 ? BG_MAX(on_lanes, INT8_MIN) : on_lanes;
    vec lanes = {0};
    fold_blocks(&lanes, 1, data, mask, how);
    lanes = flipped(lanes, how);
    if (__builtin_expect(!v_any_above(lanes, v_splat(limit, width), width), true))
        return (int16_t)(how.high_bytes ? limit * 256 + UINT8_MAX : limit);

    lanes = join_windows(lanes, width);
    for (size_t pairs = 8; pairs > 1; pairs /= 2)
        lanes = v_max(v_zip(lanes, lanes, 2, false), v_zip(lanes, lanes, 2, true), width);
    return entries_of(lanes, how)[0];
}

/* The entries of eight unmasked blocks, for a core that would stall on each one's test. */
BG_INLINE void summarise_octet(int16_t *entries, const uint8_t *data, comparison how) {
    const unsigned width = compared_width(how);
    vec folded[8];
    fold_blocks(folded, 8, data, NULL, how);
    UNROLL(8)
    for (size_t i = 0; i < 8; i++)
        folded[i] = flipped(folded[i], how);

    const vec_i16 found = entries_of(join_windows(v_merge(folded, width), width), how);
    memcpy(entries, &found, 8 * sizeof *entries);
}

#endif
