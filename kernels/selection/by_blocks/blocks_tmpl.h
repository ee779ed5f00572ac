/* Summarises a model whose score depends on one logit alone, by the highest element of each block
 * of bytes. That costs little more than the tensor's bare maximum, whatever its layout. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_BLOCKS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_BLOCKS_TMPL_H

#include "kernels/selection/by_blocks/fold_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

/* Masks double the loads, and without them an entry is still an upper bound: at worst its block is
 * searched in vain. A sigmoid model's background seldom reaches the threshold, so it is masked only
 * if a sample does. */
BG_INLINE bool masks_background(const bg_work *work) {
    const bg_source *source = &work->tables->levels[0].sources[BG_CLASS_ROW];
    const uint8_t *sample = work->block_data[0] + work->tables->background_sample;
    return __builtin_expect(
        !(bg_source_real(source, source->element, sample) < work->tables->cutoff_logits[0]), false);
}

/* Replaces those of a run's rough entries that reach the threshold by exact ones. */
BG_INLINE void refine_entries(int16_t *entries, const uint8_t *data, size_t count, comparison how) {
    for (size_t first = 0; first < count; first += 8) {
        if (!v_any_above(v_load(entries + first), v_splat(how.limit, 2), 2))
            continue;

        for (size_t i = first; i < BG_MIN(first + 8, count); i++)
            if (entries[i] > how.limit)
                summarise_block(entries + i, data + i * BG_BLOCK_BYTES, NULL, BG_UNMASKED,
                                shortfall_of(how), how);
    }
}

/* Summarises unmasked blocks that adjoin, and returns false if all fell short. They are followed by
 * pointer, since a load that had to wait for a table would hold up the stream. */
BG_INLINE bool summarise_stream(int16_t *entries, const uint8_t *data, size_t count,
                                comparison how) {
    /* With narrow vectors, joining split bf16 takes longer than reading it. Its high bytes alone
     * rule out most blocks, so only the others are joined. */
    comparison at_first = how;
    at_first.high_bytes = how.element == BG_B16_SPLIT && WINDOWS == 1;

    /* From cold memory, a group of such half-read blocks takes longer than they do one by one. */
    const bool singly = at_first.high_bytes && !IN_ORDER;
    const shortfall limit = shortfall_of(at_first);
    bool passes = false;
#pragma GCC unroll 1
    for (size_t done = 0; done < count; done += singly ? 1 : GROUP) {
        const uint8_t *at = data + done * BG_BLOCK_BYTES;
        passes |= singly ? summarise_block(entries + done, at, NULL, BG_UNMASKED, limit, at_first)
                         : summarise_group(entries + done, at, limit, at_first);
    }

    if (at_first.high_bytes)
        refine_entries(entries, data, count, how);
    return passes;
}

/* The same for the blocks from entry `first` on, one at a time. */
BG_INLINE bool summarise_singly(const bg_work *work, const uint8_t *tensor, size_t first,
                                size_t count, bg_block_way way, comparison how) {
    const bg_block *blocks = work->tables->blocks;
    const uint8_t *masks = work->tables->masks;
    int16_t *entries = work->summary;
    const shortfall limit = shortfall_of(how);
    bool passes = false;
    for (size_t i = first; i < first + count; i++)
        passes |= summarise_block(entries + i, tensor + blocks[i].offset, masks + blocks[i].mask,
                                  way, limit, how);
    return passes;
}

/* At so low a threshold, even a block of the lowest bytes reaches it. */
BG_INLINE bool passes_when_short(comparison how) {
    return how.limit < (how.element <= BG_U8 ? INT8_MIN : INT16_MIN + UINT8_MAX);
}

/* Prefetches from a small tensor all land past its end. Box values often lie there, and are worth
 * having only if there is a hit. */
BG_INLINE size_t bytes_ahead(const bg_work *work, const bg_block_run *run) {
    return run->tensor_size > PREFETCHED_BYTES || work->passing_levels != 0 ? PREFETCHED_BYTES : 0;
}

/* Summarises the runs from `run` on that are compared in the same way, and returns their end. */
BG_INLINE const bg_block_run *summarise_runs_as(bg_work *work, const bg_block_run *run,
                                                comparison how) {
    const bg_limit *limits = limits_at(work, 0);
    do {
        const uint8_t *tensor = work->block_data[run->level];
        const uint32_t *counts = run->counts;
        how.limit = limits[run->level].block;
        how.ahead = bytes_ahead(work, run);

        bool passes = passes_when_short(how);
        passes |= summarise_stream(work->summary + run->first, tensor + run->offset,
                                   counts[BG_STREAMED], how);

        size_t first = run->first + counts[BG_STREAMED];
        passes |= summarise_singly(work, tensor, first, counts[BG_UNMASKED], BG_UNMASKED, how);
        first += counts[BG_UNMASKED];
        passes |= summarise_singly(work, tensor, first, counts[BG_MASKED], BG_MASKED, how);
        first += counts[BG_MASKED];
        passes |=
            summarise_singly(work, tensor, first, counts[BG_MASKED_AT_END], BG_MASKED_AT_END, how);
        work->passing_levels |= (uint32_t)passes << run->level;
        run++;
    } while (run->level < BG_MAX_LEVELS &&
             work->tables->block_levels[run->level].element == how.element);
    return run;
}

/* Whether floats are reversed depends on the threshold alone, and so is the same in all levels. */
BG_INLINE const bg_block_run *summarise_runs(bg_work *work, const bg_block_run *run,
                                             bg_element element, bool prefetches) {
    if (element > BG_U8 && limits_at(work, 0)[run->level].rank < 0)
        return summarise_runs_as(work, run, (comparison){element, true, false, prefetches, 0, 0});
    return summarise_runs_as(work, run, (comparison){element, false, false, prefetches, 0, 0});
}

static void summarise_blocks(bg_work *work) {
    const bg_tables *tables = work->tables;
    for (uint32_t level = 0, levels = work->plan->info.level_count; level < levels; level++)
        work->block_data[level] =
            bg_class_data(work, level, tables->levels[level].class_size < BG_BLOCK_BYTES);

    work->passing_levels = 0;
    const bg_block_run *run = work->tables->runs[false];
    if (masks_background(work))
        run = work->tables->runs[true];
    while (run->level < BG_MAX_LEVELS)
        if (PREFETCHES_STREAMS)
            WITH_ELEMENT(tables->block_levels[run->level].element,
                         run = summarise_runs(work, run, ELEMENT, true));
        else
            WITH_ELEMENT(tables->block_levels[run->level].element,
                         run = summarise_runs(work, run, ELEMENT, false));
}

#endif
