/* Selection by anchors, for models whose score depends on more than one logit. The summary bounds
 * each anchor's scores, by its objectness or its lead. Only anchors that reach a cutoff have their
 * classes read and scored. */
#ifndef BOXGATE_KERNELS_SELECTION_ANCHORS_H
#define BOXGATE_KERNELS_SELECTION_ANCHORS_H

#include "kernels/fast/rows.h"
#include "kernels/ranking/band.h"
#include "kernels/selection/hits.h"

/* Objectness is one value among an anchor's many, so it is picked out and the rest go unread. */
BG_INLINE void summarise_objectness_as(const bg_work *work, uint32_t level, bg_element element) {
    const bg_level_tables *tables = &work->tables->levels[level];
    const uint8_t *data = work->input->data[level][tables->sources[BG_OBJECTNESS_ROW].head];
    const uint32_t *offsets = work->tables->objectness + work->plan->levels[level].first_anchor;
    int16_t *restrict entries = work->summary + tables->first_entry;

    UNROLL(4)
    for (size_t i = 0, count = tables->entries; i < count; i++) {
        const uint8_t *at = data + offsets[i];
        if (element <= BG_U8)
            entries[i] = (int16_t)(element == BG_I8 ? (int8_t)*at : *at - 128);
        else
            entries[i] = (int16_t)(bg_ordered(bg_element_bits(element, at)) >> 16);
    }
}

static void summarise_objectness(const bg_work *work, uint32_t level) {
    WITH_ELEMENT(work->tables->levels[level].sources[BG_OBJECTNESS_ROW].element,
                 summarise_objectness_as(work, level, ELEMENT));
}

/* Up to BG_LANES anchors, whose class rows are in work->values. */
typedef struct {
    size_t count;
    uint32_t anchors[BG_LANES];
    float objectness[BG_LANES];
    /* Under softmax, a score is exp(logit - highest) / total. */
    float highest[BG_LANES];
    double total[BG_LANES];
} anchor_lanes;

/* Turns logits into factors of a score, where there is objectness. */
BG_INLINE void activate(const bg_work *work, const float *logits, float *factors) {
    if (work->plan->config.activation == BG_SIGMOID) {
        FOR_LANES (lane)
            factors[lane] = bg_sigmoid(logits[lane]);
    } else {
        FOR_LANES (lane)
            factors[lane] = choose(isnan(logits[lane]), NAN, bg_clip_unit(logits[lane]));
    }
}

BG_INLINE void read_objectness(const bg_work *work, anchor_lanes *lanes) {
    const bg_tables *tables = work->tables;
    float logits[BG_LANES] = {0};
    for (size_t lane = 0; lane < lanes->count; lane++) {
        const uint32_t anchor = lanes->anchors[lane];
        const uint32_t level = tables->anchors[anchor].rows[BG_CLASS_ROW].level;
        const bg_source *source = &tables->levels[level].sources[BG_OBJECTNESS_ROW];
        logits[lane] =
            bg_source_real(source, source->element,
                           work->input->data[level][source->head] + tables->objectness[anchor]);
    }
    activate(work, logits, lanes->objectness);
}

/* A NaN logit makes the total NaN, whatever it makes of `highest`. */
BG_INLINE void sum_softmax(const bg_work *work, anchor_lanes *lanes) {
    bg_lanes *values = work->values;
    const size_t classes = work->plan->info.classes;
    double sums[BG_PARTIAL_SUMS][BG_LANES] = {0};
    for (size_t first = 0; first < BG_LANES; first += FLOATS)
        v_store(lanes->highest + first, (vec)highest_of(values, classes, first));

    for (size_t c = 0; c < classes; c++)
        FOR_LANES (lane)
            sums[c % BG_PARTIAL_SUMS][lane] +=
                bg_exp_bounded(values[c][lane] - lanes->highest[lane]);

    FOR_LANES (lane)
        lanes->total[lane] = (sums[0][lane] + sums[2][lane]) + (sums[1][lane] + sums[3][lane]);
}

