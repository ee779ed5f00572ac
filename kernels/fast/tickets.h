/* A ticket is a candidate as one integer that sorts in visiting order: its score, inverted, above
 * its class and anchor in the order that the NMS mode asks for. No two are equal. */
#ifndef BOXGATE_KERNELS_FAST_TICKETS_H
#define BOXGATE_KERNELS_FAST_TICKETS_H

#include "kernels/fast/work.h"

enum { CLASS_BITS = 12, ANCHOR_BITS = 20, RANKED_RUN = WINDOWS == 1 ? 16 : 20 * WINDOWS };
_Static_assert(BG_MAX_CLASSES <= 1 << CLASS_BITS && BG_MAX_ANCHORS <= 1 << ANCHOR_BITS, "tickets");

/* Scores are never negative, so their bits are in their order and a ticket's top bit is clear. */
BG_INLINE uint64_t first_ticket(float score) {
    return (uint64_t)(INT32_MAX - bg_bits(score)) << 32;
}

BG_INLINE float ticket_score(uint64_t ticket) {
    return bg_float(INT32_MAX - (uint32_t)(ticket >> 32));
}

BG_INLINE naming naming_for(bg_nms nms) {
    return nms == BG_NMS_PER_CLASS ? (naming){.class_shift = ANCHOR_BITS, .group_mask = UINT32_MAX}
                                   : (naming){.anchor_shift = CLASS_BITS};
}

/* The low half of a ticket. */
BG_INLINE uint32_t ticket_name(naming names, uint32_t class_id, uint32_t anchor) {
    return class_id << names.class_shift | anchor << names.anchor_shift;
}

BG_INLINE uint32_t ticket_class(naming names, uint64_t ticket) {
    return ((uint32_t)ticket >> names.class_shift) % (1u << CLASS_BITS);
}

BG_INLINE uint32_t ticket_anchor(naming names, uint64_t ticket) {
    return ((uint32_t)ticket >> names.anchor_shift) % (1u << ANCHOR_BITS);
}

/* Boxes suppress each other only within a group: their class, or 0 for all. */
BG_INLINE uint32_t ticket_group(naming names, uint64_t ticket) {
    return (uint32_t)ticket >> ANCHOR_BITS & names.group_mask;
}

/* A ticket's place is the number of lower ones. Quadratic, but with no branch that depends on them.
 */
BG_INLINE void sort_by_rank(const uint64_t *from, uint64_t *to, size_t count) {
    typedef VECTOR_OF(int64_t) vec_i64;
    enum { TICKETS = VECTOR_BYTES / 8, VECTORS = WINDOWS == 1 ? 4 : 2, RANKED = VECTORS * TICKETS };
    for (size_t first = 0; first < count; first += RANKED) {
        vec_i64 own[VECTORS], ranks[VECTORS];
        for (size_t v = 0; v < VECTORS; v++) {
            own[v] = (vec_i64)v_load(from + first + v * TICKETS);
            ranks[v] = (vec_i64){0};
        }
        for (size_t other = 0; other < count; other++)
            for (size_t v = 0; v < VECTORS; v++)
                ranks[v] -= own[v] > (int64_t)from[other];
        for (size_t i = 0; i < RANKED; i++)
            to[first + i < count ? (size_t)ranks[i / TICKETS][i % TICKETS] : count] =
                from[first + i];
    }
}

/* From both ends at once, as two chains that do not wait for each other. */
BG_INLINE void merge(const uint64_t *from, uint64_t *to, size_t middle, size_t count) {
    size_t left = 0, right = middle, left_end = middle, right_end = count, i = 0;
    for (; i < BG_MIN(middle, count - middle); i++) {
        const bool take_right = from[right] < from[left];
        const bool take_left_end = from[right_end - 1] < from[left_end - 1];
        to[i] = BG_MIN(from[left], from[right]);
        to[count - 1 - i] = BG_MAX(from[left_end - 1], from[right_end - 1]);
        right += take_right;
        left += !take_right;
        left_end -= take_left_end;
        right_end -= !take_left_end;
    }
    while (left < left_end || right < right_end) {
        bool take_right = left == left_end || (right < right_end && from[right] < from[left]);
        to[i++] = from[take_right ? right++ : left++];
    }
}

BG_INLINE void swap_lists(work *w) {
    uint64_t *filled = w->spare;
    w->spare = w->tickets;
    w->tickets = filled;
}

/* Sorts the first `count` of w->tickets. */
static void sort_tickets(work *w, size_t count) {
    size_t run = count;
    while (run > RANKED_RUN)
        run = (run + 1) / 2;
    for (size_t first = 0; first < count; first += run)
        sort_by_rank(w->tickets + first, w->spare + first, BG_MIN(run, count - first));
    swap_lists(w);
    for (; run < count; run *= 2) {
        for (size_t first = 0; first < count; first += 2 * run)
            merge(w->tickets + first, w->spare + first, BG_MIN(run, count - first),
                  BG_MIN(2 * run, count - first));
        swap_lists(w);
    }
}

#endif
