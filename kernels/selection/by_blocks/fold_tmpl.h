/* The innermost loop: from blocks of stored elements to the highest of each.
 *
 * Elements are compared as integers, after a flip of some of their bits. The flip is folded into
 * the choice of instruction, so each vector costs one load and one maximum. Negative floats fall as
 * their bits rise, so against a negative threshold all but the sign bit are flipped. That reverses
 * the positive ones, but those pass in any case. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_FOLD_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_FOLD_TMPL_H

#include "kernels/isa/vector.h"

/* Blocks that are summarised together. On x86, a loop whose loads advance by more than 1 KiB a turn
 * loses the hardware's prefetching. */
enum { GROUP = IN_ORDER ? 8 : 4 };

/* How a level's elements are compared while it is summarised. All but the last two are constants
 * after inlining. */
typedef struct {
    bg_element element;
    bool is_reversed; /* floats, against a negative threshold */
    bool high_bytes;  /* split bf16 is compared by its high bytes alone */
    bool prefetches;  /* asks for later blocks */
    size_t ahead;     /* by so many bytes */
    int32_t limit;    /* on entries, at the threshold */
} comparison;

/* fp32 is compared in halves, of which the upper count. */
BG_INLINE unsigned compared_width(comparison how) {
    return how.element <= BG_U8 || how.high_bytes ? 1 : 2;
}

/* See bg_mask_byte(). */
BG_INLINE vec masked(vec stored, vec mask, bg_element element) {
    if (element == BG_I8)
        return v_min_8(stored, mask);
    return element == BG_U8 ? stored & mask : stored | mask;
}

/* The lanes that are higher once flipped, without flipping them. */
BG_INLINE vec higher(vec a, vec b, comparison how) {
    if (how.is_reversed)
        return v_in_turn(v_min_unsigned(a, b, compared_width(how)));
    if (how.element == BG_U8)
        return v_in_turn(v_max_unsigned_8(a, b));
    return v_in_turn(v_max(a, b, compared_width(how)));
}

/* Only an in-order core gains if every step is kept in its place. The others need the maxima in
 * turn, so that their loads follow the addresses, and are faster if a load is part of its use. */
BG_INLINE vec own_step(vec lanes) {
    return IN_ORDER ? v_in_turn(lanes) : lanes;
}

/* The elements of vector number `index`. Where no mask follows they may be `in_any_order`, and with
 * two windows that joins split bf16 in fewer steps. */
BG_INLINE vec elements_to_fold(const vec *stored, size_t index, bool in_any_order, comparison how) {
    if (how.element != BG_B16_SPLIT || WINDOWS != 2 || !in_any_order)
        return elements_in(stored, index, how.high_bytes ? BG_I8 : how.element);

    const vec a = stored[index / 2 * 2], b = stored[index / 2 * 2 + 1];
    return v_zip(v_every_other(a, b, false), v_every_other(a, b, true), 1, index % 2);
}

/* Finds the lane-wise highest elements in up to GROUP neighbouring blocks. Only one block
 * can be masked.
 *
 * Most of a frame's time goes here, so this unrolls into one straight pipeline. Each step loads a
 * vector, and does the later stages of vectors that were loaded LAG steps earlier and more. No
 * instruction then waits for the one before it, which an in-order core could not hide. */
