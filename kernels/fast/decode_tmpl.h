/* The fast path, written once; docs/fast-path.md follows a frame through it. Each instruction set
 * includes this after its primitives, and ends with `bg_kernel_NAME = FAST_KERNEL("NAME")`. */
#ifndef BOXGATE_KERNELS_FAST_DECODE_TMPL_H
#define BOXGATE_KERNELS_FAST_DECODE_TMPL_H

#include "kernels/boxes/output_tmpl.h"
#include "kernels/fast/prepare.h"
#include "kernels/nms/nms_tmpl.h"
#include "kernels/selection/select_tmpl.h"

#define FAST_KERNEL(name)                                                                          \
    { name, prepare, decode, read_floor, bg_tables_destroy }

static size_t prepare(bg_plan *plan) {
    return bg_tables_create(plan, VECTOR_BYTES, GROUP);
}

BG_INLINE bool is_full(const bg_work *work) {
    return work->kept_count == work->plan->info.top_k;
}

/* Leaves out the candidates past their class's pre_nms_top_k, and returns how many remain. */
BG_INLINE size_t cap_classes(const bg_work *work, uint64_t *keys, size_t count) {
    const uint32_t cap = work->plan->config.pre_nms_top_k;
    if (cap == 0)
        return count;

    size_t remaining = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t class_id = class_of_id(id_of_key(keys[i], id_rotation(work)));
        BG_ASSERT_ROOM(work, visits, class_id + 1);
        keys[remaining] = keys[i];
        remaining += work->visits[class_id]++ < cap;
    }
    return remaining;
}

/* How many more candidates would fill top-K, if they survive as often as those `visited` so far. */
BG_INLINE size_t candidates_needed(const bg_work *work, size_t visited) {
    const size_t missing = work->plan->info.top_k - work->kept_count;
    if (work->plan->config.nms == BG_NMS_NONE && visited == 0)
        return missing;

    /* The first guess is that half survive. */
    return missing * (visited + 8) / (work->kept_count + 4);
}

/* Visits the band's candidates in order until top-K are kept, and sorts no further than it gets. */
BG_INLINE void visit_band(bg_work *work, size_t visited_before) {
    const size_t count = work->band.count;
    size_t visited = 0, sorted = 0;
    find_box_tensors(work);

    /* Their cache misses then hide behind each other, and behind the sort. */
    if (count <= FETCHED_AT_ONCE && fetching_pays(work))
        prefetch_boxes(work, work->keys, count);

    /* A few keys are ranked in one step, and need not be copied back. */
    if (count <= LONGEST_RUN) {
        uint64_t *ranked = work->spare_keys;
        sort_by_rank(work->keys, ranked, count);
        work->spare_keys = work->keys;
        work->keys = ranked;
        sorted = count;
    }

    while (visited < count && !is_full(work)) {
        const size_t needed = candidates_needed(work, visited_before + visited);
        const size_t some =
            BG_MIN(bg_round_up(needed, BG_LANES), BG_MIN(count - visited, BG_BATCH));

        /* Each sort passes over all the unsorted keys, so it at least doubles the sorted ones. */
        if (visited + some > sorted)
            sorted += sort_lowest(work->keys + sorted, work->spare_keys, count - sorted,
                                  BG_MAX(2 * needed + BG_LANES, sorted));

        uint64_t *keys = work->keys + visited;
        visit_batch(work, keys, cap_classes(work, keys, some));
        visited += some;
    }
}

static void decode(const bg_plan *plan, const bg_input *input, void *scratch, bg_detections *out) {
    bg_work work;
    bg_work_start(&work, plan, input, scratch);
    summarise_frame(&work, candidates_needed(&work, 0));
    if (work.passing.count == 0) {
        out->count = out->candidates = 0;
        return;
    }

    progress so_far = {.ceiling = BG_CUTOFFS, .next_below = BG_CUTOFFS};
    work.band.first = first_key_of(INFINITY);
    while (so_far.ceiling > 0 && !is_full(&work)) {
        const size_t visited = so_far.drawn;
        draw_band(&work, &so_far, candidates_needed(&work, visited));
        if (work.band.count > 0)
            visit_band(&work, visited);
        work.band.first = work.band.last + 1;
    }

    write_detections(&work, out);
    if (!plan->config.skip_candidates)
        out->candidates = (uint32_t)(so_far.ceiling == 0 ? so_far.drawn : count_candidates(&work));
}

/* The best bare loop over the bytes, which is what `boxgate bench` holds the decoder against. */
static int8_t read_floor(const void *data, size_t size) {
    enum { AT_ONCE = 8 };
    const int8_t *at = data, *end = at + size;
    int8_t highest = INT8_MIN;
    if (size < (size_t)AT_ONCE * VECTOR_BYTES) {
        for (; at < end; at++)
            highest = (int8_t)BG_MAX(highest, *at);
        return highest;
    }

    /* The last vectors come first and overlap the loop's, so that it needs no tail. */
    vec best[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++)
        best[i] = v_load(end - (i + 1) * VECTOR_BYTES);
    for (; end - at > (ptrdiff_t)sizeof best; at += sizeof best)
        for (size_t i = 0; i < AT_ONCE; i++)
            best[i] = v_max(best[i], v_load(at + i * VECTOR_BYTES), 1);

    const vec pairs = join_windows(v_merge(best, 1), 1);
    for (size_t i = 0; i < BG_WINDOW; i++)
        highest = (int8_t)BG_MAX(highest, pairs[i]);
    return highest;
}

#endif
