/* Summarises a model whose score depends on one logit alone, by the highest element of each block
 * of bytes. That costs little more than the tensor's bare maximum, whatever its layout. */
#ifndef BOXGATE_KERNELS_SELECTION_BLOCKS_H
#define BOXGATE_KERNELS_SELECTION_BLOCKS_H

#include "kernels/selection/hits.h"

BG_INLINE const uint8_t *mask_of(const bg_work *work, bg_block block) {
    const uint8_t *mask = work->tables->masks + block.mask % BG_ESSENTIAL_MASK;
    if (!mask)
        __builtin_unreachable();
    return mask;
}

/* The elements of vector number `index` of some stored ones. */
BG_INLINE vec elements_in(const vec *stored, size_t index, bg_element element) {
    if (element != BG_B16_SPLIT)
        return stored[index];
    return v_unsplit(stored[index / 2 * 2], stored[index / 2 * 2 + 1], index % 2);
}

/* Vector number `index` of a block. Lanes that a `mask` leaves out become `filler`. */
BG_INLINE vec load_elements(const uint8_t *block, size_t index, const uint8_t *mask, vec filler,
                            bg_element element) {
    const uint8_t *pair = block + index / 2 * 2 * VECTOR_BYTES;
    const vec lanes =
        elements_in((vec[]){v_load(pair), v_load(pair + VECTOR_BYTES)}, index % 2, element);
    return mask ? v_blend(v_load(mask + index * VECTOR_BYTES), lanes, filler) : lanes;
}

/* The stored element that is the lowest of all once flipped. */
BG_INLINE vec lowest_element(int32_t flip, unsigned width) {
    return v_splat((INT32_MIN >> (32 - 8 * width)) ^ flip, width);
}

/* The lanes that are higher once flipped, in one instruction and without flipping them. */
BG_INLINE vec higher(vec a, vec b, int32_t flip, unsigned width) {
    if (flip == 0)
        return v_max(a, b, width);
    return flip == INT8_MIN ? v_max_unsigned_8(a, b) : v_min_unsigned(a, b, width);
}

/* Asks for the bytes some way after a block. They may be past the tensor, which a hint may be. */
BG_INLINE void prefetch_after(const uint8_t *block) {
    for (size_t line = 0; PREFETCHED_BYTES > 0 && line < BLOCK_BYTES; line += BG_ALIGNMENT)
        __builtin_prefetch((const void *)((uintptr_t)block + PREFETCHED_BYTES + line));
}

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

/* Finds the lane-wise highest elements in each of `count` neighbouring blocks.
 *
 * Most of a frame's time goes here, so this unrolls into one straight pipeline. Each step loads a
 * vector, and does the later stages of vectors that were loaded LAG steps earlier and more. No
 * instruction then waits for the one before it, which an in-order core could not hide. */
BG_INLINE void fold_blocks(vec *folded, size_t count, const uint8_t *data, const uint8_t *mask,
                           comparison how) {
    enum { LAG = 4, RING = 2 * LAG };
    const unsigned width = compared_width(how);
    const size_t spacing = how.high_bytes ? 2 : 1, per_block = BLOCK_VECTORS / spacing;
    const size_t vectors = count * per_block, steps = vectors + (size_t)4 * LAG;
    const int32_t flip = how.flip;
    vec stored[RING], marks[RING], elements[RING], chains[8][LAG];

#pragma GCC unroll 256
    for (size_t step = 0; step < steps; step++) {
        /* Each stage's vector number is unsigned, and so out of range before it starts as well. */
        size_t v = step;
        if (v < vectors) {
            if (v % per_block == 0)
                prefetch_after(data + v / per_block * BLOCK_BYTES);
            stored[v % RING] = v_in_turn(v_load(data + ((v + 1) * spacing - 1) * VECTOR_BYTES));
            marks[v % RING] = mask ? v_in_turn(v_load(mask + v * VECTOR_BYTES)) : ~(vec){0};
        }

        v -= LAG;
        if (v < vectors)
            elements[v % RING] =
                v_in_turn(v_blend(marks[v % RING], elements_in(stored, v % RING, how.element),
                                  lowest_element(flip, width)));

        v -= LAG;
        if (v < vectors) {
            vec *chain = &chains[v / per_block][v % LAG];
            *chain = v % per_block < LAG
                         ? elements[v % RING]
                         : v_in_turn(higher(*chain, elements[v % RING], flip, width));
        }

        /* A block's four chains become two, and then one. */
        v -= LAG;
        if (v < vectors && v % per_block >= per_block - 2) {
            vec *chain = &chains[v / per_block][v % 2];
            *chain = v_in_turn(higher(chain[0], chain[2], flip, width));
        }

        v -= LAG;
        if (v < vectors && v % per_block == per_block - 1) {
            const vec *two = chains[v / per_block];
            folded[v / per_block] = v_in_turn(higher(two[0], two[1], flip, width));
        }
    }
}

