/* The fast path, written once. Each instruction set's kernel.c includes it after its primitives and
 * ends with `const bg_kernel bg_kernel_NAME = FAST_KERNEL("NAME");`. */
#ifndef BOXGATE_KERNELS_FAST_DECODE_H
#define BOXGATE_KERNELS_FAST_DECODE_H

#include "kernels/fast/bands.h"
#include "kernels/fast/hot.h"
#include "kernels/fast/nms.h"
#include "kernels/fast/output.h"

#define FAST_KERNEL(name)                                                                          \
    { name, prepare, decode, read_floor, release }

enum { LEAST_HELPING = 32 };

static bool is_plain_view(const bg_plan *plan, const bg_plan_level *level, const bg_view *view,
                          bg_head head) {
    const uint32_t per_cell = level->anchors_per_cell;
    return view->head == head && view->first_channel == 0 &&
           level->heads[head].stored.channels == per_cell * view->values &&
           view->anchor_step == bg_channel(plan, per_cell, view->values, 1, 0) &&
           view->value_step == bg_channel(plan, per_cell, view->values, 0, 1);
}

/* The reference stands in for any other model. */
static bool is_plain_ssd(const bg_plan *plan) {
    const bg_config *c = &plan->config;
    bool plain = c->coding == BG_CODING_OFFSETS && c->background == BG_BACKGROUND_FIRST &&
                 c->numbering == BG_NUMBER_BY_CELL && c->nms != BG_NMS_NONE && !c->pre_nms_top_k &&
                 !plan->has_objectness;
    for (const bg_plan_level *level = plan->levels; level < plan->levels + c->level_count; level++)
        plain = plain && is_plain_view(plan, level, &level->boxes, BG_LOC) &&
                is_plain_view(plan, level, &level->classes, BG_CONF);
    return plain;
}

static void release(void *tables) {
    bg_scan_plan_destroy(tables);
}

static size_t prepare(bg_plan *plan) {
    if (!is_plain_ssd(plan))
        return bg_kernel_reference.prepare(plan);
    work measured;
    plan->tables = bg_scan_plan_create(plan);
    return plan->tables ? lay_out(&measured, plan, NULL) : 0;
}

/* How many more candidates to draw: enough to fill top-K if half survive. Helpings grow with what
 * has been drawn, so that there are few however few survive. */
BG_INLINE size_t next_helping(const work *w, size_t drawn) {
    const size_t missing = w->plan->info.top_k - w->out->count;
    return BG_MAX(BG_MAX((size_t)LEAST_HELPING, drawn / 4), 2 * missing);
}

/* Sets where the band after `drawn` ends, so that `entries` of the `passing` have been opened. */
BG_INLINE void end_band(const work *w, band *drawn, size_t entries, size_t passing) {
    drawn->highest = drawn->lowest;
    drawn->lowest =
        entries + LEAST_HELPING < passing ? cutoff(w, entries, drawn->highest) : LOWEST_GRADE;
    drawn->last = first_ticket(lowest_score(w->plan, drawn->lowest)) | UINT32_MAX;
}

/* With `one_each`, no hot entry gives more than one candidate. */
BG_INLINE void visit_bands(work *w, size_t passing, bool one_each) {
    const bg_plan *plan = w->plan;
    band drawn = {.first = first_ticket(INFINITY), .lowest = TOP_GRADE};
    for (size_t visited = 0, opened = 0;
         visited < w->out->candidates && w->out->count < plan->info.top_k;) {
        const size_t wanted = visited + next_helping(w, visited);
        /* An anchor is expected to give as many candidates as those before it, and at first two. */
        opened =
            one_each ? wanted : BG_MAX(wanted * (opened + 1) / (visited + 2), opened + opened / 4);
        end_band(w, &drawn, opened, passing);
        const size_t count = one_each ? draw_entries(w, &drawn) : draw_all_classes(w, &drawn);
        sort_tickets(w, count);
        visit(w, count);
        visited += count;
        /* Even if the caller changes the tensors meanwhile, the bands end at the threshold. */
        if (drawn.last == (first_ticket(plan->config.score_threshold) | UINT32_MAX))
            break;
        drawn.first = drawn.last + 1;
    }
}

static void decode(const bg_plan *plan, const bg_input *input, void *scratch, bg_detections *out) {
    if (!plan->tables) {
        bg_kernel_reference.decode(plan, input, scratch, out);
        return;
    }
    work w;
    w.plan = plan;
    w.scan = plan->tables;
    w.input = input;
    w.out = out;
    w.names = naming_for(plan->config.nms);
    lay_out(&w, plan, scratch);
    find_hot(&w);
    grade_entries(&w);

    const bool one_each = plan->config.selection == BG_BEST_CLASS || w.swept;
    const uint32_t passing = count_grades_from(&w, LOWEST_GRADE);
    out->candidates = one_each ? passing : count_pairs(&w);
    out->count = 0;
    visit_bands(&w, passing, one_each);
    write_detections(&w);
}

static int8_t read_floor(const void *data, size_t size) {
    const int8_t *at = data, *end = at + size;
    vec best[UNROLL];
    for (size_t u = 0; u < UNROLL; u++)
        best[u] = v_splat(INT8_MIN, 1);
    for (; end - at >= (ptrdiff_t)sizeof best; at += sizeof best)
        for (size_t u = 0; u < UNROLL; u++)
            best[u] = v_max(best[u], v_load(at + u * VECTOR_BYTES), 1);
    for (; end - at >= BG_WINDOW; at += BG_WINDOW)
        best[0] = v_max(best[0], v_broadcast(at), 1);
    vec all = v_max(v_max(best[0], best[1], 1), v_max(best[2], best[3], 1), 1);
    int8_t highest = INT8_MIN;
    for (size_t i = 0; i < VECTOR_BYTES; i++)
        highest = (int8_t)BG_MAX(highest, key_at(&all, i, 1));
    for (; at < end; at++)
        highest = (int8_t)BG_MAX(highest, *at);
    return highest;
}

#endif
