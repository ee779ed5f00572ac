/* Reading an anchor's extra values, or a prototype's cell, where they lie. */
#ifndef BOXGATE_KERNELS_EXTRAS_VALUES_H
#define BOXGATE_KERNELS_EXTRAS_VALUES_H

#include "kernels/extras/extras.h"

/* `count` channels of one cell, `step` apart. */
typedef struct {
    const bg_tensor *tensor;
    const uint8_t *data;
    uint32_t cell, first, step, count;
} bg_channels;

BG_INLINE bg_channels bg_extra_channels(const bg_extras_work *work, uint32_t anchor) {
    const bg_plan_level *level = &work->plan->levels[work->plan->info.level_count - 1];
    while (anchor < level->first_anchor)
        level--;

    uint32_t cell = anchor - level->first_anchor, a = 0;
    if (level->anchors_per_cell > 1) {
        a = cell / level->shape_step % level->anchors_per_cell;
        cell = cell / level->cell_step % (level->height * level->width);
    }
    const bg_plan_view *view = &level->extra;
    return (bg_channels){.tensor = &view->tensor->stored,
                         .data = work->input->stored[view->tensor->index],
                         .cell = cell,
                         .first = bg_view_channel(view, a, 0),
                         .step = view->value_step,
                         .count = view->values};
}

BG_INLINE bg_channels bg_prototype_channels(const bg_extras_work *work, uint32_t y, uint32_t x) {
    const bg_plan_tensor *prototype = work->plan->prototype;
    return (bg_channels){.tensor = &prototype->stored,
                         .data = work->input->stored[prototype->index],
                         .cell = y * prototype->stored.width + x,
                         .step = 1,
                         .count = prototype->stored.channels};
}

BG_INLINE bool bg_holds_integers(const bg_tensor *tensor) {
    return tensor->dtype <= BG_UINT8;
}

#endif
