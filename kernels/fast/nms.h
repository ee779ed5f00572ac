/* Suppression, a batch of sorted candidates at a time. Each kept box drops the candidates that it
 * overlaps. Those of one class are shelved together, so that it meets few of any other. */
#ifndef BOXGATE_KERNELS_FAST_NMS_H
#define BOXGATE_KERNELS_FAST_NMS_H

#include "kernels/fast/boxes.h"

enum {
    SHELVES = 32,         /* which classes share by their low bits */
    WORTH_SHELVING = 1024 /* comparisons of two boxes */
};

typedef struct {
    uint32_t edges[SHELVES + 1]; /* a shelf has the slots from its edge up to the next */
    uint32_t slots[BATCH];       /* of each candidate, in visiting order */
    uint64_t tickets[BATCH];     /* by slot */
} shelving;

/* Keeps the visiting order within each shelf. */
BG_INLINE void shelve(naming names, shelving *s, const uint64_t *tickets, size_t count) {
    uint32_t sizes[SHELVES] = {0};
    for (size_t i = 0; i < count; i++)
        s->slots[i] = sizes[ticket_group(names, tickets[i]) % SHELVES]++;
    s->edges[0] = 0;
    for (size_t shelf = 0; shelf < SHELVES; shelf++)
        s->edges[shelf + 1] = s->edges[shelf] + sizes[shelf];
    for (size_t i = 0; i < count; i++) {
        s->slots[i] += s->edges[ticket_group(names, tickets[i]) % SHELVES];
        s->tickets[s->slots[i]] = tickets[i];
    }
}

/* Drops what `box` suppresses in the vectors that hold the slots from `first` up to `end`. */
BG_INLINE void suppress(box_vector *boxes, size_t first, size_t end, kept_box box, float limit) {
    const box_vector *stop = boxes + (end + FLOATS - 1) / FLOATS;
    for (box_vector *b = boxes + first / FLOATS; first < end && b != stop; b++) {
        vec_f32 height = f_min(b->ymax, f_splat(box.ymax)) - f_max(b->ymin, f_splat(box.ymin));
        vec_f32 width = f_min(b->xmax, f_splat(box.xmax)) - f_max(b->xmin, f_splat(box.xmin));
        /* A negative width gives a negative share, which is above no limit. */
        vec_f32 shared = f_max(height, (vec_f32){0}) * width;
        b->group |= (shared / (b->area + box.area - shared) > limit) & (b->group == box.group);
    }
}

BG_INLINE kept_box box_in(const box_vector *boxes, size_t slot, uint64_t ticket) {
    const box_vector *b = &boxes[slot / FLOATS];
    const size_t i = slot % FLOATS;
    return (kept_box){b->ymin[i], b->xmin[i],  b->ymax[i], b->xmax[i],
                      b->area[i], b->group[i], ticket};
}

/* Without `shelved`, a candidate's slot is its place in `tickets`. */
BG_INLINE void visit_batch(const work *w, const uint64_t *tickets, size_t count, bool shelved) {
    const float limit = w->plan->config.iou_threshold;
    shelving s;
    box_vector boxes[BATCH / FLOATS];
    if (shelved)
        shelve(w->names, &s, tickets, count);
    decode_boxes(w, boxes, shelved ? s.tickets : tickets, count);
    kept_box *next = w->kept + w->out->count, *full = w->kept + w->plan->info.top_k;
    for (const kept_box *box = w->kept; box < next; box++) {
        const uint32_t *edge = &s.edges[(uint32_t)box->group % SHELVES];
        suppress(boxes, shelved ? edge[0] : 0, shelved ? edge[1] : count, *box, limit);
    }
    for (size_t i = 0; i < count && next < full; i++) {
        const size_t slot = shelved ? s.slots[i] : i;
        if (boxes[slot / FLOATS].group[slot % FLOATS] == DROPPED)
            continue;
        const kept_box box = box_in(boxes, slot, tickets[i]);
        suppress(boxes, slot + 1, shelved ? s.edges[(uint32_t)box.group % SHELVES + 1] : count, box,
                 limit);
        *next++ = box;
    }
    w->out->count = (uint32_t)(next - w->kept);
}

/* Visits the first `count` of w->tickets, which are sorted, until top-K are kept. */
static void visit(const work *w, size_t count) {
    for (size_t first = 0; first < count && w->out->count < w->plan->info.top_k; first += BATCH) {
        const size_t some = BG_MIN((size_t)BATCH, count - first);
        /* If half survive, and each of those meets half of the others. */
        const size_t comparisons = some * (w->out->count + some / 4);
        visit_batch(w, w->tickets + first, some,
                    w->plan->config.nms == BG_NMS_PER_CLASS && comparisons > WORTH_SHELVING);
    }
}

#endif
