/* The softmax score of a hot entry's best class. */
#ifndef BOXGATE_KERNELS_FAST_SOFTMAX_H
#define BOXGATE_KERNELS_FAST_SOFTMAX_H

#include "kernels/fast/rows.h"

/* The terms of the best foreground class and of the background, and the sum of all. */
typedef struct {
    float best, background;
    double sum;
} softmax_shares;

/* With integers, each term of the sum comes from the plan's table. */
BG_INLINE softmax_shares shares_of_bytes(const work *w, located_row at, int32_t key,
                                         bg_element element) {
    const size_t classes = w->plan->info.classes;
    const int8_t *keys = (const int8_t *)read_keys(w, at, element);
    int8_t highest = (int8_t)BG_MAX(key, keys[0]);
    for (size_t c = w->plan->end_class; c < classes; c++)
        highest = (int8_t)BG_MAX(highest, keys[c]);
    const float *terms = w->scan->levels[at.level].terms + bg_terms_below(highest);
    double sums[BG_PARTIAL_SUMS] = {0};
    size_t c = 0;
    for (; c + BG_PARTIAL_SUMS <= classes; c += BG_PARTIAL_SUMS)
        for (size_t i = 0; i < BG_PARTIAL_SUMS; i++)
            sums[i] += terms[keys[c + i]];
    for (size_t i = 0; i < BG_PARTIAL_SUMS - 1; i++)
        sums[i] += c + i < classes ? terms[keys[c + i]] : 0;
    return (softmax_shares){terms[key], terms[keys[0]], bg_total(sums)};
}

BG_INLINE softmax_shares shares_of_floats(const work *w, located_row at, float logit) {
    float highest;
    read_logits(w, at);
    double sum = exponentiate(w, &highest);
    return (softmax_shares){bg_exp_bounded(logit - highest), w->row[0], sum};
}

/* best_class(), where read_keys() has just read the row. */
BG_INLINE uint32_t best_class_read(const work *w, int32_t best, bg_element element) {
    const unsigned width = bg_element_width(element);
    const vec bar = v_splat(best - is_plus_zero(best, element), width);
    const uint8_t *keys = w->row_keys + BG_WINDOW;
    const uint32_t last = w->plan->end_class - 1;
    uint64_t bits = reaching(v_load(keys), bar, element) & ALL_BITS << width * MASK_BITS;
    uint32_t first = 0;
    while (!bits && (first += VECTOR_BYTES / width) <= last)
        bits = reaching(v_load(keys + (size_t)first * width), bar, element);
    return bits ? BG_MIN(first + (uint32_t)__builtin_ctzll(bits) / MASK_BITS / width, last) : last;
}

/* Turns a hot entry's logit into its softmax score and its key into its class, or the logit into
 * NaN where the background alone rules it out. */
BG_INLINE void score_by_softmax(const work *w, size_t entry, bg_element element) {
    const located_row at = locate(w, w->hot_anchors[entry]);
    const bg_tensor *conf = &w->plan->levels[at.level].heads[BG_CONF].readable;
    const float logit = w->hot_values[entry];
    w->hot_values[entry] = NAN;
    if (logit - bg_element_real(element, conf, at.cell + w->scan->offsets[at.row->class_offsets]) <
        w->scan->margin)
        return;
    softmax_shares shares = element <= BG_U8 ? shares_of_bytes(w, at, w->hot_keys[entry], element)
                                             : shares_of_floats(w, at, logit);
    w->hot_values[entry] = (float)(shares.best / shares.sum);
    w->hot_keys[entry] = (int32_t)best_class_read(w, w->hot_keys[entry], element);
    w->hot_alone[entry] = shares.sum - shares.best - shares.background <
                          (w->plan->config.score_threshold - 1e-6) * shares.sum;
}

#endif
