/* Summarises a model whose score depends on one logit alone, by the highest element of each block
 * of bytes. That costs little more than the tensor's bare maximum, whatever its layout. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_BLOCKS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_BLOCKS_TMPL_H

#include "kernels/selection/by_blocks/fold_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

BG_INLINE const uint8_t *mask_of(const uint8_t *masks, const bg_block *block) {
    const uint8_t *mask = masks + block->mask;

    /* NULL stands for no mask, and this spares the tests for it. */
    if (!mask)
        __builtin_unreachable();
    return mask;
}

/* Masks double the loads, and without them an entry is still an upper bound: at worst its block is
 * searched in vain. A sigmoid model's background seldom reaches the threshold, so it is masked only
 * if a sample does. */
BG_INLINE bool masks_background(const bg_work *work, uint32_t level, bg_element element) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const float background = bg_source_real(&tables->sources[BG_CLASS_ROW], element,
                                            work->block_data[level] + tables->background_sample);
    return !(background < work->tables->cutoff_logits[0]);
}

/* Replaces those of a run's rough entries that reach the threshold by exact ones. */
BG_INLINE void refine_entries(int16_t *entries, const uint8_t *data, size_t count, comparison how) {
    for (size_t first = 0; first < count; first += 8) {
        if (!v_any_above(v_load(entries + first), v_splat(how.limit, 2), 2))
            continue;

        for (size_t i = first; i < BG_MIN(first + 8, count); i++)
            if (entries[i] > how.limit)
                entries[i] = summarise_block(data + i * BLOCK_BYTES, NULL, how);
    }
}

/* Summarises unmasked blocks that adjoin. They are followed by pointer, since a load that had to
 * wait for a table would hold up the stream. */
BG_INLINE void summarise_run(int16_t *entries, const uint8_t *data, size_t count, comparison how) {
    /* With narrow vectors, joining split bf16 takes longer than reading it. Its high bytes alone
     * rule out most blocks, so only the others are joined. */
    comparison at_first = how;
    at_first.high_bytes = how.element == BG_B16_SPLIT && WINDOWS == 1;

    size_t done = 0;
    for (; IN_ORDER && done + 8 <= count; done += 8)
        summarise_octet(entries + done, data + done * BLOCK_BYTES, at_first);
#pragma GCC unroll 1
    for (; done < count; done++)
        entries[done] = summarise_block(data + done * BLOCK_BYTES, NULL, at_first);

    if (at_first.high_bytes)
        refine_entries(entries, data, count, how);
}

BG_INLINE void summarise_blocks_as(const bg_work *work, uint32_t level, comparison how) {
    const uint8_t *data = work->block_data[level], *masks = work->tables->masks;
    const bool with_background = masks_background(work, level, how.element);
    const bg_block *block = work->tables->blocks + work->layout->starts[level];
    const bg_block *end = block + work->tables->levels[level].block_count;
    int16_t *entry = work->summary + work->layout->starts[level];

    while (block < end) {
        const size_t run = block->run[with_background];
        if (run == 0) {
            *entry++ = summarise_block(data + block->offset, mask_of(masks, block), how);
            block++;
        } else {
            summarise_run(entry, data + block->offset, run, how);
            entry += run;
            block += run;
        }
    }
}

BG_INLINE void summarise_blocks_of(const bg_work *work, uint32_t level, bg_element element) {
    const bg_limit limit = limits_at(work, 0)[level];
    if (element > BG_U8 && limit.rank < 0)
        summarise_blocks_as(work, level, (comparison){element, true, false, limit.block});
    else
        summarise_blocks_as(work, level, (comparison){element, false, false, limit.block});
}

static void summarise_blocks(bg_work *work, uint32_t level) {
    const bg_level_tables *tables = &work->tables->levels[level];
    work->block_data[level] = bg_class_data(work, level, tables->class_size < BLOCK_BYTES);
    WITH_ELEMENT(tables->sources[BG_CLASS_ROW].element, summarise_blocks_of(work, level, ELEMENT));
}

#endif
