/* What the fast paths know of scores beforehand: bars that stored elements can be compared with,
 * and the terms of an integer softmax. */
#include "kernels/scan_plan.h"

#include <stdlib.h>

static bool passes(const bg_plan *plan, float logit) {
    if (plan->info.activation == BG_SOFTMAX)
        return true;
    return (plan->info.activation == BG_SIGMOID ? bg_sigmoid(logit) : logit) >=
           plan->config.score_threshold;
}

/* Scores never fall as keys rise, so bisection is exact. Where no key passes this gives the
 * highest, whose score is then found wanting. */
static int32_t lowest_passing_key(const bg_plan *plan, bg_element element,
                                  const bg_tensor *tensor) {
    int64_t low = element <= BG_U8 ? INT8_MIN : bg_float_key(element, bg_bits(-INFINITY));
    int64_t high = -(int64_t)bg_lowest_key(element) - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (passes(plan, bg_key_real(element, (int32_t)middle, tensor->scale, tensor->zero_point)))
            high = middle;
        else
            low = middle + 1;
    }
    return (int32_t)low;
}

static float *tabulate_terms(bg_element element, const bg_tensor *tensor) {
    float *terms = malloc((size_t)(bg_terms_below(INT8_MAX) + 128) * sizeof *terms), logits[256];
    for (int32_t key = INT8_MIN; key <= INT8_MAX; key++)
        logits[key + 128] = bg_key_real(element, key, tensor->scale, tensor->zero_point);
    for (int32_t highest = INT8_MIN; terms && highest <= INT8_MAX; highest++)
        for (int32_t key = INT8_MIN; key <= highest; key++)
            terms[bg_terms_below(highest) + key] =
                bg_exp(logits[key + 128] - logits[highest + 128]);
    return terms;
}

bool bg_scan_plan_add_scores(bg_scan_plan *scan, const bg_plan *plan) {
    const bg_tensor unscaled = {0};
    scan->lowest_logit = bg_key_real(BG_F32, lowest_passing_key(plan, BG_F32, &unscaled), 0, 0);
    /* A softmax score is at most the sigmoid of its lead over the background. */
    scan->margin = bg_logit_below(plan->config.score_threshold);
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        bg_scan_level *level = &scan->levels[l];
        const bg_tensor *conf = &plan->levels[l].heads[BG_CONF].readable;
        level->lowest_key = lowest_passing_key(plan, level->conf, conf);
        if (level->conf > BG_U8 || plan->info.activation != BG_SOFTMAX)
            continue;
        level->key_margin = (int32_t)fmax(-256, fmin(254, ceil(scan->margin / conf->scale - 0.01)));
        level->terms = tabulate_terms(level->conf, conf);
        if (!level->terms)
            return false;
    }
    return true;
}
