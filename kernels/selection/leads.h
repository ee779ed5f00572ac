/* Summarises a softmax model. A score there depends on the anchor's other classes, so no limit on
 * logits will do; but it is at most the sigmoid of the class's lead over the background.
 *
 * The leads of a group of cells are found together, one cell in each lane. That needs planes: a
 * vector for each channel, as chw has them. Other layouts keep a cell's channels in windows, so
 * these are transposed. To save most of that work, windows with the same pattern (the same anchor
 * in each lane) are first folded into one by their maximum. Two classes are simpler: see
 * summarise_pairs(). */
#ifndef BOXGATE_KERNELS_SELECTION_LEADS_H
#define BOXGATE_KERNELS_SELECTION_LEADS_H

#include "kernels/fast/workspace.h"
#include "kernels/selection/fold.h"

/* Stored elements as signed integers in the order of their values, and back again. A NaN may come
 * out anywhere, since it drops its anchor. */
BG_INLINE vec in_order(vec stored, bg_element element) {
    if (element <= BG_U8)
        return element == BG_I8 ? stored : stored ^ INT8_MIN;
    if (element == BG_F32)
        return stored ^ (vec)((vec_u32)((vec_i32)stored >> 31) >> 1);
    return stored ^ (vec)((vec_u16)((vec_i16)stored >> 15) >> 1);
}

/* The window at `offset` in each cell of vector number `index` of a group. */
BG_INLINE vec load_windows(const uint8_t *data, uint32_t offset, const uint32_t *cells,
                           size_t index, bg_element element, bool adjacent) {
    if (element != BG_B16_SPLIT) {
        const uint8_t *at = data + offset;
        return in_order(adjacent ? v_load(at + cells[0] + index * VECTOR_BYTES)
                                 : v_gather(at, cells + index * WINDOWS),
                        element);
    }

    const uint8_t *at = data + offset - offset % BG_BLOCK;
    vec low, high;
    if (adjacent) {
        at += cells[0] + 2 * index * VECTOR_BYTES;
        low = v_every_other(v_load(at), v_load(at + VECTOR_BYTES), false);
        high = v_every_other(v_load(at), v_load(at + VECTOR_BYTES), true);
    } else {
        low = v_gather(at, cells + index * WINDOWS);
        high = v_gather(at + BG_BLOCK, cells + index * WINDOWS);
    }
    return in_order(offset % BG_BLOCK ? v_zip(low, high, 1, true) : v_zip(low, high, 1, false),
                    element);
}

/* Folds a pattern's list of windows, for `count` of a group's vectors from number `first`. */
BG_INLINE void fold_windows(vec *square, size_t first, size_t count, const uint8_t *data,
                            const uint32_t *cells, const uint32_t *list, bg_element element,
                            bool adjacent) {
    vec highest[BG_WINDOW];
    UNROLL(16)
    for (size_t i = 0; i < count; i++)
        highest[i] = load_windows(data, list[1], cells, first + i, element, adjacent);

    for (size_t n = 2; n <= list[0]; n++) {
        UNROLL(16)
        for (size_t i = 0; i < count; i++)
            highest[i] =
                v_max(highest[i], load_windows(data, list[n], cells, first + i, element, adjacent),
                      bg_element_width(element));
    }

    UNROLL(16)
    for (size_t i = 0; i < count; i++)
        square[first + i] = highest[i];
}

/* Folds one pattern in a group of cells, and leaves the result as planes. */
BG_INLINE void make_planes(vec *planes, const uint8_t *data, const bg_cell_group *group,
                           const uint32_t *cells, const uint32_t *list, bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t side = BG_WINDOW / width;

    if (group->adjacent && (element <= BG_U8 || element == BG_B16_SPLIT)) {
        vec square[BG_WINDOW];
        fold_windows(square, 0, side, data, cells, list, element, true);
        transpose(planes, square, width);
        return;
    }

    /* Few vectors at a time, so that their cells' offsets can stay in registers. */
    enum { AT_ONCE = WINDOWS == 4 ? 2 : 4 };
    for (size_t first = 0; first * WINDOWS < group->count; first += AT_ONCE)
        fold_windows(planes, first, AT_ONCE, data, cells, list, element, false);
    transpose(planes, planes, width);
}

