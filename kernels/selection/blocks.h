/* Selection by blocks, for models whose score depends on one logit alone. The summary has the
 * highest element of each block, so reading a tensor costs little more than its bare maximum, in
 * any layout. Only blocks that reach a cutoff are read again, to find which elements did. */
#ifndef BOXGATE_KERNELS_SELECTION_BLOCKS_H
#define BOXGATE_KERNELS_SELECTION_BLOCKS_H

#include "kernels/ranking/band.h"
#include "kernels/selection/hits.h"

/* Vector number `index` of a block. Lanes that `mask` leaves out become `filler`. */
BG_INLINE vec load_elements(const uint8_t *block, size_t index, const uint8_t *mask, vec filler,
                            bg_element element, bool masked) {
    const vec lanes =
        element == BG_B16_SPLIT ? v_load_split(block, index) : v_load(block + index * VECTOR_BYTES);
    return masked ? v_blend(v_load(mask + index * VECTOR_BYTES), lanes, filler) : lanes;
}

/* The stored element that is the lowest of all once flipped. */
BG_INLINE vec lowest_element(int32_t flip, unsigned width) {
    return v_splat((INT32_MIN >> (32 - 8 * width)) ^ flip, width);
}

/* The lanes that are higher once flipped, in one instruction and without flipping them. */
BG_INLINE vec higher(vec a, vec b, int32_t flip, unsigned width) {
    if (flip == 0)
        return v_max(a, b, width);
    return width == 1 ? v_max_unsigned_8(a, b) : v_min_unsigned_16(a, b);
}

/* A block's lane-wise highest elements. fp32 is compared in halves, of which the upper count. */
BG_INLINE vec fold_block(const uint8_t *block, const uint8_t *mask, bg_element element,
                         int32_t flip, bool masked) {
    enum { CHAINS = 4 };
    const unsigned width = element <= BG_U8 ? 1 : 2;
    const vec filler = lowest_element(flip, width);
    vec best[CHAINS];

#pragma GCC unroll 32
    for (size_t i = 0; i < BLOCK_VECTORS; i++) {
        const vec lanes = load_elements(block, i, mask, filler, element, masked);
        best[i % CHAINS] = i < CHAINS ? lanes : higher(best[i % CHAINS], lanes, flip, width);
    }
    return higher(higher(best[0], best[1], flip, width), higher(best[2], best[3], flip, width),
                  flip, width);
}

BG_INLINE int16_t entry_of(vec folded, bg_element element, int32_t flip) {
    const unsigned width = element <= BG_U8 ? 1 : 2;
    folded ^= v_splat(flip, width);
    if (element == BG_F32)
        folded = v_blend(v_splat(UINT16_MAX, 4), v_splat(INT16_MIN, 2), folded);
    return v_highest(folded, width);
}

/* `flip` is that of the level's threshold, as it applies to a byte or to a float's upper half. */
BG_INLINE void summarise_blocks_as(const bg_work *work, uint32_t level, bg_element element,
                                   int32_t flip) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const bg_block *blocks = work->tables->blocks + tables->first_entry;
    const uint8_t *data = work->class_data[level], *masks = work->tables->masks;
    int16_t *entries = work->summary + tables->first_entry;

    for (size_t i = 0, count = tables->entries; i < count; i++) {
        const uint8_t *block = data + blocks[i].offset;
        const vec folded = blocks[i].mask
                               ? fold_block(block, masks + blocks[i].mask, element, flip, true)
                               : fold_block(block, masks, element, flip, false);
        entries[i] = entry_of(folded, element, flip);
    }
}

BG_INLINE void summarise_blocks_of(const bg_work *work, uint32_t level, bg_element element) {
    if (element <= BG_U8)
        summarise_blocks_as(work, level, element, element == BG_U8 ? INT8_MIN : 0);
    else if (limits_at(work, 0)[level].flip)
        summarise_blocks_as(work, level, element, INT16_MAX);
    else
        summarise_blocks_as(work, level, element, 0);
}

static void summarise_blocks(const bg_work *work, uint32_t level){
    WITH_ELEMENT(work->tables->levels[level].sources[BG_CLASS_ROW].element,
                 summarise_blocks_of(work, level, ELEMENT))}

BG_INLINE void search_block(hit_writer *list, const bg_work *work, hit entry, const bg_limit *limit,
                            bg_element element, bool masked) {
    const unsigned width = bg_element_width(element);
    const size_t word_vectors = (size_t)BG_WORD * width / VECTOR_BYTES;
    const size_t words = BLOCK_VECTORS / word_vectors;
    const bg_block block = work->tables->blocks[entry.index];
    const uint8_t *data = work->class_data[entry.level] + block.offset;
    const uint8_t *mask = work->tables->masks + block.mask;

    const int32_t flip = element == BG_I8 ? 0 : limit->flip;
    const vec flips = v_splat(flip, width), filler = lowest_element(flip, width);
    const vec above = v_splat(limit->above, width);

#pragma GCC unroll 8
    for (size_t word = 0; word < words; word++) {
        vec lanes[4 * BG_WORD / VECTOR_BYTES];
#pragma GCC unroll 16
        for (size_t v = 0, i = word * word_vectors; v < word_vectors; v++, i++)
            lanes[v] = load_elements(data, i, mask, filler, element, masked) ^ flips;

        write_hits(list, v_bits_above(lanes, above, width),
                   block.offset / width + (uint32_t)word * BG_WORD, entry.level);
    }
}