/* Offers each lane's anchor with the class and logit given for it. */
static void offer_lanes(bg_work *work, const anchor_lanes *lanes, const float *logits,
                        const uint32_t *classes) {
    float scores[BG_LANES];
    if (work->plan->has_objectness) {
        activate(work, logits, scores);
        FOR_LANES (lane)
            scores[lane] *= lanes->objectness[lane];
    } else {
        FOR_LANES (lane)
            scores[lane] =
                (float)(bg_exp_bounded(logits[lane] - lanes->highest[lane]) / lanes->total[lane]);
    }

    uint32_t ids[BG_LANES];
    FOR_LANES (lane)
        ids[lane] = classes[lane] << BG_ANCHOR_BITS | lanes->anchors[lane];
    offer_candidates(work, scores, ids, lanes->count);
}

BG_INLINE void offer_best_class(bg_work *work, const anchor_lanes *lanes) {
    enum { NO_CLASS = -1 };
    vec_f32 best[LANE_VECTORS];
    vec best_class[LANE_VECTORS];
    for (size_t v = 0; v < LANE_VECTORS; v++) {
        best[v] = f_splat(-INFINITY);
        best_class[v] = v_splat(NO_CLASS, 4);
    }

    /* Downwards, so that the lowest class wins a tie. Adding zero makes a signalling NaN quiet. */
    for (uint32_t c = work->plan->end_class; c-- > work->plan->first_class;)
        for (size_t v = 0; v < LANE_VECTORS; v++) {
            const vec_f32 logits = f_load(work->values[c] + v * FLOATS) + 0.0f;
            best_class[v] =
                v_blend((vec)(logits >= best[v]), v_splat((int32_t)c, 4), best_class[v]);
            best[v] = f_max(logits, best[v]);
        }

    float logits[BG_LANES];
    uint32_t classes[BG_LANES];
    for (size_t v = 0; v < LANE_VECTORS; v++) {
        /* Where every logit was NaN, setting every bit makes one again. */
        v_store(logits + v * FLOATS, (vec)best[v] | (vec)((vec_i32)best_class[v] == NO_CLASS));
        v_store(classes + v * FLOATS, best_class[v]);
    }
    offer_lanes(work, lanes, logits, classes);
}

/* Scores only the classes whose logit, in some lane, might reach the cutoff. */
BG_INLINE void offer_all_classes(bg_work *work, const anchor_lanes *lanes, int cutoff) {
    const float lowest = work->tables->cutoff_logits[cutoff];
    float origins[BG_LANES] = {0};
    if (!work->plan->has_objectness)
        memcpy(origins, lanes->highest, sizeof origins);

    for (uint32_t c = work->plan->first_class; c < work->plan->end_class; c++) {
        uint32_t reaching = 0;
        for (size_t i = 0; i < BG_LANES; i += FLOATS)
            reaching |= f_bits(f_load(work->values[c] + i) - f_load(origins + i) >= lowest) << i;
        if (reaching % (1u << lanes->count) == 0)
            continue;

        uint32_t classes[BG_LANES];
        FOR_LANES (lane)
            classes[lane] = c;
        offer_lanes(work, lanes, work->values[c], classes);
    }
}

/* Offers the band the candidates of the anchors in work->entries. */
static void offer_anchors(bg_work *work, int cutoff) {
    hit_reader list = start_reading(&work->entries);
    anchor_lanes lanes = {0};

    for (size_t hits = work->entries.count; hits > 0; hits -= lanes.count) {
        lanes.count = BG_MIN(hits, BG_LANES);
        for (size_t lane = 0; lane < lanes.count; lane++)
            lanes.anchors[lane] = work->tables->entry_anchors[read_hit(&list)];

        read_rows(work, BG_CLASS_ROW, lanes.anchors, lanes.count, work->plan->info.classes);
        if (work->plan->has_objectness)
            read_objectness(work, &lanes);
        else
            sum_softmax(work, &lanes);

        if (work->plan->config.selection == BG_BEST_CLASS)
            offer_best_class(work, &lanes);
        else
            offer_all_classes(work, &lanes, cutoff);
    }
}

#endif
