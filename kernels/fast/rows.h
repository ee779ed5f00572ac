/* Looking at one anchor's classes: which is best, and what they all score. */
#ifndef BOXGATE_KERNELS_FAST_ROWS_H
#define BOXGATE_KERNELS_FAST_ROWS_H

#include "kernels/fast/scan.h"

typedef struct {
    const bg_row *row;
    const uint8_t *cell;
    uint32_t level;
    bg_element element;
} located_row;

BG_INLINE located_row locate(const work *w, uint32_t anchor) {
    const bg_anchor *place = &w->scan->anchors[anchor];
    return (located_row){&w->scan->rows[place->row],
                         w->input->data[place->level][BG_CONF] + place->cell, place->level,
                         w->scan->levels[place->level].conf};
}

BG_INLINE vec tap_keys(const uint8_t *cell, const bg_tap *tap, bg_element element) {
    vec raw = v_broadcast(cell + tap->offset);
    if (element == BG_B16_SPLIT) {
        vec high = v_broadcast(cell + tap->offset + BG_BLOCK);
        raw = tap->upper ? v_zip(raw, high, 1, true) : v_zip(raw, high, 1, false);
    }
    return v_keys(raw, element);
}

/* The top rank among the search's lanes that hold the element `bits`; 0 if none does. */
BG_INLINE int top_rank(const bg_search *search, const uint8_t *cell, uint32_t bits,
                       bg_element element) {
    const bool split = element == BG_B16_SPLIT;
    const unsigned width = split ? 1 : bg_element_width(element);
    vec top = {0};
#pragma GCC unroll 8
    for (size_t first = 0; first < BG_SEARCH_WINDOWS; first += WINDOWS) {
        vec found = v_load(search->ranks[first]);
        for (size_t half = 0; half <= split; half++) {
            const uint8_t *windows[WINDOWS];
            for (size_t i = 0; i < WINDOWS; i++)
                windows[i] = cell + search->offsets[first + i] + half * BG_BLOCK;
            found &= v_equal(v_gather(windows), v_splat((int32_t)(bits >> 8 * half), width), width);
        }
        top = v_max(top, found, 1);
    }
    return v_highest_byte(top);
}

/* Zero has two spellings, and the key of -0 is one less. */
BG_INLINE bool is_plus_zero(int32_t key, bg_element element) {
    return element > BG_U8 && bg_key_bits(element, key) == 0;
}

/* The lowest foreground class whose logit equals that of the row's highest key, `best`. */
BG_INLINE uint32_t best_class(const work *w, located_row at, int32_t best, bg_element element) {
    const uint32_t bits = bg_key_bits(element, best);
    const bool is_zero = is_plus_zero(best, element); /* which only the plain loop can look for */
    const bg_search *search = w->scan->searches + at.row->first_search;
    for (uint32_t left = is_zero ? 0 : at.row->searches; left > 0; left--, search++) {
        int rank = top_rank(search, at.cell, bits, element);
        if (rank > 0)
            return search->first_class + (uint32_t)(BG_TOP_RANK - rank);
    }
    const uint32_t *offsets = w->scan->offsets + at.row->class_offsets;
    uint32_t c = 1;
    while (c + 1 < w->plan->end_class &&
           bg_element_key(element, at.cell + offsets[c]) < best - is_zero)
        c++;
    return c;
}

/* For classes that are not neighbours. Floats become keys afterwards, a vector at a time. */
BG_INLINE void gather_keys(const work *w, located_row at, uint8_t *keys, bg_element element) {
    const size_t width = bg_element_width(element), size = w->plan->info.classes * width;
    const uint32_t *offsets = w->scan->offsets + at.row->class_offsets;
    for (uint8_t *to = keys; to < keys + size; offsets += BG_GATHERED) {
        uint32_t some[BG_GATHERED];
        for (size_t i = 0; i < BG_GATHERED; i++)
            some[i] = offsets[i];
        for (size_t i = 0; i < BG_GATHERED; i++, to += width) {
            const uint8_t *stored = at.cell + some[i];
            if (element <= BG_U8)
                *to = (uint8_t)bg_element_key(element, stored);
            else if (element == BG_B16_SPLIT)
                memcpy(to, (uint8_t[]){stored[0], stored[BG_BLOCK]}, width);
            else
                memcpy(to, stored, width);
        }
    }
    for (size_t done = 0; element > BG_U8 && done < size; done += VECTOR_BYTES)
        v_store(keys + done, v_keys(v_load(keys + done), element));
}