/* The entries of eight folded blocks, which share the work of finding their highest lanes. */
BG_INLINE window entries_of(const vec folded[8], comparison how) {
    vec flipped[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        flipped[i] = folded[i] ^ v_splat(how.flip, compared_width(how));
        if (how.element == BG_F32)
            flipped[i] = v_blend(v_splat(UINT16_MAX, 4), v_splat(INT16_MIN, 2), flipped[i]);
    }

    /* A high byte stands for the highest element that has it. */
    const window highest = v_highest(flipped, compared_width(how));
    return how.high_bytes ? highest * 256 + UINT8_MAX : highest;
}

/* The entries of eight neighbouring blocks that need no mask. */
BG_INLINE window summarise_octet(const uint8_t *data, comparison how) {
    vec folded[8];
    fold_blocks(folded, 8, data, NULL, how);
    return entries_of(folded, how);
}

/* Masks double the loads, and without them an entry is still an upper bound: at worst its block is
 * searched in vain. A sigmoid model's background seldom reaches the threshold, so masks that hide
 * nothing else are used only if a sample does. Returns the lowest bg_block.mask to be used. */
BG_INLINE uint32_t lowest_mask_needed(const bg_work *work, uint32_t level, bg_element element) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const float background = bg_source_real(&tables->sources[BG_CLASS_ROW], element,
                                            work->class_data[level] + tables->background_sample);
    return background < work->tables->cutoff_logits[0] ? BG_ESSENTIAL_MASK : 1;
}

/* The entries of up to eight blocks, wherever they lie. */
BG_INLINE window summarise_singly(const bg_work *work, const uint8_t *data, const bg_block *blocks,
                                  size_t count, uint32_t lowest_mask, comparison how) {
    vec folded[8];
#pragma GCC unroll 1
    for (size_t i = 0; i < 8; i++) {
        if (i >= count)
            folded[i] = (vec){0};
        else if (blocks[i].mask < lowest_mask)
            fold_blocks(&folded[i], 1, data + blocks[i].offset, NULL, how);
        else
            fold_blocks(&folded[i], 1, data + blocks[i].offset, mask_of(work, blocks[i]), how);
    }
    return entries_of(folded, how);
}

/* Replaces those of a level's entries that reach the threshold by exact ones. */
BG_INLINE void refine_entries(const bg_work *work, uint32_t level, uint32_t lowest_mask,
                              comparison how) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const vec limit = v_splat(limits_at(work, 0)[level].summary, 2);
    hit_writer writer = start_writing(&work->entries);
    BG_ASSERT_ROOM(work, entry_words, tables->entries / BG_WORD + 2);

    for (uint32_t done = 0; done < tables->entries; done += BG_WORD) {
        const uint32_t first = tables->first_entry + done;
        const uint64_t exist = UINT64_MAX >> (BG_WORD - BG_MIN(tables->entries - done, BG_WORD));
        write_hits(&writer, v_bits_above((const vec *)(work->summary + first), limit, 2) & exist,
                   first);
    }

    hit_reader reader = start_reading(&work->entries);
    for (size_t left = count_written(&writer), count; left > 0; left -= count) {
        uint32_t entries[8];
        bg_block blocks[8];
        count = BG_MIN(left, 8);
        for (size_t i = 0; i < count; i++)
            blocks[i] = work->tables->blocks[entries[i] = read_hit(&reader)];

        const window exact =
            summarise_singly(work, work->class_data[level], blocks, count, lowest_mask, how);
        for (size_t i = 0; i < count; i++)
            work->summary[entries[i]] = exact[i];
    }
}

BG_INLINE void summarise_blocks_as(const bg_work *work, uint32_t level, comparison how) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const uint32_t *octet_masks = work->tables->octet_masks;
    const bg_block *blocks = work->tables->blocks;
    const uint8_t *data = work->class_data[level];
    const uint32_t lowest_mask = lowest_mask_needed(work, level, how.element);
    const size_t end = (size_t)tables->first_entry + tables->entries;
    int16_t *summary = work->summary;

    /* With narrow vectors, joining split bf16 takes longer than reading it. Its high bytes alone
     * rule out most blocks, so only the others are joined. */
    const bool roughly = how.element == BG_B16_SPLIT && WINDOWS == 1;
    const comparison at_first = roughly ? (comparison){BG_I8, how.flip >> 8, true} : how;

    for (size_t first = tables->first_entry; first < end; first += 8) {
        const window entries =
            octet_masks[first / 8] < lowest_mask
                ? summarise_octet(data + blocks[first].offset, at_first)
                : summarise_singly(work, data, blocks + first, end - first, lowest_mask, how);
        memcpy(summary + first, &entries, sizeof entries);
    }

    if (roughly)
        refine_entries(work, level, lowest_mask, how);
}

BG_INLINE void summarise_blocks_of(const bg_work *work, uint32_t level, bg_element element) {
    if (element <= BG_U8)
        summarise_blocks_as(work, level,
                            (comparison){element, element == BG_U8 ? INT8_MIN : 0, false});
    else if (limits_at(work, 0)[level].flip)
        summarise_blocks_as(work, level, (comparison){element, INT16_MAX, false});
    else
        summarise_blocks_as(work, level, (comparison){element, 0, false});
}

static void summarise_blocks(const bg_work *work, uint32_t level) {
    WITH_ELEMENT(work->tables->levels[level].sources[BG_CLASS_ROW].element,
                 summarise_blocks_of(work, level, ELEMENT));
}

#endif
