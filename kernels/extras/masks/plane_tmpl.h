/* A detection's values in a window of the prototype's cells. Each function sets a row of `count`
 * values from cell (y, x) on, and may write up to BG_BLOCK more. */
#ifndef BOXGATE_KERNELS_EXTRAS_MASKS_PLANE_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_MASKS_PLANE_TMPL_H

#include "kernels/extras/masks/planar_tmpl.h"

/* Where a row has its blocks of channels: block b of its cell i is at data + offsets[b * step + i].
 */
typedef struct {
    const uint8_t *data;
    const uint32_t *offsets;
    size_t step, blocks;
} row_blocks;

BG_INLINE floats integer_cells(const mask_terms *terms, row_blocks at, bg_element element) {
    words sums[FLOATS] = {0};
    for (size_t b = 0; b < at.blocks; b++, at.offsets += at.step)
        for (size_t i = 0; i < FLOATS; i++)
            sums[i] = add_block_products(sums[i], at.data + at.offsets[i],
                                         terms->integers + b * BG_BLOCK, element);
    return __builtin_convertvector(sum_of_each(sums) + terms->bias, floats);
}

#if MULTIPLIES_BYTES
BG_INLINE floats byte_cells(const mask_terms *terms, row_blocks at) {
    words sums[FLOATS] = {0};
    for (size_t k = 0; k < at.blocks * BG_BLOCK; k += BG_BLOCK, at.offsets += at.step)
        for (size_t i = 0; i < FLOATS; i++)
            sums[i] = add_byte_products(k > 0 ? &sums[i] : NULL, at.data + at.offsets[i],
                                        terms->flips + k, terms->magnitudes + k);
    return __builtin_convertvector(sum_of_each(sums) + terms->byte_bias, floats);
}
#endif

BG_INLINE void load_block(const mask_terms *terms, const uint8_t *at,
                          floats block[BG_BLOCK / FLOATS], bg_element element) {
    if (element == BG_B16_SPLIT) {
        load_split(at, at + terms->high_byte, block);
        return;
    }
    for (size_t v = 0; v < BG_BLOCK / FLOATS; v++)
        block[v] = unscaled_lanes(at + v * FLOATS * bg_element_width(element),
                                  terms->tensor->zero_point, element);
}

BG_INLINE floats float_cells(const mask_terms *terms, row_blocks at, bg_element element) {
    floats sums[BG_MASK_SUMS];
    for (size_t b = 0; b == 0 || b < at.blocks; b++, at.offsets += at.step)
        for (size_t i = 0; i < FLOATS; i++) {
            floats block[BG_BLOCK / FLOATS];
            load_block(terms, at.data + at.offsets[i], block, element);
            for (size_t v = 0; v < BG_BLOCK / FLOATS; v++) {
                const floats products =
                    load_floats(terms->weights + b * BG_BLOCK + v * FLOATS) * block[v];
                floats *sum = &sums[i * SUM_VECTORS + v % SUM_VECTORS];
                *sum = b == 0 && v < SUM_VECTORS ? products : *sum + products;
            }
        }
    return total_of_cells(sums);
}

BG_INLINE void row_by_blocks(const mask_terms *terms, uint32_t y, uint32_t x, size_t count,
                             float *restrict row, size_t blocks, bg_element element) {
    const bg_tensor *t = terms->tensor;
    row_blocks at = {terms->data, terms->work->plan->extras.blocks + x, t->width + BG_BLOCK,
                     blocks};
    if (t->storage == BG_HWC)
        at.data += (size_t)y * t->width * t->stride * bg_element_width(element);
    else
        at.offsets += y * blocks * at.step;

#if MULTIPLIES_BYTES
    if (element <= BG_U8 && terms->in_bytes) {
        for (size_t i = 0; i < count; i += FLOATS, at.offsets += FLOATS)
            store_floats(row + i, byte_cells(terms, at));
        return;
    }
#endif
    if (element <= BG_U8 && terms->in_integers) {
        for (size_t i = 0; i < count; i += FLOATS, at.offsets += FLOATS)
            store_floats(row + i, integer_cells(terms, at, element));
    } else {
        for (size_t i = 0; i < count; i += FLOATS, at.offsets += FLOATS)
            store_floats(row + i, float_cells(terms, at, element));
    }
}

BG_INLINE void find_plane_as(const mask_terms *terms, bg_mask_window cells, float *plane,
                             bg_element element) {
    if (element != BG_B16_SPLIT && terms->tensor->storage == BG_CHW) {
        find_planar(terms, cells, plane, element);
        return;
    }

    const size_t blocks = terms->work->plan->extras.blocks ? terms->tensor->channels / BG_BLOCK : 0;
    for (uint32_t y = cells.y; y < cells.y + cells.height; y++, plane += cells.width) {
        if (blocks == BG_USUAL_COEFFICIENTS / BG_BLOCK)
            row_by_blocks(terms, y, cells.x, cells.width, plane, BG_USUAL_COEFFICIENTS / BG_BLOCK,
                          element);
        else if (blocks > 0)
            row_by_blocks(terms, y, cells.x, cells.width, plane, blocks, element);
        else
            row_by_cells(terms, y, cells.x, cells.width, plane);
    }
}

/* Sets work->plane to the values of the job's cells, row by row. */
static void find_plane(const bg_extras_work *work, const bg_mask_job *job) {
    mask_terms terms;
    read_terms(work, job->anchor, &terms);
    WITH_ELEMENT(bg_tensor_element(terms.tensor),
                 find_plane_as(&terms, job->cells, work->plane, ELEMENT));
}

#endif
