/* Gives each anchor its entry in the summary by anchors. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

static bg_class_form form_of_many_classes(const bg_tensor *tensor) {
    const bg_element element = bg_tensor_element(tensor);
    const bool spans_cells = tensor->storage == BG_CBLOCK &&
                             tensor->tile_height >= tensor->height &&
                             tensor->tile_width >= tensor->width;
    if (spans_cells && (element <= BG_U8 || element == BG_B16_SPLIT))
        return BG_IN_CUT_PLANES;
    return element <= BG_U8 ? BG_IN_CUT_CELLS : BG_IN_WINDOWS;
}

static bg_class_form form_of(const bg_tables *tables, const bg_plan *plan, uint32_t l) {
    const bg_tensor *tensor = bg_class_tensor(&plan->levels[l]);
    const bg_plan_view *view = &plan->levels[l].classes;
    if (tensor->storage == BG_CHW)
        return BG_IN_PLANES;
    if (view->value_step != 1)
        return BG_IN_WINDOWS;

    const uint32_t cell = tensor->storage == BG_HWC ? tensor->stride : tensor->tile_channels;
    if (bg_has_leads(plan) && view->values == 2 &&
        (view->first_channel | view->anchor_step | cell) % 2 == 0)
        return BG_IN_PAIRS;

    const size_t row_bytes = (plan->end_class - plan->first_class) * bg_dtype_size(tensor->dtype);
    if (tensor->storage == BG_HWC && row_bytes >= tables->vector_bytes)
        return BG_IN_ROWS;

    /* Transposing pays only where it brings several anchors. */
    return view->values < BG_BLOCK ? BG_IN_WINDOWS : form_of_many_classes(tensor);
}

static uint32_t pairs_in(const bg_tensor *tensor) {
    return (uint32_t)(bg_tensor_size(tensor) / bg_dtype_size(tensor->dtype) / 2);
}

/* The byte offset of the first class of anchor `a` of a cell. */
static uint32_t row_start(const bg_plan_level *level, uint32_t cell, uint32_t a) {
    return bg_cell_offset(bg_class_tensor(level), cell, bg_view_channel(&level->classes, a, 0));
}

/* There is an entry for every two elements, padding included. */
static void add_pairs(bg_leads_tables *leads, uint32_t *entry_anchors, const bg_plan_level *level,
                      uint32_t vector_bytes) {
    const bg_tensor *tensor = bg_class_tensor(level);
    const bool is_split = bg_tensor_element(tensor) == BG_B16_SPLIT;
    for (uint32_t cell = 0; cell < level->height * level->width; cell++)
        for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
            const uint32_t start = row_start(level, cell, a);
            const uint32_t unsplit = is_split ? start + start % BG_BLOCK : start;
            entry_anchors[unsplit / bg_dtype_size(tensor->dtype) / 2] =
                bg_anchor_number(level, cell, a);
        }

    leads->entries = pairs_in(tensor);
    leads->needs_copy = bg_tensor_size(tensor) < (size_t)2 * vector_bytes;
}

/* Rows have their entries in address order. They are read up to eight at a time. */
static bool add_rows(bg_leads_tables *leads, uint32_t *entry_anchors, const bg_plan_level *level) {
    const uint32_t cells = level->height * level->width;
    leads->row_starts = calloc((size_t)cells * level->anchors_per_cell + 8, sizeof(uint32_t));
    if (!leads->row_starts)
        return false;

    for (uint32_t cell = 0; cell < cells; cell++)
        for (uint32_t a = 0; a < level->anchors_per_cell; a++, leads->entries++) {
            leads->row_starts[leads->entries] = row_start(level, cell, a);
            entry_anchors[leads->entries] = bg_anchor_number(level, cell, a);
        }
    return true;
}

static bool add_level(bg_tables *tables, const bg_plan *plan, uint32_t l) {
    const bg_plan_level *level = &plan->levels[l];
    bg_leads_tables *leads = &tables->levels[l].leads;
    uint32_t *entry_anchors = tables->entry_anchors + tables->by_anchors.starts[l];

    /* Where no class is read for them, entries are in the order of the anchors' numbers. */
    if (!bg_scores_singly(plan) && !bg_has_leads(plan)) {
        leads->entries = level->height * level->width * level->anchors_per_cell;
        for (uint32_t i = 0; i < leads->entries; i++)
            entry_anchors[i] = level->first_anchor + i;
        return true;
    }

    leads->form = form_of(tables, plan, l);
    if (leads->form == BG_IN_ROWS)
        return add_rows(leads, entry_anchors, level);
    if (leads->form != BG_IN_PAIRS)
        return bg_tables_add_planes(tables, plan, l);

    add_pairs(leads, entry_anchors, level, tables->vector_bytes);
    return true;
}

static size_t most_entries_of(const bg_tables *tables, const bg_plan *plan, uint32_t l) {
    const bg_plan_level *level = &plan->levels[l];
    if (form_of(tables, plan, l) == BG_IN_PAIRS)
        return pairs_in(bg_class_tensor(level));
    return bg_most_lanes(level, tables->vector_bytes) * level->anchors_per_cell;
}

static bool is_all_split(const bg_tables *tables, const bg_plan *plan) {
    bool all = true;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        all &= tables->levels[l].sources[BG_CLASS_ROW].element == BG_B16_SPLIT;
    return all;
}

bool bg_tables_add_anchors(bg_tables *tables, const bg_plan *plan) {
    const bool only_best = plan->config.selection == BG_BEST_CLASS;
    tables->finds_best_classes =
        only_best && (tables->byte_keys || (tables->blocks && is_all_split(tables, plan)));

    /* Beside blocks, this summary serves only to find best classes, or to count anchors. */
    if (tables->blocks && !tables->finds_best_classes &&
        (plan->config.skip_candidates || !only_best))
        return true;

    size_t most_entries = BG_WORD;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        most_entries += most_entries_of(tables, plan, l) + BG_WORD;

    bg_summary_layout *layout = &tables->by_anchors;
    layout->in_use = calloc(most_entries / BG_WORD, sizeof(uint64_t));
    tables->entry_anchors = malloc(most_entries * sizeof(uint32_t));
    if (!layout->in_use || !tables->entry_anchors)
        return false;

    memset(tables->entry_anchors, UINT8_MAX, most_entries * sizeof(uint32_t));
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        if (!add_level(tables, plan, l))
            return false;
        layout->starts[l + 1] =
            layout->starts[l] + (uint32_t)bg_round_up(tables->levels[l].leads.entries, BG_WORD);
    }

    for (size_t i = 0; i < layout->starts[plan->info.level_count]; i++)
        if (tables->entry_anchors[i] != BG_NO_ANCHOR)
            layout->in_use[i / BG_WORD] |= 1ull << i % BG_WORD;
    return true;
}
