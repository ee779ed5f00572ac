/* Reads the box values of up to BG_LANES anchors as real numbers, one anchor in each lane. */
#ifndef BOXGATE_KERNELS_BOXES_VALUES_TMPL_H
#define BOXGATE_KERNELS_BOXES_VALUES_TMPL_H

#include "kernels/fast/workspace.h"
#include "kernels/isa/vector.h"
#include "kernels/ranking/keys_tmpl.h"

typedef struct {
    const uint8_t *cell;
    const uint32_t *offsets;
} located_row;

/* Must come before any box is read. */
BG_INLINE void find_box_tensors(bg_work *work) {
    for (uint32_t level = 0; level < work->plan->info.level_count; level++)
        work->box_data[level] = work->input->data[work->tables->box_sources[level].tensor];
}

BG_INLINE located_row locate_row(const bg_work *work, const uint32_t *offsets, bg_row row) {
    return (located_row){work->box_data[row.level] + row.cell, offsets + row.first};
}

enum { FETCHED_AT_ONCE = 64 }; /* boxes, if a band has no more */

/* Floats and distributions take many cache lines, so fetching them ahead always pays. */
BG_INLINE bool has_long_boxes(const bg_work *work) {
    return work->tables->float_boxes || work->plan->levels[0].coder.bins > 1;
}

/* In a small band it also pays for four bytes, unless the core is in-order. */
BG_INLINE bool fetching_pays(const bg_work *work) {
    return has_long_boxes(work) || (!IN_ORDER && work->tables->boxes_in_fours);
}

/* Hints that the box values of some candidates will be read soon. It must be inlined: gcc drops a
 * call that only gives hints. */
BG_INLINE void prefetch_boxes(const bg_work *work, const uint64_t *keys, size_t count) {
    const size_t length = work->plan->levels[0].boxes.values;
    const bg_tables *tables = work->tables;
    const unsigned rotation = id_rotation(work);
    for (size_t i = 0; i < count; i++) {
        const bg_anchor *anchor = &tables->anchors[anchor_of_id(id_of_key(keys[i], rotation))];
        const located_row row = locate_row(work, tables->offsets, anchor->rows[BG_BOX_ROW]);
        __builtin_prefetch(row.cell);
        for (size_t n = BG_BLOCK; n < length; n += BG_BLOCK)
            __builtin_prefetch(row.cell + row.offsets[n]);
    }
}

/* Turns BG_LANES structures of four 32-bit fields into a row of lanes for each field. */
BG_INLINE void split_fours(void *fields, const void *structures) {
    static const uint32_t every_fourth[4] = {0, 4 * BG_WINDOW, 8 * BG_WINDOW, 12 * BG_WINDOW};
    for (size_t first = 0; first < BG_LANES; first += FLOATS) {
        vec square[4];
        for (size_t i = 0; i < 4; i++)
            square[i] =
                v_gather((const uint8_t *)structures + (first + i) * BG_WINDOW, every_fourth);

        transpose(square, square, 4);
        for (size_t i = 0; i < 4; i++)
            v_store((float *)fields + i * BG_LANES + first, square[i]);
    }
}

/* The lanes' sources, field by field. */
typedef struct {
    uint32_t element_and_tensor[BG_LANES], sign[BG_LANES];
    int32_t zero[BG_LANES];
    float scale[BG_LANES];
} quantisation;

_Static_assert(sizeof(quantisation) == BG_LANES * sizeof(bg_source), "the fields must match");

BG_INLINE float dequantised(const quantisation *lanes, size_t lane, uint32_t bits) {
    const int32_t quantised = (int32_t)((bits & UINT8_MAX) ^ lanes->sign[lane]);
    return (float)(quantised - lanes->zero[lane]) * lanes->scale[lane];
}

/* Where a row's bytes lie in fours, one load takes four values into the lane of the first. */
BG_INLINE void copy_fours(bg_lanes *restrict values, size_t lane, located_row row, size_t length) {
    UNROLL(4)
    for (size_t n = 0; n < length; n += 4)
        memcpy(&values[n][lane], row.cell + row.offsets[n], 4);
}

