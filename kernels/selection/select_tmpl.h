/* Selection: one reading of the frame leaves a small summary, and each band of candidates is drawn
 * from the parts of the frame that the summary points to. */
#ifndef BOXGATE_KERNELS_SELECTION_SELECT_TMPL_H
#define BOXGATE_KERNELS_SELECTION_SELECT_TMPL_H

#include "kernels/selection/by_anchors/anchors_tmpl.h"
#include "kernels/selection/by_anchors/best_tmpl.h"
#include "kernels/selection/by_blocks/elements_tmpl.h"
#include "kernels/selection/by_blocks/search_tmpl.h"
#include "kernels/selection/summary_tmpl.h"

/* A cutoff, and how many entries reach it. */
typedef struct {
    int cutoff;
    size_t hits;
} probe;

/* Nearly the logarithm to base 2, plus a constant. */
BG_INLINE float octaves(size_t count) {
    return (float)(int32_t)bg_bits((float)(int32_t)count) * 0x1p-23f;
}

/* Where between two probes about `wanted` entries reach. In a real frame their number halves every
 * few cutoffs. */
BG_INLINE int guess_cutoff(probe low, probe high, size_t wanted) {
    const float steps_an_octave =
        high.hits == 0
            ? 4
            : (float)(high.cutoff - low.cutoff) / (octaves(low.hits) - octaves(high.hits) + 0.01f);
    const int guess = low.cutoff + (int)((octaves(low.hits) - octaves(wanted)) * steps_an_octave);
    return BG_MAX(BG_MIN(guess, high.cutoff - 1), low.cutoff + 1);
}

/* Chooses a cutoff below that of `high` which about `wanted` entries reach, or else the threshold,
 * and lists them in work->entries. */
BG_INLINE int choose_cutoff(bg_work *work, size_t wanted, probe high) {
    /* In a sparse frame, further searches would cost more than the few entries that they save. A
     * block is searched sooner than an anchor is scored, so more spare blocks are put up with. */
    const size_t spare = BG_LANES + (work->layout->by_blocks ? wanted / 2 : 0);
    const size_t slack = (wanted - BG_MIN(high.hits, wanted)) / 8;
    int searched = 0;
    probe low = {0, work->passing.count};
    for (int tries = 0;
         high.cutoff - low.cutoff > 1 && low.hits > wanted + (tries ? 2 * slack + 4 : spare);
         tries++) {
        /* Bisection bounds the tries, where scores are not spread as the guess has it. */
        searched = tries < 3 ? guess_cutoff(low, high, wanted) : (low.cutoff + high.cutoff) / 2;
        work->entries = search_summary(work, searched);
        if (work->entries.count + slack >= wanted)
            low = (probe){searched, work->entries.count};
        else
            high = (probe){searched, work->entries.count};
    }

    if (low.cutoff == 0)
        work->entries = work->passing;
    else if (low.cutoff != searched)
        work->entries = search_summary(work, low.cutoff);
    return low.cutoff;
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
    const bool by_block = work->layout->by_blocks;
    const size_t per_block = work->plan->config.selection == BG_ALL_CLASSES ? 3 : 2;
    if (so_far->entries == 0)
        return by_block ? needed / per_block + 1 : needed;

    /* Further blocks also bring more hits in the earlier ones. Those are only searched again,
     * whereas anchors are scored again, unless their entries give their scores. */
    const size_t more = so_far->entries * needed / (so_far->drawn + 1) / (by_block ? 2 : 1);
    const size_t least =
        by_block || work->tables->finds_best_classes ? so_far->entries / 8 : so_far->entries;
    return so_far->entries + BG_MAX(BG_MIN(more, 4 * so_far->entries), least) + 1;
}

/* Summarises by each anchor's best logit. A NaN would hide its anchor's other classes, so a frame
 * that has one goes by blocks. */
BG_INLINE void summarise_best_logits(bg_work *work) {
    const bg_tables *tables = work->tables;
    summarise(work, &tables->by_anchors);
    if (!tables->byte_keys && search_summary(work, BG_CUTOFFS).count > 0)
        summarise(work, &tables->by_blocks);
}

/* Other forms are read so slowly from cold memory that reading the blocks first saves time. */
BG_INLINE bool has_few_streams(const bg_leads_tables *leads) {
    return leads->form == BG_IN_ROWS || leads->form == BG_IN_CUT_PLANES;
}

/* In a crowded frame an anchor has many hits, of which only the best matters. Reading the whole
 * frame by anchors then costs less than searching a good part of it. At the thresholds of an
 * evaluation that is common, so a sample is tried before the blocks are summarised in vain. */
