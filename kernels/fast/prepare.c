/* The life of the fast path's tables, and the size of its workspace. */
#include "kernels/fast/prepare.h"

#include "kernels/fast/workspace.h"

#include <stdlib.h>

static void add_copies(bg_tables *tables, const bg_plan *plan) {
    for (bg_level_tables *level = tables->levels; level < tables->levels + plan->info.level_count;
         level++) {
        level->copied_at = tables->copies_size;
        if (level->class_size < BG_BLOCK_BYTES || level->leads.needs_copy)
            tables->copies_size +=
                (uint32_t)bg_round_up(level->class_size + BG_BLOCK_BYTES, BG_ALIGNMENT);
    }
}

/* With all_classes, room for every pair would be many times the frame's own size. A band that
 * overflows keeps the better half of the room, so no frame needs more than 16 such bands. */
static size_t room_for_keys(const bg_plan *plan, size_t staged) {
    const size_t anchors = plan->info.anchors;
    if (plan->config.selection == BG_BEST_CLASS)
        return anchors + staged;

    return anchors * (plan->end_class - plan->first_class) / 8 + 3 * staged;
}

/* A list that is written without branches, or by whole vectors, has up to BG_WORD spare items. */
static void size_arrays(size_t *rooms, const bg_tables *tables, const bg_plan *plan) {
    const size_t blocks = tables->by_blocks.starts[plan->info.level_count];
    const size_t entries = BG_MAX(blocks, tables->by_anchors.starts[plan->info.level_count]);
    const size_t best_of =
        blocks && plan->config.selection == BG_BEST_CLASS ? plan->info.anchors : 0;
    const size_t row_lanes = bg_row_floats(plan->info.classes);
    const size_t staged = BG_STAGED + BG_MAX(BG_STAGED + BG_WORD, plan->info.classes);
    size_t patterns = 0;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        patterns = BG_MAX(patterns, tables->levels[l].leads.patterns);

    rooms[BG_ARRAY_summary] = entries + BG_WORD;
    rooms[BG_ARRAY_passing_words] = entries / BG_WORD + 1;
    rooms[BG_ARRAY_entry_words] = entries / BG_WORD + 1;
    rooms[BG_ARRAY_values] = plan->levels[0].boxes.values;
    rooms[BG_ARRAY_kept] = plan->info.top_k;
    rooms[BG_ARRAY_by_class] = plan->info.top_k;
    rooms[BG_ARRAY_visits] = plan->config.pre_nms_top_k ? plan->info.classes : 0;
    rooms[BG_ARRAY_copies] = tables->copies_size;
    rooms[BG_ARRAY_planes] = patterns * BG_WINDOW * tables->vector_bytes;
    rooms[BG_ARRAY_collected] = row_lanes * sizeof(float);
    rooms[BG_ARRAY_rows] = BG_ROWS * row_lanes;
    rooms[BG_ARRAY_terms] = BG_ROWS * row_lanes;
    rooms[BG_ARRAY_rests] = plan->config.activation == BG_SOFTMAX ? BG_ROWS * row_lanes : 0;
    rooms[BG_ARRAY_unseen] = best_of;
    rooms[BG_ARRAY_best] = best_of;
    rooms[BG_ARRAY_new_anchors] = best_of + 1;
    rooms[BG_ARRAY_element_words] = blocks * BG_BLOCK_BYTES / BG_WORD + 1;
    rooms[BG_ARRAY_ids] = staged + BG_WORD;
    rooms[BG_ARRAY_logits] = staged + BG_WORD;
    rooms[BG_ARRAY_shared] = staged + BG_WORD;
    rooms[BG_ARRAY_keys] = room_for_keys(plan, staged) + BG_WORD;
    rooms[BG_ARRAY_spare_keys] = room_for_keys(plan, staged) + BG_WORD;
}

/* Returns the size of all the arrays. */
static size_t add_workspace(bg_tables *tables, const bg_plan *plan) {
#define ITEM_SIZE(type, name) sizeof(type),
    static const size_t item_sizes[BG_ARRAY_COUNT] = {BG_WORKSPACE_ARRAYS(ITEM_SIZE)};
    size_arrays(tables->rooms, tables, plan);

    size_t size = 0;
    for (size_t i = 0; i < BG_ARRAY_COUNT; i++) {
        tables->array_starts[i] = size;
        size += bg_round_up(tables->rooms[i] * item_sizes[i], BG_ALIGNMENT);
    }
    return size;
}

size_t bg_tables_create(bg_plan *plan, uint32_t vector_bytes, uint32_t streamed_blocks) {
    bg_tables *tables = plan->tables = calloc(1, sizeof *tables);
    if (!tables)
        return 0;

    tables->vector_bytes = vector_bytes;
    tables->streamed_blocks = streamed_blocks;
    if (!bg_tables_add_rows(tables, plan) || !bg_tables_add_cutoffs(tables, plan) ||
        !bg_tables_add_blocks(tables, plan) || !bg_tables_add_ids(tables, plan) ||
        !bg_tables_add_anchors(tables, plan))
        return 0;

    add_copies(tables, plan);
    return add_workspace(tables, plan);
}

void bg_tables_destroy(void *plan_tables) {
    bg_tables *tables = plan_tables;
    if (!tables)
        return;

    for (bg_level_tables *level = tables->levels; level < tables->levels + BG_MAX_LEVELS; level++) {
        free(tables->block_levels[level - tables->levels].id_groups);
        free(level->leads.row_starts);
        free(level->leads.groups);
        free(level->leads.cells);
        free(level->leads.is_uniform);
        free(level->leads.lists);
    }

    free(tables->anchors);
    free(tables->offsets);
    free(tables->objectness);
    free(tables->masks);
    free(tables->eligible);
    free(tables->id_steps);
    free(tables->byte_keys);
    free(tables->entry_anchors);
    free(tables->blocks);
    free(tables->runs[false]);
    free(tables->runs[true]);
    free(tables->by_blocks.in_use);
    free(tables->by_anchors.in_use);
    free(tables->limits);
    free(tables);
}
