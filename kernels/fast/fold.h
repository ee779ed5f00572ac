/* Folding rows of hwc and cblock into one window each, for several vectors of cells at once. */
#ifndef BOXGATE_KERNELS_FAST_FOLD_H
#define BOXGATE_KERNELS_FAST_FOLD_H

#include "kernels/fast/scan.h"

typedef enum {
    BLOCKS,   /* cells are a block apart, which is a constant */
    APART,    /* cells are any distance apart */
    LONG_ROWS /* a row's foreground is one run of at least a vector, read without taps */
} spacing;

/* `count` vectors of cells from `first` on. In a last, single vector only `cells` windows are new.
 */
typedef struct {
    const uint8_t *first;
    size_t step, count;
    uint32_t index, cells; /* of the first cell in its step; how many a vector holds */
    spacing spacing;
    bg_element element;
    bool many_planes; /* more than a CPU's prefetcher follows */
} stretch;

BG_INLINE const uint8_t *cell_in(stretch at, size_t vector, size_t window) {
    return at.first + (vector * WINDOWS + BG_MIN(window, at.cells - 1)) * at.step;
}

/* Whether neighbouring cells' windows touch, so that a vector is one load. */
BG_INLINE bool is_contiguous(stretch at) {
    return at.spacing == BLOCKS && at.element <= BG_U8;
}

BG_INLINE vec load_windows(stretch at, size_t vector, size_t offset) {
    if (is_contiguous(at))
        return v_load(at.first + offset + vector * VECTOR_BYTES);
    const uint8_t *windows[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++)
        windows[i] = cell_in(at, vector, i) + offset;
    return v_gather(windows);
}

BG_INLINE vec load_tap(stretch at, size_t vector, const bg_tap *tap) {
    vec raw = load_windows(at, vector, tap->offset);
    if (at.element != BG_B16_SPLIT)
        return raw;
    vec high = load_windows(at, vector, tap->offset + BG_BLOCK);
    return tap->upper ? v_zip(raw, high, 1, true) : v_zip(raw, high, 1, false);
}

BG_INLINE void fold_long_rows(const scanner *s, stretch at, const bg_row *row, vec *folded) {
    const unsigned width = bg_element_width(at.element);
    size_t start = s->scan->offsets[row->class_offsets + 1];
    size_t last = start + (size_t)(s->considered - 1) * width - VECTOR_BYTES;
    /* As many vectors at once as there are registers for. */
    const size_t together = BG_MIN(at.count, at.element <= BG_U8 ? UNROLL : UNROLL / 2);
    for (size_t first = 0; first < at.count; first += together) {
        maximum best[UNROLL * WINDOWS];
        vec rows[UNROLL * WINDOWS];
        const uint8_t *cell = cell_in(at, first, 0);
        for (size_t i = 0; i < together * WINDOWS; i++) {
            best[i] = no_maximum(at.element);
            raise_maximum(&best[i], v_load(cell + i * at.step + last), NULL, !s->softmax,
                          at.element);
        }
        for (size_t offset = start; offset < last; offset += VECTOR_BYTES)
            for (size_t i = 0; i < together * WINDOWS; i++)
                raise_maximum(&best[i], v_load(cell + i * at.step + offset), NULL, !s->softmax,
                              at.element);
        for (size_t i = 0; i < together * WINDOWS; i++)
            rows[i] = maximum_keys(best[i], at.element);
        for (size_t u = 0; u < together; u++)
            folded[first + u] = v_join(&rows[u * WINDOWS], width);
    }
}

/* Each of a block's taps asks for its share of the plane's next stretch. */
BG_INLINE void prefetch_next_stretch(stretch at, const bg_tap *tap) {
    if (!at.many_planes || at.spacing != BLOCKS)
        return;
    const size_t share =
        at.element == BG_B16_SPLIT ? tap->upper : tap->offset % at.step / BG_WINDOW;
    const uint8_t *next = at.first + tap->offset + (size_t)UNROLL * WINDOWS * at.step;
    for (size_t line = 0; line < WINDOWS; line++)
        __builtin_prefetch(next + (share * WINDOWS + line) * BG_ALIGNMENT, 0, 2);
}

BG_INLINE void raise_by_tap(const scanner *s, stretch at, const bg_tap *tap, const vec *mask,
                            maximum *best) {
    const bool one_load = is_contiguous(at);
    vec adjacent[UNROLL];
    prefetch_next_stretch(at, tap);
    if (one_load)
        v_load_four(at.first + tap->offset, adjacent);
    for (size_t u = 0; u < at.count; u++)
        raise_maximum(&best[u], one_load ? adjacent[u] : load_tap(at, u, tap), mask, !s->softmax,
                      at.element);
}

/* The two taps of a split block come from the same loads. */
BG_INLINE void raise_by_block(const scanner *s, stretch at, const bg_tap halves[2], maximum *best) {
    prefetch_next_stretch(at, &halves[0]);
    prefetch_next_stretch(at, &halves[1]);
    for (size_t u = 0; u < at.count; u++)
        raise_by_bytes(&best[u], load_windows(at, u, halves->offset),
                       load_windows(at, u, halves->offset + BG_BLOCK), !s->softmax);
}

BG_INLINE void fold_taps(const scanner *s, stretch at, bg_taps taps, vec *folded) {
    const bg_tap *tap = s->scan->taps + taps.first, *end = tap + taps.count;
    maximum best[UNROLL];
    for (size_t u = 0; u < at.count; u++)
        best[u] = no_maximum(at.element);
    for (const bg_tap *full = end - taps.full; tap < full; tap++) {
        const vec mask = v_broadcast(tap->lanes);
        raise_by_tap(s, at, tap, &mask, best);
    }
    for (; tap < end; tap++)
        if (at.element == BG_B16_SPLIT)
            raise_by_block(s, at, tap++, best);
        else
            raise_by_tap(s, at, tap, NULL, best);
    for (size_t u = 0; u < at.count; u++)
        folded[u] = maximum_keys(best[u], at.element);
}

BG_INLINE void find_bars(const scanner *s, stretch at, bg_taps picks, vec *bars) {
    for (size_t u = 0; u < at.count; u++)
        bars[u] = s->softmax ? (vec){0} : s->lowest_key;
    if (!s->softmax)
        return;
    const bg_tap *pick = s->scan->taps + picks.first, *end = pick + picks.count;
    do {
        for (size_t u = 0; u < at.count; u++)
            bars[u] |= v_pick(load_tap(at, u, pick), v_broadcast(pick->lanes));
    } while (++pick < end);
    for (size_t u = 0; u < at.count; u++)
        bars[u] = softmax_bar(s, bars[u], at.element);
}

#endif
