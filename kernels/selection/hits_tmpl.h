/* A hit is an entry of a summary, or an element of a block, that reaches a cutoff. Hits are rare
 * and fall at random, so lists of them are made with few branches that depend on one. */
#ifndef BOXGATE_KERNELS_SELECTION_HITS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_HITS_TMPL_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"

/* A word's level, above the index of its bit 0. As two fields, gcc would move them through vector
 * registers. */
BG_INLINE uint64_t place_of(size_t level, size_t first) {
    return (uint64_t)level << 32 | first;
}

BG_INLINE size_t level_of(bg_hit_word word) {
    return word.place >> 32;
}

BG_INLINE uint32_t first_of(bg_hit_word word) {
    return (uint32_t)word.place;
}

/* Appends a word to a list unless it is empty, and returns the list's end. */
BG_INLINE bg_hit_word *append_hits(bg_hit_word *end, bg_hit_word word) {
    *end = word;
    return __builtin_expect_with_probability(word.bits != 0, true, 0.5) ? end + 1 : end;
}

BG_INLINE size_t count_hits(const bg_hits *list) {
    size_t count = 0;
    for (const bg_hit_word *word = list->words; word < list->end; word++)
        count += (size_t)__builtin_popcountll(word->bits);
    return count;
}

enum { UNPACKED = BG_STAGED + 2 * BG_WORD };

/* Takes the indexes of the first hits out of a list, up to a word more than BG_STAGED, and returns
 * how many. */
BG_INLINE size_t unpack_hits(bg_hits *rest, uint32_t indexes[UNPACKED]) {
    size_t count = 0;
    for (; rest->words < rest->end && count < BG_STAGED; rest->words++) {
        const bg_hit_word word = *rest->words;
        uint64_t bits = word.bits;
        size_t written = count;

        /* A core with wide vectors does a few steps in vain sooner than it mispredicts a branch. */
        do {
            UNROLL(4)
            for (size_t i = 0; i < WINDOWS; i++, bits &= bits - 1)
                indexes[written++] = first_of(word) + (uint32_t)(bits ? __builtin_ctzll(bits) : 64);
        } while (bits != 0);
        count = WINDOWS == 1 ? written : count + (size_t)__builtin_popcountll(word.bits);
    }
    return count;
}

BG_INLINE const bg_limit *limits_at(const bg_work *work, int cutoff) {
    assert(cutoff >= 0 && cutoff <= BG_CUTOFFS);
    return work->tables->limits + (size_t)cutoff * work->plan->info.level_count;
}

/* A bit for each of the BG_WORD entries from `first` that is above `limit`. */
BG_INLINE uint64_t entries_above(const bg_work *work, size_t first, int32_t limit) {
    return v_bits_above((const vec *)(work->summary + first), v_splat(limit, 2), 2);
}

BG_INLINE int32_t entry_limit(const bg_work *work, bg_limit limit) {
    return work->layout->by_blocks ? limit.block : limit.anchor;
}

/* Lists in work->passing the summary's entries that reach the threshold. */
BG_INLINE void list_passing(bg_work *work) {
    const bg_summary_layout *layout = work->layout;
    const bg_limit *limits = limits_at(work, 0);
    const uint64_t *in_use = layout->in_use;
    bg_hit_word *end = work->passing_words;
    size_t count = 0; /* an in-order core would wait for each word's, so it counts afterwards */
    BG_ASSERT_ROOM(work, passing_words, layout->starts[work->plan->info.level_count] / BG_WORD + 1);

    for (uint32_t levels = work->passing_levels; levels != 0; levels &= levels - 1) {
        const size_t level = (size_t)__builtin_ctz(levels), next = layout->starts[level + 1];
        const int32_t limit = entry_limit(work, limits[level]);
        for (size_t first = layout->starts[level]; first < next; first += BG_WORD) {
            const uint64_t bits = entries_above(work, first, limit) & in_use[first / BG_WORD];
            end = append_hits(end, (bg_hit_word){bits, place_of(level, first)});
            count += IN_ORDER ? 0 : (size_t)__builtin_popcountll(bits);
        }
    }

    work->passing = (bg_hits){work->passing_words, end, count};
    if (IN_ORDER)
        work->passing.count = count_hits(&work->passing);
}

/* Those of them that reach a cutoff. The list lasts until the next search. */
static bg_hits search_summary(const bg_work *work, int cutoff) {
    const bg_limit *limits = limits_at(work, cutoff);
    const bg_hits passing = work->passing;
    bg_hits found = {work->entry_words, work->entry_words, 0};
    BG_ASSERT_ROOM(work, entry_words, passing.end - passing.words + 1);

    for (const bg_hit_word *next = passing.words; next < passing.end; next++) {
        bg_hit_word word = *next;
        word.bits &= entries_above(work, first_of(word), entry_limit(work, limits[level_of(word)]));
        found.end = append_hits(found.end, word);
    }
    found.count = count_hits(&found);
    return found;
}

#endif
