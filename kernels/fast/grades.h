/* A grade is a hot entry's value in one byte, which never falls as the value rises. Finding the
 * best few hundred entries takes many passes over the list, and these go over the grades; only the
 * entries that are found need a score. */
#ifndef BOXGATE_KERNELS_FAST_GRADES_H
#define BOXGATE_KERNELS_FAST_GRADES_H

#include "kernels/fast/work.h"

enum { FAILING = INT8_MIN, LOWEST_GRADE = FAILING + 1, TOP_GRADE = INT8_MAX };

/* A logit's grade is its sixteenths, rounded. A score's comes from its leading bits, sixteen to an
 * octave, with 1 at the top. */
enum { SCORE_SHIFT = 19, SCORE_ORIGIN = (0x3f800000 >> SCORE_SHIFT) - TOP_GRADE };

BG_INLINE void grade_as(const work *w, bool logits) {
    const float *restrict values = w->hot_values;
    int8_t *restrict grades = w->hot_grades;
    const float lowest = logits ? w->scan->lowest_logit : w->plan->config.score_threshold;
    const int32_t origin = logits ? (int32_t)bg_bits(BG_ROUNDER) : SCORE_ORIGIN;
    for (size_t first = 0, count = w->hot; first < count; first += VECTOR_BYTES) {
        vec_i32 four[4];
        for (size_t i = 0; i < 4; i++) {
            vec_f32 some = f_load(values + first + i * FLOATS);
            vec raw =
                (vec)(logits ? (vec_i32)(some * 16 + BG_ROUNDER) : (vec_i32)some >> SCORE_SHIFT);
            vec_i32 above = (vec_i32)v_max(raw, v_splat(origin + LOWEST_GRADE, 4), 4);
            four[i] = (above & (some >= lowest)) - origin;
        }
        v_store(grades + first, v_narrow(four));
    }
    v_store(grades + w->hot, v_splat(FAILING, 1));
}

static void grade_entries(const work *w) {
    if (w->plan->info.activation == BG_SIGMOID)
        grade_as(w, true);
    else
        grade_as(w, false);
}

/* A passing score that no entry of a lower grade reaches, and none of a higher falls below. For
 * logits it is that of the grade's middle, since neighbours can share a score. */
BG_INLINE float lowest_score(const bg_plan *plan, int grade) {
    if (grade == LOWEST_GRADE)
        return plan->config.score_threshold;
    float score = plan->info.activation == BG_SIGMOID
                      ? bg_sigmoid((float)grade / 16)
                      : bg_float((uint32_t)(grade + SCORE_ORIGIN) << SCORE_SHIFT);
    return BG_MAX(score, plan->config.score_threshold);
}

BG_INLINE uint32_t count_grades_from(const work *w, int lowest) {
    const size_t most_in_bytes = (size_t)INT8_MAX * VECTOR_BYTES;
    uint32_t total = 0;
    for (size_t first = 0; first < w->hot; first += most_in_bytes) {
        vec lanes = {0};
#pragma GCC unroll 4
        for (size_t i = first; i < BG_MIN(w->hot, first + most_in_bytes); i += VECTOR_BYTES)
            lanes -= v_load(w->hot_grades + i) > (int8_t)(lowest - 1);
        total += v_sum_bytes(lanes);
    }
    return total;
}

/* The highest grade below `ceiling` that `wanted` entries reach, or else the lowest. */
static int cutoff(const work *w, size_t wanted, int ceiling) {
    int low = LOWEST_GRADE;
    while (ceiling > low + 1) {
        int middle = low + (ceiling - low) / 2;
        if (count_grades_from(w, middle) >= wanted)
            low = middle;
        else
            ceiling = middle;
    }
    return low;
}

/* Lists in w->chosen the entries from one grade to another, and returns how many there are. */
BG_INLINE size_t choose_entries(const work *w, int lowest, int highest) {
    const int8_t *grades = w->hot_grades;
    uint32_t *next = w->chosen;
    for (uint32_t first = 0, count = w->hot; first < count; first += VECTOR_BYTES) {
        vec some = v_load(grades + first);
        uint64_t bits = v_bits((some > (int8_t)(lowest - 1)) & (some <= (int8_t)highest));
        for (bits &= first_bits(MASK_BITS); bits; bits &= bits - 1)
            *next++ = first + (uint32_t)__builtin_ctzll(bits) / MASK_BITS;
    }
    return (size_t)(next - w->chosen);
}

#endif
