/* Looking at one anchor's classes: which is best, and what they all score. */
#ifndef BOXGATE_KERNELS_FAST_ROWS_H
#define BOXGATE_KERNELS_FAST_ROWS_H

#include "kernels/fast/scan.h"

typedef struct {
    const bg_row *row;
    const uint8_t *cell;
    bg_element element;
} located_row;

BG_INLINE located_row locate(const work *w, uint32_t anchor) {
    const bg_anchor *place = &w->scan->anchors[anchor];
    const bg_row *row = &w->scan->rows[place->row];
    return (located_row){row, w->input->conf[row->level] + place->cell,
                         w->scan->levels[row->level].conf};
}

BG_INLINE vec tap_keys(const uint8_t *cell, const bg_tap *tap, bg_element element) {
    vec raw = v_broadcast(cell + tap->offset);
    if (element == BG_B16_SPLIT) {
        vec high = v_broadcast(cell + tap->offset + BG_BLOCK);
        raw = tap->upper ? v_zip(raw, high, 1, true) : v_zip(raw, high, 1, false);
    }
    return v_keys(raw, element);
}

/* The lowest foreground class whose logit equals that of the row's highest key, `best`. */
BG_INLINE uint32_t best_class(const work *w, located_row at, int32_t best, bg_element element) {
    const unsigned width = bg_element_width(element);
    if (element > BG_U8 && best == bg_float_key(element, bg_bits(0.0f)))
        best = bg_float_key(element, bg_bits(-0.0f));
    if (!at.row->windowed || best == bg_lowest_key(element)) {
        const uint32_t *offsets = w->scan->offsets + at.row->class_offsets;
        uint32_t c = 1;
        while (c + 1 < w->plan->considered && bg_element_key(element, at.cell + offsets[c]) < best)
            c++;
        return c;
    }
    /* Every row takes the same number of turns, so the loop's end is predicted. */
    const bg_tap *taps = w->scan->taps + at.row->fold.foreground.first;
    const uint32_t last = at.row->fold.foreground.count - 1;
    vec bar = v_splat(best, width);
    uint32_t channel = UINT32_MAX;
    for (uint32_t t = 0; t < w->scan->most_taps; t++) {
        const bg_tap *tap = &taps[BG_MIN(t, last)];
        uint64_t bits = reaching(
            v_min(tap_keys(at.cell, tap, element), v_broadcast(tap->lanes), width), bar, element);
        uint32_t lane = (uint32_t)__builtin_ctzll(bits | 1ull << 63) / (width * MASK_BITS);
        uint32_t found = (tap->channel + lane) | -(uint32_t)(bits == 0);
        channel = BG_MIN(channel, found);
    }
    channel -= at.row->first_channel;
    return at.row->channel_step == 1 ? channel : channel / at.row->channel_step;
}

BG_INLINE void read_logits_as(const work *w, located_row at, bg_element element) {
    const size_t width = bg_element_width(element), classes = w->plan->info.classes;
    uint8_t *restrict keys = w->row_keys + BG_WINDOW;
    const bg_tap *tap = w->scan->taps + at.row->whole.first, *end = tap + at.row->whole.count;
    if (tap == end) {
        const uint32_t *offsets = w->scan->offsets + at.row->class_offsets;
#pragma GCC unroll 4
        for (size_t c = 0; c < classes; c++) {
            int32_t key = bg_element_key(element, at.cell + offsets[c]);
            memcpy(keys + c * width, &key, width);
        }
    }
    /* A window's lanes past its run are overwritten by the next window. */
    for (const ptrdiff_t first = at.row->first_channel; tap < end; tap++) {
        vec window = tap_keys(at.cell, tap, element);
        memcpy(keys + (tap->channel - first) * (ptrdiff_t)width, &window, BG_WINDOW);
    }
    const bg_tensor *conf = &w->plan->levels[at.row->level].conf.readable;
    const float scale = conf->scale;
    const int32_t zero_point = conf->zero_point;
    float *restrict logits = w->row;
    const size_t whole_windows = bg_round_up(classes, BG_MAX(FLOATS, BG_WINDOW / width));
    FOR_LANES (c, whole_windows)
        logits[c] = bg_key_real(element, key_at(keys, c, width), scale, zero_point);
}

/* Fills w->row with the anchor's logits. */
static void read_logits(const work *w,
                        located_row at){WITH_ELEMENT(at.element, read_logits_as(w, at, E))}

BG_INLINE vec_i32 lane_numbers(void) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vec_i32)v_load(numbers);
}

/* Sets the lanes from `count` to the end of their vector. Storing the whole vector lets the loads
 * that follow be served from the store. */
BG_INLINE void pad(float *values, size_t count, float filler) {
    float *last = values + count / FLOATS * FLOATS;
    vec used = (vec)(lane_numbers() < (int32_t)(count % FLOATS));
    v_store(last, (v_load(last) & used) | ((vec)f_splat(filler) & ~used));
}

BG_INLINE float highest_of(const float *values, size_t count) {
    vec_f32 lanes = f_load(values);
    for (size_t i = FLOATS; i < count; i += FLOATS)
        lanes = f_max(lanes, f_load(values + i));
    float highest = lanes[0];
    for (int i = 1; i < FLOATS; i++)
        highest = BG_MAX(highest, lanes[i]);
    return highest;
}

typedef struct {
    float highest;
    double sum; /* NaN if a logit is NaN or +inf */
} softmax_terms;

/* Turns the logits in w->row into exp(logit - highest). */
BG_INLINE softmax_terms exponentiate(const work *w) {
    const size_t classes = w->plan->info.classes;
    float *restrict row = w->row;
    pad(row, classes, -INFINITY);
    const float highest = highest_of(row, classes);
    FOR_LANES (c, classes)
        row[c] = bg_exp(row[c] - highest);
    double sums[BG_PARTIAL_SUMS] = {0};
    for (size_t c = 0; c < classes; c += BG_PARTIAL_SUMS)
#pragma omp simd
        for (size_t i = 0; i < BG_PARTIAL_SUMS; i++)
            sums[i] += row[c + i];
    return (softmax_terms){highest, bg_total(sums)};
}

/* Logits to scores, in place, for the activations that look at one logit alone. */
BG_INLINE void activate(const bg_plan *plan, float *values, size_t count) {
    if (plan->info.activation == BG_SIGMOID) {
        FOR_LANES (i, count)
            values[i] = bg_sigmoid(values[i]);
    } else {
        FOR_LANES (i, count)
            values[i] += 0.0f; /* -0 becomes +0 */
    }
}

/* Fills w->row with the anchor's scores. */
static void read_scores(const work *w, located_row at) {
    float *restrict row = w->row;
    read_logits(w, at);
    if (w->plan->info.activation != BG_SOFTMAX) {
        activate(w->plan, row, w->plan->considered);
        return;
    }
    const double sum = exponentiate(w).sum;
    const size_t considered = w->plan->considered;
    FOR_LANES (c, considered)
        row[c] = (float)(row[c] / sum);
}

/* The softmax score of `logit`, one of the anchor's own; NaN where the background alone rules it
 * out. */
static float softmax_score(const work *w, located_row at, float logit) {
    const bg_tensor *conf = &w->plan->levels[at.row->level].conf.readable;
    float background =
        bg_element_real(at.element, conf, at.cell + w->scan->offsets[at.row->class_offsets]);
    if (logit - background < w->scan->margin)
        return NAN;
    read_logits(w, at);
    softmax_terms terms = exponentiate(w);
    return (float)(bg_exp(logit - terms.highest) / terms.sum);
}

#endif
