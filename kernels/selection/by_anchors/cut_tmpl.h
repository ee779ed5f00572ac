/* Finds leads where an anchor's classes fill a run or more. Transposing would not pay there,
 * so a window that anchors share is cut by a mask for each of them. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CUT_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_CUT_TMPL_H

#include "kernels/selection/by_anchors/planes_tmpl.h"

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
    vec most[8], least[8];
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

/* The end of an anchor's lists of whole and cut windows. */
BG_INLINE const uint32_t *after_windows(const uint32_t *list) {
    const uint32_t *cut_count = list + 1 + list[0];
    return (const uint32_t *)((const bg_cut_window *)(cut_count + 1) + *cut_count);
}

/* Folds those windows, in `count` vectors. */
BG_INLINE void fold_cut_windows(vec *folded, size_t count, cell_source from, const uint32_t *list) {
    static const uint32_t in_each_window[4] = {0};
    const unsigned width = bg_element_width(from.element);
    vec highest[8];
    const uint32_t *end = list + 1 + list[0];
    if (width == 1)
        fold_whole_bytes(highest, count, from, list + 1, end);
    else
        fold_whole_floats(highest, count, from, list + 1, end);

    const bg_cut_window *last = (const bg_cut_window *)after_windows(list);
    for (const bg_cut_window *cut = (const bg_cut_window *)(end + 1); cut < last; cut++) {
        const vec mask = v_gather(cut->mask, in_each_window);
        UNROLL(8)
        for (size_t i = 0; i < count; i++)
            highest[i] =
                v_max(highest[i], cut_by(mask, load_windows(from, cut->offset, i), width), width);
    }

    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        folded[i] = highest[i];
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

/* Stores an anchor's entries from its folded `square`. Any background is listed at `list`, and what
 * follows it is returned. */
BG_INLINE const uint32_t *store_cut_leads(int16_t *entries, const bg_work *work, const vec *square,
                                          cell_source from, const uint32_t *list) {
    const vec best = highest_plane(square, bg_element_width(from.element));
    const bool as_leads = bg_has_leads(work->plan);
    const vec background = as_leads ? one_plane(from, list[0], list[1]) : (vec){0};
    store_leads(entries, in_order(best, from.element), in_order(background, from.element),
                from.element);
    return as_leads ? list + 2 : list;
}

/* Stores all anchors' entries for group number `g`, reading a few cells whole before the next. */
BG_INLINE void store_cut_cells(int16_t *entries, const bg_work *work, const bg_leads_tables *leads,
                               size_t g, cell_source from) {
    /* So few vectors at a time that their cells' offsets can stay in registers. */
    const size_t count = from.adjacent ? 8 : 8 / WINDOWS, anchors = leads->patterns;
    const size_t background_words = bg_has_leads(work->plan) ? 2 : 0;
    const bg_cell_group group = leads->groups[g];
    vec *squares = (vec *)work->planes;
    BG_ASSERT_ROOM(work, planes, anchors * BG_WINDOW * VECTOR_BYTES);

    for (size_t done = 0; done * WINDOWS < group.count; done += count) {
        uint32_t cells[8 * WINDOWS];
        UNROLL(32)
        for (size_t i = 0; i < count * WINDOWS; i++)
            cells[i] = from.cells[done * WINDOWS + i];

        const cell_source some = {from.data, cells, from.element, from.adjacent};
        const uint32_t *list = leads->lists + group.windows;
        for (size_t a = 0; a < anchors; a++, list = after_windows(list) + background_words)
            fold_cut_windows(squares + a * BG_WINDOW + done, count, some, list);
    }

    const uint32_t *list = leads->lists + group.windows;
    for (size_t a = 0; a < anchors; a++)
        list = store_cut_leads(entries + a * VECTOR_BYTES, work, squares + a * BG_WINDOW, from,
                               after_windows(list));
}

/* For bytes whose cells lie together, in hwc or in small tiles. */
BG_INLINE void summarise_cut_cells(const bg_work *work, uint32_t level, const uint8_t *data,
                                   bg_element element) {
    const bg_leads_tables leads = work->tables->levels[level].leads;
    int16_t *entries = work->summary + work->layout->starts[level];

    for (size_t g = 0; g < leads.group_count;
         g++, entries += (size_t)leads.patterns * VECTOR_BYTES) {
        const uint32_t *cells = leads.cells + g * VECTOR_BYTES;
        if (WINDOWS == 1 || leads.groups[g].adjacent)
            store_cut_cells(entries, work, &leads, g, (cell_source){data, cells, element, true});
        else
            store_cut_cells(entries, work, &leads, g, (cell_source){data, cells, element, false});
    }
}

/* Stores one anchor's entries for a group of `cell_count` cells. Returns the end of its list. */
BG_INLINE const uint32_t *store_cut_anchor(int16_t *entries, const bg_work *work, cell_source from,
                                           size_t cell_count, const uint32_t *list) {
    /* With more vectors at a time, a cold frame is read more slowly. */
    const size_t count = from.adjacent ? 4 : BG_MIN(4, 8 / WINDOWS);
    vec *square = (vec *)work->planes;
    BG_ASSERT_ROOM(work, planes, (size_t)BG_WINDOW * VECTOR_BYTES);

    UNROLL(4)
    for (size_t done = 0; done * WINDOWS < cell_count; done += count) {
        const cell_source some = {from.data, from.cells + done * WINDOWS, from.element,
                                  from.adjacent};
        fold_cut_windows(square + done, count, some, list);
    }
    return store_cut_leads(entries, work, square, from, after_windows(list));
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
        return store_cut_anchor(entries, work, (cell_source){data + cells[0], steps, element, true},
                                VECTOR_BYTES, list);
    }

    if (WINDOWS == 1 || group.adjacent)
        return store_cut_anchor(entries, work, (cell_source){data, cells, element, true},
                                group.count, list);
    return store_cut_anchor(entries, work, (cell_source){data, cells, element, false}, group.count,
                            list);
}

/* Asks for the first lines of an anchor's planes, which the hardware cannot foresee. */
BG_INLINE void start_streams(const uint8_t *data, const uint32_t *list) {
    for (size_t n = 1; n <= list[0]; n++) {
        prefetch(data + list[n], 0);
        prefetch(data + list[n], BG_ALIGNMENT);
    }
}

/* In long planes each window of a cell is in a stream of its own. The hardware prefetches one
 * anchor's few streams but not a whole cell's, so all cells are read for each anchor in turn. */
BG_INLINE void summarise_cut_planes(const bg_work *work, uint32_t level, const uint8_t *data,
                                    bg_element element) {
    const bg_leads_tables leads = work->tables->levels[level].leads;
    const size_t anchors = leads.patterns, lanes = VECTOR_BYTES / bg_element_width(element);
    int16_t *entries = work->summary + work->layout->starts[level];

    /* An anchor's list is equally long in every group. */
    size_t earlier = 0, length = 0;
    for (size_t a = 0; a < anchors; a++, earlier += length)
        for (size_t g = 0; g < leads.group_count; g++) {
            const uint32_t *list = leads.lists + leads.groups[g].windows + earlier;
            int16_t *own = entries + (g * anchors + a) * lanes;
            length = (size_t)(store_cut_group(own, work, &leads, g, data, list, element) - list);
            if (g > 0 && g + 2 == leads.group_count && a + 1 < anchors)
                start_streams(data, leads.lists + leads.groups[0].windows + earlier + length);
        }
}

#endif
