/* A band is the candidates between two sort keys. NMS usually fills top-K from the first band, so
 * the many candidates below it are never scored or sorted. */
#ifndef BOXGATE_KERNELS_RANKING_BAND_H
#define BOXGATE_KERNELS_RANKING_BAND_H

#include "kernels/ranking/keys.h"
#include "kernels/ranking/sort.h"

/* Ends the band after the better half of its keys. The others will be offered again. */
static void halve_band(bg_work *work) {
    bg_band *band = &work->band;
    const size_t half = band->count / 2;
    assert(half > 0 && work->plan->config.selection == BG_ALL_CLASSES);
    sort_lowest(work->keys, work->spare_keys, band->count, half);

    band->last = work->keys[half - 1];
    band->count = half;
}

/* Adds to the band those of up to BG_STAGED candidates that belong to it. */
BG_INLINE void offer_candidates(bg_work *work, const float *scores, const uint32_t *ids,
                                size_t count) {
    bg_band *band = &work->band;
    if (!band->only_counts && band->count + count + BG_WORD > BG_ROOM(work, keys))
        halve_band(work);

    const size_t start = band->only_counts ? 0 : band->count;
    BG_ASSERT_ROOM(work, keys, start + count + BG_LANES);
    BG_ASSERT_ROOM(work, spare_keys, start + count + RANKED_AT_ONCE);
    uint64_t *keys = work->keys + start;

    const unsigned rotation = id_rotation(work);
    for (size_t first = 0; first < count; first += BG_LANES)
        FOR_LANES (lane)
            keys[first + lane] = key_of(scores[first + lane], ids[first + lane], rotation);

    const uint64_t first = band->first, size = band->last + 1 - first;
    size_t inside = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = keys[inside] = keys[i];
        inside += key - first < size;
    }
    band->count += inside;
}

#endif
