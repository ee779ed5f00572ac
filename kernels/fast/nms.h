/* Suppression, a batch of sorted candidates at a time. Each kept box drops the candidates that it
 * overlaps. Those of one class are shelved together, so that it meets few of any other. */
#ifndef BOXGATE_KERNELS_FAST_NMS_H
#define BOXGATE_KERNELS_FAST_NMS_H

#include "kernels/fast/boxes.h"

enum { SHELVES = 32 }; /* which classes share by their low bits */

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

BG_INLINE void visit_batch(const work *w, const uint64_t *tickets, size_t count, bool shelved) {
    const float limit = w->plan->iou_threshold;
    shelving s;
    box_vector boxes[BATCH / FLOATS];
    if (shelved)
        shelve(w->names, &s, tickets, count);
    decode_boxes(w, boxes, shelved ? s.tickets : tickets, count);
    for (const kept_box *box = w->kept, *end = box + w->out->count; box < end; box++) {
        const uint32_t *edge = &s.edges[(uint32_t)box->group % SHELVES];
        suppress(boxes, shelved ? edge[0] : 0, shelved ? edge[1] : count, *box, limit);
    }
    kept_box *next = w->kept + w->out->count, *full = w->kept + w->plan->info.top_k;
    for (size_t i = 0; i < count && next < full; i++) {
        const size_t slot = shelved ? s.slots[i] : i;
        const box_vector *b = &boxes[slot / FLOATS];
        const size_t lane = slot % FLOATS;
        if (b->group[lane] == DROPPED)
            continue;
        kept_box box = {b->ymin[lane], b->xmin[lane],  b->ymax[lane], b->xmax[lane],
                        b->area[lane], b->group[lane], tickets[i]};
        suppress(boxes, slot + 1, shelved ? s.edges[(uint32_t)box.group % SHELVES + 1] : count, box,
                 limit);
        *next++ = box;
    }
    w->out->count = (uint32_t)(next - w->kept);
}

/* Visits the first `count` of w->tickets, which are sorted, until top-K are kept. */
static void visit(const work *w, size_t count) {
    for (size_t first = 0; first < count && w->out->count < w->plan->info.top_k; first += BATCH) {
        size_t some = BG_MIN((size_t)BATCH, count - first);
        visit_batch(w, w->tickets + first, some,
                    w->plan->nms == BG_NMS_PER_CLASS && some * (w->out->count + some / 4) > 1024);
    }
}

static void write_detections(const work *w) {
    typedef float four_floats __attribute__((vector_size(16)));
    typedef int32_t four_ints __attribute__((vector_size(16)));
    const bg_detections out = *w->out;
    const float width = (float)w->input->frame->image_width,
                height = (float)w->input->frame->image_height;
    for (uint32_t k = 0; k < out.count; k++) {
        const kept_box *box = &w->kept[k];
        out.scores[k] = ticket_score(box->ticket);
        out.classes[k] = (int32_t)ticket_class(w->names, box->ticket);
        four_floats corners;
        memcpy(&corners, box, sizeof corners);
        if (w->plan->clip == BG_CLIP_AFTER_NMS)
            for (int i = 0; i < 4; i++)
                corners[i] = bg_clip_unit(corners[i]);
        if (out.corners)
            memcpy(&out.corners[k], &corners, sizeof corners);
        four_ints at = __builtin_convertvector(
            corners * (four_floats){height, width, height, width} + 0.5f, four_ints);
        at = __builtin_shufflevector(at, at, 1, 0, 3, 2);
        at -= __builtin_shufflevector(at, (four_ints){0}, 4, 5, 0, 1);
        if (out.boxes)
            memcpy(&out.boxes[k], &at, sizeof at);
    }
}

#endif