BG_INLINE void dequantise_fours(bg_lanes *restrict values, const quantisation *lanes,
                                size_t length) {
    for (size_t n = 0; n < length; n += 4)
        FOR_LANES (lane) {
            const uint32_t four = bg_bits(values[n][lane]);
            values[n][lane] = dequantised(lanes, lane, four);
            values[n + 1][lane] = dequantised(lanes, lane, four >> 8);
            values[n + 2][lane] = dequantised(lanes, lane, four >> 16);
            values[n + 3][lane] = dequantised(lanes, lane, four >> 24);
        }
}

/* Copies a row into a lane: floats as they are, and integers and float16 as their bits. */
BG_INLINE void copy_row(bg_lanes *restrict values, size_t lane, located_row row, size_t length,
                        bg_element element) {
    UNROLL(4)
    for (size_t n = 0; n < length; n++) {
        const uint8_t *at = row.cell + row.offsets[n];
        const uint32_t bits =
            element <= BG_U8 ? *at : bg_element_bits(element == BG_F16 ? BG_B16 : element, at);
        memcpy(&values[n][lane], &bits, sizeof bits);
    }
}

/* Lanes that hold floats have no scale, and stay as they are. */
BG_INLINE void dequantise_rows(bg_lanes *restrict values, const quantisation *lanes,
                               size_t length) {
    for (size_t n = 0; n < length; n++)
        FOR_LANES (lane) {
            const float real = dequantised(lanes, lane, bg_bits(values[n][lane]));
            values[n][lane] = choose(lanes->scale[lane] > 0, real, values[n][lane]);
        }
}

/* Turns float16, whose bits are in the upper halves of their lanes, into floats. */
BG_INLINE void widen_halves(bg_lanes *restrict values, const quantisation *lanes, size_t length) {
    for (size_t n = 0; n < length; n++)
        FOR_LANES (lane) {
            const bool is_half = (lanes->element_and_tensor[lane] & UINT16_MAX) == BG_F16;
            values[n][lane] =
                choose(is_half, bg_half_real(bg_bits(values[n][lane]) >> 16), values[n][lane]);
        }
}

BG_INLINE void read_values_as(const bg_work *work, const uint32_t *anchors, size_t count,
                              size_t length, bool in_fours) {
    bg_lanes *restrict values = work->values;
    const bg_tables *tables = work->tables;
    const bg_anchor *table = tables->anchors;
    const uint32_t *offsets = tables->offsets;
    bg_source sources[BG_LANES];
    clear_spare_lanes(sources, sizeof sources);
    for (size_t lane = 0; lane < count; lane++) {
        const bg_row own = table[anchors[lane]].rows[BG_BOX_ROW];
        const located_row row = locate_row(work, offsets, own);
        memcpy(&sources[lane], &tables->box_sources[own.level], sizeof *sources);
        if (in_fours)
            copy_fours(values, lane, row, length);
        else
            WITH_ELEMENT(sources[lane].element, copy_row(values, lane, row, length, ELEMENT));
    }
    if (!in_fours && tables->float_boxes && !tables->half_boxes)
        return;

    quantisation lanes;
    split_fours(&lanes, sources);
    if (!in_fours && tables->half_boxes)
        widen_halves(values, &lanes, length);
    if (in_fours)
        dequantise_fours(values, &lanes, length);
    else if (!tables->float_boxes)
        dequantise_rows(values, &lanes, length);
}

/* Sets work->values[n][lane] to value n of anchors[lane], for `count` lanes and `length` values. */
BG_INLINE void read_values(const bg_work *work, const uint32_t *anchors, size_t count,
                           size_t length) {
    assert(count <= BG_LANES);
    BG_ASSERT_ROOM(work, values, length);
    if (work->tables->boxes_in_fours)
        read_values_as(work, anchors, count, length, true);
    else
        read_values_as(work, anchors, count, length, false);
}

/* The highest of `length` values in the FLOATS lanes from `first`; unspecified where one is NaN. */
BG_INLINE vec_f32 highest_of(bg_lanes *values, size_t length, size_t first) {
    /* Two chains, from both ends, so that one maximum need not wait for another. */
    vec_f32 up = f_load(values[0] + first), down = f_load(values[length - 1] + first);
    for (size_t n = 1; 2 * n < length; n++) {
        up = f_max(up, f_load(values[n] + first));
        down = f_max(down, f_load(values[length - 1 - n] + first));
    }
    return f_max(up, down);
}

#endif
