/* Selection by anchors where an entry is the logit of the anchor's one candidate: a byte or a
 * split bf16. The entry then gives its score, and its class is the first that has that logit. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_BEST_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_BEST_TMPL_H

#include "kernels/ranking/band_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

/* What is the same for all anchors of a level. */
typedef struct {
    const uint8_t *data;
    const uint32_t *offsets;
    uint32_t classes, first_class;
} level_rows;

BG_INLINE level_rows rows_of(const bg_work *work, size_t level) {
    return (level_rows){work->block_data[level], work->tables->offsets, work->plan->info.classes,
                        work->plan->first_class};
}

BG_INLINE float bf16_of_rank(int32_t rank) {
    return bg_real_of_rank(&(bg_source){0}, BG_B16_SPLIT, rank);
}

BG_INLINE bool equals_rank(const uint8_t *at, int32_t rank, bg_element element) {
    if (element == BG_B16_SPLIT)
        return bg_float(bg_element_bits(element, at)) == bf16_of_rank(rank);
    return *at == (uint8_t)(element == BG_I8 ? rank : rank + 128);
}

/* Of the BG_WORD elements in these runs, a bit for each whose rank is `best`. A higher byte gets
 * one too. */
BG_INLINE uint64_t runs_with(const uint8_t *cell, const uint32_t *runs, int32_t best,
                             bg_element element) {
    const int32_t bits = (int32_t)(bg_bits(bf16_of_rank(best)) >> 16);
    vec lanes[BG_WORD / VECTOR_BYTES];
    for (size_t v = 0; v < word_vectors(1); v++, runs += WINDOWS)
        if (element == BG_B16_SPLIT)
            lanes[v] = (v_gather(cell, runs) != v_splat(bits, 1)) |
                       (v_gather(cell + BG_BLOCK, runs) != v_splat(bits >> 8, 1));
        else
            lanes[v] = in_order(v_gather(cell, runs), element);
    return v_bits_above(lanes, v_splat(element == BG_B16_SPLIT ? -1 : best - 1, 1), 1);
}

/* The first class that can be a candidate and has the row's highest rank, which is `best`. */
BG_INLINE uint32_t first_class_with(level_rows rows, bg_row row, int32_t best, bg_element element) {
    const uint32_t *offsets = rows.offsets + row.first, *runs = offsets + rows.classes;
    const uint8_t *cell = rows.data + row.cell;

    /* No byte is below the lowest, and +0 ties with -0, whose bits differ. */
    const int32_t awkward = element == BG_B16_SPLIT ? 0 : INT8_MIN;
    if (__builtin_expect(!row.in_runs || best == awkward, false)) {
        const uint32_t *next = offsets + rows.first_class;
        UNROLL(4)
        for (; next < runs - 1; next++)
            if (equals_rank(cell + *next, best, element))
                break;
        return (uint32_t)(next - offsets);
    }

    /* What lies after the classes comes too late to be chosen. */
    const uint32_t skipped = offsets[0] - runs[0], first = skipped + rows.first_class;
    uint64_t bits = runs_with(cell, runs, best, element) >> first << first;
    uint32_t lane = 0;
    while (bits == 0 && lane + BG_WORD < skipped + rows.classes) {
        lane += BG_WORD;
        bits = runs_with(cell, runs + lane / BG_BLOCK, best, element);
    }
    return lane + (bits ? (uint32_t)__builtin_ctzll(bits) : skipped) - skipped;
}

/* Writes the keys of a word's anchors, whose bytes' scores are in a table. Returns their end. */
BG_INLINE uint64_t *add_best_keys(uint64_t *restrict next, const bg_work *work, bg_hit_word word,
                                  bg_element element) {
    const bg_tables *tables = work->tables;
    const level_rows rows = rows_of(work, level_of(word));
    const uint32_t *byte_keys = tables->byte_keys[level_of(word)];
    const int16_t *entries = work->summary + first_of(word);
    const uint32_t *anchors = tables->entry_anchors + first_of(word);
    const bg_anchor *table = tables->anchors;
    const unsigned rotation = id_rotation(work);

    for (; word.bits != 0; word.bits &= word.bits - 1) {
        const unsigned i = (unsigned)__builtin_ctzll(word.bits);
        const uint32_t class_id =
            first_class_with(rows, table[anchors[i]].rows[BG_CLASS_ROW], entries[i], element);
        *next++ = key_of(byte_keys[INT8_MAX - entries[i]], class_id << BG_ANCHOR_BITS | anchors[i],
                         rotation);
    }
    return next;
}

/* The same for split bf16, whose scores must be computed. */
BG_INLINE void stage_best_logits(bg_work *work, bg_hit_word word) {
    const level_rows rows = rows_of(work, level_of(word));
    const int16_t *entries = work->summary + first_of(word);
    const uint32_t *anchors = work->tables->entry_anchors + first_of(word);
    const bg_anchor *table = work->tables->anchors;
    size_t place = work->staged;
    BG_ASSERT_ROOM(work, ids, place + BG_WORD);
    BG_ASSERT_ROOM(work, logits, place + BG_WORD);

    for (; word.bits != 0; word.bits &= word.bits - 1, place++) {
        const unsigned i = (unsigned)__builtin_ctzll(word.bits);
        const uint32_t class_id =
            first_class_with(rows, table[anchors[i]].rows[BG_CLASS_ROW], entries[i], BG_B16_SPLIT);
        work->ids[place] = class_id << BG_ANCHOR_BITS | anchors[i];
        work->logits[place] = bf16_of_rank(entries[i]);
    }
    work->staged = place;
}

/* A word of entries, without those that reach the cutoff `ceiling`. */
BG_INLINE bg_hit_word below_ceiling(const bg_work *work, bg_hit_word word, int ceiling) {
    if (ceiling < BG_CUTOFFS)
        word.bits &=
            ~entries_above(work, first_of(word), limits_at(work, ceiling)[level_of(word)].anchor);
    return word;
}

OWN_REGISTERS void offer_best_of_bytes(bg_work *work, int ceiling) {
    uint64_t *end = work->keys;
    BG_ASSERT_ROOM(work, keys, work->entries.count + BG_WORD);

    for (const bg_hit_word *next = work->entries.words; next < work->entries.end; next++) {
        const bg_hit_word word = below_ceiling(work, *next, ceiling);
        end = work->tables->block_levels[level_of(word)].element == BG_I8
                  ? add_best_keys(end, work, word, BG_I8)
                  : add_best_keys(end, work, word, BG_U8);
    }
    work->band.count = (size_t)(end - work->keys);
}

OWN_REGISTERS void offer_best_of_bf16(bg_work *work, int ceiling) {
    for (const bg_hit_word *next = work->entries.words; next < work->entries.end; next++) {
        stage_best_logits(work, below_ceiling(work, *next, ceiling));
        if (work->staged >= BG_STAGED)
            offer_staged(work);
    }
    offer_staged(work);
}

/* Adds to the band the anchors in work->entries that do not reach the cutoff `ceiling`. No entry
 * may be NaN. */
BG_INLINE void offer_best_classes(bg_work *work, int ceiling) {
    if (work->tables->byte_keys)
        offer_best_of_bytes(work, ceiling);
    else
        offer_best_of_bf16(work, ceiling);
}

#endif