/* For a limit that even the lowest byte is above, and that no byte can therefore hold. */
BG_INLINE void take_block(hit_writer *list, const bg_work *work, hit entry) {
    const bg_block block = work->tables->blocks[entry.index];
    for (uint32_t first = 0; first < BLOCK_BYTES; first += BG_WORD) {
        vec mask[4 * BG_WORD / VECTOR_BYTES] = {0};
        memcpy(mask, work->tables->masks + block.mask + first, BG_WORD);
        write_hits(list, ~v_bits_above(mask, v_splat(-1, 1), 1), block.offset + first, entry.level);
    }
}

/* Lists in work->block_hits the hits in the `count` blocks that work->entry_hits names, and returns
 * how many there are. */
static size_t search_blocks(const bg_work *work, int cutoff, size_t count) {
    const bg_limit *limits = limits_at(work, cutoff);
    hit_reader entries = start_reading(work->entry_hits);
    hit_writer list = {work->block_hits, 0};
    BG_ASSERT_ROOM(work, block_hits, count * BLOCK_BYTES / BG_WORD + 1);

    for (; count > 0; count--) {
        const hit entry = read_hit(&entries);
        const bg_limit *limit = &limits[entry.level];
        const bg_element element = work->tables->levels[entry.level].sources[BG_CLASS_ROW].element;

        if (limit->above < INT8_MIN && element <= BG_U8)
            take_block(&list, work, entry);
        else
            WITH_ELEMENT(element, search_block(&list, work, entry, limit, ELEMENT, true))
    }
    return list.hits;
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

typedef struct {
    uint32_t id;
    float logit;
} class_hit;

BG_INLINE class_hit read_class_hit(const bg_work *work, hit_reader *list) {
    const hit next = read_hit(list);
    const bg_level_tables *level = &work->tables->levels[next.level];
    const bg_source *source = &level->sources[BG_CLASS_ROW];

    size_t offset = next.index;
    if (source->element == BG_B16_SPLIT)
        offset = 2 * offset - offset % BG_BLOCK;
    else if (source->element > BG_U8)
        offset *= bg_element_width(source->element);

    return (class_hit){id_of(&level->locator, next.index),
                       bg_source_real(source, work->class_data[next.level] + offset)};
}

/* Turns `count` logits into scores, and offers their candidates to the band. */
static void offer_logits(bg_work *work, float *logits, const uint32_t *ids, size_t count) {
    for (size_t first = 0; work->plan->config.activation == BG_SIGMOID && first < count;
         first += BG_LANES)
        FOR_LANES (lane)
            logits[first + lane] = bg_sigmoid(logits[first + lane]);

    offer_candidates(work, logits, ids, count);
}

static void offer_every_hit(bg_work *work, size_t hits) {
    hit_reader list = start_reading(work->block_hits);
    float logits[BG_STAGED];
    uint32_t ids[BG_STAGED];

    for (size_t count; hits > 0; hits -= count) {
        count = BG_MIN(hits, BG_STAGED);
        for (size_t i = 0; i < count; i++) {
            const class_hit next = read_class_hit(work, &list);
            logits[i] = next.logit;
            ids[i] = next.id;
        }
        offer_logits(work, logits, ids, count);
    }
}

/* Orders an anchor's hits by logit, and then with the lowest class highest. NaN is below all. */
BG_INLINE uint64_t preference_of(class_hit candidate) {
    const uint32_t rank = (uint32_t)bg_ordered(bg_bits(candidate.logit + 0.0f)) ^ 1u << 31;
    return (uint64_t)(isnan(candidate.logit) ? 0 : rank) << 32 | ~candidate.id;
}

BG_INLINE class_hit hit_of(uint64_t preference) {
    const uint32_t bits = (uint32_t)bg_ordered((uint32_t)(preference >> 32) ^ 1u << 31);
    return (class_hit){~(uint32_t)preference, bg_float(bits)};
}

/* An anchor's best class is among its hits if any class is, so its other classes go unread. Returns
 * the number of anchors in work->hit_anchors. */
BG_INLINE size_t find_best_hits(const bg_work *work, size_t hits) {
    hit_reader list = start_reading(work->block_hits);
    uint8_t *restrict seen = work->seen;
    uint64_t *restrict best = work->best;
    uint32_t *restrict anchors = work->hit_anchors;
    size_t count = 0;
    memset(seen, 0, BG_ROOM(work, seen));

    for (; hits > 0; hits--) {
        const class_hit next = read_class_hit(work, &list);
        const uint32_t anchor = anchor_of_id(next.id);
        BG_ASSERT_ROOM(work, best, anchor + 1);
        BG_ASSERT_ROOM(work, hit_anchors, count + 1);

        const uint64_t earlier = best[anchor] & -(uint64_t)seen[anchor], own = preference_of(next);
        best[anchor] = BG_MAX(earlier, own);
        anchors[count] = anchor;
        count += 1 - seen[anchor];
        seen[anchor] = 1;
    }
    return count;
}

static void offer_best_hits(bg_work *work, size_t hits) {
    const size_t anchors = find_best_hits(work, hits);
    float logits[BG_STAGED];
    uint32_t ids[BG_STAGED];

    for (size_t first = 0; first < anchors; first += BG_STAGED) {
        const size_t count = BG_MIN(anchors - first, BG_STAGED);
        for (size_t i = 0; i < count; i++) {
            const class_hit best = hit_of(work->best[work->hit_anchors[first + i]]);
            logits[i] = best.logit;
            ids[i] = best.id;
        }
        offer_logits(work, logits, ids, count);
    }
}

#endif
