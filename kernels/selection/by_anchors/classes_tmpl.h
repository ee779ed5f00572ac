/* An anchor's class logits as one row of floats. What is done with it knows nothing of layouts. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CLASSES_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CLASSES_TMPL_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"

typedef struct {
    const float *logits; /* by class; a vector of -infinity follows them */
    float best;          /* the highest that is not NaN, of those that can be candidates */
    float highest;       /* under softmax, the same of all classes; else 0 */
} class_row;

/* FLOATS neighbouring elements as real numbers. Adding zero makes a signalling NaN quiet. */
BG_INLINE vec_f32 load_reals(const uint8_t *at, const bg_source *source, bg_element element) {
    if (element == BG_F32)
        return (vec_f32)v_load(at) + 0.0f;
    if (element == BG_F16)
        return f_load_halves(at) + 0.0f;
    if (element == BG_B16)
        return (vec_f32)(v_widen(at, 2) << 16) + 0.0f;
    if (element == BG_B16_SPLIT)
        return (vec_f32)(v_widen(at, 1) << 16 | v_widen(at + BG_BLOCK, 1) << 24) + 0.0f;

    const vec_i32 steps = (vec_i32)(v_widen(at, 1) ^ source->sign) - source->zero;
    return __builtin_convertvector(steps, vec_f32) * source->scale;
}

/* Copies classes that are scattered, as in chw, so that they lie in runs. */
BG_INLINE const uint8_t *collect_classes(const bg_work *work, const uint8_t *cell,
                                         const uint32_t *offsets, bg_element element) {
    const size_t classes = work->plan->info.classes, width = bg_element_width(element);
    uint8_t *restrict copy = work->collected;
    BG_ASSERT_ROOM(work, collected, bg_round_up(classes, BG_BLOCK) * width);

    UNROLL(8)
    for (size_t c = 0; c < classes; c++) {
        uint8_t *to = copy + bg_lane_offset(c, element);
        memcpy(to, cell + offsets[c], element == BG_B16_SPLIT ? 1 : width);
        if (element == BG_B16_SPLIT)
            to[BG_BLOCK] = cell[offsets[c] + BG_BLOCK];
    }
    return copy;
}

/* Runs are converted whole, so up to a run before `row` and after its classes is overwritten. */
BG_INLINE void read_classes_as(const bg_work *work, bg_row from, float *restrict row,
                               bg_element element) {
    const bg_source source = work->tables->levels[from.level].sources[BG_CLASS_ROW];
    const uint32_t classes = work->plan->info.classes, step = (uint32_t)bg_lane_offset(1, element);
    const uint32_t *offsets = work->tables->offsets + from.first, *runs = offsets + classes;
    const uint8_t *cell = work->input->data[source.tensor] + from.cell;
    const uint8_t *collected = from.in_runs ? NULL : collect_classes(work, cell, offsets, element);
    const size_t skipped = from.in_runs ? (offsets[0] - runs[0]) / step : 0;

    for (size_t first = 0; first < skipped + classes; first += BG_BLOCK) {
        const uint8_t *run =
            collected ? collected + bg_lane_offset(first, element) : cell + runs[first / BG_BLOCK];
        for (size_t i = 0; i < BG_BLOCK; i += FLOATS)
            v_store(row - skipped + first + i, (vec)load_reals(run + i * step, &source, element));
    }
    v_store(row + classes, (vec)f_splat(-INFINITY));
}

/* Reads an anchor's classes into row number `index` of work->rows. */
BG_INLINE const float *read_classes(const bg_work *work, bg_row from, size_t index) {
    const size_t stride = bg_row_floats(work->plan->info.classes);
    BG_ASSERT_ROOM(work, rows, (index + 1) * stride);
    float *row = work->rows + index * stride + BG_BLOCK;
    WITH_ELEMENT(work->tables->levels[from.level].sources[BG_CLASS_ROW].element,
                 read_classes_as(work, from, row, ELEMENT));
    return row;
}

/* The highest logit that is not NaN, from one class up to another. */
BG_INLINE float highest_logit(const float *logits, size_t from, size_t to) {
    if (to - from < FLOATS) {
        float highest = -INFINITY;
#pragma GCC unroll 1
        for (; from < to; from++)
            highest = BG_MAX(logits[from], highest);
        return highest;
    }

    /* The last vector comes first and overlaps the loop's, so that it needs no tail. */
    vec_f32 highest = f_max(f_load(logits + to - FLOATS), f_splat(-INFINITY));
    for (; from + FLOATS < to; from += FLOATS)
        highest = f_max(f_load(logits + from), highest);
    return f_highest(highest);
}

BG_INLINE class_row survey_classes(const bg_plan *plan, const float *logits) {
    const float best = highest_logit(logits, plan->first_class, plan->end_class);
    if (plan->config.activation != BG_SOFTMAX)
        return (class_row){logits, best, 0};

    /* At most one class comes before the candidates. */
    const float later = highest_logit(logits, plan->end_class, plan->info.classes);
    return (class_row){logits, best, BG_MAX(logits[0], BG_MAX(later, best))};
}

/* The reference's sums of exp(logit - highest) over some rows, which a NaN logit makes NaN. The
 * rows' terms are put end to end, so that short rows share vectors. */
BG_INLINE void sum_softmax(double *totals, const bg_work *work, const class_row *rows,
                           size_t count) {
    const size_t length = bg_round_up(work->plan->info.classes, BG_PARTIAL_SUMS);
    float *restrict terms = work->terms, *restrict rests = work->rests;
    BG_ASSERT_ROOM(work, rests, count * length + BG_LANES);
    BG_ASSERT_ROOM(work, terms, count * length + BG_LANES);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < length; c += FLOATS)
            v_store(terms + i * length + c, (vec)(f_load(rows[i].logits + c) - rows[i].highest));

    clear_spare_lanes(terms + count * length, sizeof(bg_lanes));

    /* In one loop, each term would be a longer chain of steps than a core can look past. */
    for (size_t first = 0; first < count * length; first += BG_LANES)
        FOR_LANES (lane)
            rests[first + lane] = bg_exp_rest(terms[first + lane]);
    for (size_t first = 0; first < count * length; first += BG_LANES)
        FOR_LANES (lane)
            terms[first + lane] = bg_exp_with_rest(terms[first + lane], rests[first + lane]);

    for (size_t i = 0; i < count; i++) {
        double sums[BG_PARTIAL_SUMS] = {0};
        UNROLL(2)
        for (size_t c = 0; c < length; c += BG_PARTIAL_SUMS)
            add_as_doubles(sums, terms + i * length + c);
        totals[i] = bg_total(sums);
    }
}

#endif