/* Returns the anchor's keys, one for each class. */
BG_INLINE uint8_t *read_keys(const work *w, located_row at, bg_element element) {
    const size_t width = bg_element_width(element);
    uint8_t *restrict keys = w->row_keys + BG_WINDOW;
    const bg_tap *tap = w->scan->taps + at.row->whole.first, *end = tap + at.row->whole.count;
    if (tap == end)
        gather_keys(w, at, keys, element);
    /* A window's lanes past its run are overwritten by the next window. */
    for (const ptrdiff_t first = at.row->first_channel; tap < end; tap++) {
        vec window = tap_keys(at.cell, tap, element);
        memcpy(keys + (tap->channel - first) * (ptrdiff_t)width, &window, BG_WINDOW);
    }
    return keys;
}

BG_INLINE void read_logits_as(const work *w, located_row at, bg_element element) {
    const size_t width = bg_element_width(element), classes = w->plan->info.classes;
    const uint8_t *restrict keys = read_keys(w, at, element);
    const bg_tensor *conf = &w->plan->levels[at.level].heads[BG_CONF].readable;
    const float scale = conf->scale;
    const int32_t zero_point = conf->zero_point;
    float *restrict logits = w->row;
    const size_t whole_windows = bg_round_up(classes, BG_MAX(FLOATS, BG_WINDOW / width));
    FOR_LANES (c, whole_windows)
        logits[c] = bg_key_real(element, key_at(keys, c, width), scale, zero_point);
}

/* Fills w->row with the anchor's logits. */
static void read_logits(const work *w, located_row at) {
    WITH_ELEMENT(at.element, read_logits_as(w, at, E));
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

/* Turns the logits in w->row into exp(logit - highest), and returns their sum, which is NaN if a
 * logit is NaN or +inf. */
BG_INLINE double exponentiate(const work *w, float *top) {
    const size_t classes = w->plan->info.classes;
    float *restrict row = w->row;
    pad(row, classes, -INFINITY);
    const float highest = *top = highest_of(row, classes);
    FOR_LANES (c, classes)
        row[c] = bg_exp_bounded(row[c] - highest);
    double sums[BG_PARTIAL_SUMS] = {0};
    for (size_t c = 0; c < classes; c += BG_PARTIAL_SUMS)
#pragma omp simd
        for (size_t i = 0; i < BG_PARTIAL_SUMS; i++)
            sums[i] += row[c + i];
    return bg_total(sums);
}

/* Fills w->row with what the anchor's classes are ranked by: under softmax their scores, and
 * otherwise their logits, of which only the few that matter need a score. */
static void read_row(const work *w, located_row at) {
    float *restrict row = w->row;
    read_logits(w, at);
    if (w->plan->info.activation != BG_SOFTMAX)
        return;
    float highest;
    const double sum = exponentiate(w, &highest);
    const size_t considered = w->plan->end_class;
    FOR_LANES (c, considered)
        row[c] = (float)(row[c] / sum);
}

/* A bit for each of the 64 classes from `first` on that is considered, is not the background, and
 * reaches `lowest` in w->row. */
BG_INLINE uint64_t classes_reaching(const work *w, uint32_t first, float lowest) {
    const size_t count = BG_MIN(64, w->plan->end_class - first);
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i += FLOATS)
        bits |= (uint64_t)f_bits(f_load(w->row + first + i) >= lowest) << i;
    return bits & UINT64_MAX >> (64 - count) & UINT64_MAX << (first == 0);
}

#endif