/* Of two vectors of floats, given as their bits. */
BG_INLINE vec_u32 difference(vec_u32 a, vec_u32 b) {
    return (vec_u32)((vec_f32)a - (vec_f32)b);
}

/* Stores the leads of a vector of elements: for integers in steps, and for floats as their upper
 * 16 bits. */
BG_INLINE void store_leads(int16_t *restrict entries, vec best, vec background,
                           bg_element element) {
    if (element <= BG_U8) {
        typedef int16_t widened __attribute__((vector_size(2 * VECTOR_BYTES)));
        const widened leads = __builtin_convertvector(in_order(best, element), widened) -
                              __builtin_convertvector(in_order(background, element), widened);
        memcpy(entries, &leads, sizeof leads);
        return;
    }

    const vec_u32 a = (vec_u32)best, b = (vec_u32)background;
    if (element == BG_F32) {
        typedef int16_t narrowed __attribute__((vector_size(VECTOR_BYTES / 2)));
        const narrowed leads = __builtin_convertvector(
            (vec_i32)in_order((vec)difference(a, b), BG_F32) >> 16, narrowed);
        memcpy(entries, &leads, sizeof leads);
        return;
    }

    const vec_u32 even = difference(a << 16, b << 16),
                  odd = difference(a & 0xffff0000, b & 0xffff0000);
    v_store(entries, in_order((vec)((odd & 0xffff0000) | even >> 16), BG_B16));
}

/* Makes sure that entries with no anchor reach no cutoff. */
BG_INLINE void lower_to_ceilings(int16_t *restrict entries, const int16_t *ceilings, size_t count) {
    for (size_t i = 0; i < count; i++)
        entries[i] = (int16_t)BG_MIN(entries[i], ceilings[i]);
}

BG_INLINE vec load_plane(const uint8_t *at, bg_element element, bool as_stored) {
    return as_stored ? in_order(v_load(at), element) : v_load(at);
}

/* Stores the leads of anchor `a` in group `g`, from the planes in `list`. */
BG_INLINE void find_leads(const bg_work *work, uint32_t level, size_t g, size_t a,
                          const uint8_t *planes, const uint32_t *list, bg_element element,
                          bool as_stored) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const unsigned width = bg_element_width(element);
    const size_t lanes = VECTOR_BYTES / width, last = list[0];

    /* Two chains, from both ends, so that one maximum need not wait for another. */
    vec up = load_plane(planes + list[2], element, as_stored);
    vec down = load_plane(planes + list[last], element, as_stored);
    for (size_t n = 3, m = last - 1; n <= m; n++, m--) {
        up = v_max(up, load_plane(planes + list[n], element, as_stored), width);
        down = v_max(down, load_plane(planes + list[m], element, as_stored), width);
    }

    const size_t first =
        tables->first_entry + (g * work->plan->levels[level].anchors_per_cell + a) * lanes;
    BG_ASSERT_ROOM(work, summary, first + lanes);
    int16_t *restrict entries = work->summary + first;
    const vec background = load_plane(planes + list[1], element, as_stored);
    store_leads(entries, in_order(v_max(up, down, width), element), in_order(background, element),
                element);

    if (tables->leads.groups[g].count < lanes)
        lower_to_ceilings(entries, tables->leads.ceilings + g * lanes, lanes);
}

