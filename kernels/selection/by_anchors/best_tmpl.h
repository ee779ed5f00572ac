/* Selection by anchors where an entry is the logit of the anchor's one candidate, and a byte. Its
 * score is then in a table, and its class is the first that has that byte. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_BEST_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_BEST_TMPL_H

#include "kernels/ranking/keys_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

/* What is the same for all anchors of a level. */
typedef struct {
    const uint8_t *data;
    const uint32_t *offsets;
    uint32_t classes, first_class;
} byte_rows;

/* A bit for each of the BG_WORD bytes in these runs whose rank is above `limit`. */
BG_INLINE uint64_t runs_above(const uint8_t *cell, const uint32_t *runs, vec limit,
                              bg_element element) {
    vec ranks[BG_WORD / VECTOR_BYTES];
    for (size_t v = 0; v < word_vectors(1); v++)
        ranks[v] = in_order(v_gather(cell, runs + v * WINDOWS), element);
    return v_bits_above(ranks, limit, 1);
}

/* The first class that can be a candidate and has the row's highest rank, which is `best`. */
BG_INLINE uint32_t first_class_with(byte_rows rows, bg_row row, int32_t best, bg_element element) {
    const uint32_t *offsets = rows.offsets + row.first, *runs = offsets + rows.classes;
    const uint8_t *cell = rows.data + row.cell;
    if (__builtin_expect(!row.in_runs || best == INT8_MIN, false)) {
        const uint8_t stored = (uint8_t)(element == BG_I8 ? best : best + 128);
        const uint32_t *next = offsets + rows.first_class;
        UNROLL(4)
        for (; next < runs - 1; next++)
            if (cell[*next] == stored)
                break;
        return (uint32_t)(next - offsets);
    }

    /* What lies after the classes comes too late to be chosen. */
    const vec limit = v_splat(best - 1, 1);
    const uint32_t skipped = offsets[0] - runs[0], first = skipped + rows.first_class;
    uint64_t bits = runs_above(cell, runs, limit, element) >> first << first;
    uint32_t lane = 0;
    while (bits == 0 && lane + BG_WORD < skipped + rows.classes) {
        lane += BG_WORD;
        bits = runs_above(cell, runs + lane / BG_BLOCK, limit, element);
    }
    return lane + (bits ? (uint32_t)__builtin_ctzll(bits) : skipped) - skipped;
}

/* Writes the keys of a word's anchors, and returns their end. */
BG_INLINE uint64_t *add_best_keys(uint64_t *restrict next, const bg_work *work, bg_hit_word word,
                                  bg_element element) {
    const bg_tables *tables = work->tables;
    const byte_rows rows = {work->block_data[level_of(word)], tables->offsets,
                            work->plan->info.classes, work->plan->first_class};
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

/* Adds to the band the anchors in work->entries that do not reach the cutoff `ceiling`. */
OWN_REGISTERS void offer_best_classes(bg_work *work, int ceiling) {
    const bg_limit *limits = limits_at(work, ceiling);
    uint64_t *end = work->keys;
    BG_ASSERT_ROOM(work, keys, work->entries.count + BG_WORD);

    for (const bg_hit_word *next = work->entries.words; next < work->entries.end; next++) {
        bg_hit_word word = *next;
        if (ceiling < BG_CUTOFFS)
            word.bits &= ~entries_above(work, first_of(word), limits[level_of(word)].anchor);
        end = work->tables->block_levels[level_of(word)].element == BG_I8
                  ? add_best_keys(end, work, word, BG_I8)
                  : add_best_keys(end, work, word, BG_U8);
    }
    work->band.count = (size_t)(end - work->keys);
}

#endif
