/* The box codings: from an anchor's values and its prior to corners, in fractions of the model's
 * input. Every kernel does these very operations in this order, so all give the same bits. */
#ifndef BOXGATE_KERNELS_MODEL_CODING_H
#define BOXGATE_KERNELS_MODEL_CODING_H

#include "kernels/numeric.h"

#include <boxgate/decode.h>

/* For offsets without SSD's cap: far past any image, and small enough that an area is finite. */
#define BG_UNCAPPED_LOG_GROWTH 40.0f

typedef struct {
    float y, x, h, w; /* centre and size, in fractions of the input */
} bg_prior;

/* What turns one level's values into boxes. Index k stands for y, x, h and w or, with distances,
 * for top, left, bottom and right. */
typedef struct {
    bg_coding coding;     /* never BG_CODING_CELL_OFFSETS, which is offsets with other numbers */
    uint32_t bins;        /* 1 unless distances are distributions */
    uint32_t place_of[4]; /* value k is number place_of[k] * bins of the view, and those after */
    /* Offsets: the variances. Decoded boxes: from their units to fractions. Distances: ones.
     * Shifts within a cell: its height and width, twice; for Darknet, times scale_xy. */
    float scales[4];
    float max_log_growth; /* of offsets */
} bg_box_coder;

BG_INLINE bool bg_is_decoded(bg_coding coding) {
    return coding == BG_CODING_DECODED || coding == BG_CODING_DECODED_CORNERS;
}

/* Whether a centre is bounded by its cell. Only such a coder differs from level to level. */
BG_INLINE bool bg_shifts_within_cell(bg_coding coding) {
    return coding == BG_CODING_SIGMOID_OFFSETS || coding == BG_CODING_BOUNDED_OFFSETS ||
           coding == BG_CODING_DARKNET;
}

/* One axis of a box. */
typedef struct {
    float low, high;
} bg_span;

BG_INLINE bg_span bg_span_around(float centre, float size) {
    return (bg_span){centre - 0.5f * size, centre + 0.5f * size};
}

/* `shift` and `growth` have been multiplied by their variances, and are not NaN. */
BG_INLINE bg_span bg_span_of_offsets(float shift, float growth, float max_log_growth, float centre,
                                     float size) {
    return bg_span_around(shift * size + centre, bg_exp(BG_MIN(growth, max_log_growth)) * size);
}

BG_INLINE bg_span bg_span_of_bounded_offsets(float shift, float growth, float cell, float centre,
                                             float size) {
    float root = 2.0f * growth;
    return bg_span_around((2.0f * shift - 1.0f) * cell + centre, root * root * size);
}

BG_INLINE bg_span bg_span_of_darknet(float shift, float growth, float reach, float centre,
                                     float size) {
    return bg_span_around((bg_sigmoid(shift) - 0.5f) * reach + centre,
                          bg_exp(BG_MIN(growth, BG_UNCAPPED_LOG_GROWTH)) * size);
}

BG_INLINE bg_span bg_span_of_distances(float before, float after, float centre, float size) {
    return (bg_span){centre - before * size, centre + after * size};
}

/* The mean of a distribution over bins 0, 1, ... (DFL); NaN if a logit is NaN or +inf. The sums
 * are taken in order, so that vector code with a box in each lane can match them. */
BG_INLINE float bg_mean_bin(const float *logits, uint32_t bins) {
    float highest = -INFINITY;
    for (uint32_t i = 0; i < bins; i++)
        highest = logits[i] > highest ? logits[i] : highest;

    float total = 0, moment = 0;
    for (uint32_t i = 0; i < bins; i++) {
        const float weight = bg_exp(logits[i] - highest);
        total += weight;
        moment += weight * (float)i;
    }
    return moment / total;
}

/* Axis k (0 for y, 1 for x) of a box, from its values k and k + 2, which are not NaN. */
BG_INLINE bg_span bg_span_of(const bg_box_coder *coder, int k, float first, float second,
                             float centre, float size) {
    const float *scales = coder->scales;
    switch (coder->coding) {
    case BG_CODING_SIGMOID_OFFSETS:
        return bg_span_of_bounded_offsets(bg_sigmoid(first), bg_sigmoid(second), scales[k], centre,
                                          size);
    case BG_CODING_BOUNDED_OFFSETS:
        return bg_span_of_bounded_offsets(first, second, scales[k], centre, size);
    case BG_CODING_DARKNET:
        return bg_span_of_darknet(first, second, scales[k], centre, size);
    case BG_CODING_DECODED_CORNERS:
        return (bg_span){first * scales[k], second * scales[k + 2]};
    case BG_CODING_DISTANCES:
        return bg_span_of_distances(first, second, centre, size);
    case BG_CODING_DECODED:
        return bg_span_around(first * scales[k], second * scales[k + 2]);
    default:
        return bg_span_of_offsets(first * scales[k], second * scales[k + 2], coder->max_log_growth,
                                  centre, size);
    }
}

#endif
