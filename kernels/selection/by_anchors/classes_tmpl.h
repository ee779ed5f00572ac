/* An anchor's class logits as one row of floats. What is done with it knows nothing of layouts. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CLASSES_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CLASSES_TMPL_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"

/* Class c is logits[skipped + c]. The lanes around the classes hold -infinity. */
typedef struct {
    const float *logits;
    uint32_t skipped, lanes; /* the second is a multiple of BG_LANES */
    float highest;           /* of all classes that are not NaN */
    float best;              /* the same, of those that can be candidates */
} class_row;

/* All ones in each of the FLOATS lanes from `first` that lies from `from` up to `to`. */
BG_INLINE vec lanes_between(uint32_t first, uint32_t from, uint32_t to) {
    vec_u32 lanes = {0};
    for (uint32_t i = 0; i < FLOATS; i++)
        lanes[i] = i;
    return (vec)(lanes + (first - from) < to - from);
}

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

BG_INLINE class_row read_classes_as(const bg_work *work, bg_row from, float *restrict row,
                                    bg_element element) {
    const bg_plan *plan = work->plan;
    const bg_source source = work->tables->levels[from.level].sources[BG_CLASS_ROW];
    const uint32_t classes = plan->info.classes, step = (uint32_t)bg_lane_offset(1, element);
    const uint32_t *offsets = work->tables->offsets + from.first, *runs = offsets + classes;
    const uint8_t *cell = work->input->data[source.tensor] + from.cell;
    const uint8_t *collected = from.in_runs ? NULL : collect_classes(work, cell, offsets, element);

    const uint32_t skipped = from.in_runs ? (offsets[0] - runs[0]) / step : 0;
    const uint32_t lanes = (uint32_t)bg_round_up(skipped + classes, BG_LANES);
    const uint32_t first_class = skipped + plan->first_class, end_class = skipped + plan->end_class;
    const vec none = (vec)f_splat(-INFINITY);
    vec_f32 highest = (vec_f32)none, best = (vec_f32)none;
    BG_ASSERT_ROOM(work, rows, row + lanes - work->rows);

    for (uint32_t first = 0; first < lanes; first += BG_LANES) {
        const uint8_t *run =
            collected ? collected + bg_lane_offset(first, element) : cell + runs[first / BG_BLOCK];
        for (uint32_t i = 0; i < BG_LANES; i += FLOATS) {
            const vec reals = (vec)load_reals(run + (size_t)i * step, &source, element);
            const vec logits =
                v_blend(lanes_between(first + i, skipped, skipped + classes), reals, none);
            v_store(row + first + i, logits);
            highest = f_max((vec_f32)logits, highest);
            best = f_max(
                (vec_f32)v_blend(lanes_between(first + i, first_class, end_class), reals, none),
                best);
        }
    }
    return (class_row){row, skipped, lanes, f_highest(highest), f_highest(best)};
}

/* Reads an anchor's classes into row number `index` of work->rows. */
BG_INLINE class_row read_classes(const bg_work *work, uint32_t anchor, size_t index) {
    float *row = work->rows + index * bg_most_runs(work->plan->info.classes) * BG_BLOCK;
    const bg_row from = work->tables->anchors[anchor].rows[BG_CLASS_ROW];
    WITH_ELEMENT(work->tables->levels[from.level].sources[BG_CLASS_ROW].element,
                 return read_classes_as(work, from, row, ELEMENT));
    __builtin_unreachable();
}

/* The reference's sums of exp(logit - highest) over some rows, which a NaN logit makes NaN. Skipped
 * lanes rotate the partial sums, which leaves their total as it is. */
BG_INLINE void sum_softmax(double *totals, const bg_work *work, const class_row *rows,
                           size_t count) {
    float *restrict terms = work->terms;
    for (const class_row *row = rows; row < rows + count; row++) {
        const float *logits = row->logits, highest = row->highest;
        BG_ASSERT_ROOM(work, terms, terms + row->lanes - work->terms);
        for (size_t first = 0; first < row->lanes; first += BG_LANES, terms += BG_LANES)
            FOR_LANES (lane)
                terms[lane] = bg_exp_bounded(logits[first + lane] - highest);
    }

    terms = work->terms;
    for (size_t i = 0; i < count; i++) {
        double sums[BG_PARTIAL_SUMS] = {0};
        for (size_t first = 0; first < rows[i].lanes; first += BG_LANES, terms += BG_LANES)
            for (size_t lane = 0; lane < BG_LANES; lane += BG_PARTIAL_SUMS)
                add_as_doubles(sums, terms + lane);
        totals[i] = bg_total(sums);
    }
}

#endif
