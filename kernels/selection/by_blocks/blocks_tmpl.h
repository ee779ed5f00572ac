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

/* A run's next block. A stream pushes the tables out of the nearest cache, so what is needed after
 * it is kept here. */
typedef struct {
    uint32_t level;
    size_t entry;
    const uint8_t *tensor, *masks;
    const bg_block *blocks;
    int16_t *summary;
} block_cursor;

/* The entry of a block of the lowest bytes, which reaches a threshold that is low enough. */
BG_INLINE int32_t lowest_entry(comparison how) {
    return how.element <= BG_U8 ? INT8_MIN : INT16_MIN + UINT8_MAX;
}

/* At a level's first hit, sets all its entries as if their blocks fell short. So a block that does
 * fall short need not write its entry, and a level with no hit writes none. */
BG_INLINE void open_level(bg_work *work, uint32_t level, comparison how) {
    if (work->passing_levels >> level & 1)
        return;

    work->passing_levels |= 1u << level;
    const uint32_t *starts = work->tables->by_blocks.starts;
    const vec entries = v_splat(BG_MAX(how.limit, lowest_entry(how)), 2);
    int16_t *next = work->summary + starts[level];
    for (const int16_t *end = work->summary + starts[level + 1]; next < end; next += BG_WORD)
        for (size_t v = 0; v < word_vectors(2); v++)
            v_store(next + v * VECTOR_BYTES / 2, entries);
}

/* Replaces those of a run's rough entries that reach the threshold by exact ones. */
BG_INLINE void refine_entries(int16_t *entries, const uint8_t *data, size_t count, comparison how) {
    for (size_t first = 0; first < count; first += 8) {
        if (!v_any_above(v_load(entries + first), v_splat(how.limit, 2), 2))
            continue;

        for (size_t i = first; i < BG_MIN(first + 8, count); i++)
            if (entries[i] > how.limit &&
                !summarise_block(entries + i, data + i * BG_BLOCK_BYTES, NULL, BG_UNMASKED,
                                 shortfall_of(how), how))
                entries[i] = (int16_t)how.limit;
    }
}

/* Summarises unmasked blocks that adjoin. They are followed by pointer, since a load that had to
 * wait for a table would hold up the stream. */
BG_INLINE void summarise_stream(bg_work *work, block_cursor *at, const uint8_t *data, size_t count,
                                comparison how) {
    /* With narrow vectors, joining split bf16 takes longer than reading it. Its high bytes alone
     * rule out most blocks, so only the others are joined. */
    comparison at_first = how;
    at_first.high_bytes = how.element == BG_B16_SPLIT && WINDOWS == 1;

    /* From cold memory, a group of such half-read blocks takes longer than they do one by one. */
    const size_t step = at_first.high_bytes && !IN_ORDER ? 1 : GROUP;
    const vec limit = shortfall_of(at_first);
    int16_t *entries = at->summary + at->entry, found[GROUP];
#pragma GCC unroll 1
    for (size_t done = 0; done < count; done += step) {
        const uint8_t *next = data + done * BG_BLOCK_BYTES;
        if (step == 1 ? !summarise_block(found, next, NULL, BG_UNMASKED, limit, at_first)
                      : !summarise_group(found, next, limit, at_first))
            continue;
        if (!IN_ORDER)
            open_level(work, at->level, how);
        memcpy(entries + done, found, step * sizeof *found);
    }

    if (at_first.high_bytes && work->passing_levels >> at->level & 1)
        refine_entries(entries, data, count, how);
    at->entry += count;
}

/* The same for the next `count` blocks, one at a time. */
BG_INLINE void summarise_singly(bg_work *work, block_cursor *at, size_t count, bg_block_way way,
                                comparison how) {
    const vec limit = shortfall_of(how);
    for (const size_t end = at->entry + count; at->entry < end; at->entry++) {
        const bg_block block = at->blocks[at->entry];
        int16_t found;
        if (summarise_block(&found, at->tensor + block.offset, at->masks + block.mask, way, limit,
                            how)) {
            open_level(work, at->level, how);
            at->summary[at->entry] = found;
        }
    }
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
        const uint32_t *counts = run->counts;
        block_cursor at = {run->level,          run->first,           work->block_data[run->level],
                           work->tables->masks, work->tables->blocks, work->summary};
        how.limit = limits[run->level].block;
        how.ahead = bytes_ahead(work, run);

        /* An in-order core finds every streamed block's entry. */
        if ((IN_ORDER && counts[BG_STREAMED] > 0) || how.limit < lowest_entry(how))
            open_level(work, run->level, how);

        summarise_stream(work, &at, at.tensor + run->offset, counts[BG_STREAMED], how);
        summarise_singly(work, &at, counts[BG_UNMASKED], BG_UNMASKED, how);
        summarise_singly(work, &at, counts[BG_MASKED], BG_MASKED, how);
        summarise_singly(work, &at, counts[BG_MASKED_AT_END], BG_MASKED_AT_END, how);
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

/* Must come before any block is read. */
BG_INLINE void find_block_data(bg_work *work) {
    for (uint32_t level = 0, levels = work->plan->info.level_count; level < levels; level++) {
        const bg_block_level *own = &work->tables->block_levels[level];
        work->block_data[level] =
            own->is_short ? bg_class_data(work, level, true) : work->input->data[own->tensor];
    }
}

static void summarise_blocks(bg_work *work) {
    const bg_tables *tables = work->tables;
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