BG_INLINE void fold_blocks(vec *folded, size_t count, const uint8_t *data, bool is_masked,
                           const uint8_t *mask, comparison how) {
    enum { LAG = 4, RING = 4 * LAG, CHAINS = WINDOWS == 1 ? 4 : 1 };
    const size_t per_block = how.high_bytes ? BLOCK_VECTORS / 2 : BLOCK_VECTORS;
    const size_t vectors = count * per_block, steps = vectors + (size_t)4 * LAG;
    vec stored[RING], masks[RING], elements[RING], chains[GROUP][LAG];

    UNROLL(256)
    for (size_t step = 0; step < steps; step++) {
        /* Each stage's vector number is unsigned, so it is out of range before it starts, too. */
        size_t v = step;
        if (v < vectors) {
            const size_t offset = (how.high_bytes ? 2 * v + 1 : v) * VECTOR_BYTES;
            stored[v % RING] = own_step(v_load(data + offset));
            masks[v % RING] = is_masked ? own_step(v_load(mask + offset)) : (vec){0};
        }

        v -= LAG;
        if (v < vectors && is_masked)
            stored[v % RING] = own_step(masked(stored[v % RING], masks[v % RING], how.element));

        v -= LAG / 2;
        if (v < vectors)
            elements[v % RING] = own_step(elements_to_fold(stored, v % RING, count > 1, how));

        v -= LAG / 2;
        if (v < vectors) {
            vec *chain = &chains[v / per_block][v % CHAINS];
            const vec next = elements[v % RING];
            if (how.prefetches && v * VECTOR_BYTES % BG_ALIGNMENT == 0)
                prefetch(data + v * VECTOR_BYTES, how.ahead);
            *chain = v % per_block < CHAINS ? next : higher(*chain, next, how);
        }

        /* With narrow vectors a block has four chains, which become two, and then one. */
        v -= LAG;
        if (CHAINS > 1 && v < vectors && v % per_block >= per_block - 2) {
            vec *chain = &chains[v / per_block][v % 2];
            *chain = higher(chain[0], chain[2], how);
        }

        v -= LAG;
        if (v < vectors && v % per_block == per_block - 1)
            folded[v / per_block] =
                CHAINS == 1 ? chains[v / per_block][0]
                            : higher(chains[v / per_block][0], chains[v / per_block][1], how);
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

/* The highest compared lane that falls short of the threshold, or else the lowest there is. */
BG_INLINE vec shortfall_of(comparison how) {
    if (compared_width(how) == 2)
        return v_splat(how.limit, 2);
    return v_splat(BG_MAX(how.high_bytes ? ((how.limit + 1) >> 8) - 1 : how.limit, INT8_MIN), 1);
}

/* Most blocks fall short of the threshold, whose limit then bounds them. */
BG_INLINE bool falls_short(vec folded, vec limit, comparison how) {
    return __builtin_expect(!v_any_above(flipped(folded, how), limit, compared_width(how)), true);
}

/* Finds a block's entry. This and summarise_group() return false instead if all fall short. */
BG_INLINE bool summarise_block(int16_t *entry, const uint8_t *data, const uint8_t *mask,
                               bg_block_way way, vec limit, comparison how) {
    const unsigned width = compared_width(how);
    vec lanes = {0};
    fold_blocks(&lanes, 1, data, way == BG_MASKED, mask, how);
    if (way == BG_MASKED_AT_END) {
        const vec masks[2] = {v_load(mask), v_load(mask)};
        lanes = masked(lanes, elements_in(masks, 0, how.element), how.element);
    }

    if (falls_short(lanes, limit, how))
        return false;

    lanes = join_windows(flipped(lanes, how), width);
    for (size_t pairs = 8; pairs > 1; pairs /= 2)
        lanes = v_max(v_zip(lanes, lanes, 2, false), v_zip(lanes, lanes, 2, true), width);
    *entry = entries_of(lanes, how)[0];
    return true;
}

/* v_merge() of four vectors, over all their windows. */
BG_INLINE vec merge_four(const vec *four, unsigned width) {
    const vec twice = join_windows(
        merge_two(merge_two(four[0], four[2], width), merge_two(four[1], four[3], width), width),
        width);
    const vec both = v_max(v_zip(twice, twice, 4, false), v_zip(twice, twice, 4, true), width);
    return v_zip(both, v_zip(both, both, 4, true), 4, false);
}

/* The entries of GROUP unmasked blocks. Most often one test rules them all out, but an in-order
 * core would stall on it for longer than finding the entries takes. */
BG_INLINE bool summarise_group(int16_t *entries, const uint8_t *data, vec limit, comparison how) {
    const unsigned width = compared_width(how);
    vec folded[GROUP];
    fold_blocks(folded, GROUP, data, false, NULL, how);
    if (!IN_ORDER && falls_short(higher(higher(folded[0], folded[1], how),
                                        higher(folded[2], folded[3], how), how),
                                 limit, how))
        return false;

    UNROLL(8)
    for (size_t i = 0; i < GROUP; i++)
        folded[i] = flipped(folded[i], how);
    const vec_i16 found =
        entries_of(GROUP == 8 ? v_merge(folded, width) : merge_four(folded, width), how);
    memcpy(entries, &found, GROUP * sizeof *entries);
    return true;
}

#endif
