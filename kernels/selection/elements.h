/* Reads again the few blocks that reach a cutoff, to find the elements that do, and turns those
 * into candidates. */
#ifndef BOXGATE_KERNELS_SELECTION_ELEMENTS_H
#define BOXGATE_KERNELS_SELECTION_ELEMENTS_H

#include "kernels/fast/rows.h"
#include "kernels/ranking/band.h"
#include "kernels/selection/blocks.h"

/* Vector number `index` of a block. Lanes that a `mask` leaves out become `filler`. */
BG_INLINE vec load_elements(const uint8_t *block, size_t index, const uint8_t *mask, vec filler,
                            bg_element element) {
    const uint8_t *at = block + index / 2 * 2 * VECTOR_BYTES;
    const vec pair[2] = {v_load(at), v_load(at + VECTOR_BYTES)};
    const vec lanes = elements_in(pair, index % 2, element);
    return mask ? v_blend(v_load(mask + index * VECTOR_BYTES), lanes, filler) : lanes;
}

/* A bit for each of BG_WORD stored elements that reaches a limit. */
BG_INLINE uint64_t bits_reaching(const vec *elements, bg_limit limit, bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t vectors = (size_t)BG_WORD * width / VECTOR_BYTES;
    vec lanes[4 * BG_WORD / VECTOR_BYTES];
    UNROLL(16)
    for (size_t v = 0; v < vectors; v++)
        lanes[v] = element == BG_I8 ? elements[v] : elements[v] ^ v_splat(limit.flip, width);

    return v_bits_above(lanes, v_splat(limit.above, width), width);
}

/* Lists a block's elements that reach `low`, but not `high` if that is given. */
BG_INLINE void search_block(hit_writer *list, const uint8_t *data, const uint8_t *mask,
                            uint32_t first, bg_limit low, const bg_limit *high,
                            bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t word_vectors = (size_t)BG_WORD * width / VECTOR_BYTES;
    const size_t words = BLOCK_VECTORS / word_vectors;
    const vec filler = lowest_element(element == BG_I8 ? 0 : low.flip, width);

    UNROLL(8)
    for (size_t word = 0; word < words; word++) {
        vec elements[4 * BG_WORD / VECTOR_BYTES];
        UNROLL(16)
        for (size_t v = 0, i = word * word_vectors; v < word_vectors; v++, i++)
            elements[v] = load_elements(data, i, mask, filler, element);

        uint64_t bits = bits_reaching(elements, low, element);
        if (high)
            bits &= ~bits_reaching(elements, *high, element);
        write_hits(list, bits, first + (uint32_t)word * BG_WORD);
    }
}

/* search_block() for a `low` that even the lowest byte is above, and that no byte can hold. */
static void take_block(hit_writer *list, const uint8_t *data, const uint8_t *mask, uint32_t first,
                       bg_limit high) {
    for (uint32_t word = 0; word < BLOCK_BYTES && high.above >= INT8_MIN; word += BG_WORD) {
        vec bytes[4 * BG_WORD / VECTOR_BYTES], marks[4 * BG_WORD / VECTOR_BYTES];
        memcpy(bytes, data + word, BG_WORD);
        memcpy(marks, mask + word, BG_WORD);

        const uint64_t left_out = v_bits_above(marks, v_splat(-1, 1), 1);
        write_hits(list, ~(left_out | bits_reaching(bytes, high, BG_U8)), first + word);
    }
}

/* Searches the next `count` blocks of `entries`, which are in one level. */
BG_INLINE void search_level(hit_writer *list, hit_reader *entries, size_t count,
                            const bg_work *work, uint32_t level, int low_cutoff, int high_cutoff,
                            bg_element element) {
    const bg_limit low = limits_at(work, low_cutoff)[level];
    const bg_limit high = limits_at(work, high_cutoff)[level];
    const bg_block *blocks = work->tables->blocks;
    const uint8_t *tensor = work->class_data[level], *masks = work->tables->masks;

    for (; count > 0; count--) {
        const bg_block block = blocks[read_hit(entries)];
        const uint8_t *data = tensor + block.offset, *mask = mask_of(masks, block);
        const uint32_t first = block.offset / bg_element_width(element);

        /* Floats always need `high`, since that is what leaves NaN out. */
        if (element <= BG_U8 && low.above < INT8_MIN) {
            hit_writer spilled = *list;
            take_block(&spilled, data, mask, first, high);
            *list = spilled;
        } else if (element > BG_U8 || high.above < INT8_MAX) {
            search_block(list, data, mask, first, low, &high, element);
        } else if (block.mask) {
            search_block(list, data, mask, first, low, NULL, element);
        } else {
            search_block(list, data, NULL, first, low, NULL, element);
        }
    }
}

