/* The scan of hwc and cblock: each row is folded into one window, and only vectors in which some
 * lane reaches the bar are kept and reduced to a key a row. */
#ifndef BOXGATE_KERNELS_FAST_SCAN_WINDOWS_H
#define BOXGATE_KERNELS_FAST_SCAN_WINDOWS_H

#include "kernels/fast/scan.h"

typedef enum {
    ADJACENT, /* cells are one window apart, so a vector is one load */
    APART,    /* a load for each window */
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
} stretch;

BG_INLINE const uint8_t *cell_in(stretch at, size_t vector, size_t window) {
    return at.first + (vector * WINDOWS + BG_MIN(window, at.cells - 1)) * at.step;
}

BG_INLINE vec load_windows(stretch at, size_t vector, size_t offset) {
    if (at.spacing == ADJACENT)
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
    vec rows[UNROLL * WINDOWS];
    for (size_t i = 0; i < at.count * WINDOWS; i++)
        rows[i] = v_keys(v_load(cell_in(at, i / WINDOWS, i % WINDOWS) + last), at.element);
    for (size_t offset = start; offset < last; offset += VECTOR_BYTES)
        for (size_t i = 0; i < at.count * WINDOWS; i++) {
            vec raw = v_load(cell_in(at, i / WINDOWS, i % WINDOWS) + offset);
            rows[i] = v_max(rows[i], v_keys(raw, at.element), width);
        }
    for (size_t u = 0; u < at.count; u++)
        folded[u] = v_join(&rows[u * WINDOWS], width);
}

/* fp32 in cblock has more planes than a CPU's prefetcher follows. A block has four taps, and each
 * asks for its quarter of the plane's next stretch. */
BG_INLINE void prefetch_next_stretch(stretch at, const bg_tap *tap) {
    if (at.element != BG_F32 || at.count == 1 || at.step != 4 * (size_t)BG_WINDOW)
        return;
    size_t quarter = tap->offset % at.step / BG_WINDOW;
    for (size_t i = 0; i < WINDOWS; i++)
        __builtin_prefetch(at.first + tap->offset + ((UNROLL + quarter) * WINDOWS + i) * at.step, 0,
                           2);
}

BG_INLINE vec fold_in(vec folded, vec raw, vec mask, bg_element element) {
    return v_max(folded, v_min(v_keys(raw, element), mask, bg_element_width(element)),
                 bg_element_width(element));
}

