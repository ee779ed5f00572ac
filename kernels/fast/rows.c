/* Tabulates where each anchor's values are, so that reading them knows nothing of layouts. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

static const bg_view *view_of(const bg_plan_level *level, bg_row_kind kind) {
    const bg_view *views[BG_ROW_KINDS] = {&level->boxes, &level->classes, &level->objectness};
    return views[kind];
}

static bg_source source_of(const bg_plan_level *level, bg_row_kind kind) {
    const bg_head head = view_of(level, kind)->head;
    const bg_tensor *tensor = &level->heads[head].readable;
    bg_source source = {.head = head, .element = bg_tensor_element(tensor)};
    if (source.element > BG_U8)
        return source;

    /* Flipping an int8's sign bit adds 128, so one formula serves both integer types. */
    source.sign = source.element == BG_I8 ? 128 : 0;
    source.zero = tensor->zero_point + (int32_t)source.sign;
    source.scale = tensor->scale;
    return source;
}

/* Appends the offsets of the values of a cell's anchors, and returns how many offsets there are. */
static uint32_t add_offsets(bg_tables *tables, uint32_t used, const bg_plan_level *level,
                            bg_row_kind kind, uint32_t cell) {
    const bg_view *view = view_of(level, kind);
    for (uint32_t a = 0; a < level->anchors_per_cell; a++)
        for (uint32_t n = 0; n < view->values; n++, used++) {
            tables->offsets[used] =
                bg_channel_offset(&level->heads[view->head].readable, cell / level->width,
                                  cell % level->width, bg_view_channel(view, a, n));
            if (n % 4 > 0 && tables->offsets[used] != tables->offsets[used - 1] + 1)
                tables->in_fours[kind] = false;
        }
    return used;
}

/* Sets one kind of row for a level's anchors, and returns how many offsets there are. */
static uint32_t add_level(bg_tables *tables, uint32_t used, const bg_plan *plan, uint32_t l,
                          bg_row_kind kind) {
    const bg_plan_level *level = &plan->levels[l];
    const bg_view *view = view_of(level, kind);
    const bg_tensor *tensor = &level->heads[view->head].readable;
    uint32_t first_offsets[BG_TILE_KINDS] = {UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX};

    for (uint32_t cell = 0; cell < level->height * level->width; cell++) {
        const uint32_t y = cell / level->width, x = cell % level->width;
        uint32_t *first = &first_offsets[bg_tile_kind(tensor, y, x)];
        if (*first == UINT32_MAX) {
            *first = used;
            used = add_offsets(tables, used, level, kind, cell);
        }

        const uint32_t start = (uint32_t)bg_tensor_offset(tensor, y, x, 0);
        for (uint32_t a = 0; a < level->anchors_per_cell; a++) {
            const uint32_t anchor = bg_anchor_number(level, cell, a);
            if (kind == BG_OBJECTNESS_ROW)
                tables->objectness[anchor] = start + tables->offsets[*first + a];
            else
                tables->anchors[anchor].rows[kind] = (bg_row){start, l, *first + a * view->values};
        }
    }
    return used;
}

/* Returns how many offsets there are. */
static uint32_t add_kind(bg_tables *tables, uint32_t used, const bg_plan *plan, bg_row_kind kind) {
    tables->floats[kind] = true;
    tables->in_fours[kind] = view_of(&plan->levels[0], kind)->values % 4 == 0;

    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bg_source source = source_of(&plan->levels[l], kind);
        tables->levels[l].sources[kind] = source;
        tables->floats[kind] &= source.element > BG_U8;
        tables->in_fours[kind] &= source.element <= BG_U8;
        used = add_level(tables, used, plan, l, kind);
    }
    return used;
}

bool bg_tables_add_rows(bg_tables *tables, const bg_plan *plan) {
    const size_t anchors = plan->info.anchors;
    size_t most_offsets = 1;
    for (const bg_plan_level *level = plan->levels; level < plan->levels + plan->info.level_count;
         level++)
        most_offsets += (size_t)BG_MIN(BG_TILE_KINDS, level->height * level->width) *
                        level->anchors_per_cell * (level->boxes.values + plan->info.classes + 1);

    tables->anchors =
        aligned_alloc(BG_ALIGNMENT, bg_round_up(anchors * sizeof(bg_anchor), BG_ALIGNMENT));
    tables->offsets = malloc(most_offsets * sizeof(uint32_t));
    tables->objectness = malloc((plan->has_objectness ? anchors : 1) * sizeof(uint32_t));
    if (!tables->anchors || !tables->offsets || !tables->objectness)
        return false;

    for (size_t i = 0; i < anchors; i++)
        tables->anchors[i].prior = plan->priors ? plan->priors[i] : (bg_prior){0};

    uint32_t used = add_kind(tables, 0, plan, BG_BOX_ROW);
    used = add_kind(tables, used, plan, BG_CLASS_ROW);
    if (plan->has_objectness)
        add_kind(tables, used, plan, BG_OBJECTNESS_ROW);
    return true;
}