BG_INLINE bool looks_crowded(const bg_work *work, size_t needed) {
    const bg_tables *tables = work->tables;
    return tables->cutoff_scores[0] < 0.05f && needed > tables->block_count / 10 &&
           has_few_streams(&tables->levels[0].leads) && sampled_hits(work) > BG_SAMPLED_BLOCKS / 3;
}

/* The same once they have been. Counting the candidates that no band reaches takes the reading by
 * anchors in any case. */
BG_INLINE bool proves_crowded(const bg_work *work, size_t needed) {
    const size_t hits = work->passing.count;
    return BG_MIN(hits, needed) > work->tables->block_count / 5 ||
           (!work->plan->config.skip_candidates && hits > 2 * needed);
}

/* Makes the summary that the frame's first `needed` candidates are best drawn from. */
BG_INLINE void summarise_frame(bg_work *work, size_t needed) {
    const bg_tables *tables = work->tables;
    if (!tables->blocks) {
        summarise(work, &tables->by_anchors);
        return;
    }

    find_block_data(work);
    if (!tables->finds_best_classes || !looks_crowded(work, needed)) {
        summarise(work, &tables->by_blocks);
        if (!tables->finds_best_classes || !proves_crowded(work, needed))
            return;
    }
    summarise_best_logits(work);
}

/* Where blocks have very many hits each, their number was a poor guide, and half as many new ones
 * are tried, unless scores tie. Returns the cutoff from which work->elements goes up to the
 * ceiling. */
BG_INLINE int search_elements(bg_work *work, const progress *so_far, int cutoff, size_t needed) {
    while (search_blocks(work, cutoff, so_far->ceiling) > 2 * needed &&
           count_hits(&work->elements) > 8 * needed + BG_STAGED) {
        const size_t fewer = (so_far->entries + work->entries.count + 1) / 2;
        const int higher = choose_cutoff(work, fewer, (probe){so_far->next_below, so_far->entries});
        if (higher <= cutoff)
            break;
        cutoff = higher;
    }
    return cutoff;
}

/* Fills the band that starts at work->band.first with about `needed` candidates. */
BG_INLINE void draw_band(bg_work *work, progress *so_far, size_t needed) {
    const bool by_block = work->layout->by_blocks;
    int cutoff = choose_cutoff(work, entries_wanted(work, so_far, needed),
                               (probe){so_far->next_below, so_far->entries});
    if (by_block)
        cutoff = search_elements(work, so_far, cutoff, needed);

    const uint64_t last = last_key_of(work->tables->cutoff_scores[cutoff]);
    assert(last + 1 >= work->band.first);
    work->band = (bg_band){.first = work->band.first, .last = last};
    if (by_block)
        offer_elements(work);
    else if (work->tables->finds_best_classes)
        offer_best_classes(work, so_far->ceiling);
    else
        offer_anchors(work, cutoff);

    /* A band that was too large for its room has ended early, so the next must reach as far. */
    const bool whole = work->band.last == last;
    so_far->ceiling = whole ? cutoff : so_far->ceiling;
    so_far->next_below = whole ? cutoff : cutoff + 1;
    so_far->entries = work->entries.count;
    so_far->drawn += work->band.count;
}

/* Where an entry is the logit of its anchor's one candidate, takes the sure ones out of
 * work->entries and returns their number. An fp32's or fp16's has lost its last bits, and a NaN
 * hides the anchor's other classes. */
BG_INLINE size_t take_sure_entries(bg_work *work) {
    bg_hit_word *end = work->entries.words;
    for (const bg_hit_word *next = end; next < work->entries.end; next++) {
        bg_hit_word word = *next;
        const bg_element element =
            work->tables->levels[level_of(word)].sources[BG_CLASS_ROW].element;
        const int32_t limit =
            limits_at(work, 0)[level_of(word)].anchor + (element == BG_F32 || element == BG_F16);
        word.bits &= ~entries_above(work, first_of(word), limit) |
                     entries_above(work, first_of(word), BF16_INFINITY);
        end = append_hits(end, word);
    }

    work->entries.end = end;
    return work->entries.count - count_hits(&work->entries);
}

/* The number of candidates that reach the threshold, where the bands have not come that far. */
static size_t count_candidates(bg_work *work) {
    const bool only_best = work->plan->config.selection == BG_BEST_CLASS;
    if (work->layout->by_blocks && only_best)
        summarise(work, &work->tables->by_anchors);

    work->entries = work->passing;
    if (work->layout->by_blocks) {
        search_blocks(work, 0, BG_CUTOFFS);
        return count_hits(&work->elements);
    }

    const size_t sure = only_best && bg_scores_singly(work->plan) ? take_sure_entries(work) : 0;
    work->band = (bg_band){.first = first_key_of(INFINITY),
                           .last = last_key_of(work->tables->cutoff_scores[0]),
                           .only_counts = true};
    offer_anchors(work, 0);
    return sure + work->band.count;
}

#endif
