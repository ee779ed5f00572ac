/* The boxes of BG_LANES candidates at a time, by the formulas of model/coding.h. */
#ifndef BOXGATE_KERNELS_BOXES_BOXES_TMPL_H
#define BOXGATE_KERNELS_BOXES_BOXES_TMPL_H

#include "kernels/boxes/values_tmpl.h"
#include "kernels/ranking/keys_tmpl.h"

/* bg_mean_bin() for the four sides of the FLOATS boxes from lane `first`, whose sums do not wait
 * for each other. Each mean replaces its side's first bin. */
BG_INLINE void find_mean_bins(bg_lanes *logits, size_t bins, size_t first) {
    float highest[4][FLOATS], total[4][FLOATS], moment[4][FLOATS];
    for (size_t side = 0; side < 4; side++) {
        v_store(highest[side], (vec)highest_of(logits + side * bins, bins, first));
        v_store(total[side], (vec){0});
        v_store(moment[side], (vec){0});
    }

    for (int bin = 0; bin < (int)bins; bin++) {
        UNROLL(4)
        for (size_t side = 0; side < 4; side++) {
            const float *logit = logits[side * bins + bin] + first;
#pragma omp simd
            for (size_t i = 0; i < FLOATS; i++) {
                const float weight = bg_exp_bounded(logit[i] - highest[side][i]);
                total[side][i] += weight;
                moment[side][i] += weight * (float)bin;
            }
        }
    }

    for (size_t side = 0; side < 4; side++)
        v_store(logits[side * bins] + first, (vec)(f_load(moment[side]) / f_load(total[side])));
}

/* The lanes' priors, as y, x, h and w. */
typedef struct {
    bg_lanes centre[2], size[2];
    bg_lanes cell[2]; /* where bg_shifts_within_cell() */
} prior_lanes;

BG_INLINE void read_priors(const bg_work *work, const uint32_t *anchors, size_t count,
                           prior_lanes *lanes) {
    const bg_anchor *table = work->tables->anchors;
    bg_prior priors[BG_LANES];
    clear_spare_lanes(priors, sizeof priors);
    for (size_t lane = 0; lane < count; lane++) {
        assert(anchors[lane] < work->plan->info.anchors);
        priors[lane] = table[anchors[lane]].prior;
    }

    split_fours(lanes, priors);
    if (!bg_shifts_within_cell(work->plan->levels[0].coder.coding))
        return;

    clear_spare_lanes(lanes->cell, sizeof lanes->cell);
    for (size_t lane = 0; lane < count; lane++) {
        const uint32_t level = table[anchors[lane]].rows[BG_BOX_ROW].level;
        for (size_t k = 0; k < 2; k++)
            lanes->cell[k][lane] = work->plan->levels[level].coder.scales[k];
    }
}

BG_INLINE uint32_t four_bytes(located_row row, bool together) {
    uint32_t four;
    if (together)
        memcpy(&four, row.cell, sizeof four);
    else
        four = row.cell[0] | (uint32_t)row.cell[row.offsets[1]] << 8 |
               (uint32_t)row.cell[row.offsets[2]] << 16 | (uint32_t)row.cell[row.offsets[3]] << 24;
    return four;
}

/* read_priors() and read_values() in one pass, where a box is four bytes. Every
 * store is as wide as the load that follows it, which therefore need not wait. */
BG_INLINE void read_byte_boxes_as(const bg_work *work, const uint64_t *keys, size_t count,
                                  prior_lanes *restrict lanes, bool together) {
    typedef uint32_t fields __attribute__((vector_size(sizeof(bg_source))));
    const bg_tables *tables = work->tables;
    const bg_anchor *table = tables->anchors;
    const unsigned rotation = id_rotation(work);
    bg_prior priors[BG_LANES];
    fields sources[BG_LANES];
    clear_spare_lanes(priors, sizeof priors);
    clear_spare_lanes(sources, sizeof sources);
    for (size_t lane = 0; lane < count; lane++) {
        const bg_anchor *anchor = &table[anchor_of_id(id_of_key(keys[lane], rotation))];
        const bg_row row = anchor->rows[BG_BOX_ROW];
        fields own;
        memcpy(&own, &tables->box_sources[row.level], sizeof own);
        own[0] = four_bytes(locate_row(work, tables->offsets, row), together);
        sources[lane] = own;
        priors[lane] = anchor->prior;
    }

    split_fours(lanes, priors);
    quantisation split;
    split_fours(&split, sources);
    bg_lanes *restrict values = work->values;
    FOR_LANES (lane) {
        const uint32_t four = split.element_and_tensor[lane];
        values[0][lane] = dequantised(&split, lane, four);
        values[1][lane] = dequantised(&split, lane, four >> 8);
        values[2][lane] = dequantised(&split, lane, four >> 16);
        values[3][lane] = dequantised(&split, lane, four >> 24);
    }
}

OWN_REGISTERS void read_byte_boxes(const bg_work *work, const uint64_t *keys, size_t count,
                                   prior_lanes *restrict lanes) {
    if (work->tables->boxes_in_fours)
        read_byte_boxes_as(work, keys, count, lanes, true);
    else
        read_byte_boxes_as(work, keys, count, lanes, false);
}

