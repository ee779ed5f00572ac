/* The scan of hwc and cblock: each row is folded into one window, and only vectors in which some
 * lane reaches the bar are kept and reduced to a key a row. */
#ifndef BOXGATE_KERNELS_FAST_SCAN_WINDOWS_H
#define BOXGATE_KERNELS_FAST_SCAN_WINDOWS_H

#include "kernels/fast/fold.h"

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
    size_t cell_step = kind == BLOCKS ? BG_BLOCK * bg_element_width(element) : step->cell_step;
    return (stretch){.first = s->data + step->offset + cell * cell_step,
                     .step = cell_step,
                     .count = count,
                     .index = cell,
                     .cells = WINDOWS,
                     .spacing = kind,
                     .element = element,
                     .many_planes = element == BG_F32};
}

/* Interleaved anchors are read once, all together. Returns BG_WINDOW bits for each vector: one for
 * each row that is hot in it. */
BG_INLINE uint64_t sieve(const scanner *s, const bg_step *step, stretch at) {
    const unsigned lane_bits = bg_element_width(at.element) * MASK_BITS;
    uint64_t hot = 0;
    at.many_planes = at.element > BG_U8;
    for (uint32_t i = 0; i < step->sieves; i++) {
        const bg_fold *fold = &s->scan->sieves[step->first_sieve + i];
        vec folded[UNROLL], bars[UNROLL];
        fold_taps(s, at, fold->foreground, folded);
        find_bars(s, at, fold->background, bars);
        vec all_below = ~(vec){0};
        for (size_t u = 0; u < at.count; u++)
            all_below &= v_below(folded[u], bars[u], bg_element_width(at.element));
        if (__builtin_expect(v_bits(all_below) == ALL_BITS, true))
            continue;
        for (size_t u = 0; u < at.count; u++)
            for (uint64_t bits = reaching(folded[u], bars[u], at.element) & first_bits(lane_bits);
                 bits; bits &= bits - 1) {
                const unsigned bit = (unsigned)__builtin_ctzll(bits) % (BG_WINDOW * MASK_BITS);
                hot |= 1ull << (u * BG_WINDOW + fold->anchors[bit / lane_bits]);
            }
    }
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
        for (uint64_t hot = sieve(s, step, at); hot; hot &= hot - 1) {
            const uint32_t bit = (uint32_t)__builtin_ctzll(hot);
            scan_row(s, step, bit % BG_WINDOW,
                     stretch_of(s, step, cell + bit / BG_WINDOW * WINDOWS, 1, APART, element));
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
    if (element == BG_B16_SPLIT || step->cell_step == BG_BLOCK * bg_element_width(element))
        cell = scan_stretches(s, step, 0, step->safe_cells, BLOCKS, element);
    else if (storage == BG_HWC && row_bytes >= VECTOR_BYTES &&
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
