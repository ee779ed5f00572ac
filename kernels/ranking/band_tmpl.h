/* A band is the candidates between two sort keys. Selection stages candidates by their logits, and
 * they are scored together, and join the band if their keys belong to it. */
#ifndef BOXGATE_KERNELS_RANKING_BAND_TMPL_H
#define BOXGATE_KERNELS_RANKING_BAND_TMPL_H

#include "kernels/ranking/keys_tmpl.h"
#include "kernels/ranking/sort_tmpl.h"

/* Turns BG_LANES logits into scores or, beside objectness, into the factors of scores. */
BG_INLINE void activate(const bg_plan *plan, float *values) {
    if (plan->config.activation == BG_SIGMOID) {
        FOR_LANES (lane)
            values[lane] = bg_sigmoid(values[lane]);
    } else if (plan->has_objectness) {
        FOR_LANES (lane)
            values[lane] = choose(isnan(values[lane]), NAN, bg_clip_unit(values[lane]));
    }
}

/* Turns BG_LANES staged logits into scores. */
BG_INLINE void score(const bg_plan *plan, float *restrict values, const double *shared) {
    if (plan->config.activation == BG_SOFTMAX) {
        FOR_LANES (lane)
            values[lane] = (float)(bg_exp_bounded(values[lane]) / shared[lane]);
        return;
    }

    activate(plan, values);
    if (!plan->has_objectness)
        return;

    float objectness[BG_LANES];
    FOR_LANES (lane)
        objectness[lane] = (float)shared[lane];
    activate(plan, objectness);
    FOR_LANES (lane)
        values[lane] *= objectness[lane];
}

/* Ends the band after the better half of its keys. The others will be offered again. */
static void halve_band(bg_work *work) {
    bg_band *band = &work->band;
    const size_t half = band->count / 2;
    assert(half > 0 && work->plan->config.selection == BG_ALL_CLASSES);
    sort_lowest(work->keys, work->spare_keys, band->count, half);

    band->last = work->keys[half - 1];
    band->count = half;
}

/* Makes sure that the band has room for so many more keys. */
BG_INLINE void make_room(bg_work *work, size_t count) {
    if (!work->band.only_counts && work->band.count + count + BG_WORD > BG_ROOM(work, keys))
        halve_band(work);
}

/* Moves to the band those of the staged candidates that belong to it. */
static void offer_staged(bg_work *work) {
    bg_band *band = &work->band;
    const size_t count = work->staged;
    make_room(work, count);

    const size_t start = band->only_counts ? 0 : band->count;
    BG_ASSERT_ROOM(work, logits, count + BG_LANES);
    BG_ASSERT_ROOM(work, keys, start + count + BG_LANES);
    BG_ASSERT_ROOM(work, spare_keys, start + count + RANKED_AT_ONCE);
    uint64_t *restrict keys = work->keys + start;
    float *scores = work->logits;
    const unsigned rotation = id_rotation(work);

    clear_spare_lanes(scores + count, sizeof(bg_lanes));
    for (size_t first = 0; first < count; first += BG_LANES) {
        score(work->plan, scores + first, work->shared + first);
        FOR_LANES (lane)
            keys[first + lane] =
                key_of(bg_score_key(scores[first + lane]), work->ids[first + lane], rotation);
    }

    const uint64_t first = band->first, size = band->last + 1 - first;
    size_t inside = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[inside] = keys[i];
        inside += key - first < size;
    }
    band->count += inside;
    work->staged = 0;
}

#endif
