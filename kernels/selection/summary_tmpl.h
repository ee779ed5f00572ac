/* The two summaries of a frame. An entry bounds the scores of a block of bytes, or of an anchor. */
#ifndef BOXGATE_KERNELS_SELECTION_SUMMARY_TMPL_H
#define BOXGATE_KERNELS_SELECTION_SUMMARY_TMPL_H

#include "kernels/selection/by_anchors/cut_tmpl.h"
#include "kernels/selection/by_anchors/planes_tmpl.h"
#include "kernels/selection/by_anchors/rows_tmpl.h"
#include "kernels/selection/by_blocks/blocks_tmpl.h"

/* Objectness is one value among an anchor's many, so it is picked out and the rest go unread. */
BG_INLINE void summarise_objectness(const bg_work *work, uint32_t level, bg_element element) {
    const uint32_t index = work->tables->levels[level].sources[BG_OBJECTNESS_ROW].tensor;
    const uint8_t *data = work->input->data[index];
    const uint32_t *offsets = work->tables->objectness + work->plan->levels[level].first_anchor;
    const size_t count = work->tables->levels[level].leads.entries;
    int16_t *restrict entries = work->summary + work->layout->starts[level];

    UNROLL(4)
    for (size_t i = 0; i < count; i++) {
        const uint8_t *at = data + offsets[i];
        if (element <= BG_U8)
            entries[i] = (int16_t)(element == BG_I8 ? (int8_t)*at : *at - 128);
        else /* A float16's bits are ordered as a bf16's are. */
            entries[i] =
                (int16_t)(bg_ordered(bg_element_bits(element == BG_F16 ? BG_B16 : element, at)) >>
                          16);
    }
}

BG_INLINE void summarise_leads_as(const bg_work *work, uint32_t level, bg_element element) {
    const bg_leads_tables *leads = &work->tables->levels[level].leads;
    const uint8_t *data = bg_class_data(work, level, leads->needs_copy);
    BG_ASSERT_ROOM(work, summary,
                   work->layout->starts[level] + bg_round_up(leads->entries, BG_WORD));

    /* Only cblock is split, and saying so spares the code for the rest. */
    if (leads->form == BG_IN_PAIRS)
        summarise_pairs(work, level, data, element);
    else if (leads->form == BG_IN_ROWS && element != BG_B16_SPLIT)
        summarise_rows(work, level, data, element);
    else if (leads->form == BG_IN_PLANES && element != BG_B16_SPLIT)
        summarise_planes(work, level, data, element);
    else if (leads->form == BG_IN_CUT_PLANES && (element <= BG_U8 || element == BG_B16_SPLIT))
        summarise_cut_planes(work, level, data, element);
    else if (leads->form == BG_IN_CUT_CELLS && element <= BG_U8)
        summarise_cut_cells(work, level, data, element);
    else
        summarise_windows(work, level, data, element);
}

static void summarise_leads(const bg_work *work, uint32_t level) {
    WITH_ELEMENT(work->tables->levels[level].sources[BG_CLASS_ROW].element,
                 summarise_leads_as(work, level, ELEMENT));
}

BG_INLINE void summarise_anchors(bg_work *work, const bg_summary_layout *layout) {
    const bg_plan *plan = work->plan;

    /* With no background to lead, every anchor must be scored. */
    if (plan->config.activation == BG_SOFTMAX && !bg_has_leads(plan)) {
        for (size_t i = 0; i < layout->starts[plan->info.level_count]; i++)
            work->summary[i] = INT16_MAX;
        return;
    }

    for (uint32_t level = 0; level < plan->info.level_count; level++) {
        if (plan->has_objectness)
            WITH_ELEMENT(work->tables->levels[level].sources[BG_OBJECTNESS_ROW].element,
                         summarise_objectness(work, level, ELEMENT));
        else
            summarise_leads(work, level);
    }
}

/* Makes a summary, and lists the entries that reach the threshold. */
static void summarise(bg_work *work, const bg_summary_layout *layout) {
    BG_ASSERT_ROOM(work, summary, layout->starts[work->plan->info.level_count]);
    work->layout = layout;
    work->passing_levels = (1u << work->plan->info.level_count) - 1;
    if (layout->by_blocks)
        summarise_blocks(work);
    else
        summarise_anchors(work, layout);
    list_passing(work);
}

#endif
