/* Finds the leads of a group of cells together, one cell in each lane.
 *
 * That needs planes: a vector for each channel, as chw has them. Other layouts keep a cell's
 * channels in windows, so these are transposed. To save most of that work, windows with the same
 * pattern (the same anchor in each lane) are first folded into one by their maximum. */
#ifndef BOXGATE_KERNELS_SELECTION_BY_ANCHORS_PLANES_TMPL_H
#define BOXGATE_KERNELS_SELECTION_BY_ANCHORS_PLANES_TMPL_H

#include "kernels/selection/by_anchors/leads_tmpl.h"

/* A group's cells, and how its vectors are loaded. */
typedef struct {
    const uint8_t *data;
    const uint32_t *cells;
    bg_element element;
    bool adjacent;
} cell_source;

/* One vector of windows as stored, or the two halves of split bf16's blocks. */
typedef struct {
    vec first, second;
} window_pair;

/* The window at `offset` of each cell of vector number `index`. Both vectors are the same, unless
 * the offset lists both halves of a block. */
BG_INLINE window_pair load_stored(cell_source from, uint32_t offset, size_t index) {
    const uint32_t *cells = from.cells + index * WINDOWS;

    /* Cells that lie apart, and split ones, outrun the hardware's prefetching. */
    for (size_t i = 0; !from.adjacent && offset % BG_ALIGNMENT < BG_WINDOW && i < WINDOWS; i++)
        prefetch(from.data + offset + cells[i], PREFETCHED_BYTES / 2);

    if (from.element != BG_B16_SPLIT) {
        const uint8_t *at = from.data + offset;
        const vec stored = from.adjacent ? v_load(at + cells[0]) : v_gather(at, cells);
        return (window_pair){stored, stored};
    }

    const uint8_t *at = from.data + offset - offset % BG_BLOCK;
    vec low, high;
    if (from.adjacent) {
        for (size_t i = 0; i < (size_t)2 * VECTOR_BYTES; i += BG_ALIGNMENT)
            prefetch(at + cells[0], PREFETCHED_BYTES / 8 + i);
        const vec stored[2] = {v_load(at + cells[0]), v_load(at + cells[0] + VECTOR_BYTES)};
        low = v_every_other(stored[0], stored[1], false);
        high = v_every_other(stored[0], stored[1], true);
    } else {
        low = v_gather(at, cells);
        high = v_gather(at + BG_BLOCK, cells);
    }

    const vec first = v_zip(low, high, 1, false), second = v_zip(low, high, 1, true);
    if (offset % BG_BLOCK == BG_BOTH_HALVES)
        return (window_pair){first, second};
    return offset % BG_BLOCK == 0 ? (window_pair){first, first} : (window_pair){second, second};
}

/* The same as ranks, and of two halves the higher. */
BG_INLINE vec load_windows(cell_source from, uint32_t offset, size_t index) {
    const window_pair stored = load_stored(from, offset, index);
    const vec first = in_order(stored.first, from.element);
    if (from.element == BG_B16_SPLIT && offset % BG_BLOCK == BG_BOTH_HALVES)
        return v_max(first, in_order(stored.second, from.element), 2);
    return first;
}

/* Folds a pattern's list of windows, in `count` vectors. */
BG_INLINE void fold_windows(vec *folded, size_t count, cell_source from, const uint32_t *list) {
    vec highest[8];
    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        highest[i] = load_windows(from, list[1], i);

    for (size_t n = 2; n <= list[0]; n++) {
        UNROLL(8)
        for (size_t i = 0; i < count; i++)
            highest[i] =
                v_max(highest[i], load_windows(from, list[n], i), bg_element_width(from.element));
    }

    UNROLL(8)
    for (size_t i = 0; i < count; i++)
        folded[i] = highest[i];
}

/* The maximum of the planes that transposing a square would give. */
BG_INLINE vec highest_plane(const vec *square, unsigned width) {
    if (width > 1)
        return v_merge(square, width);

    /* Merging leaves two bytes for each vector, either of which may be the higher. */
    vec even = v_merge(square, 1), odd = v_merge(square + 8, 1);
    part_in_windows(&even, &odd, 1);
    return v_max(even, odd, 1);
}

/* Leaves group number `g` in work->planes, which has a square of vectors for each pattern. */
BG_INLINE void make_planes(const bg_work *work, const bg_leads_tables *leads, size_t g,
                           const uint8_t *data, bg_element element, bool adjacent) {
    const size_t side = BG_WINDOW / bg_element_width(element), patterns = leads->patterns;
    const bg_cell_group group = leads->groups[g];
    vec *planes = (vec *)work->planes;
    BG_ASSERT_ROOM(work, planes, patterns * side * VECTOR_BYTES);

    /* So few vectors at a time that their cells' offsets can stay in registers. */
    const size_t count = BG_MIN(adjacent ? 8 : 8 / WINDOWS, side);
    for (size_t done = 0; done * WINDOWS < group.count; done += count) {
        uint32_t cells[8 * WINDOWS];
        UNROLL(32)
        for (size_t i = 0; i < count * WINDOWS; i++)
            cells[i] = leads->cells[(g * side + done) * WINDOWS + i];

        const uint32_t *list = leads->lists + group.windows;
        const cell_source from = {data, cells, element, adjacent};
        for (size_t p = 0; p < patterns; p++, list += 1 + list[0])
            fold_windows(planes + p * side + done, count, from, list);
    }

    for (size_t p = 0; p < patterns; p++, planes += side)
        if (leads->is_uniform[p])
            *planes = highest_plane(planes, bg_element_width(element));
        else
            transpose(planes, planes, bg_element_width(element));
}

