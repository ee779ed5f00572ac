/* The life of the fast path's tables, and the size of its workspace. */
#include "kernels/fast/prepare.h"

#include "kernels/fast/workspace.h"

#include <stdlib.h>

/* Gives every anchor an entry, in the order of their numbers. */
static bool add_anchor_entries(bg_tables *tables, const bg_plan *plan) {
    tables->entry_anchors = calloc(plan->info.anchors + BG_MAX_LEVELS * BG_WORD, sizeof(uint32_t));
    if (!tables->entry_anchors)
        return false;

    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bg_plan_level *level = &plan->levels[l];
        bg_tables_add_entries(tables, l, level->height * level->width * level->anchors_per_cell);
        for (uint32_t i = 0; i < tables->levels[l].entries; i++)
            tables->entry_anchors[tables->levels[l].first_entry + i] = level->first_anchor + i;
    }
    return true;
}

static bool add_summary(bg_tables *tables, const bg_plan *plan) {
    if (plan->has_objectness) {
        tables->summary_kind = BG_BY_OBJECTNESS;
        return add_anchor_entries(tables, plan);
    }
    if (plan->config.activation == BG_SOFTMAX) {
        tables->summary_kind = BG_BY_LEAD;
        return plan->config.background == BG_NO_BACKGROUND ? add_anchor_entries(tables, plan)
                                                           : bg_tables_add_leads(tables, plan);
    }

    tables->summary_kind = BG_BY_BLOCK;
    return bg_tables_add_blocks(tables, plan);
}

/* With all_classes, room for every pair would be many times the frame's own size. A band that
 * overflows keeps the better half of the room, so no frame needs more than 16 such bands. */
static size_t room_for_keys(const bg_plan *plan) {
    const size_t anchors = plan->info.anchors;
    if (plan->config.selection == BG_BEST_CLASS)
        return anchors + BG_STAGED;

    return anchors * (plan->end_class - plan->first_class) / 8 + (size_t)4 * BG_STAGED;
}

/* A list that is filled without branches has one item more than it can keep, and one that is read
 * or written by whole vectors has BG_WORD more. */
static void size_arrays(bg_extent *extents, const bg_tables *tables, const bg_plan *plan) {
    const bool by_block = tables->summary_kind == BG_BY_BLOCK;
    const size_t best_of =
        by_block && plan->config.selection == BG_BEST_CLASS ? plan->info.anchors : 0;
    const size_t box_values = plan->levels[0].boxes.values;
    size_t patterns = 0;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        patterns = BG_MAX(patterns, tables->levels[l].leads.patterns);

    extents[BG_ARRAY_summary].room = tables->entries + BG_WORD;
    extents[BG_ARRAY_entry_words].room = tables->entries / BG_WORD + 2;
    extents[BG_ARRAY_values].room = BG_MAX(box_values, by_block ? 0 : plan->info.classes);
    extents[BG_ARRAY_kept].room = plan->info.top_k;
    extents[BG_ARRAY_copies].room = tables->copied_size;
    extents[BG_ARRAY_planes].room = patterns * BG_WINDOW * tables->vector_bytes;
    extents[BG_ARRAY_visits].room = plan->config.pre_nms_top_k ? plan->info.classes : 0;
    extents[BG_ARRAY_seen].room = best_of;
    extents[BG_ARRAY_best].room = best_of;
    extents[BG_ARRAY_new_anchors].room = best_of + 1;
    extents[BG_ARRAY_element_words].room =
        by_block ? (size_t)tables->entries * tables->block_bytes / BG_WORD + 2 : 0;
    extents[BG_ARRAY_by_class].room = plan->info.top_k;
    extents[BG_ARRAY_keys].room = room_for_keys(plan) + BG_WORD;
    extents[BG_ARRAY_spare_keys].room = room_for_keys(plan) + BG_WORD;
}

/* Returns the size of all the arrays, or 0 if out of memory. */
static size_t add_workspace(bg_tables *tables, const bg_plan *plan) {
#define ITEM_SIZE(type, name) sizeof(type),
    static const size_t item_sizes[BG_ARRAY_COUNT] = {BG_WORKSPACE_ARRAYS(ITEM_SIZE)};
    tables->extents = calloc(BG_ARRAY_COUNT, sizeof *tables->extents);
    if (!tables->extents)
        return 0;

    size_arrays(tables->extents, tables, plan);

    size_t size = 0;
    for (size_t i = 0; i < BG_ARRAY_COUNT; i++) {
        tables->extents[i].offset = size;
        size += bg_round_up(tables->extents[i].room * item_sizes[i], BG_ALIGNMENT);
    }
    return size;
}

size_t bg_tables_create(bg_plan *plan, uint32_t vector_bytes, uint32_t block_bytes) {
    bg_tables *tables = plan->tables = calloc(1, sizeof *tables);
    if (!tables)
        return 0;

    tables->vector_bytes = vector_bytes;
    tables->block_bytes = block_bytes;
    if (!bg_tables_add_rows(tables, plan) || !add_summary(tables, plan) ||
        !bg_tables_add_cutoffs(tables, plan))
        return 0;

    return add_workspace(tables, plan);
}

void bg_tables_destroy(void *plan_tables) {
    bg_tables *tables = plan_tables;
    if (!tables)
        return;

    for (bg_level_tables *level = tables->levels; level < tables->levels + BG_MAX_LEVELS; level++) {
        free(level->locator.dense);
        free(level->locator.ids);
        free(level->leads.groups);
        free(level->leads.cells);
        free(level->leads.ceilings);
        free(level->leads.lists);
    }

    free(tables->anchors);
    free(tables->offsets);
    free(tables->objectness);
    free(tables->blocks);
    free(tables->octet_masks);
    free(tables->masks);
    free(tables->entry_anchors);
    free(tables->limits);
    free(tables->extents);
    free(tables);
}
