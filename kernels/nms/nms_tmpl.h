/* Non-maximum suppression, a batch of sorted candidates at a time.
 *
 * A vector of candidates meets each box that was kept before it, and then its own lanes meet each
 * other. Classes do not suppress each other, so a large batch is first put in buckets by class, and
 * a vector meets only the boxes of its own buckets. */
#ifndef BOXGATE_KERNELS_NMS_NMS_TMPL_H
#define BOXGATE_KERNELS_NMS_NMS_TMPL_H

#include "kernels/boxes/boxes_tmpl.h"
#include "kernels/boxes/output_tmpl.h"

enum {
    CLASS_BUCKETS = 32,           /* which classes share by their low bits */
    WORTH_BUCKETS = 192 * FLOATS, /* pairs of boxes that a batch would otherwise compare */
};

typedef struct {
    size_t count;
    const uint64_t *keys; /* by slot: bucket by bucket, and in visiting order within each */
    _Alignas(BG_ALIGNMENT) bg_box_fields boxes;

    bool in_buckets; /* if not, a candidate's slot is its place in visiting order */
    uint64_t bucketed_keys[BG_BATCH];
    uint8_t places[BG_BATCH];                /* of each slot, in visiting order */
    uint32_t kept_starts[CLASS_BUCKETS + 1]; /* of each bucket, in work->by_class */

    /* The slots whose boxes have survived so far, in order. */
    size_t survivor_count;
    uint16_t survivors[BG_BATCH + 1];
} batch;

/* For per_class, whose keys hold their ids unrotated. */
BG_INLINE uint32_t bucket_of(uint64_t key) {
    return class_of_id((uint32_t)key) % CLASS_BUCKETS;
}

/* Turns each bucket's size into where it ends. */
BG_INLINE void accumulate(uint32_t sizes[CLASS_BUCKETS + 1]) {
    for (uint32_t bucket = 0, end = 0; bucket <= CLASS_BUCKETS; bucket++)
        sizes[bucket] = end += sizes[bucket];
}

/* A counting sort of the batch, and another of the boxes kept before it. Both fill each bucket from
 * its end, which leaves the counts as the buckets' starts. */
BG_INLINE void put_in_buckets(const bg_work *work, batch *b, const uint64_t *keys) {
    uint32_t ends[CLASS_BUCKETS + 1] = {0};
    for (size_t i = 0; i < b->count; i++)
        ends[bucket_of(keys[i])]++;

    accumulate(ends);
    for (size_t i = b->count; i-- > 0;) {
        const uint32_t slot = --ends[bucket_of(keys[i])];
        b->places[slot] = (uint8_t)i;
        b->bucketed_keys[slot] = keys[i];
    }
    b->keys = b->bucketed_keys;

    BG_ASSERT_ROOM(work, by_class, work->kept_count);
    memset(b->kept_starts, 0, sizeof b->kept_starts);
    for (size_t k = 0; k < work->kept_count; k++)
        b->kept_starts[bucket_of(work->kept[k].key)]++;

    accumulate(b->kept_starts);
    for (uint32_t k = work->kept_count; k-- > 0;)
        work->by_class[--b->kept_starts[bucket_of(work->kept[k].key)]] = k;
}

/* The boxes in FLOATS neighbouring slots. */
typedef struct {
    vec_f32 ymin, xmin, ymax, xmax, area;
    vec_i32 group;
} box_vector;

BG_INLINE box_vector load_boxes(const batch *b, size_t slot) {
    const bg_box_fields *all = &b->boxes;
    return (box_vector){f_load(all->ymin + slot), f_load(all->xmin + slot),
                        f_load(all->ymax + slot), f_load(all->xmax + slot),
                        f_load(all->area + slot), (vec_i32)v_load(all->group + slot)};
}

BG_INLINE bg_kept_box box_in(const batch *b, size_t slot) {
    const bg_box_fields *all = &b->boxes;
    return (bg_kept_box){{all->ymin[slot], all->xmin[slot], all->ymax[slot], all->xmax[slot]},
                         all->area[slot],
                         all->group[slot],
                         b->keys[slot]};
}

