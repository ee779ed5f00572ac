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
    int8_t flip; /* turns a byte into its rank */
} byte_rows;

/* A bit for each of the BG_WORD bytes in these runs whose rank is above `limit`. */
BG_INLINE uint64_t runs_above(const uint8_t *cell, const uint32_t *runs, int8_t flip, vec limit) {
    vec ranks[BG_WORD / VECTOR_BYTES];
    for (size_t v = 0; v < word_vectors(1); v++)
        ranks[v] = v_gather(cell, runs + v * WINDOWS) ^ flip;
    return v_bits_above(ranks, limit, 1);
}

/* The first class that can be a candidate and has the row's highest rank, which is `best`. */
BG_INLINE uint32_t first_class_with(byte_rows rows, bg_row row, int32_t best) {
    const uint32_t *offsets = rows.offsets + row.first, *runs = offsets + rows.classes;
    const uint8_t *cell = rows.data + row.cell;
    if (!row.in_runs || best == INT8_MIN) {
        const uint8_t stored = (uint8_t)(best ^ rows.flip);
        const uint32_t *next = offsets + rows.first_class;
        UNROLL(4)
        for (; next < runs - 1; next++)
            if (cell[*next] == stored)
                break;
        return (uint32_t)(next - offsets);
    }

    /* From the last word back, so that no branch depends on where the class is. What lies after
     * the classes comes too late to be chosen. */
    const vec limit = v_splat(best - 1, 1);
    const uint32_t skipped = offsets[0] - runs[0];
    uint32_t lane = skipped + rows.first_class;
    const uint64_t in_first = runs_above(cell, runs, rows.flip, limit) & UINT64_MAX << lane;
    for (uint32_t first = (rows.classes + BG_BLOCK - 2) / BG_WORD * BG_WORD; first > 0;
         first -= BG_WORD)
        lane =
            first_hit_or(runs_above(cell, runs + first / BG_BLOCK, rows.flip, limit), first, lane);
    return first_hit_or(in_first, 0, lane) - skipped;
}

/* Adds to the band the anchors in work->entries that do not reach the cutoff `ceiling`. */
static void offer_best_classes(bg_work *work, int ceiling) {
    const bg_tables *tables = work->tables;
    const unsigned rotation = id_rotation(work);
    uint64_t *restrict next = work->keys;
    BG_ASSERT_ROOM(work, keys, work->entries.count + BG_WORD);

    for (const bg_hit_word *word = work->entries.words; word < work->entries.end; word++) {
        const bg_source *source = &tables->levels[word->level].sources[BG_CLASS_ROW];
        const byte_rows rows = {work->input->data[source->tensor], tables->offsets,
                                work->plan->info.classes, work->plan->first_class,
                                (int8_t)(source->sign ^ 128)};
        const uint32_t *byte_keys = tables->byte_keys[word->level];
        const int16_t *entries = work->summary + word->first;
        const uint32_t *anchors = tables->entry_anchors + word->first;

        const uint64_t earlier =
            entries_above(work, word->first, limits_at(work, ceiling)[word->level].anchor);
        for (uint64_t bits = word->bits & ~earlier; bits != 0; bits &= bits - 1) {
            const unsigned i = (unsigned)__builtin_ctzll(bits);
            const uint32_t class_id =
                first_class_with(rows, tables->anchors[anchors[i]].rows[BG_CLASS_ROW], entries[i]);
            *next++ = key_of(byte_keys[INT8_MAX - entries[i]],
                             class_id << BG_ANCHOR_BITS | anchors[i], rotation);
        }
    }
    work->band.count = (size_t)(next - work->keys);
}

#endif
