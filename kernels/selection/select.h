/* Selection: one reading of the frame leaves a small summary, and each band of candidates is drawn
 * from the parts of the frame that the summary points to. */
#ifndef BOXGATE_KERNELS_SELECTION_SELECT_H
#define BOXGATE_KERNELS_SELECTION_SELECT_H

#include "kernels/selection/anchors.h"
#include "kernels/selection/blocks.h"
#include "kernels/selection/leads.h"

BG_INLINE const uint8_t *class_data_of(const bg_work *work, uint32_t level) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const uint8_t *data = work->input->data[level][tables->sources[BG_CLASS_ROW].head];
    if (tables->copied_size == 0)
        return data;

    BG_ASSERT_ROOM(work, copies, tables->copied_at + tables->copied_size + BLOCK_BYTES);
    return memcpy(work->copies + tables->copied_at, data, tables->copied_size);
}

BG_INLINE void summarise(bg_work *work) {
    for (uint32_t level = 0; level < work->plan->info.level_count; level++) {
        const bg_level_tables *tables = &work->tables->levels[level];
        const size_t end = (size_t)tables->first_entry + tables->entries;
        BG_ASSERT_ROOM(work, summary, end + BG_WORD);
        work->class_data[level] = class_data_of(work, level);

        if (work->tables->summary_kind == BG_BY_BLOCK)
            summarise_blocks(work, level);
        else if (work->tables->summary_kind == BG_BY_OBJECTNESS)
            summarise_objectness(work, level);
        else
            summarise_leads(work, level);

        /* The rest of the level's last word must reach no cutoff. */
        for (size_t i = 0; i < BG_WORD; i += VECTOR_BYTES / 2)
            v_store(work->summary + end + i, v_splat(INT16_MIN, 2));
    }
}

/* What a search at a cutoff found. The lists in the workspace are those of the latest search. */
typedef struct {
    int cutoff;
    size_t hits; /* anchors or elements, each of which may give a candidate */
} search;

/* The highest cutoff up to `highest` that `wanted` entries reach, or else 0. */
BG_INLINE search search_entries(const bg_work *work, size_t wanted, int highest) {
    /* In a sparse frame, bisection would cost more than the few entries that it saves. */
    const size_t passing = search_summary(work, 0);
    if (passing <= 2 * wanted || highest == 0)
        return (search){0, passing};

    int lowest = 0;
    while (lowest < highest) {
        const int middle = (lowest + highest + 1) / 2;
        const bool enough = search_summary(work, middle) >= wanted;
        lowest = enough ? middle : lowest;
        highest = enough ? highest : middle - 1;
    }
    return (search){lowest, search_summary(work, lowest)};
}

BG_INLINE search search_elements_at(const bg_work *work, int cutoff) {
    return (search){cutoff, search_blocks(work, cutoff, search_summary(work, cutoff))};
}

/* A cutoff up to `highest` that about `wanted` elements reach. */
BG_INLINE search search_elements(const bg_work *work, size_t wanted, int highest) {
    /* An object lights neighbouring anchors, so a block that has a hit usually has a few. */
    search found = search_entries(work, wanted / 2, highest);
    found.hits = search_blocks(work, found.cutoff, found.hits);

    /* Where blocks have many hits each, their count was a poor guide, and elements are counted. */
    for (int step = 2; found.hits > 4 * wanted && found.cutoff < highest; step *= 2) {
        const search higher = search_elements_at(work, BG_MIN(found.cutoff + step, highest));
        if (higher.hits < wanted)
            return search_elements_at(work, (found.cutoff + higher.cutoff) / 2);
        found = higher;
    }
    return found;
}

/* Fills the band, from its first key down to a cutoff that about `wanted` hits reach. */
BG_INLINE search draw_band(bg_work *work, size_t wanted, int highest_cutoff) {
    const bool by_block = work->tables->summary_kind == BG_BY_BLOCK;
    const search found = by_block ? search_elements(work, wanted, highest_cutoff)
                                  : search_entries(work, wanted, highest_cutoff);

    work->band.last = last_key_of(work->tables->cutoff_scores[found.cutoff]);
    work->band.count = 0;
    work->band.overflowed = false;
    work->band.passing = 0;

    if (!by_block)
        offer_anchors(work, found.cutoff, found.hits);
    else if (work->plan->config.selection == BG_BEST_CLASS)
        offer_best_hits(work, found.hits);
    else
        offer_every_hit(work, found.hits);
    return found;
}

#endif
