/* Summarises a model whose score depends on one logit alone, by the highest element of each block
 * of bytes. That costs little more than the tensor's bare maximum, whatever its layout. */
#ifndef BOXGATE_KERNELS_SELECTION_BLOCKS_H
#define BOXGATE_KERNELS_SELECTION_BLOCKS_H

#include "kernels/selection/fold.h"
#include "kernels/selection/hits.h"

BG_INLINE const uint8_t *mask_of(const uint8_t *masks, bg_block block) {
    const uint8_t *mask = masks + block.mask % BG_ESSENTIAL_MASK;

    /* NULL stands for no mask, and this spares the tests for it. */
    if (!mask)
        __builtin_unreachable();
    return mask;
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
            fold_blocks(&folded[i], 1, data + blocks[i].offset,
                        mask_of(work->tables->masks, blocks[i]), how);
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
