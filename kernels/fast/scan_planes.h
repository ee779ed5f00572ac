/* The scan of chw: a vector is one class of neighbouring cells, so maxima need no reduction. */
#ifndef BOXGATE_KERNELS_FAST_SCAN_PLANES_H
#define BOXGATE_KERNELS_FAST_SCAN_PLANES_H

#include "kernels/fast/scan.h"

/* Planes shorter than a vector are read together with what follows them, up to the tensor's end. */
BG_INLINE vec load_inside(const scanner *s, const uint8_t *at) {
    if (__builtin_expect(s->end - at >= VECTOR_BYTES, true))
        return v_load(at);
    vec rest = {0};
    memcpy(&rest, at, (size_t)(s->end - at));
    return rest;
}

/* The highest foreground keys of `count` vectors of cells. `offsets` has one for each class. */
BG_INLINE void fold_planes(const scanner *s, const uint8_t *first, const uint32_t *offsets,
                           size_t count, vec *folded, bg_element element) {
    maximum best[UNROLL];
    for (size_t u = 0; u < count; u++)
        best[u] = no_maximum(element);
    uint32_t whole = s->considered;
    for (; count == 1 && whole > 1 && s->end - (first + offsets[whole - 1]) < VECTOR_BYTES; whole--)
        raise_maximum(best, load_inside(s, first + offsets[whole - 1]), NULL, !s->softmax, element);
#pragma GCC unroll 2
    for (uint32_t c = 1; c < whole; c++) {
        const uint8_t *plane = first + offsets[c];
        /* There are more planes than a CPU's prefetcher follows. */
        for (size_t line = 0; count > 1 && element > BG_U8 && line < count * VECTOR_BYTES;
             line += BG_ALIGNMENT)
            __builtin_prefetch(plane + count * VECTOR_BYTES + BG_ALIGNMENT + line, 0, 2);
        for (size_t u = 0; u < count; u++)
            raise_maximum(&best[u], v_load(plane + u * VECTOR_BYTES), NULL, !s->softmax, element);
    }
    for (size_t u = 0; u < count; u++)
        folded[u] = maximum_keys(best[u], element);
}

/* Scans `count` vectors of cells from `cell` on, of which the first `skip` cells were scanned
 * before. */
BG_INLINE void scan_plane_vectors(scanner *s, const bg_step *step, int32_t **keys, uint32_t cell,
                                  uint32_t skip, size_t count, bg_element element) {
    const unsigned width = bg_element_width(element), lanes = VECTOR_BYTES / width,
                   lane_bits = width * MASK_BITS;
    const uint32_t *offsets = s->scan->offsets + s->scan->rows[step->first_row].class_offsets;
    const uint8_t *at = s->data + step->offset + (size_t)cell * width;
    vec folded[UNROLL];
    fold_planes(s, at, offsets, count, folded, element);
    for (size_t u = 0; u < count; u++, cell += lanes, at += VECTOR_BYTES) {
        const vec found = folded[u];
        const vec bar =
            s->softmax ? softmax_bar(s, load_inside(s, at + offsets[0]), element) : s->lowest_key;
        const uint64_t new_cells =
            ALL_BITS << skip * lane_bits &
            ALL_BITS >> (lanes - BG_MIN(lanes, step->cells - cell)) * lane_bits;
        uint64_t bits = reaching(found, bar, element) & new_cells & first_bits(lane_bits);
        for (uint32_t c = 1; s->counting && bits && c < s->considered; c++)
            s->passing_bits += (size_t)__builtin_popcountll(
                reaching(v_keys(load_inside(s, at + offsets[c]), element), bar, element) &
                new_cells);
        for (; bits; bits &= bits - 1) {
            uint32_t lane = (uint32_t)__builtin_ctzll(bits) / lane_bits;
            *s->anchors++ = step->first_anchor + (cell + lane) * step->anchor_step;
            *(*keys)++ = key_at(&found, lane, width);
        }
    }
}

BG_INLINE void scan_planes(scanner *s, const bg_step *step, int32_t **keys, bg_element element) {
    const uint32_t lanes = VECTOR_BYTES / bg_element_width(element);
    uint32_t cell = 0;
    for (; cell + UNROLL * lanes <= step->cells; cell += UNROLL * lanes)
        scan_plane_vectors(s, step, keys, cell, 0, UNROLL, element);
    for (; cell < step->cells; cell += lanes) {
        uint32_t start = step->cells < lanes ? 0 : BG_MIN(cell, step->cells - lanes);
        scan_plane_vectors(s, step, keys, start, cell - start, 1, element);
    }
}

#endif
