/* Selection: one reading of the frame leaves a small summary, and each band of candidates is drawn
 * from the parts of the frame that the summary points to. */
#ifndef BOXGATE_KERNELS_SELECTION_SELECT_H
#define BOXGATE_KERNELS_SELECTION_SELECT_H

#include "kernels/selection/anchors.h"
#include "kernels/selection/elements.h"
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

/* Searches the summary at the highest cutoff below `ceiling` that `wanted` entries reach, or else
 * at the threshold, and returns that cutoff. */
BG_INLINE int choose_cutoff(bg_work *work, size_t wanted, int ceiling) {
    /* In a sparse frame, bisection would cost more than the few entries that it saves. A block is
     * searched sooner than an anchor is scored, so more spare blocks are put up with. */
    const size_t spare = BG_LANES + (work->tables->summary_kind == BG_BY_BLOCK ? wanted / 2 : 0);
    if (search_summary(work, 0) <= wanted + spare)
        return 0;

    int cutoff = 0, searched = 0;
    while (ceiling - cutoff > 1) {
        searched = (cutoff + ceiling) / 2;
        const bool enough = search_summary(work, searched) >= wanted;
        cutoff = enough ? searched : cutoff;
        ceiling = enough ? ceiling : searched;
    }

    if (searched != cutoff)
        search_summary(work, cutoff);
    return cutoff;
}

/* How far selection has come. */
typedef struct {
    int ceiling;    /* every candidate that reaches this cutoff has been in a band */
    int next_below; /* the next band's cutoff is below this one */
    size_t entries; /* that the latest band was drawn from */
    size_t drawn;   /* candidates in all bands so far */
} progress;

/* The entries that should give `needed` more candidates. Each band is drawn from a good many more
 * than the one before, so that bands are few however little NMS keeps. */
BG_INLINE size_t entries_wanted(const bg_work *work, const progress *so_far, size_t needed) {
    /* An object lights neighbouring anchors, so a block that has a candidate usually has a few. */
    const bool by_block = work->tables->summary_kind == BG_BY_BLOCK;
    const size_t per_block = work->plan->config.selection == BG_ALL_CLASSES ? 3 : 2;
    if (so_far->entries == 0)
        return by_block ? needed / per_block + 1 : needed;

    /* Blocks are only searched again, but anchors are scored again. */
    const size_t more = so_far->entries * needed / (so_far->drawn + 1);
    const size_t least = by_block ? so_far->entries / 4 : so_far->entries;
    return so_far->entries + BG_MAX(BG_MIN(more, 4 * so_far->entries), least) + 1;
}

/* Where blocks have very many hits each, their number was a poor guide, and the cutoff is raised.
 * Returns the cutoff from which work->elements goes up to the ceiling. */
BG_INLINE int search_elements(bg_work *work, const progress *so_far, int cutoff, size_t needed) {
    const size_t plenty = 8 * needed + BG_STAGED;
    search_blocks(work, cutoff, so_far->ceiling);

    while (work->elements.count > plenty && cutoff + 1 < so_far->next_below) {
        /* A real frame's hits about halve with every three steps. */
        const int halvings = 64 - __builtin_clzll(work->elements.count / plenty);
        cutoff = BG_MIN(cutoff + 3 * halvings, (cutoff + so_far->next_below) / 2);
        search_summary(work, cutoff);
        search_blocks(work, cutoff, so_far->ceiling);
    }
    return cutoff;
}

/* Fills the band that starts at work->band.first with about `needed` candidates. */
BG_INLINE void draw_band(bg_work *work, progress *so_far, size_t needed) {
    const bool by_block = work->tables->summary_kind == BG_BY_BLOCK;
    int cutoff = choose_cutoff(work, entries_wanted(work, so_far, needed), so_far->next_below);
    if (by_block)
        cutoff = search_elements(work, so_far, cutoff, needed);

    const uint64_t last = last_key_of(work->tables->cutoff_scores[cutoff]);
    assert(last + 1 >= work->band.first);
    work->band = (bg_band){.first = work->band.first, .last = last};
    if (!by_block)
        offer_anchors(work, cutoff);
    else if (work->elements.count > 0)
        offer_elements(work);

    /* A band that was too large for its room has ended early, so the next must reach as far. */
    const bool whole = work->band.last == last;
    so_far->ceiling = whole ? cutoff : so_far->ceiling;
    so_far->next_below = whole ? cutoff : cutoff + 1;
    so_far->entries = work->entries.count;
    so_far->drawn += work->band.count;
}

/* The number of candidates that reach the threshold, where the bands have not come that far. */
static size_t count_candidates(bg_work *work) {
    search_summary(work, 0);
    if (work->tables->summary_kind == BG_BY_BLOCK) {
        search_blocks(work, 0, BG_CUTOFFS);
        return work->plan->config.selection == BG_ALL_CLASSES ? work->elements.count
                                                              : count_anchors(work);
    }

    work->band = (bg_band){.first = first_key_of(INFINITY),
                           .last = last_key_of(work->tables->cutoff_scores[0]),
                           .only_counts = true};
    offer_anchors(work, 0);
    return work->band.count;
}

#endif
