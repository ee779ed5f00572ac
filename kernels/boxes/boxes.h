/* The boxes of BG_LANES candidates at a time, by the formulas of model/coding.h. */
#ifndef BOXGATE_KERNELS_BOXES_BOXES_H
#define BOXGATE_KERNELS_BOXES_BOXES_H

#include "kernels/fast/rows.h"
#include "kernels/ranking/keys.h"

/* bg_mean_bin() in each lane. The mean replaces the first bin. */
BG_INLINE void find_mean_bins(bg_lanes *logits, size_t bins) {
    float highest[BG_LANES], total[BG_LANES] = {0}, moment[BG_LANES] = {0};
    find_highest(logits, bins, highest);

    for (int bin = 0; bin < (int)bins; bin++)
        FOR_LANES (lane) {
            const float weight = bg_exp_bounded(logits[bin][lane] - highest[lane]);
            total[lane] += weight;
            moment[lane] += weight * (float)bin;
        }

    FOR_LANES (lane)
        logits[0][lane] = moment[lane] / total[lane];
}

/* One axis of each lane's prior. */
typedef struct {
    float centre[BG_LANES], size[BG_LANES];
    float cell[BG_LANES]; /* for sigmoid offsets, the one coding that differs from level to level */
} prior_axis;

BG_INLINE void read_priors(const bg_work *work, const uint32_t *anchors, size_t count,
                           prior_axis axes[2]) {
    const bg_anchor *table = work->tables->anchors;
    for (size_t lane = 0; lane < count; lane++) {
        const bg_prior *prior = &table[anchors[lane]].prior;
        axes[0].centre[lane] = prior->y;
        axes[1].centre[lane] = prior->x;
        axes[0].size[lane] = prior->h;
        axes[1].size[lane] = prior->w;
    }
    if (work->plan->levels[0].coder.coding != BG_CODING_SIGMOID_OFFSETS)
        return;

    for (size_t lane = 0; lane < count; lane++) {
        const uint32_t level = table[anchors[lane]].rows[BG_BOX_ROW].level;
        axes[0].cell[lane] = work->plan->levels[level].coder.scales[0];
        axes[1].cell[lane] = work->plan->levels[level].coder.scales[1];
    }
}

/* Axis k of each lane's box. A NaN value leaves it no length, so that the box is dropped. */
BG_INLINE void decode_axis_as(const bg_work *work, int k, const prior_axis *prior,
                              float *restrict low, float *restrict high, bg_coding coding) {
    const bg_box_coder *coder = &work->plan->levels[0].coder;
    const float *first = work->values[(size_t)coder->place_of[k] * coder->bins];
    const float *second = work->values[(size_t)coder->place_of[k + 2] * coder->bins];
    const float first_scale = coder->scales[k], second_scale = coder->scales[k + 2];
    const float max_log_growth = coder->max_log_growth;

    FOR_LANES (lane) {
        const float centre = prior->centre[lane], size = prior->size[lane];
        float from, to;
#define SET_SPAN(span) from = (span).low, to = (span).high
        if (coding == BG_CODING_OFFSETS)
            SET_SPAN(bg_span_of_offsets(first[lane] * first_scale, second[lane] * second_scale,
                                        max_log_growth, centre, size));
        else if (coding == BG_CODING_SIGMOID_OFFSETS)
            SET_SPAN(bg_span_of_sigmoid_offsets(first[lane], second[lane], prior->cell[lane],
                                                centre, size));
        else if (coding == BG_CODING_DISTANCES)
            SET_SPAN(bg_span_of_distances(first[lane], second[lane], centre, size));
        else
            SET_SPAN(bg_span_around(first[lane] * first_scale, second[lane] * second_scale));

        low[lane] = from;
        high[lane] =
            choose((first[lane] == first[lane]) & (second[lane] == second[lane]), to, from);
    }
}

BG_INLINE void decode_axis(const bg_work *work, int k, const prior_axis *prior, float *low,
                           float *high) {
    switch (work->plan->levels[0].coder.coding) {
    case BG_CODING_SIGMOID_OFFSETS:
        decode_axis_as(work, k, prior, low, high, BG_CODING_SIGMOID_OFFSETS);
        break;
    case BG_CODING_DISTANCES:
        decode_axis_as(work, k, prior, low, high, BG_CODING_DISTANCES);
        break;
    case BG_CODING_DECODED:
        decode_axis_as(work, k, prior, low, high, BG_CODING_DECODED);
        break;
    default:
        decode_axis_as(work, k, prior, low, high, BG_CODING_OFFSETS);
    }

    if (work->plan->config.clip == BG_CLIP_BEFORE_NMS)
        FOR_LANES (lane) {
            low[lane] = bg_clip_unit(low[lane]);
            high[lane] = bg_clip_unit(high[lane]);
        }
}

/* Decodes the boxes of 1 to BG_LANES candidates. The other lanes get BG_NO_BOX. */
static void decode_boxes(const bg_work *work, const uint64_t *keys, size_t count,
                         bg_box_lanes *restrict boxes) {
    const unsigned rotation = id_rotation(work);
    const uint32_t class_mask = work->plan->config.nms == BG_NMS_PER_CLASS ? UINT32_MAX : 0;
    uint32_t anchors[BG_LANES];
    FOR_LANES (lane) {
        const uint32_t id = id_of_key(keys[lane], rotation);
        anchors[lane] = anchor_of_id(id);
        boxes->group[lane] = (int32_t)(class_of_id(id) & class_mask) | -((int)lane >= (int)count);
    }

    prior_axis priors[2];
    read_priors(work, anchors, count, priors);

    const size_t bins = work->plan->levels[0].coder.bins;
    if (bins == 1) {
        read_rows(work, BG_BOX_ROW, anchors, count, 4);
    } else {
        read_rows(work, BG_BOX_ROW, anchors, count, 4 * bins);
        for (size_t side = 0; side < 4; side++)
            find_mean_bins(work->values + side * bins, bins);
    }

    decode_axis(work, 0, &priors[0], boxes->ymin, boxes->ymax);
    decode_axis(work, 1, &priors[1], boxes->xmin, boxes->xmax);

    FOR_LANES (lane) {
        const float height = boxes->ymax[lane] - boxes->ymin[lane];
        const float width = boxes->xmax[lane] - boxes->xmin[lane];
        boxes->area[lane] = height * width;
        boxes->group[lane] |= ((height > 0) & (width > 0)) - 1;
    }
}

#endif
