/* A detection's values in a window of the prototype's cells. Each function sets a row of `count`
 * values from cell (y, x) on, and may write up to BG_BLOCK more. */
#ifndef BOXGATE_KERNELS_EXTRAS_MASKS_PLANE_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_MASKS_PLANE_TMPL_H

#include "kernels/extras/values_tmpl.h"

#include <stdlib.h>

typedef struct {
    const bg_extras_work *work;
    const bg_tensor *tensor; /* the prototype */
    const uint8_t *data;
    size_t high_byte;

    float weights[BG_MAX_COEFFICIENTS];
    /* With integers on both sides: the weights again, and what the zero point adds to a sum. */
    bool in_integers;
    int16_t integers[BG_MAX_COEFFICIENTS + 1];
    int32_t bias;

    /* The same for add_byte_products(), where it can take them, as it nearly always can. */
    bool in_bytes;
    uint8_t magnitudes[BG_MAX_COEFFICIENTS], flips[BG_MAX_COEFFICIENTS];
    int32_t byte_bias;
} mask_terms;

/* A negative weight w times a byte u is -w times (255 - u), plus 255 w. An int8 with its top bit
 * flipped is such a byte, and 128 more than itself. */
BG_INLINE void find_byte_terms(mask_terms *terms) {
    const int32_t sign = terms->tensor->dtype == BG_INT8 ? 128 : 0;
    terms->byte_bias = terms->bias;
    for (size_t k = 0; k < terms->tensor->channels; k++) {
        const int32_t weight = terms->integers[k];
        terms->magnitudes[k] = (uint8_t)abs(weight);
        terms->flips[k] = (uint8_t)(sign ^ (weight < 0 ? 255 : 0));
        terms->byte_bias += 255 * BG_MIN(weight, 0) - sign * weight;
        if (k % BG_BLOCK >= BG_BLOCK / 2)
            terms->in_bytes &= terms->magnitudes[k] + terms->magnitudes[k - BG_BLOCK / 2] <= 257;
    }
}

BG_INLINE void read_terms(const bg_extras_work *work, uint32_t anchor, mask_terms *terms) {
    const bg_channels coefficients = bg_extra_channels(work, anchor);
    const bg_channels cell = bg_prototype_channels(work, 0, 0);
    terms->work = work;
    terms->tensor = cell.tensor;
    terms->data = cell.data;
    terms->high_byte = bg_high_byte_distance(cell.tensor, 0);
    read_channels(&coefficients, 1, terms->weights);

    terms->in_integers = bg_holds_integers(coefficients.tensor) && bg_holds_integers(cell.tensor);
    int32_t sum = 0;
    for (size_t k = 0; k < (terms->in_integers ? cell.count : 0); k++)
        sum += terms->integers[k] = (int16_t)terms->weights[k];
    terms->integers[cell.count] = 0;
    terms->bias = -sum * cell.tensor->zero_point;

    terms->in_bytes = MULTIPLIES_BYTES && terms->in_integers;
    if (terms->in_bytes)
        find_byte_terms(terms);
}

/* For any prototype. */
static void row_by_cells(const mask_terms *terms, uint32_t y, uint32_t x, size_t count,
                         float *row) {
    for (uint32_t i = 0; i < count; i++) {
        const bg_channels cell = bg_prototype_channels(terms->work, y, x + i);
        float values[BG_MAX_COEFFICIENTS], sums[BG_MASK_SUMS] = {0};
        read_channels(&cell, 1, values);
        for (size_t k = 0; k < cell.count; k++)
            sums[k % BG_MASK_SUMS] += terms->weights[k] * values[k];
        row[i] = BG_MASK_TOTAL(sums);
    }
}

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

/* BG_BLOCK cells of a planar prototype, whose first channel is at `at`. */
BG_INLINE void integer_planes(const mask_terms *terms, const uint8_t *at, size_t plane_size,
                              float *restrict row, bg_element element) {
    const size_t channels = terms->tensor->channels;
    words sums[BG_BLOCK / FLOATS] = {0};
    for (size_t k = 0; k < channels; k += 2, at += 2 * plane_size)
        add_plane_products(sums, at, k + 1 < channels ? at + plane_size : at, terms->integers + k,
                           element);
    for (size_t v = 0; v < BG_BLOCK / FLOATS; v++)
        store_floats(row + v * FLOATS, __builtin_convertvector(sums[v] + terms->bias, floats));
}

/* Planes are often a multiple of 4 KiB apart, and then all compete for a few lines of the cache. So
 * a few at a time are read for a long stretch of cells, and the partial sums wait in memory. */
enum { STRETCH = 128 };

BG_INLINE void float_planes(const mask_terms *terms, const uint8_t *at, size_t plane_size,
                            size_t count, float *restrict row, bg_element element) {
    const size_t channels = terms->tensor->channels, width = bg_element_width(element);
    floats sums[STRETCH / FLOATS][BG_MASK_SUMS];
    for (size_t j = 0; j < BG_MASK_SUMS; j++)
        for (size_t i = 0; i < count; i += BG_BLOCK) {
            floats sum[BG_BLOCK / FLOATS] = {0};
            for (size_t k = j; k < channels; k += BG_MASK_SUMS)
                for (size_t v = 0; v < BG_BLOCK / FLOATS; v++)
                    sum[v] += terms->weights[k] *
                              unscaled_lanes(at + k * plane_size + (i + v * FLOATS) * width,
                                             terms->tensor->zero_point, element);
            for (size_t v = 0; v < BG_BLOCK / FLOATS; v++)
                sums[i / FLOATS + v][j] = sum[v];
        }

    for (size_t i = 0; i < count; i += FLOATS)
        store_floats(row + i, BG_MASK_TOTAL(sums[i / FLOATS]));
}

BG_INLINE void row_by_planes(const mask_terms *terms, uint32_t y, uint32_t x, size_t count,
                             float *restrict row, bg_element element) {
    const size_t cells = (size_t)terms->tensor->height * terms->tensor->width;
    const size_t first = (size_t)y * terms->tensor->width + x, width = bg_element_width(element);
    const uint8_t *at = terms->data + first * width;

    /* Whole vectors may run on into the next row, but not past the last. */
    const size_t most = BG_MIN(count, (cells - first) / BG_BLOCK * BG_BLOCK);
    if (element <= BG_U8 && terms->in_integers) {
        for (size_t i = 0; i < most; i += BG_BLOCK)
            integer_planes(terms, at + i, cells, row + i, element);
    } else {
        for (size_t i = 0; i < most; i += STRETCH)
            float_planes(terms, at + i * width, cells * width, BG_MIN(most - i, STRETCH), row + i,
                         element);
    }
    if (most < count)
        row_by_cells(terms, y, x + (uint32_t)most, count - most, row + most);
}

BG_INLINE void find_plane_as(const mask_terms *terms, bg_mask_window cells, float *plane,
                             bg_element element) {
    const size_t blocks = terms->work->plan->extras.blocks ? terms->tensor->channels / BG_BLOCK : 0;
    for (uint32_t y = cells.y; y < cells.y + cells.height; y++, plane += cells.width) {
        /* Nearly every model has 32 coefficients, which then stay in registers. */
        if (blocks == 2)
            row_by_blocks(terms, y, cells.x, cells.width, plane, 2, element);
        else if (blocks > 0)
            row_by_blocks(terms, y, cells.x, cells.width, plane, blocks, element);
        else if (terms->tensor->storage == BG_CHW && element != BG_B16_SPLIT)
            row_by_planes(terms, y, cells.x, cells.width, plane, element);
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
