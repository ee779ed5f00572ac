/* Summarises a softmax model. A score there depends on the anchor's other classes, so no limit on
 * logits will do; but it is at most the sigmoid of the class's lead over the background.
 *
 * The leads of a group of cells are found together, one cell in each lane. That needs planes: a
 * vector for each channel, as chw has them. Other layouts keep a cell's channels in windows, so
 * these are transposed. To save most of that work, windows with the same pattern (the same anchor
 * in each lane) are first folded into one by their maximum. */
#ifndef BOXGATE_KERNELS_SELECTION_LEADS_H
#define BOXGATE_KERNELS_SELECTION_LEADS_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"

enum { FOLDED_AT_ONCE = 4 }; /* vectors, whose cells' offsets then stay in registers */

/* Stored elements as signed integers in the order of their values. A NaN may come out anywhere,
 * since it drops its anchor. */
BG_INLINE vec in_order(vec stored, bg_element element) {
    if (element <= BG_U8)
        return element == BG_I8 ? stored : stored ^ INT8_MIN;
    if (element == BG_F32)
        return stored ^ (vec)((vec_u32)((vec_i32)stored >> 31) >> 1);
    return stored ^ (vec)((vec_u16)((vec_i16)stored >> 15) >> 1);
}

/* The window at `offset` in each of the cells at cells[0], cells[step], and so on. */
BG_INLINE vec load_windows(const uint8_t *data, uint32_t offset, const uint32_t *cells, size_t step,
                           bg_element element) {
    if (element != BG_B16_SPLIT)
        return in_order(v_gather(data + offset, cells, step), element);

    const uint8_t *block = data + offset - offset % BG_BLOCK;
    const vec low = v_gather(block, cells, step), high = v_gather(block + BG_BLOCK, cells, step);
    return in_order(offset % BG_BLOCK ? v_zip(low, high, 1, true) : v_zip(low, high, 1, false),
                    element);
}

/* Transposes each window's square of lanes. Every round moves one bit of a lane's number into its
 * vector's number. */
BG_INLINE void transpose(vec *square, unsigned width) {
    const size_t side = BG_WINDOW / width;
#pragma GCC unroll 4
    for (size_t done = 1; done < side; done *= 2) {
        vec zipped[BG_WINDOW];
#pragma GCC unroll 16
        for (size_t i = 0; i < side; i++)
            zipped[i] = v_zip(square[i / 2], square[i / 2 + side / 2], width, i % 2);
#pragma GCC unroll 16
        for (size_t i = 0; i < side; i++)
            square[i] = zipped[i];
    }
}

/* Folds one pattern's list of windows in a group of cells, and stores the result as planes. */
BG_INLINE void make_planes(vec *planes, const uint8_t *data, const uint32_t *cells,
                           const uint32_t *list, bg_element element) {
    const unsigned width = bg_element_width(element);
    const size_t side = BG_WINDOW / width;
    vec square[BG_WINDOW];

    for (size_t first = 0; first < side; first += FOLDED_AT_ONCE) {
        vec highest[FOLDED_AT_ONCE];
        for (size_t i = 0; i < FOLDED_AT_ONCE; i++)
            highest[i] = load_windows(data, list[1], cells + first + i, side, element);

        for (size_t n = 2; n <= list[0]; n++)
            for (size_t i = 0; i < FOLDED_AT_ONCE; i++)
                highest[i] =
                    v_max(highest[i], load_windows(data, list[n], cells + first + i, side, element),
                          width);

        for (size_t i = 0; i < FOLDED_AT_ONCE; i++)
            square[first + i] = highest[i];
    }

    transpose(square, width);
#pragma GCC unroll 16
    for (size_t i = 0; i < side; i++)
        planes[i] = square[i];
}

BG_INLINE float real_in_lane(vec ordered, size_t lane, unsigned width) {
    if (width == 4)
        return bg_float((uint32_t)bg_ordered(((vec_u32)ordered)[lane]));
    return bg_float((uint32_t)bg_ordered((uint32_t)((vec_u16)ordered)[lane] << 16) & 0xffff0000);
}

/* Stores a whole vector's leads: for integers in steps, and for floats as their upper 16 bits. */
BG_INLINE void store_leads(int16_t *restrict entries, vec best, vec background, unsigned width) {
#pragma omp simd
    for (size_t lane = 0; lane < VECTOR_BYTES / width; lane++) {
        if (width == 1) {
            entries[lane] = (int16_t)(best[lane] - background[lane]);
        } else {
            const float lead =
                real_in_lane(best, lane, width) - real_in_lane(background, lane, width);
            entries[lane] = (int16_t)(bg_ordered(bg_bits(lead)) >> 16);
        }
    }
}

BG_INLINE vec load_plane(const uint8_t *at, bg_element element, bool as_stored) {
    return as_stored ? in_order(v_load(at), element) : v_load(at);
}

/* Stores the leads of the anchor whose planes are in `list`. */
BG_INLINE void find_leads(int16_t *entries, const uint8_t *planes, const uint32_t *list,
                          bg_element element, bool as_stored) {
    const unsigned width = bg_element_width(element);
    const size_t last = list[0];

    /* Two chains, from both ends, so that one maximum need not wait for another. */
    vec up = load_plane(planes + list[2], element, as_stored);
    vec down = load_plane(planes + list[last], element, as_stored);
    for (size_t n = 3, m = last - 1; n <= m; n++, m--) {
        up = v_max(up, load_plane(planes + list[n], element, as_stored), width);
        down = v_max(down, load_plane(planes + list[m], element, as_stored), width);
    }

    store_leads(entries, v_max(up, down, width), load_plane(planes + list[1], element, as_stored),
                width);
}

BG_INLINE void summarise_leads_as(const bg_work *work, uint32_t level, bg_element element) {
    const bg_lead_tables *leads = &work->tables->levels[level].leads;
    const uint8_t *data = work->class_data[level];
    const size_t side = BG_WINDOW / bg_element_width(element);
    int16_t *entries = work->summary + work->tables->levels[level].first_entry;
    BG_ASSERT_ROOM(work, planes, leads->patterns * side * VECTOR_BYTES);

    for (size_t g = 0; g < leads->group_count; g++) {
        const bg_cell_group *group = &leads->groups[g];
        const uint32_t *cells = leads->cells + g * side * WINDOWS;
        const uint32_t *list = leads->lists + group->windows;
        for (size_t p = 0; p < leads->patterns; p++, list += 1 + list[0])
            make_planes((vec *)work->planes + p * side, data, cells, list, element);

        list = leads->lists;
        for (size_t a = 0; a < work->plan->levels[level].anchors_per_cell; a++) {
            BG_ASSERT_ROOM(work, summary, entries - work->summary + side * WINDOWS);
            if (leads->patterns > 0)
                find_leads(entries, work->planes, list, element, false);
            else if (element != BG_B16_SPLIT)
                find_leads(entries, data + cells[0], list, element, true);
            entries += group->count;
            list += 1 + list[0];
        }
    }
}

static void summarise_leads(const bg_work *work, uint32_t level) {
    const bg_level_tables *tables = &work->tables->levels[level];
    if (work->plan->config.background != BG_NO_BACKGROUND) {
        WITH_ELEMENT(tables->sources[BG_CLASS_ROW].element,
                     summarise_leads_as(work, level, ELEMENT))
        return;
    }

    /* With nothing to lead, every anchor must be scored. */
    for (size_t i = 0; i < tables->entries; i++)
        work->summary[tables->first_entry + i] = INT16_MAX;
}

#endif