/* bg_span_of() with the coder's numbers as plain arguments, which vector code needs. A NaN value
 * leaves the span no length, so that its box is dropped. */
BG_INLINE void store_span(float *low, float *high, float first, float second, float first_scale,
                          float second_scale, float max_log_growth, float centre, float size,
                          bg_coding coding) {
    const bg_box_coder coder = {.coding = coding,
                                .scales = {first_scale, 0, second_scale},
                                .max_log_growth = max_log_growth};
    const bg_span span = bg_span_of(&coder, 0, first, second, centre, size);
    *low = span.low;
    *high = choose((first == first) & (second == second), span.high, span.low);
}

/* Axis k of each lane's box. */
BG_INLINE void decode_axis_as(const bg_work *work, int k, const prior_lanes *priors,
                              float *restrict low, float *restrict high, bg_coding coding) {
    const bg_box_coder *coder = &work->plan->levels[0].coder;
    const float *first = work->values[(size_t)coder->place_of[k] * coder->bins];
    const float *second = work->values[(size_t)coder->place_of[k + 2] * coder->bins];
    const float first_scale = coder->scales[k], second_scale = coder->scales[k + 2];
    const float max_log_growth = coder->max_log_growth;

    FOR_LANES (lane) {
        const float scale = bg_shifts_within_cell(coding) ? priors->cell[k][lane] : first_scale;
        store_span(low + lane, high + lane, first[lane], second[lane], scale, second_scale,
                   max_log_growth, priors->centre[k][lane], priors->size[k][lane], coding);
    }
}

/* bg_clip_unit() in each lane. */
BG_INLINE void clip_lanes(float *corners) {
    for (size_t i = 0; i < BG_LANES; i += FLOATS)
        v_store(corners + i, (vec)f_min(f_max(f_load(corners + i), f_splat(0)), f_splat(1)));
}

BG_INLINE void decode_axis(const bg_work *work, int k, const prior_lanes *priors, float *low,
                           float *high) {
    switch (work->plan->levels[0].coder.coding) {
    case BG_CODING_SIGMOID_OFFSETS:
        decode_axis_as(work, k, priors, low, high, BG_CODING_SIGMOID_OFFSETS);
        break;
    case BG_CODING_DISTANCES:
        decode_axis_as(work, k, priors, low, high, BG_CODING_DISTANCES);
        break;
    case BG_CODING_DECODED:
        decode_axis_as(work, k, priors, low, high, BG_CODING_DECODED);
        break;
    case BG_CODING_DECODED_CORNERS:
        decode_axis_as(work, k, priors, low, high, BG_CODING_DECODED_CORNERS);
        break;
    case BG_CODING_BOUNDED_OFFSETS:
        decode_axis_as(work, k, priors, low, high, BG_CODING_BOUNDED_OFFSETS);
        break;
    case BG_CODING_DARKNET:
        decode_axis_as(work, k, priors, low, high, BG_CODING_DARKNET);
        break;
    default:
        decode_axis_as(work, k, priors, low, high, BG_CODING_OFFSETS);
    }

    if (work->plan->config.clip == BG_CLIP_BEFORE_NMS) {
        clip_lanes(low);
        clip_lanes(high);
    }
}

/* Decodes the boxes of 1 to BG_LANES candidates, into the slots from `slot`. The other lanes get
 * BG_NO_BOX. */
static void decode_boxes(const bg_work *work, const uint64_t *keys, size_t count,
                         bg_box_fields *restrict boxes, size_t slot) {
    const unsigned rotation = id_rotation(work);
    const uint32_t class_mask = work->plan->config.nms == BG_NMS_PER_CLASS ? UINT32_MAX : 0;
    uint32_t anchors[BG_LANES];
    FOR_LANES (lane) {
        const uint32_t id = id_of_key(keys[lane], rotation);
        anchors[lane] = anchor_of_id(id);
        boxes->group[slot + lane] =
            (int32_t)(class_of_id(id) & class_mask) | -((int)lane >= (int)count);
    }

    prior_lanes priors;
    const size_t bins = work->plan->levels[0].coder.bins;
    if (bins == 1 && work->tables->byte_boxes &&
        !bg_shifts_within_cell(work->plan->levels[0].coder.coding)) {
        read_byte_boxes(work, keys, count, &priors);
    } else if (bins == 1) {
        read_priors(work, anchors, count, &priors);
        read_values(work, anchors, count, 4);
    } else {
        read_priors(work, anchors, count, &priors);
        read_values(work, anchors, count, 4 * bins);
        for (size_t first = 0; first < count; first += FLOATS)
            find_mean_bins(work->values, bins, first);
    }

    decode_axis(work, 0, &priors, boxes->ymin + slot, boxes->ymax + slot);
    decode_axis(work, 1, &priors, boxes->xmin + slot, boxes->xmax + slot);

    FOR_LANES (lane) {
        const float height = boxes->ymax[slot + lane] - boxes->ymin[slot + lane];
        const float width = boxes->xmax[slot + lane] - boxes->xmin[slot + lane];
        boxes->area[slot + lane] = height * width;
        boxes->group[slot + lane] |= ((height > 0) & (width > 0)) - 1;
    }
}

#endif
