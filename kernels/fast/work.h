/* One decode's state, and how it is laid out in the workspace. */
#ifndef BOXGATE_KERNELS_FAST_WORK_H
#define BOXGATE_KERNELS_FAST_WORK_H

#include "kernels/fast/vector.h"

#define NO_ANCHOR UINT32_MAX

/* A sweep reads a group of chunks between two comparisons. */
enum { CHUNK_BYTES = 256, GROUPED_CHUNKS = WINDOWS == 1 ? 4 : 2 };
enum { SLACK = 2 * VECTOR_BYTES }; /* items that whole-vector loops may touch past a list's end */

typedef struct {
    float ymin, xmin, ymax, xmax, area;
    int32_t group; /* boxes suppress each other only within a group */
    uint64_t ticket;
} kept_box;

/* Where the low half of a ticket has its class and anchor; see tickets.h. */
typedef struct {
    uint32_t class_shift, anchor_shift, group_mask;
} naming;

/* A vector in which a sweep found lanes that reach the bar. */
typedef struct {
    uint64_t place, bits;
} hit;

typedef struct {
    const bg_plan *plan;
    const bg_scan_plan *scan;
    const bg_input *input;
    bg_detections *out;
    naming names;

    /* The hot list. After a scan it has every anchor that can pass, and some neighbours that
     * cannot; after a sweep, the candidates themselves. */
    bool swept;
    uint32_t hot;
    uint32_t pairs;        /* of anchor and class that pass, where a scan counts them */
    uint32_t *hot_anchors; /* or NO_ANCHOR */
    int32_t *hot_keys;     /* the best foreground key; after a sweep or softmax, the class */
    float *hot_values;     /* its logit, or under softmax its score; NaN for none */
    int8_t *hot_grades;
    bool *hot_alone; /* under softmax: whether no other class can pass */
    vec *folded;     /* the scan's hot windows, before each is reduced to one key */

    uint64_t *chunks;
    hit *hits;
    int64_t *merits; /* of a sweep's entries: the key, and then the lower class */

    uint8_t *row_keys; /* one anchor's classes, with room before them for a window */
    float *row;

    uint32_t *chosen;       /* indices into the hot list */
    uint32_t *staged_names; /* of candidates that have no score yet */
    float *staged_values;
    uint64_t *tickets, *spare; /* the candidates of one band, and room to sort them */
    size_t ticket_room;
    kept_box *kept;
} work;

/* The most elements that a sweep takes; with more, a scan is faster. */
BG_INLINE size_t sweep_room(const bg_plan *plan) {
    return 256 + plan->info.anchors / 8;
}

/* Sixteen bands at most hold every pair, so going back for more never costs more than a fixed
 * number of readings. */
BG_INLINE size_t ticket_room(const bg_plan *plan) {
    size_t anchors = BG_MAX(plan->info.anchors, sweep_room(plan)), classes = plan->end_class;
    return plan->config.selection == BG_BEST_CLASS
               ? anchors
               : BG_MAX(anchors * classes / 8, anchors) + 2 * classes;
}

/* Gives `w` its arrays from `memory`, or only measures them if that is NULL. Returns their size. */
BG_INLINE size_t lay_out(work *w, const bg_plan *plan, uint8_t *memory) {
    /* Each step may end in a vector that is only partly filled. */
    size_t hot = BG_MAX(plan->info.anchors, sweep_room(plan)) +
                 (size_t)((const bg_scan_plan *)plan->tables)->step_rows * (WINDOWS - 1) + SLACK;
    size_t row = plan->info.classes + SLACK, used = 0;
    w->ticket_room = ticket_room(plan);
#define TAKE(array, count)                                                                         \
    w->array = memory ? (void *)(memory + used) : NULL;                                            \
    used += bg_round_up((count) * sizeof *w->array, BG_ALIGNMENT)
    /* Those of the segments' tails; all of a quarter as many chunks; and those queued again. */
    TAKE(hits, sweep_room(plan) * (2 + CHUNK_BYTES / VECTOR_BYTES / 4) + 1);
    TAKE(chunks, sweep_room(plan) / 4 + GROUPED_CHUNKS);
    TAKE(merits, sweep_room(plan));
    TAKE(row_keys, BG_WINDOW + 4 * row);
    TAKE(row, row);
    TAKE(kept, plan->info.top_k);
    TAKE(hot_anchors, hot);
    TAKE(hot_keys, hot);
    TAKE(hot_values, hot);
    TAKE(hot_grades, hot);
    TAKE(hot_alone, hot);
    TAKE(staged_values, hot + row);
    TAKE(staged_names, hot + row);
    TAKE(chosen, hot);
    TAKE(folded, hot / WINDOWS + BG_WINDOW);
    TAKE(tickets, w->ticket_room + SLACK);
    TAKE(spare, w->ticket_room + SLACK);
#undef TAKE
    return used;
}

#endif
