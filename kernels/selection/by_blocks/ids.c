/* Tabulates the way back from an element of a class tensor to its candidate's id. */
#include "kernels/fast/tables.h"

#include <stdlib.h>

/* Sets ids[channel] to the id of that channel of cell 0, where it has one. */
static void list_ids(uint32_t *ids, const bg_plan *plan, const bg_plan_level *level) {
    for (uint32_t a = 0; a < level->anchors_per_cell; a++)
        for (uint32_t c = plan->first_class; c < plan->end_class; c++)
            ids[bg_view_channel(&level->classes, a, c)] =
                c << BG_ANCHOR_BITS | bg_anchor_number(level, 0, a);
}

/* The steps are the ids of cell 0. In hwc a group may go on into the next cells, and so do they. */
static size_t add_cells(bg_id_group *groups, uint32_t *steps, uint32_t first,
                        const bg_plan_level *level) {
    const bg_tensor *tensor = bg_class_tensor(level);
    const size_t width = bg_dtype_size(tensor->dtype), stride = tensor->stride;
    for (size_t n = first + stride; n < first + stride + BG_BLOCK; n++)
        steps[n] = steps[n - stride] + level->cell_step;

    for (uint32_t cell = 0; cell < level->height * level->width; cell++) {
        const size_t before = tensor->storage == BG_HWC ? cell * stride : 0;
        for (uint32_t channel = (uint32_t)(-before % BG_BLOCK); channel < stride;) {
            const size_t index = tensor->storage == BG_HWC
                                     ? before + channel
                                     : bg_cell_offset(tensor, cell, channel) / width;
            groups[index / BG_BLOCK] = (bg_id_group){cell * level->cell_step, first + channel};
            channel +=
                tensor->storage == BG_HWC
                    ? BG_BLOCK
                    : BG_MIN(tensor->tile_channels - channel % tensor->tile_channels, BG_BLOCK);
        }
    }
    return first + stride + BG_BLOCK;
}

/* In chw the steps go from cell to cell. A group that leaves its plane has steps of its own. */
static size_t add_planes(bg_id_group *groups, uint32_t *steps, uint32_t first,
                         const bg_plan_level *level) {
    const uint32_t cells = level->height * level->width,
                   channels = bg_class_tensor(level)->channels;
    const uint32_t *ids = steps + first, along = first + channels + BG_BLOCK;
    uint32_t used = along;
    for (uint32_t n = 0; n < BG_BLOCK; n++)
        steps[used++] = n * level->cell_step;

    for (uint32_t index = 0; index < cells * channels; index += BG_BLOCK) {
        const bool leaves = index % cells + BG_BLOCK > cells;
        *groups++ =
            leaves ? (bg_id_group){0, used}
                   : (bg_id_group){ids[index / cells] + index % cells * level->cell_step, along};
        for (uint32_t n = index; leaves && n < index + BG_BLOCK; n++)
            steps[used++] = ids[n / cells] + n % cells * level->cell_step;
    }
    return used;
}

static size_t most_steps(const bg_tensor *tensor) {
    const size_t leaving = BG_MIN(tensor->channels, bg_tensor_size(tensor) / BG_BLOCK + 1);
    return tensor->stride + BG_BLOCK * (2 + (tensor->storage == BG_CHW ? leaving : 0));
}

bool bg_tables_add_ids(bg_tables *tables, const bg_plan *plan) {
    if (!tables->blocks)
        return true;

    size_t room = 1, used = 0;
    for (uint32_t l = 0; l < plan->info.level_count; l++)
        room += most_steps(bg_class_tensor(&plan->levels[l]));
    uint32_t *steps = tables->id_steps = calloc(room, sizeof *steps);
    if (!steps)
        return false;

    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bg_plan_level *level = &plan->levels[l];
        const bg_tensor *tensor = bg_class_tensor(level);
        const size_t elements = bg_tensor_size(tensor) / bg_dtype_size(tensor->dtype);
        bg_id_group *groups = tables->block_levels[l].id_groups =
            malloc((elements / BG_BLOCK + 1) * sizeof *groups);
        if (!groups)
            return false;

        list_ids(steps + used, plan, level);
        used = (tensor->storage == BG_CHW ? add_planes : add_cells)(groups, steps, (uint32_t)used,
                                                                    level);
    }
    return true;
}
