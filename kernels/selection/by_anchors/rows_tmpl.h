/* Finds leads where an anchor's classes follow each other: as a long row in hwc, or as a pair. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_ROWS_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_ROWS_TMPL_H

#include "kernels/selection/by_anchors/leads_tmpl.h"

/* Of two vectors' lanes, puts the even ones in the first and the odd ones in the second. */
BG_INLINE void part_lanes(vec *first, vec *second, unsigned width) {
    const vec even_windows = v_every_other(*first, *second, false);
    *second = v_every_other(*first, *second, true);
    *first = even_windows;
    part_in_windows(first, second, width);
}

/* A row's candidates fill a vector or more. */
typedef struct {
    const uint8_t *data;
    size_t first, end, background; /* in bytes from a row's start */
} row_shape;

/* Finds the highest rank in each of the rows at `starts`, which are as many as v_merge() takes.
 * Writes those as a window, and the rows' backgrounds as they are stored. */
BG_INLINE void fold_rows(uint8_t *best, uint8_t *backgrounds, const uint32_t *starts,
                         row_shape shape, bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t count = merged_count(width);
    vec highest[8];
    UNROLL(8)
    for (size_t i = 0; i < count; i++) {
        const uint8_t *row = shape.data + starts[i];
        prefetch(row, PREFETCHED_BYTES);
        highest[i] = in_order(v_load(row + shape.end - VECTOR_BYTES), element);
    }

    for (size_t at = shape.first; at + VECTOR_BYTES < shape.end; at += VECTOR_BYTES) {
        UNROLL(8)
        for (size_t i = 0; i < count; i++) {
            const uint8_t *next = shape.data + starts[i] + at;
            prefetch(next, PREFETCHED_BYTES + BG_ALIGNMENT);
            highest[i] = v_max(highest[i], in_order(v_load(next), element), width);
        }
    }

    const vec merged = join_windows(v_merge(highest, width), width);
    memcpy(best, &merged, BG_WINDOW);
    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        memcpy(backgrounds + i * width, shape.data + starts[i] + shape.background, width);
}

BG_INLINE void summarise_rows(const bg_work *work, uint32_t level, const uint8_t *data,
                              bg_element element) {
    const bg_plan *plan = work->plan;
    const bg_leads_tables *leads = &work->tables->levels[level].leads;
    const size_t width = bg_element_width(element), lanes = VECTOR_BYTES / width;
    const size_t at_once = merged_count(width), count = leads->entries;
    const row_shape shape = {data, plan->first_class * width, plan->end_class * width,
                             bg_background_column(plan) * width};
    const uint32_t *starts = leads->row_starts;
    const vec counted = v_splat(bg_has_leads(plan) ? -1 : 0, 1);
    int16_t *entries = work->summary + work->layout->starts[level];

    for (size_t done = 0; done < count; done += lanes) {
        uint8_t merged[2 * VECTOR_BYTES], backgrounds[VECTOR_BYTES];
        for (size_t lane = 0; lane < lanes && done + lane < count; lane += at_once)
            fold_rows(merged + lane / at_once * BG_WINDOW, backgrounds + lane * width,
                      starts + done + lane, shape, element);

        /* Merging leaves two bytes for each row, either of which may be the higher. */
        vec best = v_load(merged), other = v_load(merged + VECTOR_BYTES);
        if (width == 1) {
            part_lanes(&best, &other, 1);
            best = v_max(best, other, 1);
        }
        const vec background = in_order(v_load(backgrounds), element) & counted;
        store_leads(entries + done, in_order(best, element), in_order(background, element),
                    element);
    }
}

/* Pairs are not told from padding: the tensor is one long row of them. */
BG_INLINE void summarise_pairs(const bg_work *work, uint32_t level, const uint8_t *data,
                               bg_element element) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const unsigned width = bg_element_width(element);
    const size_t lanes = VECTOR_BYTES / width, count = tables->leads.entries;
    const bool background_first = work->plan->config.background == BG_BACKGROUND_FIRST;
    int16_t *restrict entries = work->summary + work->layout->starts[level];

    for (size_t done = 0; done < count; done += lanes) {
        /* The last step starts early, so as to end with the tensor. */
        const size_t first = BG_MIN(done, count - BG_MIN(count, lanes));
        const uint8_t *at = data + first * 2 * width;
        const vec stored[2] = {v_load(at), v_load(at + VECTOR_BYTES)};
        vec even = elements_in(stored, 0, element), odd = elements_in(stored, 1, element);
        part_lanes(&even, &odd, width);
        store_leads(entries + first, background_first ? odd : even, background_first ? even : odd,
                    element);
    }
}

#endif
