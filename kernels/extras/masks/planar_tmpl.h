/* A detection's values, where the prototype has a plane for each channel. */
#ifndef BOXGATE_KERNELS_EXTRAS_MASKS_PLANAR_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_MASKS_PLANAR_TMPL_H

#include "kernels/extras/masks/terms_tmpl.h"

/* A window in every plane. Each of its rows may be read on to a multiple of BG_BLOCK cells. */
typedef struct {
    const uint8_t *at;
    size_t plane_size, row_size; /* in bytes */
    size_t width, height;
} planar_window;

BG_INLINE void integer_planes(const mask_terms *terms, planar_window w, float *restrict plane,
                              bg_element element) {
    const size_t channels = terms->tensor->channels;
    for (size_t y = 0; y < w.height; y++, plane += w.width)
        for (size_t x = 0; x < w.width; x += BG_BLOCK) {
            const uint8_t *at = w.at + y * w.row_size + x;
            words sums[BG_BLOCK / FLOATS] = {0};
            for (size_t k = 0; k < channels; k += 2, at += 2 * w.plane_size)
                add_plane_products(sums, at, k + 1 < channels ? at + w.plane_size : at,
                                   terms->integers + k, element);
            for (size_t v = 0; v < BG_BLOCK / FLOATS; v++)
                store_floats(plane + x + v * FLOATS,
                             __builtin_convertvector(sums[v] + terms->bias, floats));
        }
}

enum { ROWS_AHEAD = 3 };

BG_INLINE floats partial_sum(const mask_terms *terms, planar_window w, const uint8_t *at, size_t j,
                             size_t channels, bg_element element) {
    floats sum = {0};
    for (size_t k = j; k < channels; k += BG_MASK_SUMS) {
        const uint8_t *lanes = at + k * w.plane_size;
        __builtin_prefetch((const void *)((uintptr_t)lanes + ROWS_AHEAD * w.row_size));
        const floats products =
            terms->weights[k] * unscaled_lanes(lanes, terms->tensor->zero_point, element);
        sum = k == j ? products : sum + products;
    }
    return sum;
}

/* Planes are often a multiple of 4 KiB apart, and then all compete for a few lines of the cache. So
 * each of four passes reads a quarter of them, for one innermost pair of BG_MASK_TOTAL(). The two
 * halves of that total wait in work->halves. */
BG_INLINE void float_planes(const mask_terms *terms, planar_window w, size_t channels,
                            float *restrict plane, bg_element element) {
#pragma GCC unroll 4
    for (size_t pass = 0; pass < 4; pass++) {
        floats *halves = (floats *)terms->work->halves;
        for (size_t y = 0; y < w.height; y++)
            for (size_t x = 0; x < w.width; x += FLOATS, halves += 2) {
                const uint8_t *at = w.at + y * w.row_size + x * bg_element_width(element);
                const floats pair = partial_sum(terms, w, at, pass, channels, element) +
                                    partial_sum(terms, w, at, pass + 4, channels, element);
                if (pass < 3)
                    halves[pass / 2] = pass == 1 ? halves[0] + pair : pair;
                else
                    store_floats(plane + y * w.width + x, halves[0] + (halves[1] + pair));
            }
    }
}

BG_INLINE void whole_vectors(const mask_terms *terms, bg_mask_window cells, float *plane,
                             bg_element element) {
    const bg_tensor *t = terms->tensor;
    const size_t size = bg_element_width(element), row_size = t->width * size;
    const planar_window w = {terms->data + cells.y * row_size + cells.x * size,
                             t->height * row_size, row_size, cells.width, cells.height};
    if (element <= BG_U8 && terms->in_integers)
        integer_planes(terms, w, plane, element);
    else if (element > BG_U8 && t->channels == BG_USUAL_COEFFICIENTS)
        float_planes(terms, w, BG_USUAL_COEFFICIENTS, plane, element);
    else
        float_planes(terms, w, t->channels, plane, element);
}

/* Whole vectors may run on into the next row, but not past the last. */
BG_INLINE void find_planar(const mask_terms *terms, bg_mask_window cells, float *plane,
                           bg_element element) {
    const uint32_t width = terms->tensor->width,
                   read = (uint32_t)bg_round_up(cells.width, BG_BLOCK);
    for (uint32_t y = cells.y, end = cells.y + cells.height; y < end;) {
        const uint32_t left = (terms->tensor->height - y) * width - cells.x;
        const uint32_t rows = left < read ? 1 : BG_MIN((left - read) / width + 1, end - y);
        const uint32_t most = left < read ? left / BG_BLOCK * BG_BLOCK : cells.width;
        whole_vectors(terms, (bg_mask_window){cells.x, y, most, rows, 0}, plane, element);
        row_by_cells(terms, y, cells.x + most, cells.width - most, plane + most);

        y += rows;
        plane += (size_t)rows * cells.width;
    }
}

#endif
