/* Tabulates where each anchor's values are, so that reading them knows nothing of layouts. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

static const bg_plan_view *view_of(const bg_plan_level *level, bg_row_kind kind) {
    const bg_plan_view *views[BG_ROW_KINDS] = {&level->boxes, &level->classes, &level->objectness};
    return views[kind];
}

static bg_source source_of(const bg_plan_level *level, bg_row_kind kind) {
    const bg_plan_tensor *listed = view_of(level, kind)->tensor;
    const bg_tensor *tensor = &listed->readable;
    bg_source source = {.tensor = listed->index, .element = bg_tensor_element(tensor)};
    if (source.element > BG_U8)
        return source;

    /* Flipping an int8's sign bit adds 128, so one formula serves both integer types. */
    source.sign = source.element == BG_I8 ? 128 : 0;
    source.zero = tensor->zero_point + (int32_t)source.sign;
    source.scale = tensor->scale;
    return source;
}

/* Each anchor of a cell has so many offsets: its values', and then its runs'. */
static size_t offsets_of(const bg_plan_view *view) {
    return view->values + bg_listed_runs(view->values);
}

/* Writes the offsets of a cell's anchor `a` from channel `origin`, and returns its row without the
 * cell and level. */
static bg_row add_offsets(bg_tables *tables, size_t first, const bg_tensor *tensor,
                          const bg_plan_view *view, uint32_t cell, uint32_t a, uint32_t origin) {
    uint32_t *values = tables->offsets + first, *runs = values + view->values;
    const uint32_t step = (uint32_t)bg_lane_offset(1, bg_tensor_element(tensor));
    const uint32_t in_tile = bg_view_channel(view, a, 0) % tensor->tile_channels;
    const uint32_t skipped = tensor->storage == BG_CBLOCK ? in_tile % BG_BLOCK : 0;
    bg_row row = {.first = (uint32_t)first, .in_runs = true};

    for (uint32_t n = 0; n < view->values; n++) {
        const uint32_t run = (skipped + n) / BG_BLOCK, lane = (skipped + n) % BG_BLOCK;
        values[n] = bg_cell_offset(tensor, cell, bg_view_channel(view, a, n)) -
                    bg_cell_offset(tensor, cell, origin);
        if (n == 0 || lane == 0)
            runs[run] = values[n] - lane * step;
        row.in_runs &= values[n] == runs[run] + lane * step;
    }

    for (size_t run = (skipped + view->values - 1) / BG_BLOCK + 1;
         run < bg_listed_runs(view->values); run++)
        runs[run] = runs[run - 1];
    return row;
}

/* Notes what one more row of box values has in common with the others. */
static void note_box_row(bg_tables *tables, const uint32_t *offsets, size_t count, bool is_float) {
    tables->float_boxes &= is_float;
    tables->byte_boxes &= !is_float;
    for (size_t n = 0; n < count; n += 4)
        tables->boxes_in_fours &= !is_float && offsets[n + 3] == offsets[n] + 3;
}

/* Sets the row of anchor `a` in every cell, and returns how many offsets there are. */
static size_t add_anchors(bg_tables *tables, size_t used, const bg_plan *plan, uint32_t l,
                          bg_row_kind kind, uint32_t a) {
    const bg_plan_level *level = &plan->levels[l];
    const bg_plan_view *view = view_of(level, kind);
    const bg_tensor *tensor = &view->tensor->readable;
    const size_t size = bg_tensor_size(tensor), run_size = BG_BLOCK * bg_dtype_size(tensor->dtype);
    const uint32_t origin = kind == BG_BOX_ROW ? bg_view_channel(view, a, 0) : 0;
    bg_row rows[BG_TILE_KINDS];
    bool has_row[BG_TILE_KINDS] = {false};

    for (uint32_t cell = 0; cell < level->height * level->width; cell++) {
        const uint32_t tile = bg_tile_kind(tensor, cell), anchor = bg_anchor_number(level, cell, a);
        if (!has_row[tile]) {
            rows[tile] = add_offsets(tables, used, tensor, view, cell, a, origin);
            has_row[tile] = true;
            if (kind == BG_BOX_ROW)
                note_box_row(tables, tables->offsets + used, view->values,
                             bg_tensor_element(tensor) > BG_U8);
            used += offsets_of(view);
        }

        bg_row row = rows[tile];
        const uint32_t *offsets = tables->offsets + row.first;
        row.cell = bg_cell_offset(tensor, cell, origin);
        row.level = l;

        /* hwc is not padded to whole runs, so the last ones would leave the tensor. */
        row.in_runs &= row.cell + offsets[view->values - 1] + run_size <= size;
        if (kind == BG_OBJECTNESS_ROW)
            tables->objectness[anchor] = row.cell + offsets[0];
        else
            tables->anchors[anchor].rows[kind] = row;
    }
    return used;
}

bool bg_tables_add_rows(bg_tables *tables, const bg_plan *plan) {
    const size_t anchors = plan->info.anchors;
    size_t used = 0, most_offsets = 1;
    for (const bg_plan_level *level = plan->levels; level < plan->levels + plan->info.level_count;
         level++)
        most_offsets += (size_t)BG_MIN(BG_TILE_KINDS, level->height * level->width) *
                        level->anchors_per_cell *
                        (offsets_of(&level->boxes) + offsets_of(&level->classes) +
                         offsets_of(&level->objectness));

    tables->anchors =
        aligned_alloc(BG_ALIGNMENT, bg_round_up(anchors * sizeof(bg_anchor), BG_ALIGNMENT));
    tables->offsets = calloc(most_offsets, sizeof(uint32_t));
    tables->objectness = malloc((plan->has_objectness ? anchors : 1) * sizeof(uint32_t));
    if (!tables->anchors || !tables->offsets || !tables->objectness)
        return false;

    for (size_t i = 0; i < anchors; i++)
        tables->anchors[i].prior = plan->priors ? plan->priors[i] : (bg_prior){0};

    tables->float_boxes = tables->byte_boxes = tables->boxes_in_fours = true;
    const bg_row_kind kinds = plan->has_objectness ? BG_ROW_KINDS : BG_OBJECTNESS_ROW;
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        tables->levels[l].class_size = (uint32_t)bg_tensor_size(bg_class_tensor(&plan->levels[l]));
        for (bg_row_kind kind = 0; kind < kinds; kind++) {
            tables->levels[l].sources[kind] = source_of(&plan->levels[l], kind);
            for (uint32_t a = 0; a < plan->levels[l].anchors_per_cell; a++)
                used = add_anchors(tables, used, plan, l, kind, a);
        }
        tables->box_sources[l] = tables->levels[l].sources[BG_BOX_ROW];
        tables->half_boxes |= tables->box_sources[l].element == BG_F16;
    }

    return true;
}