/* Lists in work->elements those that reach one cutoff but not a higher, in the blocks of
 * work->entries. */
static void search_blocks(bg_work *work, int low_cutoff, int high_cutoff) {
    hit_reader entries = start_reading(&work->entries);
    hit_writer list = start_writing(&work->elements);
    BG_ASSERT_ROOM(work, element_words, work->entries.count * BLOCK_BYTES / BG_WORD + 1);

    for (uint32_t level = 0; level < work->plan->info.level_count; level++) {
        const size_t count = hits_in_level(&work->entries, level);
        if (count > 0)
            WITH_ELEMENT(work->tables->levels[level].sources[BG_CLASS_ROW].element,
                         search_level(&list, &entries, count, work, level, low_cutoff, high_cutoff,
                                      ELEMENT));
        end_level(&work->elements, &list, level);
    }
}

/* The id of the candidate that an element stands for. */
BG_INLINE uint32_t id_of(const bg_locator *locator, uint32_t index) {
    if (locator->dense)
        index = locator->dense[index / BG_BLOCK] + index % BG_BLOCK;

    const uint32_t quotient = (uint32_t)((uint64_t)index * locator->reciprocal >> locator->shift);
    const uint32_t remainder = index - quotient * locator->divisor;
    if (locator->by_planes)
        return locator->ids[quotient] + remainder * locator->cell_step;
    return locator->ids[remainder] + quotient * locator->cell_step;
}

/* An element as an unsigned number that rises with its logit. The two zeros get the same. */
BG_INLINE uint32_t rank_of(const uint8_t *data, size_t index, bg_element element) {
    if (element <= BG_U8)
        return element == BG_I8 ? data[index] ^ 128u : data[index];

    const size_t offset =
        element == BG_B16_SPLIT ? 2 * index - index % BG_BLOCK : index * bg_element_width(element);
    const float logit = bg_float(bg_element_bits(element, data + offset)) + 0.0f;
    return (uint32_t)bg_ordered(bg_bits(logit)) ^ 1u << 31;
}

BG_INLINE float logit_of(const bg_source *source, uint32_t rank, bg_element element) {
    if (element <= BG_U8)
        return (float)((int32_t)rank - source->zero) * source->scale;
    return bg_float((uint32_t)bg_ordered(rank ^ 1u << 31));
}

enum { FEW_CANDIDATES = 64 };

/* Candidates that wait to be scored together. */
typedef struct {
    size_t count;
    float logits[BG_STAGED + BG_LANES];
    uint32_t ids[BG_STAGED];
} staging;

static void offer_staged(bg_work *work, staging *staged) {
    /* Of a few candidates, or no more than top-K, every box will be needed. Fetching them all at
     * once hides their misses behind each other, and behind scoring and sorting. */
    if (staged->count <= BG_MAX(FEW_CANDIDATES, work->plan->info.top_k))
        prefetch_boxes(work, staged->ids, staged->count);

    clear_spare_lanes(staged->logits + staged->count, sizeof(bg_lanes));
    if (work->plan->config.activation == BG_SIGMOID)
        for (size_t first = 0; first < staged->count; first += BG_LANES)
            FOR_LANES (lane)
                staged->logits[first + lane] = bg_sigmoid(staged->logits[first + lane]);

    offer_candidates(work, staged->logits, staged->ids, staged->count);
    staged->count = 0;
}

/* Returns how many of `count` candidates can be staged now, which is at least one. */
BG_INLINE size_t make_room(bg_work *work, staging *staged, size_t count) {
    if (staged->count == BG_STAGED)
        offer_staged(work, staged);
    return BG_MIN(count, BG_STAGED - staged->count);
}

/* all_classes: each of the next `count` hits of `list`, which are in one level, is a candidate. */
BG_INLINE void stage_every_hit(bg_work *work, staging *staged, hit_reader *list, size_t count,
                               uint32_t level, bg_element element) {
    const bg_locator locator = work->tables->levels[level].locator;
    const bg_source source = work->tables->levels[level].sources[BG_CLASS_ROW];
    const uint8_t *data = work->class_data[level];

    for (size_t some; count > 0; count -= some, staged->count += some) {
        some = make_room(work, staged, count);
        for (size_t i = staged->count, end = i + some; i < end; i++) {
            const uint32_t index = read_hit(list);
            staged->ids[i] = id_of(&locator, index);
            staged->logits[i] = logit_of(&source, rank_of(data, index, element), element);
        }
    }
}

/* Keeps each anchor's best hit in work->best: its rank above its id, which is inverted so that the
 * lowest class wins a tie. If any class is a hit the best is, so the others go unread. Lists the
 * anchors that have had no hit before in work->new_anchors, and returns how many there are. */