/* All ones in each lane that `kept` suppresses. */
BG_INLINE vec_i32 suppressed_by(const box_vector *boxes, const bg_kept_box *kept, float iou_limit) {
    const bg_corners *other = &kept->corners;
    const vec_f32 height =
        f_min(boxes->ymax, f_splat(other->ymax)) - f_max(boxes->ymin, f_splat(other->ymin));
    const vec_f32 width =
        f_min(boxes->xmax, f_splat(other->xmax)) - f_max(boxes->xmin, f_splat(other->xmin));

    /* A negative width needs no clamp: it gives a negative IoU, which is above no limit. */
    const vec_f32 shared = f_max(height, (vec_f32){0}) * width;
    const vec_f32 iou = shared / (boxes->area + kept->area - shared);
    return (iou > iou_limit) & (boxes->group == kept->group);
}

/* A bit for each lane, from `slot` on, that has a box which no earlier box suppresses. This batch's
 * survivors before number `first_rival` are in other buckets. */
BG_INLINE uint32_t outlast_earlier(const bg_work *work, const batch *b, const box_vector *boxes,
                                   size_t slot, size_t first_rival) {
    const float iou_limit = work->plan->config.iou_threshold;
    vec_i32 dropped = boxes->group == BG_NO_BOX;

    if (b->in_buckets) {
        const size_t last_slot = BG_MIN(slot + FLOATS, b->count) - 1;
        const size_t end = b->kept_starts[bucket_of(b->keys[last_slot]) + 1];
        for (size_t i = b->kept_starts[bucket_of(b->keys[slot])]; i < end; i++)
            dropped |= suppressed_by(boxes, &work->kept[work->by_class[i]], iou_limit);
    } else {
        for (size_t k = 0; k < work->kept_count; k++)
            dropped |= suppressed_by(boxes, &work->kept[k], iou_limit);
    }

    for (size_t i = first_rival; i < b->survivor_count; i++) {
        const bg_kept_box rival = box_in(b, b->survivors[i]);
        dropped |= suppressed_by(boxes, &rival, iou_limit);
    }
    return f_bits(~dropped);
}

/* Lets the lanes in `alive` meet each other. A lane is compared even if it has been suppressed
 * meanwhile, since waiting to know would make each comparison wait for the one before. */
BG_INLINE void resolve_lanes(batch *b, const box_vector *boxes, size_t slot, uint32_t alive,
                             float iou_limit) {
    size_t count = b->survivor_count;
    for (uint32_t left = alive; left != 0; left &= left - 1) {
        const unsigned lane = (unsigned)__builtin_ctz(left);
        const uint32_t survives = alive >> lane & 1;
        const bg_kept_box box = box_in(b, slot + lane);
        alive &= ~(f_bits(suppressed_by(boxes, &box, iou_limit)) & -survives);

        b->survivors[count] = (uint16_t)(slot + lane);
        count += survives;
    }
    b->survivor_count = count;
}

BG_INLINE void suppress(const bg_work *work, batch *b) {
    size_t first_rival = 0;
    b->survivor_count = 0;

    for (size_t slot = 0; slot < b->count; slot += FLOATS) {
        while (b->in_buckets && first_rival < b->survivor_count &&
               bucket_of(b->keys[b->survivors[first_rival]]) < bucket_of(b->keys[slot]))
            first_rival++;

        const box_vector boxes = load_boxes(b, slot);
        const uint32_t alive = outlast_earlier(work, b, &boxes, slot, first_rival);
        resolve_lanes(b, &boxes, slot, alive, work->plan->config.iou_threshold);
    }
}

