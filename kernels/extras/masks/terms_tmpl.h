/* One detection's coefficients, in the forms that the prototype is multiplied by. */
#ifndef BOXGATE_KERNELS_EXTRAS_MASKS_TERMS_TMPL_H
#define BOXGATE_KERNELS_EXTRAS_MASKS_TERMS_TMPL_H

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

/* Sets the values of `count` cells from (y, x) on. It is slow, but takes any prototype. */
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

#endif
