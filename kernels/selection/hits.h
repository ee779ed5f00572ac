/* A hit is an entry of the summary, or an element of a block, that reaches a cutoff. Hits are rare
 * and fall at random, so lists of them are written and read without a branch that depends on one.
 */
#ifndef BOXGATE_KERNELS_SELECTION_HITS_H
#define BOXGATE_KERNELS_SELECTION_HITS_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"

/* A list that is being written. It holds no empty word. */
typedef struct {
    bg_hit_word *end;
    size_t hits;
} hit_writer;

BG_INLINE void write_hits(hit_writer *list, uint64_t bits, uint32_t first, uint32_t level) {
    *list->end = (bg_hit_word){bits, first, level};
    list->end += bits != 0;
    list->hits += (size_t)__builtin_popcountll(bits);
}

typedef struct {
    const bg_hit_word *word;
    uint64_t bits; /* those of `word` that have not been read */
} hit_reader;

typedef struct {
    uint32_t index, level;
} hit;

BG_INLINE hit_reader start_reading(const bg_hit_word *list) {
    return (hit_reader){list, list->bits};
}

/* The caller counts the hits. At the last one, this loads the word after the list's end. */
BG_INLINE hit read_hit(hit_reader *list) {
    assert(list->bits != 0);
    const hit next = {list->word->first + (uint32_t)__builtin_ctzll(list->bits), list->word->level};

    const uint64_t rest = list->bits & (list->bits - 1), is_done = rest == 0;
    list->bits = rest | (list->word[1].bits & -is_done);
    list->word += is_done;
    return next;
}

BG_INLINE const bg_limit *limits_at(const bg_work *work, int cutoff) {
    assert(cutoff >= 0 && cutoff < BG_CUTOFFS);
    return work->tables->limits + (size_t)cutoff * work->plan->info.level_count;
}

/* Lists the summary's hits in work->entry_hits, and returns how many there are. */
static size_t search_summary(const bg_work *work, int cutoff) {
    const bg_limit *limits = limits_at(work, cutoff);
    const uint8_t *word_levels = work->tables->word_levels;
    const int16_t *summary = work->summary;
    const uint32_t entries = work->tables->entries;
    hit_writer list = {work->entry_hits, 0};
    BG_ASSERT_ROOM(work, entry_hits, entries / BG_WORD + 1);

    for (uint32_t first = 0; first < entries; first += BG_WORD) {
        const uint32_t level = word_levels[first / BG_WORD];
        const vec limit = v_splat(limits[level].summary, 2);
        write_hits(&list, v_bits_above((const vec *)(summary + first), limit, 2), first, level);
    }
    return list.hits;
}

#endif