BG_INLINE size_t find_best_hits(const bg_work *work, hit_reader *list, size_t count, uint32_t level,
                                bg_element element) {
    const bg_locator locator = work->tables->levels[level].locator;
    const uint8_t *data = work->class_data[level];
    uint8_t *restrict seen = work->seen;
    uint64_t *restrict best = work->best;
    uint32_t *restrict end = work->new_anchors;

    for (; count > 0; count--) {
        const uint32_t index = read_hit(list), id = id_of(&locator, index);
        const uint32_t anchor = anchor_of_id(id);
        BG_ASSERT_ROOM(work, seen, anchor + 1);
        BG_ASSERT_ROOM(work, best, anchor + 1);
        BG_ASSERT_ROOM(work, new_anchors, end - work->new_anchors + 1);

        const uint64_t own = (uint64_t)rank_of(data, index, element) << 32 | ~id;
        const uint64_t was_seen = seen[anchor], earlier = best[anchor] & -was_seen;
        best[anchor] = BG_MAX(earlier, own);
        seen[anchor] = 1;

        *end = anchor;
        end += was_seen ^ 1;
    }
    return (size_t)(end - work->new_anchors);
}

/* best_class: of the next `count` hits of `list`, each new anchor's best is a candidate. */
BG_INLINE void stage_best_hits(bg_work *work, staging *staged, hit_reader *list, size_t count,
                               uint32_t level, bg_element element) {
    const bg_source source = work->tables->levels[level].sources[BG_CLASS_ROW];
    const uint32_t *anchor = work->new_anchors;
    const uint64_t *best = work->best;
    size_t anchors = find_best_hits(work, list, count, level, element);

    for (size_t some; anchors > 0; anchors -= some, staged->count += some) {
        some = make_room(work, staged, anchors);
        for (size_t i = staged->count, end = i + some; i < end; i++, anchor++) {
            staged->ids[i] = ~(uint32_t)best[*anchor];
            staged->logits[i] = logit_of(&source, (uint32_t)(best[*anchor] >> 32), element);
        }
    }
}

/* Offers the band the candidates among work->elements. */
static void offer_elements(bg_work *work) {
    hit_reader list = start_reading(&work->elements);
    staging staged;
    staged.count = 0;

    for (uint32_t level = 0; level < work->plan->info.level_count; level++) {
        const bg_element element = work->tables->levels[level].sources[BG_CLASS_ROW].element;
        const size_t count = hits_in_level(&work->elements, level);
        if (count == 0)
            continue;

        if (work->plan->config.selection == BG_BEST_CLASS)
            WITH_ELEMENT(element, stage_best_hits(work, &staged, &list, count, level, ELEMENT));
        else
            WITH_ELEMENT(element, stage_every_hit(work, &staged, &list, count, level, ELEMENT));
    }
    offer_staged(work, &staged);
}

/* Marks the anchor of each of a word's hits. */
BG_INLINE void mark_anchors(uint8_t *restrict seen, const bg_locator *locator, bg_hit_word word) {
    if (locator->two_anchor_span == 0) {
        for (uint64_t bits = word.bits; bits != 0; bits &= bits - 1)
            seen[anchor_of_id(id_of(locator, word.first + (uint32_t)__builtin_ctzll(bits)))] = 1;
        return;
    }

    /* A span's first and last hits name all its anchors. One with no hit takes the word's. */
    const uint64_t span = UINT64_MAX >> (BG_WORD - locator->two_anchor_span);
    for (uint32_t start = 0; start < BG_WORD; start += locator->two_anchor_span) {
        const uint64_t own = word.bits & span << start,
                       bits = own | (word.bits & -(uint64_t)(own == 0));
        seen[anchor_of_id(id_of(locator, word.first + (uint32_t)__builtin_ctzll(bits)))] = 1;
        seen[anchor_of_id(id_of(locator, word.first + 63 - (uint32_t)__builtin_clzll(bits)))] = 1;
    }
}

/* The number of anchors that have one of work->elements. */
static size_t count_anchors(const bg_work *work) {
    const size_t anchors = BG_ROOM(work, seen);
    uint8_t *seen = memset(work->seen, 0, anchors);
    const bg_hit_word *word = work->elements.words;

    for (uint32_t level = 0; level < work->plan->info.level_count; level++) {
        const bg_locator locator = work->tables->levels[level].locator;
        for (size_t left = hits_in_level(&work->elements, level); left > 0; word++) {
            mark_anchors(seen, &locator, *word);
            left -= (size_t)__builtin_popcountll(word->bits);
        }
    }

    uint32_t count = 0;
    for (size_t anchor = 0; anchor < anchors; anchor++)
        count += seen[anchor];
    return count;
}

#endif
