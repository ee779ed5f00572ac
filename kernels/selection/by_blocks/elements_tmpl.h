/* Turns the elements that a search has found into candidates. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_ELEMENTS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_ELEMENTS_TMPL_H

#include "kernels/ranking/band_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

/* Inlined, a loop that runs for each hit would keep its pointers on the stack. */
#define OWN_REGISTERS static __attribute__((noinline))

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

/* A hit as one number that is higher for a better class: its logit's rank above its id, inverted so
 * that the lowest class wins a tie. The two zeros get the same rank. */
typedef uint64_t located_hit;

BG_INLINE located_hit locate_hit(const bg_locator *locator, const uint8_t *data, uint32_t index,
                                 bg_element element) {
    const uint8_t *at = data + bg_lane_offset(index, element);
    const int32_t rank = element > BG_U8
                             ? bg_ordered(bg_bits(bg_float(bg_element_bits(element, at)) + 0.0f))
                             : (int8_t)(element == BG_I8 ? *at : *at ^ 128);
    return (uint64_t)((uint32_t)rank ^ 1u << 31) << 32 | ~id_of(locator, index);
}

/* Locates the next hits of a level, and returns how many. */
OWN_REGISTERS size_t locate_hits(located_hit *restrict hits, hit_reader *list, const bg_work *work,
                                 uint32_t level) {
    const bg_locator locator = work->tables->levels[level].locator;
    const uint8_t *data = work->block_data[level];
    uint32_t indexes[UNPACKED];
    const size_t count = unpack_hits(list, indexes);

    WITH_ELEMENT(work->tables->levels[level].sources[BG_CLASS_ROW].element,
                 for (size_t i = 0; i < count; i++) hits[i] =
                     locate_hit(&locator, data, indexes[i], ELEMENT));
    return count;
}

/* Stages a level's hits, of which there are at most UNPACKED. */
BG_INLINE void stage_hits(bg_work *work, uint32_t level, const located_hit *hits, size_t count) {
    if (work->staged >= BG_STAGED)
        offer_staged(work);

    const bg_source source = work->tables->levels[level].sources[BG_CLASS_ROW];
    uint32_t *restrict ids = work->ids + work->staged;
    float *restrict logits = work->logits + work->staged;
    work->staged += count;
    BG_ASSERT_ROOM(work, ids, work->staged + BG_LANES);
    BG_ASSERT_ROOM(work, logits, work->staged + BG_LANES);

    for (size_t i = 0; i < count; i++) {
        const int32_t rank = (int32_t)(hits[i] >> 32 ^ 1u << 31);
        ids[i] = ~(uint32_t)hits[i];
        logits[i] = bg_real_of_rank(&source, source.element <= BG_U8 ? BG_I8 : BG_F32, rank);
    }
}

/* Keeps each anchor's best hit in work->best. If any class is a hit the best is, so the others go
 * unread. Appends the anchors that have had no hit before at `end`, and returns their end. */
OWN_REGISTERS uint32_t *keep_best_hits(const bg_work *work, const located_hit *hits, size_t count,
                                       uint32_t *restrict end) {
    uint8_t *restrict seen = work->seen;
    located_hit *restrict best = work->best;

    for (size_t i = 0; i < count; i++) {
        const uint32_t anchor = anchor_of_id(~(uint32_t)hits[i]);
        BG_ASSERT_ROOM(work, seen, anchor + 1);
        BG_ASSERT_ROOM(work, best, anchor + 1);
        BG_ASSERT_ROOM(work, new_anchors, end - work->new_anchors + 1);

        const uint64_t was_seen = seen[anchor], earlier = best[anchor] & -was_seen;
        best[anchor] = BG_MAX(earlier, hits[i]);
        seen[anchor] = 1;

        *end = anchor;
        end += was_seen ^ 1;
    }
    return end;
}

/* Under all_classes every hit is a candidate, and under best_class each new anchor's best. */
BG_INLINE void stage_level(bg_work *work, uint32_t level) {
    located_hit hits[UNPACKED];
    uint32_t *end = work->new_anchors;
    for (hit_reader list = read_level(&work->elements, level); list.next < list.end;) {
        const size_t count = locate_hits(hits, &list, work, level);
        if (work->plan->config.selection == BG_BEST_CLASS)
            end = keep_best_hits(work, hits, count, end);
        else
            stage_hits(work, level, hits, count);
    }

    for (const uint32_t *anchor = work->new_anchors; anchor < end;) {
        size_t count = 0;
        while (anchor < end && count < BG_STAGED)
            hits[count++] = work->best[*anchor++];
        stage_hits(work, level, hits, count);
    }
}

/* Offers the band the candidates among work->elements. */
static void offer_elements(bg_work *work) {
    for (uint32_t level = 0; level < work->plan->info.level_count; level++)
        stage_level(work, level);
    offer_staged(work);
}

#endif
