/* The one reading of the confidences, which leaves the hot list with a value for each entry. */
#ifndef BOXGATE_KERNELS_FAST_HOT_H
#define BOXGATE_KERNELS_FAST_HOT_H

#include "kernels/fast/scan_planes.h"
#include "kernels/fast/scan_windows.h"
#include "kernels/fast/softmax.h"
#include "kernels/fast/sweep.h"

BG_INLINE scanner start_level(const work *w, uint32_t l, bool softmax, bg_element element) {
    const bg_scan_level *level = &w->scan->levels[l];
    int32_t half = level->key_margin / 2;
    return (scanner){
        .scan = w->scan,
        .data = w->input->data[l][BG_CONF],
        .end = w->input->data[l][BG_CONF] + level->conf_size,
        .considered = w->plan->end_class,
        .softmax = softmax,
        .counting = !softmax && w->plan->config.selection == BG_ALL_CLASSES,
        .lowest_key = v_splat(level->lowest_key, bg_element_width(element)),
        .margin = element <= BG_U8 ? v_splat(half, 1) : (vec)f_splat(w->scan->margin),
        .margin_rest = v_splat(level->key_margin - half, 1),
        .anchors = w->hot_anchors + w->hot,
        .folded = w->folded,
    };
}

BG_INLINE void scan_level_as(work *w, uint32_t l, bool softmax, bg_element element) {
    const bg_tensor *conf = &w->plan->levels[l].heads[BG_CONF].readable;
    const bg_step *step = w->scan->steps + w->scan->levels[l].first_step;
    const bg_step *end = step + w->scan->levels[l].steps;
    int32_t *keys = w->hot_keys + w->hot;
    scanner s = start_level(w, l, softmax, element);
    if (element != BG_B16_SPLIT && conf->storage == BG_CHW) {
        for (int32_t *next = keys; step < end; step++)
            scan_planes(&s, step, &next, element);
    } else {
        for (; step < end; step++)
            scan_windows(&s, step, conf->storage, element);
        reduce_windows(w->folded, (size_t)(s.folded - w->folded), keys, element);
    }

    const uint32_t *anchors = w->hot_anchors + w->hot;
    const size_t found = (size_t)(s.anchors - anchors);
    const float scale = conf->scale;
    const int32_t zero_point = conf->zero_point;
    float *logits = w->hot_values + w->hot;
    FOR_LANES (i, found) {
        float logit = bg_key_real(element, keys[i], scale, zero_point);
        logits[i] = anchors[i] == NO_ANCHOR ? NAN : logit;
    }
    for (size_t i = 0; softmax && i < found; i++)
        if (!isnan(logits[i]))
            score_by_softmax(w, w->hot + i, element);
    w->hot += (uint32_t)found;
    /* The lowest key is the highest there is, if none passes. */
    if (bg_key_real(element, w->scan->levels[l].lowest_key, scale, zero_point) >=
        w->scan->lowest_logit)
        w->pairs += (uint32_t)(s.passing_bits / MASK_BITS / bg_element_width(element));
}

/* A function for each case, so that each gets the registers to itself. */
#define DEFINE_SCANS(element)                                                                      \
    static void scan_##element(work *w, uint32_t l) {                                              \
        scan_level_as(w, l, false, element);                                                       \
    }                                                                                              \
    static void scan_softmax_##element(work *w, uint32_t l) {                                      \
        scan_level_as(w, l, true, element);                                                        \
    }                                                                                              \
    static bool sweep_##element(work *w) {                                                         \
        return sweep_as(w, element);                                                               \
    }
#define LIST_SWEEPS(element) [element] = sweep_##element,
#define LIST_SCANS(element) [element] = {scan_##element, scan_softmax_##element},
BG_EACH_ELEMENT(DEFINE_SCANS)

static void find_hot(work *w) {
    static void (*const scans[][2])(work *, uint32_t) = {BG_EACH_ELEMENT(LIST_SCANS)};
    static bool (*const sweeps[])(work *) = {BG_EACH_ELEMENT(LIST_SWEEPS)};
    const bool softmax = w->plan->info.activation == BG_SOFTMAX;
    w->hot = w->pairs = 0;
    w->swept = w->scan->segment_count > 0 && sweeps[w->scan->levels[0].conf](w);
    for (uint32_t l = 0; !w->swept && l < w->plan->info.level_count; l++)
        scans[w->scan->levels[l].conf][softmax](w, l);
}

#endif
