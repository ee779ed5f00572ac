/* Turns the elements that a search has found into candidates. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_BLOCKS_ELEMENTS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_BLOCKS_ELEMENTS_TMPL_H

#include "kernels/ranking/band_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

/* A hit as one number that is lower for a better class of its anchor. The lower half is its id, so
 * the lowest class wins a tie. The upper falls as its logit rises: it is a place in
 * tables->byte_keys, or else made from the logit's rank as a float, with one rank for both zeros.
 */
typedef uint64_t located_hit;

/* Locates the first hit of a word. */
BG_INLINE located_hit locate_hit(const bg_work *work, const bg_block_level *levels,
                                 const uint32_t *id_steps, bg_hit_word word, bool bytes) {
    const bg_block_level *level = &levels[level_of(word)];
    const uint8_t *data = work->block_data[level_of(word)];
    const size_t index = first_of(word) + (size_t)__builtin_ctzll(word.bits);
    const bg_id_group group = level->id_groups[index / BG_BLOCK];
    const uint32_t id = group.base + id_steps[group.first + index % BG_BLOCK];
    if (bytes)
        return (uint64_t)(data[index] ^ level->byte_flip) << 32 | id;

    const bg_source *source = &work->tables->levels[level_of(word)].sources[BG_CLASS_ROW];
    float logit = 0;
    WITH_ELEMENT(level->element,
                 logit = bg_source_real(source, ELEMENT, data + bg_lane_offset(index, ELEMENT)));
    return (uint64_t)((uint32_t)bg_ordered(bg_bits(logit + 0.0f)) ^ INT32_MAX) << 32 | id;
}

/* Offers the band up to BG_STAGED hits as candidates. */
BG_INLINE void offer_hits(bg_work *work, const located_hit *hits, size_t count) {
    if (!work->tables->byte_keys) {
        BG_ASSERT_ROOM(work, ids, count + BG_LANES);
        uint32_t *restrict ids = work->ids;
        float *restrict logits = work->logits;
        for (size_t i = 0; i < count; i++) {
            ids[i] = (uint32_t)hits[i];
            logits[i] = bg_float((uint32_t)bg_ordered((uint32_t)(hits[i] >> 32) ^ INT32_MAX));
        }
        work->staged = count;
        offer_staged(work);
        return;
    }

    make_room(work, count);
    BG_ASSERT_ROOM(work, keys, work->band.count + count);
    const uint32_t *byte_keys = *work->tables->byte_keys;
    const unsigned rotation = id_rotation(work);
    const bg_band band = work->band;
    uint64_t *restrict next = work->keys + band.count;
    for (size_t i = 0; i < count; i++) {
        *next = key_of(byte_keys[hits[i] >> 32], (uint32_t)hits[i], rotation);
        next += *next - band.first < band.last + 1 - band.first;
    }
    work->band.count = (size_t)(next - work->keys);
}

/* A list of words that gives up its hits in rounds. Each round takes one hit from every word that
 * has any left, so that no branch depends on how many a word has. */
typedef struct {
    bg_hit_word *next, *end; /* of this round */
    bg_hit_word *left; /* the end of the next round so far, which starts where the list does */
} hit_rounds;

BG_INLINE size_t take_hits_as(located_hit *restrict hits, hit_rounds *rounds, const bg_work *work,
                              bool bytes) {
    const uint32_t *id_steps = work->tables->id_steps;
    const bg_block_level *levels = work->tables->block_levels;
    hit_rounds r = *rounds;
    located_hit *hit = hits;
    while (r.next < r.end && hit < hits + BG_STAGED) {
        for (const bg_hit_word *end = r.next + BG_MIN(r.end - r.next, hits + BG_STAGED - hit);
             r.next < end; r.next++) {
            bg_hit_word word = *r.next;
            *hit++ = locate_hit(work, levels, id_steps, word, bytes);
            word.bits &= word.bits - 1;
            r.left = append_hits(r.left, word);
        }
        if (r.next == r.end)
            r = (hit_rounds){work->elements.words, r.left, work->elements.words};
    }
    *rounds = r;
    return (size_t)(hit - hits);
}

/* Takes up to BG_STAGED hits, and returns how many. */
OWN_REGISTERS size_t take_hits(located_hit *restrict hits, hit_rounds *rounds,
                               const bg_work *work) {
    if (work->tables->byte_keys)
        return take_hits_as(hits, rounds, work, true);
    return take_hits_as(hits, rounds, work, false);
}

/* Keeps each anchor's best hit in work->best. If any class is a hit the best is, so the others go
 * unread. Appends the anchors that have had no hit before at `end`, and returns their end. */
OWN_REGISTERS uint32_t *keep_best_hits(const bg_work *work, const located_hit *hits, size_t count,
                                       uint32_t *restrict end) {
    int8_t *restrict unseen = work->unseen;
    located_hit *restrict best = work->best;
    const bg_anchor *anchors = work->tables->anchors;
    ptrdiff_t added = 0;

    for (size_t i = 0; i < count; i++) {
        const size_t anchor = anchor_of_id((uint32_t)hits[i]);
        BG_ASSERT_ROOM(work, unseen, anchor + 1);
        BG_ASSERT_ROOM(work, best, anchor + 1);
        BG_ASSERT_ROOM(work, new_anchors, end + added - work->new_anchors + 1);

        prefetch((const uint8_t *)(anchors + anchor), 0); /* for its box */
        const ptrdiff_t if_new = (ptrdiff_t)unseen[anchor];
        const located_hit earlier = best[anchor] | (located_hit)if_new;
        best[anchor] = BG_MIN(earlier, hits[i]);
        unseen[anchor] = 0;
        end[added] = (uint32_t)anchor;
        added -= if_new;
    }
    return end + added;
}

/* The limits are exact, so the best hit of each new anchor belongs to the band. */
BG_INLINE void offer_best_bytes(bg_work *work, size_t count) {
    const uint32_t *byte_keys = *work->tables->byte_keys, *anchors = work->new_anchors;
    const located_hit *best = work->best;
    const unsigned rotation = id_rotation(work);
    uint64_t *restrict keys = work->keys;
    BG_ASSERT_ROOM(work, keys, count + BG_WORD);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_of(byte_keys[best[anchors[i]] >> 32], (uint32_t)best[anchors[i]], rotation);
    work->band.count = count;
}

/* Offers the band the candidates among work->elements, which it uses up. Under all_classes every
 * hit is a candidate, and under best_class each new anchor's best. */
static void offer_elements(bg_work *work) {
    if (!work->unseen_is_set)
        memset(work->unseen, -1, BG_ROOM(work, unseen));
    work->unseen_is_set = true;

    located_hit hits[BG_STAGED];
    uint32_t *end = work->new_anchors;
    for (hit_rounds rounds = {work->elements.words, work->elements.end, work->elements.words};
         rounds.next < rounds.end;) {
        const size_t count = take_hits(hits, &rounds, work);
        if (work->plan->config.selection == BG_BEST_CLASS)
            end = keep_best_hits(work, hits, count, end);
        else
            offer_hits(work, hits, count);
    }

    if (work->tables->byte_keys && end > work->new_anchors) {
        offer_best_bytes(work, (size_t)(end - work->new_anchors));
        return;
    }

    for (const uint32_t *anchor = work->new_anchors; anchor < end; anchor += BG_STAGED) {
        const size_t count = BG_MIN((size_t)(end - anchor), BG_STAGED);
        for (size_t i = 0; i < count; i++)
            hits[i] = work->best[anchor[i]];
        offer_hits(work, hits, count);
    }
}

#endif
