/* The usual frame has few confidences above the threshold. A sweep finds them by reading the bytes
 * in address order, as the read floor does, and works out what each one is only afterwards. It
 * gives up on a crowded frame, which is then scanned anchor by anchor. */
#ifndef BOXGATE_KERNELS_FAST_SWEEP_H
#define BOXGATE_KERNELS_FAST_SWEEP_H

#include "kernels/fast/scan.h"

/* A place is a segment's number above a byte offset in its tensor, which is under 256 MiB. */
#define PLACE(segment, offset) ((uint64_t)(segment) << 32 | (offset))

enum { SPLIT_BLOCK = 2 * BG_BLOCK }; /* bytes */

typedef struct {
    const uint8_t *data;
    vec highest_failing; /* in each lane; in padding, the highest key of all */
} swept_segment;

typedef struct {
    swept_segment segments[2 * BG_MAX_LEVELS];
    uint64_t *chunks, *most_chunks; /* the places of those with something in them */
    hit *hits, *most_hits;
} sweeper;

BG_INLINE uint64_t lanes_reaching(vec highest_failing, vec keys, bg_element element) {
    return v_bits(v_below(highest_failing, keys, bg_element_width(element)));
}

BG_INLINE void note_hit(sweeper *s, uint64_t place, uint64_t bits) {
    *s->hits = (hit){place, bits};
    s->hits += bits != 0;
}

/* Of split bf16: neighbouring blocks' low bytes, or from BG_BLOCK further on their high bytes. */
BG_INLINE vec load_bytes(const uint8_t *at, size_t windows_to_a_block) {
    const uint8_t *windows[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++)
        windows[i] = at + i / windows_to_a_block * SPLIT_BLOCK;
    return v_gather(windows);
}

/* The keys of the vector at a byte offset, which for split bf16 is where they would be unsplit. */
BG_INLINE vec load_keys(const uint8_t *data, size_t offset, bg_element element) {
    if (element != BG_B16_SPLIT)
        return v_keys(v_load(data + offset), element);
    const uint8_t *block = data + offset / SPLIT_BLOCK * SPLIT_BLOCK;
    const vec low = load_bytes(block, 2), high = load_bytes(block + BG_BLOCK, 2);
    const vec upper = (vec)(((lane_numbers() * 4 + (int32_t)offset) & BG_WINDOW) != 0);
    return v_keys((v_zip(low, high, 1, true) & upper) | (v_zip(low, high, 1, false) & ~upper),
                  element);
}

/* Keys that are no lower than the chunk's. Moves `at` past it. */
BG_INLINE vec chunk_maximum(const uint8_t **at, bg_element element) {
    maximum best[2] = {no_maximum(element), no_maximum(element)};
#pragma GCC unroll 4
    for (size_t done = 0; done < CHUNK_BYTES; done += 4 * sizeof(vec)) {
        if (element == BG_B16_SPLIT) {
            for (size_t i = 0; i < 2; i++, *at += 2 * sizeof(vec))
                raise_by_bytes(&best[i], load_bytes(*at, 1), load_bytes(*at + BG_BLOCK, 1), false);
            continue;
        }
        vec four[4];
        *at = v_load_four(*at, four);
        for (size_t i = 0; i < 4; i++)
            if (done == 0 && i < 2)
                best[i] = maximum_of(four[i], element);
            else
                raise_maximum(&best[i % 2], four[i], NULL, false, element);
    }
    return upper_bound(best[0], best[1], element);
}

BG_INLINE bool is_empty(swept_segment segment, const uint8_t *chunk, bg_element element) {
    return !lanes_reaching(segment.highest_failing, chunk_maximum(&chunk, element), element);
}

/* Reads `group` chunks to a comparison for as long as they fit, and returns where it stopped, or
 * NULL once too many chunks have something in them. */
BG_INLINE const uint8_t *sweep_chunks(sweeper *s, uint32_t number, const uint8_t *at,
                                      const uint8_t *end, size_t group, bg_element element) {
    const swept_segment segment = s->segments[number];
    for (const uint8_t *last = end - (size_t)(end - at) % (group * CHUNK_BYTES); at != last;) {
        vec maxima[GROUPED_CHUNKS], all = {0};
        for (size_t i = 0; i < group; i++) {
            maxima[i] = chunk_maximum(&at, element);
            all = i ? v_max(all, maxima[i], bg_element_width(element)) : maxima[i];
        }
        /* A branch, since a store whose address waits for the comparison would hold up the next
         * loads. */
        if (__builtin_expect(!lanes_reaching(segment.highest_failing, all, element), true))
            continue;
        for (size_t i = 0; i < group; i++) {
            *s->chunks = PLACE(number, (uint64_t)(at - (group - i) * CHUNK_BYTES - segment.data));
            s->chunks += lanes_reaching(segment.highest_failing, maxima[i], element) != 0;
        }
        if (s->chunks >= s->most_chunks)
            return NULL;
    }
    return at;
}

/* Returns false once there are too many chunks or hits. */
BG_INLINE bool sweep_segment(sweeper *s, const bg_segment *from, uint32_t number,
                             bg_element element) {
    const swept_segment segment = s->segments[number];
    const uint8_t *at = segment.data + from->start, *end = segment.data + from->end;
    if (from->in_chunks) {
        at = sweep_chunks(s, number, at, end, GROUPED_CHUNKS, element);
        at = at ? sweep_chunks(s, number, at, end, 1, element) : NULL;
        if (!at)
            return false;
        if (from->end >= CHUNK_BYTES && is_empty(segment, end - CHUNK_BYTES, element))
            return true; /* that chunk overlaps the last, and covers the vectors that are left */
    }
    for (; at < end; at += VECTOR_BYTES) {
        const uint8_t *inside = BG_MIN(at, end - VECTOR_BYTES);
        vec failing = v_load(from->highest_failing + (size_t)(inside - segment.data) %
                                                         sizeof from->highest_failing /
                                                         VECTOR_BYTES * VECTOR_BYTES);
        uint64_t bits =
            lanes_reaching(failing,
                           load_keys(segment.data, (size_t)(inside - segment.data), element),
                           element) >>
            (at - inside) * MASK_BITS;
        if (__builtin_expect(bits == 0, true))
            continue;
        if (s->hits == s->most_hits)
            return false;
        *s->hits++ = (hit){PLACE(number, (uint64_t)(at - segment.data)), bits};
    }
    return true;
}

