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
    const uint8_t *sample = work->block_levels[0].data + work->tables->background_sample;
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
                entries[i] =
                    summarise_block(data + i * BG_BLOCK_BYTES, NULL, shortfall_of(how), how);
    }
}

/* Summarises unmasked blocks that adjoin. They are followed by pointer, since a load that had to
 * wait for a table would hold up the stream. */
BG_INLINE void summarise_stream(int16_t *entries, const uint8_t *data, size_t count,
                                comparison how) {
    /* With narrow vectors, joining split bf16 takes longer than reading it. Its high bytes alone
     * rule out most blocks, so only the others are joined. */
    comparison at_first = how;
    at_first.high_bytes = how.element == BG_B16_SPLIT && WINDOWS == 1;

    const shortfall limit = shortfall_of(at_first);
    const uint8_t *next = data, *end = data + count * BG_BLOCK_BYTES;
    int16_t *entry = entries;
#pragma GCC unroll 1
    for (const uint8_t *last = end - count % GROUP * BG_BLOCK_BYTES; next < last;
         next += (size_t)GROUP * BG_BLOCK_BYTES, entry += GROUP)
        summarise_group(entry, next, limit, at_first);
#pragma GCC unroll 1
    for (; next < end; next += BG_BLOCK_BYTES)
        *entry++ = summarise_block(next, NULL, limit, at_first);

    if (at_first.high_bytes)
        refine_entries(entries, data, count, how);
}

BG_INLINE void summarise_masked(int16_t *entries, const uint8_t *tensor, const bg_tables *tables,
                                bg_block_run run, comparison how) {
    const bg_block *blocks = tables->blocks + run.first;
    const uint8_t *masks = tables->masks;
    const shortfall limit = shortfall_of(how);

    /* NULL stands for no mask, and this spares the tests for it. */
    for (size_t i = 0; i < run.count; i++) {
        const uint8_t *mask = masks + blocks[i].mask;
        if (!mask)
            __builtin_unreachable();
        entries[i] = summarise_block(tensor + blocks[i].offset, mask, limit, how);
    }
}

/* Summarises the runs from `run` on that are compared in the same way, and returns their end. */
BG_INLINE const bg_block_run *summarise_runs_as(const bg_work *work, const bg_block_run *run,
                                                comparison how) {
    const bg_limit *limits = limits_at(work, 0);
    do {
        const uint8_t *tensor = work->block_levels[run->level].data;
        how.limit = limits[run->level].block;
        if (run->is_masked)
            summarise_masked(work->summary + run->first, tensor, work->tables, *run, how);
        else
            summarise_stream(work->summary + run->first, tensor + run->offset, run->count, how);
        run++;
    } while (run->count > 0 && work->block_levels[run->level].element == how.element);
    return run;
}

/* Whether floats are reversed depends on the threshold alone, and so is the same in all levels. */
BG_INLINE const bg_block_run *summarise_runs(const bg_work *work, const bg_block_run *run,
                                             bg_element element, bool prefetches) {
    if (element > BG_U8 && limits_at(work, 0)[run->level].rank < 0)
        return summarise_runs_as(work, run, (comparison){element, true, false, prefetches, 0});
    return summarise_runs_as(work, run, (comparison){element, false, false, prefetches, 0});
}

static void summarise_blocks(bg_work *work) {
    for (uint32_t level = 0; level < work->plan->info.level_count; level++) {
        const bg_level_tables *tables = &work->tables->levels[level];
        const bg_source *source = &tables->sources[BG_CLASS_ROW];
        work->block_levels[level] = (bg_block_level){
            bg_class_data(work, level, tables->class_size < BG_BLOCK_BYTES), tables->id_groups,
            source->element, level << 8 | (source->sign ^ UINT8_MAX), 0};
    }

    const bg_block_run *run = work->tables->runs[false];
    if (masks_background(work))
        run = work->tables->runs[true];
    while (run->count > 0)
        if (PREFETCHES_STREAMS)
            WITH_ELEMENT(work->block_levels[run->level].element,
                         run = summarise_runs(work, run, ELEMENT, true));
        else
            WITH_ELEMENT(work->block_levels[run->level].element,
                         run = summarise_runs(work, run, ELEMENT, false));
}

#endif
