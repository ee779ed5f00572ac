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

/* Keeps the lanes that the mask at `at` does not leave out. */
BG_INLINE vec masked(vec lanes, const uint8_t *mask, size_t at, vec filler) {
    return mask ? v_blend(v_load(mask + at), lanes, filler) : lanes;
}

/* Of the BG_WORD elements at `offset` in a block, those in a range. Every byte may be in one, so
 * bytes are masked once they are lifted. A mask for split floats fits them only as stored. */
BG_INLINE uint64_t search_word(const uint8_t *data, const uint8_t *mask, size_t offset,
                               rank_range range, bg_element element) {
    const unsigned width = bg_element_width(element);
    vec stored[MOST_WORD_VECTORS], lifted[MOST_WORD_VECTORS];
    UNROLL(16)
    for (size_t v = 0, at = offset; v < word_vectors(width); v++, at += VECTOR_BYTES)
        stored[v] = masked(v_load(data + at), width > 1 ? mask : NULL, at, filler_of(element));

    UNROLL(16)
    for (size_t v = 0, at = offset; v < word_vectors(width); v++, at += VECTOR_BYTES) {
        const vec ranks = in_order(elements_in(stored, v, element), element);
        lifted[v] =
            masked(v_add(ranks, range.lift, width), width > 1 ? NULL : mask, at, v_lowest(1));
    }
    return v_bits_above(lifted, range.above, width);
}

/* Appends a block's elements that are in a range, and not left out by `mask` if that is given. */
BG_INLINE bg_hit_word *search_block(bg_hit_word *end, const uint8_t *data, const uint8_t *mask,
                                    uint32_t first, rank_range range, bg_element element) {
    const size_t word_bytes = (size_t)BG_WORD * bg_element_width(element);
    const size_t words = BLOCK_BYTES / word_bytes;
    uint64_t bits[BLOCK_BYTES / BG_WORD];
    UNROLL(8)
    for (size_t word = 0; word < words; word++)
        bits[word] = search_word(data, mask, word * word_bytes, range, element);

    UNROLL(8)
    for (size_t word = 0; word < words; word++)
        end = append_hits(end, bits[word], first + (uint32_t)word * BG_WORD);
    return end;
}

/* Searches one level's blocks in work->entries. */
BG_INLINE bg_hit_word *search_level(bg_hit_word *end, const bg_work *work, uint32_t level,
                                    int low_cutoff, int high_cutoff, bg_element element) {
    const int32_t low = limits_at(work, low_cutoff)[level].rank;
    const int32_t high = limits_at(work, high_cutoff)[level].rank;

    /* No comparison holds for all 256 bytes. Where all pass, the first mask stands in for the data:
     * its bytes are all ones, and so in a range that can be compared with. */
    const bool all_pass = element <= BG_U8 && high - low > UINT8_MAX;
    const rank_range range = range_between(low + all_pass, high, bg_element_width(element));
    const bg_block *blocks = work->tables->blocks;
    const uint8_t *tensor = work->block_data[level], *masks = work->tables->masks;

    for (hit_reader list = read_level(&work->entries, level); list.next < list.end; list.next++)
        for (uint64_t bits = list.next->bits; bits != 0; bits &= bits - 1) {
            const bg_block *block = &blocks[list.next->first + (size_t)__builtin_ctzll(bits)];
            const uint8_t *data = all_pass ? masks : tensor + block->offset;
            const uint8_t *mask = mask_of(masks, block);
            const uint32_t first = block->offset / bg_element_width(element);
            end = block->mask ? search_block(end, data, mask, first, range, element)
                              : search_block(end, data, NULL, first, range, element);
        }
    return end;
}

/* Lists in work->elements those that reach one cutoff but not a higher, in the blocks of
 * work->entries. Returns how many there are. */
static size_t search_blocks(bg_work *work, int low_cutoff, int high_cutoff) {
    bg_hit_word *end = work->element_words;
    BG_ASSERT_ROOM(work, element_words, work->entries.count * BLOCK_BYTES / BG_WORD + 1);

    for (uint32_t level = 0; level < work->plan->info.level_count; level++) {
        const hit_reader list = read_level(&work->entries, level);
        if (list.next < list.end)
            WITH_ELEMENT(work->tables->levels[level].sources[BG_CLASS_ROW].element,
                         end = search_level(end, work, level, low_cutoff, high_cutoff, ELEMENT));
        work->elements.level_ends[level] = end;
    }

    work->elements.end = end;
    return work->elements.count = count_hits(&work->elements);
}

#endif