BG_INLINE void open_chunk(sweeper *s, uint64_t place, bg_element element) {
    const swept_segment segment = s->segments[place >> 32];
    /* With narrow vectors it pays to find the quarter first. */
    const size_t part = WINDOWS == 1 ? 4 * VECTOR_BYTES : CHUNK_BYTES;
    const unsigned width = bg_element_width(element);
    for (size_t first = 0; first < CHUNK_BYTES; first += part) {
        vec keys[CHUNK_BYTES / VECTOR_BYTES], best = {0};
        for (size_t i = 0; i < part / VECTOR_BYTES; i++) {
            keys[i] = load_keys(segment.data, (size_t)(uint32_t)place + first + i * VECTOR_BYTES,
                                element);
            best = i ? v_max(best, keys[i], width) : keys[i];
        }
        if (part < CHUNK_BYTES && !lanes_reaching(segment.highest_failing, best, element))
            continue;
        for (size_t i = 0; i < part / VECTOR_BYTES; i++)
            note_hit(s, place + first + i * VECTOR_BYTES,
                     lanes_reaching(segment.highest_failing, keys[i], element));
    }
}

/* Adds the element at a byte offset to the hot list, unless it is a background or padding. */
BG_INLINE void identify(work *w, uint32_t *count, const bg_segment *segment, const uint8_t *data,
                        uint32_t offset, bg_element element) {
    const uint32_t index = offset / bg_element_width(element), outer = index / segment->run,
                   inner = index % segment->run;
    const uint32_t lane = inner & segment->lane_mask, within = inner >> segment->lane_bits;
    const uint32_t cell = segment->by_planes ? within : outer;
    const uint32_t channel = segment->by_planes ? outer << segment->lane_bits | lane : inner;
    const bg_channel_role role = w->scan->roles[segment->first_role + channel];
    if (role.class_id == 0)
        return;
    w->hot_anchors[*count] = segment->first_anchor + cell * segment->anchors_per_cell + role.a;
    w->hot_keys[*count] = role.class_id;
    int32_t key = bg_element_key(
        element, data + offset - (element == BG_B16_SPLIT ? offset % SPLIT_BLOCK / 2 : 0));
    key += element > BG_U8 && key == bg_float_key(element, bg_bits(-0.0f)); /* ties with +0 */
    w->merits[*count] = (int64_t)key * 65536 - role.class_id;
    w->hot_values[(*count)++] =
        bg_key_real(element, key, segment->tensor->scale, segment->tensor->zero_point);
}

/* Of each anchor's entries, leaves a value only to that of the highest logit and lowest class. */
BG_INLINE void keep_best_classes(const work *w, uint32_t count) {
    const uint32_t *restrict anchors = w->hot_anchors;
    float *restrict values = w->hot_values;
    int64_t *restrict best = (int64_t *)w->spare;
    const int64_t *restrict merits = w->merits;
    for (uint32_t i = 0; i < count; i++)
        best[anchors[i]] = INT64_MIN;
    for (uint32_t i = 0; i < count; i++)
        best[anchors[i]] = BG_MAX(best[anchors[i]], merits[i]);
    for (uint32_t i = 0; i < count; i++)
        values[i] = bg_float(bg_bits(values[i]) | -(uint32_t)(best[anchors[i]] != merits[i]));
}

/* Fills the hot list with candidates' logits and classes, or returns false. */
BG_INLINE bool sweep_as(work *w, bg_element element) {
    const bg_scan_plan *scan = w->scan;
    const unsigned width = bg_element_width(element);
    const size_t room = sweep_room(w->plan);
    sweeper s;
    s.chunks = w->chunks;
    s.most_chunks = w->chunks + room / 4;
    s.hits = w->hits;
    s.most_hits = w->hits + room;
    for (uint32_t i = 0; i < scan->segment_count; i++) {
        const bg_segment *segment = &scan->segments[i];
        s.segments[i] = (swept_segment){w->input->data[segment->level][BG_CONF],
                                        v_broadcast(segment->highest_failing)};
        if (!sweep_segment(&s, segment, i, element))
            return false;
    }
    for (const uint64_t *chunk = w->chunks; chunk < s.chunks; chunk++)
        open_chunk(&s, *chunk, element);
    /* A hit with more lanes goes to the back of the queue, so no branch depends on how many. */
    uint32_t count = 0;
    for (const hit *next = w->hits; next < s.hits; next++) {
        if (next == s.most_hits)
            return false;
        const hit found = *next;
        const unsigned first = (unsigned)__builtin_ctzll(found.bits);
        identify(w, &count, &scan->segments[found.place >> 32], s.segments[found.place >> 32].data,
                 (uint32_t)found.place + first / MASK_BITS, element);
        note_hit(&s, found.place, found.bits & ~(((1ull << width * MASK_BITS) - 1) << first));
    }
    if (w->plan->config.selection == BG_BEST_CLASS)
        keep_best_classes(w, count);
    w->hot = count;
    return true;
}

#endif
