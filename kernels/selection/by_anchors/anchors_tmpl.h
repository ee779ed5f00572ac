/* Selection by anchors: reads the classes of those whose entries are hits, and stages their
 * candidates. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_ANCHORS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_ANCHORS_TMPL_H

#include "kernels/ranking/band_tmpl.h"
#include "kernels/selection/by_anchors/classes_tmpl.h"
#include "kernels/selection/hits_tmpl.h"

BG_INLINE float objectness_of(const bg_work *work, uint32_t anchor) {
    const uint32_t level = work->tables->anchors[anchor].rows[BG_CLASS_ROW].level;
    const bg_source *source = &work->tables->levels[level].sources[BG_OBJECTNESS_ROW];
    const uint8_t *data = work->input->data[source->tensor];
    return bg_source_real(source, source->element, data + work->tables->objectness[anchor]);
}

BG_INLINE void stage(bg_work *work, uint32_t id, float logit, double shared) {
    const size_t place = work->staged++;
    BG_ASSERT_ROOM(work, ids, work->staged);
    BG_ASSERT_ROOM(work, logits, work->staged);
    BG_ASSERT_ROOM(work, shared, work->staged);
    work->ids[place] = id;
    work->logits[place] = logit;
    work->shared[place] = shared;
}

/* Stages an anchor's best class or, under all_classes, each that might reach the cutoff. */
BG_INLINE void stage_anchor(bg_work *work, uint32_t anchor, class_row row, double shared,
                            int cutoff) {
    const bg_plan *plan = work->plan;
    const bool only_best = plan->config.selection == BG_BEST_CLASS;
    const float least = only_best ? row.best : row.highest + work->tables->cutoff_logits[cutoff];

    for (uint32_t first = plan->first_class; first < plan->end_class; first += FLOATS) {
        const vec_i32 reaching = f_load(row.logits + first) >= least;
        for (uint32_t bits = f_bits(reaching); bits != 0; bits &= bits - 1) {
            const uint32_t class_id = first + (uint32_t)__builtin_ctz(bits);
            if (class_id >= plan->end_class)
                return;

            stage(work, class_id << BG_ANCHOR_BITS | anchor, row.logits[class_id] - row.highest,
                  shared);
            if (only_best)
                return;
        }
    }
}

/* Each step is done for all of up to BG_ROWS anchors, so that their waits overlap. */
BG_INLINE void stage_anchors(bg_work *work, const uint32_t *anchors, const bg_row *from,
                             size_t count, int cutoff) {
    class_row rows[BG_ROWS];
    double shared[BG_ROWS];
    for (size_t i = 0; i < count; i++) {
        rows[i].logits = read_classes(work, from[i], i);
        shared[i] = work->plan->has_objectness ? objectness_of(work, anchors[i]) : 0;
    }

    for (size_t i = 0; i < count; i++)
        rows[i] = survey_classes(work->plan, rows[i].logits);
    if (work->plan->config.activation == BG_SOFTMAX)
        sum_softmax(shared, work, rows, count);

    for (size_t i = 0; i < count; i++) {
        stage_anchor(work, anchors[i], rows[i], shared[i], cutoff);
        if (work->staged >= BG_STAGED)
            offer_staged(work);
    }
}

/* Offers the band the candidates of the anchors in work->entries. */
static void offer_anchors(bg_work *work, int cutoff) {
    uint32_t anchors[UNPACKED];
    bg_row rows[UNPACKED];
    for (bg_hits list = work->entries; list.words < list.end;) {
        const size_t count = unpack_hits(&list, anchors);

        /* The summary has pushed these tables out of the nearest cache, and in so short a loop
         * their misses overlap. */
        for (size_t i = 0; i < count; i++) {
            anchors[i] = work->tables->entry_anchors[anchors[i]];
            rows[i] = work->tables->anchors[anchors[i]].rows[BG_CLASS_ROW];
        }

        for (size_t done = 0; done < count; done += BG_ROWS)
            stage_anchors(work, anchors + done, rows + done, BG_MIN(count - done, BG_ROWS), cutoff);
    }
    offer_staged(work);
}

#endif
