/* Finds leads where an anchor's classes fill a run or more. Transposing would not pay there,
 * so a window that anchors share is cut by a mask for each of them. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CUT_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CUT_TMPL_H

#include "kernels/selection/by_anchors/planes_tmpl.h"

/* Vectors that are folded together. With more, a cold frame is read more slowly. */
enum { CUT_AT_ONCE = 4 };

/* Gives the lowest rank to the lanes that a bg_cut_window's mask leaves out. */
BG_INLINE vec cut_by(vec mask, vec ranks, unsigned width) {
    return width == 1 ? v_min_8(ranks, mask) : v_blend(mask < 0, v_lowest(width), ranks);
}

/* The highest ranks in the windows of a list, in `count` vectors. */
BG_INLINE void fold_whole_bytes(vec *highest, size_t count, cell_source from, const uint32_t *list,
                                const uint32_t *end) {
    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        highest[i] = v_lowest(1);

    for (; list < end; list++) {
        UNROLL(8)
        for (size_t i = 0; i < count; i++)
            highest[i] = v_max(highest[i], load_windows(from, *list, i), 1);
    }
}

/* The same without ranking every float. The highest has the highest bits as a signed integer or, if
 * all are negative, the lowest as an unsigned one. All ones are the lowest rank. */
BG_INLINE void fold_whole_floats(vec *highest, size_t count, cell_source from, const uint32_t *list,
                                 const uint32_t *end) {
    vec most[CUT_AT_ONCE], least[CUT_AT_ONCE];
    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        most[i] = least[i] = v_splat(-1, 2);

    for (; list < end; list++) {
        UNROLL(8)
        for (size_t i = 0; i < count; i++) {
            const window_pair next = load_stored(from, *list, i);
            most[i] = v_max(most[i], v_max(next.first, next.second, 2), 2);
            least[i] = v_min_unsigned(least[i], v_min_unsigned(next.first, next.second, 2), 2);
        }
    }

    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        highest[i] = v_max(in_order(most[i], BG_B16), in_order(least[i], BG_B16), 2);
}

/* Folds an anchor's whole and cut windows, in `count` vectors. Returns the end of their lists. */
BG_INLINE const uint32_t *fold_cut_windows(vec *folded, size_t count, cell_source from,
                                           const uint32_t *list) {
    static const uint32_t in_each_window[4] = {0};
    const unsigned width = bg_element_width(from.element);
    vec highest[CUT_AT_ONCE];
    const uint32_t *end = list + 1 + list[0];
    if (width == 1)
        fold_whole_bytes(highest, count, from, list + 1, end);
    else
        fold_whole_floats(highest, count, from, list + 1, end);

    const bg_cut_window *cut = (const bg_cut_window *)(end + 1);
    for (const bg_cut_window *last = cut + *end; cut < last; cut++) {
        const vec mask = v_gather(cut->mask, in_each_window);
        UNROLL(8)
        for (size_t i = 0; i < count; i++)
            highest[i] =
                v_max(highest[i], cut_by(mask, load_windows(from, cut->offset, i), width), width);
    }

    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        folded[i] = highest[i];
    return (const uint32_t *)cut;
}

/* The plane that transposing a square would give for one lane. Each round keeps only the half that
 * holds it, which for bytes takes 15 zips and not 64. */
BG_INLINE vec one_plane(cell_source from, uint32_t offset, uint32_t lane) {
    const unsigned width = bg_element_width(from.element);
    vec square[BG_WINDOW];
    UNROLL(16)
    for (size_t i = 0; i < BG_WINDOW / width; i++)
        square[i] = load_windows(from, offset, i);

    UNROLL(4)
    for (size_t half = BG_WINDOW / width / 2; half > 0; half /= 2) {
        if (lane & half) {
            UNROLL(8)
            for (size_t i = 0; i < half; i++)
                square[i] = v_zip(square[i], square[i + half], width, true);
        } else {
            UNROLL(8)
            for (size_t i = 0; i < half; i++)
                square[i] = v_zip(square[i], square[i + half], width, false);
        }
    }
    return square[0];
}

/* Stores one anchor's entries for a group of `cell_count` cells. Returns the end of its list. */
BG_INLINE const uint32_t *store_cut_entries(int16_t *entries, const bg_work *work, cell_source from,
                                            size_t cell_count, const uint32_t *list) {
    /* So few vectors at a time that their cells' offsets can stay in registers. */
    const size_t count = from.adjacent ? CUT_AT_ONCE : BG_MIN(CUT_AT_ONCE, 8 / WINDOWS);
    vec *square = (vec *)work->planes;
    BG_ASSERT_ROOM(work, planes, (size_t)BG_WINDOW * VECTOR_BYTES);

    const uint32_t *end = list;
    UNROLL(4)
    for (size_t done = 0; done * WINDOWS < cell_count; done += count) {
        cell_source some = from;
        some.cells += done * WINDOWS;
        end = fold_cut_windows(square + done, count, some, list);
    }

    const vec best = highest_plane(square, bg_element_width(from.element));
    const bool as_leads = bg_has_leads(work->plan);
    const vec background = as_leads ? one_plane(from, end[0], end[1]) : (vec){0};
    store_leads(entries, in_order(best, from.element), in_order(background, from.element),
                from.element);
    return as_leads ? end + 2 : end;
}

/* The same for group number `g`. */
BG_INLINE const uint32_t *store_cut_group(int16_t *entries, const bg_work *work,
                                          const bg_leads_tables *leads, size_t g,
                                          const uint8_t *data, const uint32_t *list,
                                          bg_element element) {
    const bg_cell_group group = leads->groups[g];
    const uint32_t *cells = leads->cells + g * VECTOR_BYTES / bg_element_width(element);

    /* Most groups of cblock are one piece of memory, and constant offsets need no loads. */
    if (element <= BG_U8 && group.is_one_piece) {
        uint32_t steps[VECTOR_BYTES];
        UNROLL(64)
        for (uint32_t i = 0; i < VECTOR_BYTES; i++)
            steps[i] = i * BG_WINDOW;
        return store_cut_entries(entries, work,
                                 (cell_source){data + cells[0], steps, element, true}, VECTOR_BYTES,
                                 list);
    }

    if (WINDOWS == 1 || group.adjacent)
        return store_cut_entries(entries, work, (cell_source){data, cells, element, true},
                                 group.count, list);
    return store_cut_entries(entries, work, (cell_source){data, cells, element, false}, group.count,
                             list);
}

/* Anchor by anchor. In cblock each window of a cell is in a stream of its own, and the hardware
 * prefetches one anchor's few streams, but not a whole cell's. */
BG_INLINE void summarise_cut_windows(const bg_work *work, uint32_t level, const uint8_t *data,
                                     bg_element element) {
    const bg_leads_tables leads = work->tables->levels[level].leads;
    const size_t anchors = work->plan->levels[level].anchors_per_cell;
    const size_t lanes = VECTOR_BYTES / bg_element_width(element);
    int16_t *entries = work->summary + work->layout->starts[level];

    /* An anchor's list is equally long in every group. */
    size_t earlier = 0, length = 0;
    for (size_t a = 0; a < anchors; a++, earlier += length)
        for (size_t g = 0; g < leads.group_count; g++) {
            const uint32_t *list = leads.lists + leads.groups[g].windows + earlier;
            int16_t *own = entries + (g * anchors + a) * lanes;
            length = (size_t)(store_cut_group(own, work, &leads, g, data, list, element) - list);
        }
}

#endif