/* Appends the batch's survivors to work->kept in visiting order, until there are top-K. */
BG_INLINE void keep_survivors(bg_work *work, const batch *b) {
    bg_kept_box *next = work->kept + work->kept_count;
    const size_t kept = BG_MIN(b->survivor_count, work->plan->info.top_k - work->kept_count);
    work->kept_count += (uint32_t)kept;
    BG_ASSERT_ROOM(work, kept, work->kept_count);

    if (!b->in_buckets) {
        for (size_t i = 0; i < kept; i++)
            next[i] = box_in(b, b->survivors[i]);
        return;
    }

    uint64_t survived[BG_BATCH / BG_WORD] = {0};
    uint8_t slot_at[BG_BATCH];
    for (size_t i = 0; i < b->survivor_count; i++) {
        const size_t place = b->places[b->survivors[i]];
        survived[place / BG_WORD] |= 1ull << place % BG_WORD;
        slot_at[place] = (uint8_t)b->survivors[i];
    }

    const bg_kept_box *end = next + kept;
    for (size_t word = 0; next < end; word++)
        for (uint64_t bits = survived[word]; bits != 0 && next < end; bits &= bits - 1)
            *next++ = box_in(b, slot_at[word * BG_WORD + (size_t)__builtin_ctzll(bits)]);
}

/* Without NMS, every candidate that has a box survives. */
BG_INLINE void suppress_none(batch *b) {
    size_t count = 0;
    for (size_t slot = 0; slot < b->count; slot++) {
        b->survivors[count] = (uint16_t)slot;
        count += b->boxes.group[slot] != BG_NO_BOX;
    }
    b->survivor_count = count;
}

/* Rotated boxes have an NMS of their own, which sees each candidate that has a box. */
__attribute__((noinline)) static void suppress_rotated(const bg_work *work, batch *b) {
    suppress_none(b);
    const size_t count = b->survivor_count;
    b->survivor_count = 0;
    for (size_t first = 0; first < count; first += BG_TURNED_AT_ONCE) {
        const uint32_t some = (uint32_t)BG_MIN(count - first, BG_TURNED_AT_ONCE);
        bg_anchored_box boxes[BG_TURNED_AT_ONCE];
        for (size_t i = 0; i < some; i++) {
            const bg_kept_box box = box_in(b, b->survivors[first + i]);
            boxes[i] = anchored(&box, id_rotation(work));
        }

        for (uint32_t left = bg_rotated_survivors(work->input->extras, boxes, some); left != 0;
             left &= left - 1)
            b->survivors[b->survivor_count++] = b->survivors[first + __builtin_ctz(left)];
    }
}

/* In a band that was too large to fetch at once, later boxes are fetched meanwhile. */
BG_INLINE void decode_batch(const bg_work *work, batch *b) {
    const bool fetches = work->band.count > FETCHED_AT_ONCE && has_long_boxes(work);
    for (size_t slot = 0, fetched = 0; slot < b->count; slot += BG_LANES) {
        const size_t end = BG_MIN(slot + (size_t)3 * BG_LANES, b->count);
        if (fetches)
            prefetch_boxes(work, b->keys + fetched, end - fetched);
        fetched = end;

        decode_boxes(work, b->keys + slot, BG_MIN(b->count - slot, BG_LANES), &b->boxes, slot);
    }
}

/* Visits up to BG_BATCH candidates, whose keys are sorted. */
static void visit_batch(bg_work *work, const uint64_t *keys, size_t count) {
    assert(count <= BG_BATCH);
    const bool rotated = work->plan->config.extra == BG_ROTATED;
    const bg_nms nms = rotated ? BG_NMS_NONE : work->plan->config.nms;
    batch b;
    b.count = count;
    b.keys = keys;

    /* If half of the batch survives, a candidate meets a quarter of it on average. */
    b.in_buckets =
        nms == BG_NMS_PER_CLASS && count * (work->kept_count + count / 4) > WORTH_BUCKETS;
    if (b.in_buckets)
        put_in_buckets(work, &b, keys);

    decode_batch(work, &b);
    if (nms != BG_NMS_NONE)
        suppress(work, &b);
    else if (rotated)
        suppress_rotated(work, &b);
    else
        suppress_none(&b);
    keep_survivors(work, &b);
}

#endif