/* Anchor by anchor, so that a cache line which two groups share is still there for the second. */
BG_INLINE void summarise_planes(const bg_work *work, uint32_t level, bg_element element) {
    const bg_lead_tables *leads = &work->tables->levels[level].leads;
    const size_t lanes = VECTOR_BYTES / bg_element_width(element);
    const uint32_t *list = leads->lists;

    for (size_t a = 0; a < work->plan->levels[level].anchors_per_cell; a++, list += 1 + list[0])
        for (size_t g = 0; g < leads->group_count; g++)
            find_leads(work, level, g, a, work->class_data[level] + leads->cells[g * lanes], list,
                       element, true);
}

BG_INLINE void summarise_windows(const bg_work *work, uint32_t level, bg_element element) {
    const bg_lead_tables *leads = &work->tables->levels[level].leads;
    const size_t side = BG_WINDOW / bg_element_width(element);
    BG_ASSERT_ROOM(work, planes, leads->patterns * side * VECTOR_BYTES);

    for (size_t g = 0; g < leads->group_count; g++) {
        const bg_cell_group *group = &leads->groups[g];
        const uint32_t *list = leads->lists + group->windows;
        for (size_t p = 0; p < leads->patterns; p++, list += 1 + list[0])
            make_planes((vec *)work->planes + p * side, work->class_data[level], group,
                        leads->cells + g * side * WINDOWS, list, element);

        list = leads->lists;
        for (size_t a = 0; a < work->plan->levels[level].anchors_per_cell; a++, list += 1 + list[0])
            find_leads(work, level, g, a, work->planes, list, element, false);
    }
}

/* Two classes that lie side by side need no planes: the tensor is one long row of pairs. */
BG_INLINE void summarise_pairs(const bg_work *work, uint32_t level, bg_element element) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const unsigned width = bg_element_width(element);
    const size_t lanes = VECTOR_BYTES / width, count = tables->entries;
    const bool background_first = work->plan->config.background == BG_BACKGROUND_FIRST;
    const uint8_t *data = work->class_data[level];
    int16_t *restrict entries = work->summary + tables->first_entry;
    BG_ASSERT_ROOM(work, summary, tables->first_entry + BG_MAX(count, lanes));

    for (size_t done = 0; done < count; done += lanes) {
        /* The last step starts early, so as to end with the tensor. */
        const size_t first = BG_MIN(done, count - BG_MIN(count, lanes));
        const uint8_t *at = data + first * 2 * width;
        const vec stored[2] = {v_load(at), v_load(at + VECTOR_BYTES)};
        const vec a = elements_in(stored, 0, element);
        const vec b = elements_in(stored, 1, element);

        /* Interleaving often enough parts the even lanes from the odd. */
        vec even = v_every_other(a, b, false), odd = v_every_other(a, b, true);
        for (size_t side = BG_WINDOW / width; side > 1; side /= 2) {
            const vec lower = v_zip(even, odd, width, false);
            odd = v_zip(even, odd, width, true);
            even = lower;
        }
        store_leads(entries + first, background_first ? odd : even, background_first ? even : odd,
                    element);
    }

    lower_to_ceilings(entries, tables->leads.ceilings, count);
}

BG_INLINE void summarise_leads_as(const bg_work *work, uint32_t level, bg_element element) {
    if (work->tables->levels[level].leads.in_pairs)
        summarise_pairs(work, level, element);
    else if (element == BG_B16_SPLIT || work->tables->levels[level].leads.patterns > 0)
        summarise_windows(work, level, element);
    else
        summarise_planes(work, level, element);
}

static void summarise_leads(const bg_work *work, uint32_t level) {
    const bg_level_tables *tables = &work->tables->levels[level];
    if (work->plan->config.background != BG_NO_BACKGROUND) {
        WITH_ELEMENT(tables->sources[BG_CLASS_ROW].element,
                     summarise_leads_as(work, level, ELEMENT));
        return;
    }

    /* With nothing to lead, every anchor must be scored. */
    for (size_t i = 0; i < tables->entries; i++)
        work->summary[tables->first_entry + i] = INT16_MAX;
}

#endif