enum { GROUPS_AT_ONCE = 4 };

/* The planes of some groups of cells: a tensor's own, or those that make_planes() has left. */
typedef struct {
    const uint8_t *groups[GROUPS_AT_ONCE];
    size_t count;
    bg_element element;
    bool as_stored;
} plane_source;

BG_INLINE vec load_plane(const plane_source *from, size_t g, uint32_t offset) {
    const uint8_t *at = from->groups[g] + offset;
    if (!from->as_stored)
        return v_load(at);

    /* The planes are more streams than the hardware follows. */
    if (g * VECTOR_BYTES % BG_ALIGNMENT == 0)
        prefetch(at, (size_t)2 * BG_ALIGNMENT);
    return in_order(v_load(at), from->element);
}

/* Stores one anchor's entries from the planes in its `list`. Each group's are `step` further on. */
BG_INLINE void store_entries(int16_t *entries, size_t step, const plane_source *from,
                             const uint32_t *list, bool as_leads) {
    const bg_element element = from->element;
    const unsigned width = bg_element_width(element);
    const uint32_t *up = list + 2, *down = list + list[0];

    /* Two chains, from both ends, so that one maximum need not wait for another. */
    vec one[GROUPS_AT_ONCE], other[GROUPS_AT_ONCE];
    UNROLL(4)
    for (size_t g = 0; g < from->count; g++) {
        one[g] = load_plane(from, g, *up);
        other[g] = load_plane(from, g, *down);
    }
    while (++up <= --down) {
        UNROLL(4)
        for (size_t g = 0; g < from->count; g++) {
            one[g] = v_max(one[g], load_plane(from, g, *up), width);
            other[g] = v_max(other[g], load_plane(from, g, *down), width);
        }
    }

    UNROLL(4)
    for (size_t g = 0; g < from->count; g++) {
        /* A logit is its own lead over zero. */
        const vec background = as_leads ? load_plane(from, g, list[1]) : (vec){0};
        store_leads(entries + g * step, in_order(v_max(one[g], other[g], width), element),
                    in_order(background, element), element);
    }
}

/* Anchor by anchor, so that a cache line which two groups share is still there for the second. */
BG_INLINE void summarise_planes(const bg_work *work, uint32_t level, const uint8_t *data,
                                bg_element element) {
    const bg_leads_tables leads = work->tables->levels[level].leads;
    const size_t lanes = VECTOR_BYTES / bg_element_width(element);
    const size_t anchors = work->plan->levels[level].anchors_per_cell, step = anchors * lanes;
    const bool as_leads = bg_has_leads(work->plan);
    int16_t *entries = work->summary + work->layout->starts[level];

    const uint32_t *list = leads.lists;
    for (size_t a = 0; a < anchors; a++, entries += lanes, list += 1 + list[0]) {
        size_t g = 0;
        for (; g + GROUPS_AT_ONCE <= leads.group_count; g += GROUPS_AT_ONCE) {
            plane_source several = {{NULL}, GROUPS_AT_ONCE, element, true};
            for (size_t i = 0; i < GROUPS_AT_ONCE; i++)
                several.groups[i] = data + leads.cells[(g + i) * lanes];
            store_entries(entries + g * step, step, &several, list, as_leads);
        }
        for (; g < leads.group_count; g++) {
            const plane_source one = {{data + leads.cells[g * lanes]}, 1, element, true};
            store_entries(entries + g * step, step, &one, list, as_leads);
        }
    }
}

BG_INLINE void summarise_windows(const bg_work *work, uint32_t level, const uint8_t *data,
                                 bg_element element) {
    const bg_leads_tables leads = work->tables->levels[level].leads;
    const size_t lanes = VECTOR_BYTES / bg_element_width(element);
    const size_t anchors = work->plan->levels[level].anchors_per_cell;
    const bool as_leads = bg_has_leads(work->plan);
    int16_t *entries = work->summary + work->layout->starts[level];

    for (size_t g = 0; g < leads.group_count; g++) {
        if (WINDOWS == 1 || leads.groups[g].adjacent)
            make_planes(work, &leads, g, data, element, true);
        else
            make_planes(work, &leads, g, data, element, false);

        const plane_source made = {{work->planes}, 1, element, false};
        const uint32_t *list = leads.lists;
        for (size_t a = 0; a < anchors; a++, entries += lanes, list += 1 + list[0])
            store_entries(entries, 0, &made, list, as_leads);
    }
}

#endif
