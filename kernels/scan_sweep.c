/* The tables of a sweep: the runs of bytes to read, and what each channel is. */
#include "kernels/scan_plan.h"

#include <stdlib.h>

/* A sweep compares every element with one bar, so it needs classes that all count and scores that
 * depend on one logit; and it finds an element's place by one division, so it needs no tiles. A
 * segment's last vector is read backwards from its end, which is at least halfway into the tensor.
 */
static bool can_sweep(const bg_scan_plan *scan, const bg_plan *plan) {
    bool can = plan->info.activation != BG_SOFTMAX && plan->end_class == plan->info.classes;
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        const bg_tensor *t = &plan->levels[l].heads[BG_CONF].readable;
        can &= scan->levels[l].conf == scan->levels[0].conf &&
               scan->levels[l].lowest_key > bg_lowest_key(scan->levels[l].conf) &&
               scan->levels[l].conf_size >= 2 * BG_ALIGNMENT && t->stride <= 2 * t->channels &&
               t->tile_height == t->height && t->tile_width == t->width &&
               t->tile_channels == t->channels;
    }
    return can;
}

static void add_segments(bg_scan_plan *scan, const bg_plan_level *level, uint32_t l,
                         uint32_t first_role) {
    const bg_tensor *t = &level->heads[BG_CONF].readable;
    const uint32_t cells = t->height * t->width, size = scan->levels[l].conf_size,
                   lanes = t->storage == BG_CBLOCK ? BG_BLOCK : 1;
    bg_segment *segment = &scan->segments[scan->segment_count++];
    *segment = (bg_segment){.tensor = t,
                            .in_chunks = true,
                            .end = size,
                            .level = l,
                            .first_anchor = level->first_anchor,
                            .anchors_per_cell = level->anchors_per_cell,
                            .run = t->storage == BG_HWC ? t->stride : cells * lanes,
                            .first_role = first_role,
                            .lane_bits = (uint32_t)__builtin_ctz(lanes),
                            .lane_mask = lanes - 1,
                            .by_planes = t->storage != BG_HWC};
    const int32_t failing = scan->levels[l].lowest_key - 1;
    for (size_t at = 0, width = bg_dtype_size(t->dtype); at < sizeof segment->highest_failing;
         at += width)
        memcpy(segment->highest_failing + at, &failing, width);
    if (t->storage != BG_CBLOCK || t->channels % BG_BLOCK == 0)
        return;
    /* The last plane has its padding in the same lanes of every block. */
    const size_t width = bg_dtype_size(t->dtype);
    const int32_t highest = ~bg_lowest_key(scan->levels[l].conf);
    bg_segment *last = &scan->segments[scan->segment_count++];
    *last = *segment;
    last->start = segment->end = size - cells * BG_BLOCK * (uint32_t)width;
    last->in_chunks = width == 1;
    for (size_t lane = 0; lane < sizeof last->highest_failing / width; lane++)
        if (lane % BG_BLOCK >= t->channels % BG_BLOCK)
            memcpy(last->highest_failing + lane * width, &highest, width);
}

bool bg_scan_plan_add_sweep(bg_scan_plan *scan, const bg_plan *plan) {
    if (!can_sweep(scan, plan))
        return true;
    uint32_t roles = 0;
    for (uint32_t l = 0; l < plan->info.level_count; l++) {
        add_segments(scan, &plan->levels[l], l, roles);
        roles += plan->levels[l].heads[BG_CONF].readable.stride + BG_BLOCK;
    }
    scan->roles = calloc(roles + 1, sizeof *scan->roles);
    for (uint32_t i = 0; scan->roles && i < scan->segment_count; i++) {
        const uint32_t per_cell = plan->levels[scan->segments[i].level].anchors_per_cell,
                       classes = plan->info.classes;
        for (uint32_t a = 0; a < per_cell; a++)
            for (uint32_t c = 0; c < classes; c++)
                scan->roles[scan->segments[i].first_role +
                            bg_channel(plan, per_cell, classes, a, c)] =
                    (bg_channel_role){(uint16_t)a, (uint16_t)c};
    }
    return scan->roles != NULL;
}
