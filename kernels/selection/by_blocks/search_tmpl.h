/* Reads again the few blocks that reach a cutoff, to find the elements that do. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_SEARCH_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_SEARCH_TMPL_H

#include "kernels/selection/by_blocks/blocks_tmpl.h"

/* The ranks above one limit, up to another. Adding `lift` takes the highest of them to the highest
 * that a lane can hold, and wraps those above it around. One comparison is then enough. */
typedef struct {
    vec lift, above;
} rank_range;

BG_INLINE rank_range range_between(int32_t low, int32_t high, unsigned width) {
    const int64_t lift = (INT32_MAX >> (32 - 8 * width)) - (int64_t)high;
    return (rank_range){v_splat((int32_t)lift, width), v_splat((int32_t)(low + lift), width)};
}

/* A bit for each of the BG_WORD elements at `data` that is in a range. */
BG_INLINE uint64_t search_word(const uint8_t *data, rank_range range, bg_element element) {
    const unsigned width = bg_element_width(element);
    vec stored[MOST_WORD_VECTORS], lifted[MOST_WORD_VECTORS];
    UNROLL(16)
    for (size_t v = 0; v < word_vectors(width); v++)
        stored[v] = v_load(data + v * VECTOR_BYTES);

    UNROLL(16)
    for (size_t v = 0; v < word_vectors(width); v++)
        lifted[v] = v_add(in_order(elements_in(stored, v, element), element), range.lift, width);
    return v_bits_above(lifted, range.above, width);
}

/* Appends the elements from one limit up to another, in the blocks of one word of entries. */
BG_INLINE bg_hit_word *search_blocks_as(bg_hit_word *end, const bg_work *work, bg_hit_word entries,
                                        int32_t low, int32_t high, bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t words = BG_BLOCK_BYTES / BG_WORD / width;
    const bg_block *blocks = work->tables->blocks + first_of(entries);
    uint64_t(*eligible)[BG_BLOCK_BYTES / BG_WORD] = work->tables->eligible + first_of(entries);
    const uint8_t *tensor = work->block_data[level_of(entries)];
    const bg_id_group *ids = work->tables->block_levels[level_of(entries)].id_groups;

    /* No comparison holds for all 256 bytes. */
    const bool all_pass = __builtin_expect(element <= BG_U8 && high - low > UINT8_MAX, false);
    const rank_range range = range_between(low, high, width);

    for (uint64_t left = entries.bits; left != 0; left &= left - 1) {
        const size_t i = (size_t)__builtin_ctzll(left);
        const uint32_t offset = blocks[i].offset;
        const uint64_t place = place_of(level_of(entries), 0) + offset / width;

        /* Locating the hits needs the block's ids, which the frame has pushed out of the caches. */
        for (size_t done = 0; done < words * BG_WORD / BG_BLOCK * sizeof *ids; done += BG_ALIGNMENT)
            prefetch((const uint8_t *)(ids + offset / width / BG_BLOCK), done);

        uint64_t bits[BG_BLOCK_BYTES / BG_WORD];
        UNROLL(4)
        for (size_t w = 0; w < words; w++)
            bits[w] =
                eligible[i][w] &
                (all_pass ? UINT64_MAX
                          : search_word(tensor + offset + w * BG_WORD * width, range, element));

        UNROLL(4)
        for (size_t w = 0; w < words; w++)
            end = append_hits(end, (bg_hit_word){bits[w], place + w * BG_WORD});
    }
    return end;
}

/* Lists in work->elements those that reach one cutoff but not a higher, in the blocks of
 * work->entries. Returns how many words they take. */
static size_t search_blocks(bg_work *work, int low_cutoff, int high_cutoff) {
    const bg_limit *low = limits_at(work, low_cutoff), *high = limits_at(work, high_cutoff);
    bg_hit_word *end = work->element_words;
    BG_ASSERT_ROOM(work, element_words, work->entries.count * BG_BLOCK_BYTES / BG_WORD + 1);

    for (const bg_hit_word *word = work->entries.words; word < work->entries.end; word++)
        WITH_ELEMENT(work->tables->block_levels[level_of(*word)].element,
                     end = search_blocks_as(end, work, *word, low[level_of(*word)].rank,
                                            high[level_of(*word)].rank, ELEMENT));

    work->elements.end = end;
    return (size_t)(end - work->element_words);
}

BG_INLINE bool block_has_hit(const bg_work *work, bg_sampled_block block, bg_element element) {
    const unsigned width = bg_element_width(element);
    const uint8_t *data = work->block_data[block.level] + work->tables->blocks[block.entry].offset;
    const rank_range range = range_between(limits_at(work, 0)[block.level].rank,
                                           limits_at(work, BG_CUTOFFS)[block.level].rank, width);
    uint64_t bits = 0;
    for (size_t w = 0; w < BG_BLOCK_BYTES / BG_WORD / width; w++)
        bits |= work->tables->eligible[block.entry][w] &
                search_word(data + w * BG_WORD * width, range, element);
    return bits != 0;
}

/* About how many of the sampled blocks reach the threshold. It is only a guide. */
static size_t sampled_hits(const bg_work *work) {
    size_t hits = 0;
    for (size_t i = 0; i < BG_SAMPLED_BLOCKS; i++) {
        const bg_sampled_block block = work->tables->sampled[i];
        WITH_ELEMENT(work->tables->block_levels[block.level].element,
                     hits += block_has_hit(work, block, ELEMENT));
    }
    return hits;
}

#endif