BG_INLINE void fold_taps(const scanner *s, stretch at, bg_taps taps, vec *folded) {
    const unsigned width = bg_element_width(at.element);
    for (size_t u = 0; u < at.count; u++)
        folded[u] = v_splat(bg_lowest_key(at.element), width);
    const bg_tap *tap = s->scan->taps + taps.first, *end = tap + taps.count - taps.full;
    for (; tap < end; tap++) {
        vec mask = v_broadcast(tap->lanes);
        prefetch_next_stretch(at, tap);
        /* The two halves of a split block come from the same loads. */
        if (at.element == BG_B16_SPLIT && tap + 1 < end && tap[1].offset == tap->offset) {
            vec upper_mask = v_broadcast(tap[1].lanes);
            for (size_t u = 0; u < at.count; u++) {
                vec low = load_windows(at, u, tap->offset),
                    high = load_windows(at, u, tap->offset + BG_BLOCK);
                folded[u] = fold_in(folded[u], v_zip(low, high, 1, false), mask, at.element);
                folded[u] = fold_in(folded[u], v_zip(low, high, 1, true), upper_mask, at.element);
            }
            tap++;
            continue;
        }
        for (size_t u = 0; u < at.count; u++)
            folded[u] = fold_in(folded[u], load_tap(at, u, tap), mask, at.element);
    }
    for (end += taps.full; at.element != BG_B16_SPLIT && tap < end; tap++) {
        prefetch_next_stretch(at, tap);
        vec raw[UNROLL];
        if (at.spacing == ADJACENT)
            v_load_four(at.first + tap->offset, raw);
        for (size_t u = 0; u < at.count; u++)
            folded[u] = v_max(
                folded[u],
                v_keys(at.spacing == ADJACENT ? raw[u] : load_tap(at, u, tap), at.element), width);
    }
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

BG_INLINE void count_passing(scanner *s, stretch at, bg_taps taps) {
    const unsigned width = bg_element_width(at.element);
    const uint64_t new_cells = ALL_BITS >> (WINDOWS - at.cells) * BG_WINDOW * MASK_BITS;
    size_t bits = 0;
    for (const bg_tap *tap = s->scan->taps + taps.first, *end = tap + taps.count; tap < end;
         tap++) {
        vec counts = v_below((vec){0}, v_broadcast(tap->lanes), width);
        for (size_t u = 0; u < at.count; u++) {
            vec failing = v_below(v_keys(load_tap(at, u, tap), at.element), s->lowest_key, width);
            bits += (size_t)__builtin_popcountll(v_bits(counts & ~failing) & new_cells);
        }
    }
    s->passing_bits += bits;
}

BG_INLINE void scan_row(scanner *s, const bg_step *step, uint32_t a, stretch at) {
    const bg_row *row = &s->scan->rows[step->first_row + a];
    vec folded[UNROLL], bars[UNROLL];
    if (at.spacing == LONG_ROWS)
        fold_long_rows(s, at, row, folded);
    else
        fold_taps(s, at, row->fold.foreground, folded);
    find_bars(s, at, row->fold.background, bars);
    const uint32_t anchor_step = step->anchor_step, *before = s->anchors;
    uint32_t anchor = step->first_anchor + a + at.index * anchor_step;
    for (uint32_t u = 0; u < at.count; u++) {
        if (!reaching(folded[u], bars[u], at.element))
            continue;
        *s->folded++ = folded[u];
        for (uint32_t i = 0; i < WINDOWS; i++)
            *s->anchors++ = i < at.cells ? anchor + (u * WINDOWS + i) * anchor_step : NO_ANCHOR;
    }
    if (s->counting && s->anchors != before)
        count_passing(s, at, row->fold.foreground);
}

BG_INLINE stretch stretch_of(const scanner *s, const bg_step *step, uint32_t cell, size_t count,
                             spacing kind, bg_element element) {
    size_t cell_step = kind == ADJACENT ? BG_WINDOW : step->cell_step;
    return (stretch){
        s->data + step->offset + cell * cell_step, cell_step, count, cell, WINDOWS, kind, element};
}

/* Interleaved anchors are read once, all together. Returns a bit for each hot vector. */
BG_INLINE unsigned sieve(const scanner *s, const bg_step *step, stretch at) {
    vec below[UNROLL], folded[UNROLL], bars[UNROLL];
    for (size_t u = 0; u < at.count; u++)
        below[u] = ~(vec){0};
    for (uint32_t i = 0; i < step->sieves; i++) {
        const bg_fold *fold = &s->scan->sieves[step->first_sieve + i];
        fold_taps(s, at, fold->foreground, folded);
        find_bars(s, at, fold->background, bars);
        for (size_t u = 0; u < at.count; u++)
            below[u] &= v_below(folded[u], bars[u], bg_element_width(at.element));
    }
    unsigned hot = 0;
    for (size_t u = 0; u < at.count; u++)
        hot |= (unsigned)(v_bits(below[u]) != ALL_BITS) << u;
    return hot;
}

/* The cells from `cell` to `end`, a vector at a time. */
BG_INLINE void scan_singly(scanner *s, const bg_step *step, uint32_t cell, uint32_t end,
                           bg_element element) {
    for (; cell < end; cell += WINDOWS) {
        stretch at = stretch_of(s, step, cell, 1, APART, element);
        at.cells = BG_MIN((uint32_t)WINDOWS, end - cell);
        for (uint32_t a = 0; a < step->rows; a++)
            scan_row(s, step, a, at);
    }
}

/* Scans whole stretches from `cell` to at most `end`, and returns where it stopped. */
BG_INLINE uint32_t scan_stretches(scanner *s, const bg_step *step, uint32_t cell, uint32_t end,
                                  spacing kind, bg_element element) {
    for (; cell + UNROLL * WINDOWS <= end; cell += UNROLL * WINDOWS) {
        stretch at = stretch_of(s, step, cell, UNROLL, kind, element);
        if (kind == LONG_ROWS || !step->sieves) {
            scan_row(s, step, 0, at);
            continue;
        }
        for (unsigned hot = sieve(s, step, at); hot; hot &= hot - 1) {
            uint32_t first = cell + (uint32_t)__builtin_ctz(hot) * WINDOWS;
            scan_singly(s, step, first, first + WINDOWS, element);
        }
    }
    return cell;
}

/* The last cells of a tensor whose cells are shorter than a window. */
BG_INLINE void scan_unsafe_cells(scanner *s, const bg_step *step, bg_element element) {
    uint8_t padded[2 * BG_WINDOW] = {0};
    const uint8_t *first = s->data + step->offset + (size_t)step->safe_cells * step->cell_step;
    memcpy(padded, first, (size_t)(s->end - first));
    bg_step rest = *step;
    rest.offset = 0;
    rest.first_anchor += step->safe_cells * step->anchor_step;
    const uint8_t *data = s->data;
    s->data = padded;
    scan_singly(s, &rest, 0, step->cells - step->safe_cells, element);
    s->data = data;
}

BG_INLINE void scan_windows(scanner *s, const bg_step *step, bg_storage storage,
                            bg_element element) {
    const size_t row_bytes = (size_t)(s->considered - 1) * bg_element_width(element);
    uint32_t cell;
    if (element <= BG_U8 && step->cell_step == BG_WINDOW)
        cell = scan_stretches(s, step, 0, step->safe_cells, ADJACENT, element);
    else if (element != BG_B16_SPLIT && storage == BG_HWC && row_bytes >= VECTOR_BYTES &&
             s->scan->rows[step->first_row].channel_step == 1)
        cell = scan_stretches(s, step, 0, step->safe_cells, LONG_ROWS, element);
    else
        cell = scan_stretches(s, step, 0, step->safe_cells, APART, element);
    scan_singly(s, step, cell, step->safe_cells, element);
    if (element != BG_B16_SPLIT && __builtin_expect(step->safe_cells < step->cells, false))
        scan_unsafe_cells(s, step, element);
}

/* Reduces each window of `count` vectors to its highest key. One transposing tree serves as many
 * vectors as a window has lanes. */
BG_INLINE void reduce_windows(const vec *folded, size_t count, int32_t *keys, bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t lanes = BG_WINDOW / width;
    for (size_t done = 0; done < count; done += lanes, keys += lanes * WINDOWS) {
        vec tree[BG_WINDOW];
        for (size_t i = 0; i < lanes; i++)
            tree[i] = folded[done + i];
#pragma GCC unroll 4
        for (unsigned zipped = width, pairs = BG_WINDOW / width / 2; pairs > 0;
             zipped *= 2, pairs /= 2)
#pragma GCC unroll 8
            for (size_t i = 0; i < pairs; i++)
                tree[i] = v_max(v_zip(tree[2 * i], tree[2 * i + 1], zipped, false),
                                v_zip(tree[2 * i], tree[2 * i + 1], zipped, true), width);
        vec top = tree[0];
#pragma omp simd
        for (size_t i = 0; i < lanes; i++)
            for (size_t window = 0; window < WINDOWS; window++)
                keys[i * WINDOWS + window] = key_at(&top, window * lanes + i, width);
    }
}

#endif
