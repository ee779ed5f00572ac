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
    const bg_hit_word *uncounted;
    size_t count; /* of the hits before those */
} hit_writer;

BG_INLINE hit_writer start_writing(const bg_hits *list) {
    return (hit_writer){list->words, list->words, 0};
}

BG_INLINE void write_hits(hit_writer *writer, uint64_t bits, uint32_t first) {
    writer->end->bits = bits;
    writer->end->first = first;
    writer->end += bits != 0;
}

/* Counting afterwards spares the empty words, which are most. */
BG_INLINE size_t count_written(hit_writer *writer) {
    for (; writer->uncounted < writer->end; writer->uncounted++)
        writer->count += (size_t)__builtin_popcountll(writer->uncounted->bits);
    return writer->count;
}

BG_INLINE void end_level(bg_hits *list, hit_writer *writer, uint32_t level) {
    list->count = count_written(writer);
    list->before[0] = 0;
    list->before[level + 1] = (uint32_t)list->count;
}

BG_INLINE size_t hits_in_level(const bg_hits *list, uint32_t level) {
    return list->before[level + 1] - list->before[level];
}

typedef struct {
    const bg_hit_word *word;
    uint64_t bits; /* those of `word` that have not been read */
} hit_reader;

BG_INLINE hit_reader start_reading(const bg_hits *list) {
    return (hit_reader){list->words, list->words->bits};
}

/* The index of the next hit. The caller counts them; at the last, this loads the word after it. */
BG_INLINE uint32_t read_hit(hit_reader *reader) {
    assert(reader->bits != 0);
    const uint32_t index = reader->word->first + (uint32_t)__builtin_ctzll(reader->bits);

    const uint64_t rest = reader->bits & (reader->bits - 1), is_done = rest == 0;
    reader->bits = rest | (reader->word[1].bits & -is_done);
    reader->word += is_done;
    return index;
}

BG_INLINE const bg_limit *limits_at(const bg_work *work, int cutoff) {
    assert(cutoff >= 0 && cutoff <= BG_CUTOFFS);
    return work->tables->limits + (size_t)cutoff * work->plan->info.level_count;
}

/* Lists the summary's hits in work->entries, and returns how many there are. */
static size_t search_summary(bg_work *work, int cutoff) {
    const bg_limit *limits = limits_at(work, cutoff);
    const bg_level_tables *levels = work->tables->levels;
    const int16_t *summary = work->summary;
    hit_writer list = start_writing(&work->entries);
    BG_ASSERT_ROOM(work, entry_words, work->tables->entries / BG_WORD + 1);

    for (uint32_t level = 0, first = 0; level < work->plan->info.level_count; level++) {
        const vec limit = v_splat(limits[level].summary, 2);
        for (const uint32_t end = first + levels[level].entries; first < end; first += BG_WORD)
            write_hits(&list, v_bits_above((const vec *)(summary + first), limit, 2), first);
        end_level(&work->entries, &list, level);
    }
    return list.count;
}

#endif
