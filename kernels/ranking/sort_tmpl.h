/* Sorts keys, or only the lowest of them: a radix sort from the top, down to runs that are short
 * enough to be ranked by vectors. Its time is linear, however the scores tie. */
#ifndef BOXGATE_KERNELS_RANKING_SORT_TMPL_H
#define BOXGATE_KERNELS_RANKING_SORT_TMPL_H

#include "kernels/isa/vector.h"

enum {
    RADIX_BITS = 7,
    RANKED_VECTORS = WINDOWS == 4 ? 2 : 4,
    RANKED_AT_ONCE = RANKED_VECTORS * VECTOR_BYTES / 8,
    LONGEST_RUN = WINDOWS == 1 ? 32 : 32 * WINDOWS, /* that ranking sorts faster than radix */
    USUAL_RUN = WINDOWS == 1 ? 8 : 16,              /* that short buckets are joined into */
};

/* A key's place is the number of lower keys. That is quadratic, but takes no branch that depends on
 * them. It reads up to RANKED_AT_ONCE keys past the end. */
BG_INLINE void sort_by_rank(const uint64_t *from, uint64_t *restrict to, size_t count) {
    for (size_t first = 0; first < count; first += RANKED_AT_ONCE) {
        vec_i64 own[RANKED_VECTORS], ranks[RANKED_VECTORS];
        for (size_t v = 0; v < RANKED_VECTORS; v++) {
            own[v] = (vec_i64)v_load(from + first + v * VECTOR_BYTES / 8);
            ranks[v] = (vec_i64){0};
        }

        for (size_t other = 0; other < count; other++)
            for (size_t v = 0; v < RANKED_VECTORS; v++)
                ranks[v] -= own[v] > (int64_t)from[other];

        int64_t places[RANKED_AT_ONCE];
        memcpy(places, ranks, sizeof places);
        for (size_t i = 0; i < BG_MIN(count - first, RANKED_AT_ONCE); i++)
            to[places[i]] = from[first + i];
    }
}

/* Moves the keys into buckets by the highest bits in which they differ. Returns the number of
 * buckets, and sets where each ends. */
BG_INLINE size_t distribute(const uint64_t *from, uint64_t *restrict to, size_t count,
                            uint32_t ends[1 << RADIX_BITS]) {
    int64_t lowest = INT64_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = BG_MIN(lowest, (int64_t)from[i]);
        highest = BG_MAX(highest, (int64_t)from[i]);
    }

    const uint64_t base = (uint64_t)lowest, range = (uint64_t)(highest - lowest);
    const int bits = count > 256 ? RADIX_BITS : RADIX_BITS - 1;
    const int shift = BG_MAX(64 - __builtin_clzll(range) - bits, 0);
    const size_t buckets = (range >> shift) + 1;

    memset(ends, 0, sizeof(uint32_t) << RADIX_BITS);
    for (size_t i = 0; i < count; i++)
        ends[(from[i] - base) >> shift]++;

    for (uint32_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        const uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }

    for (size_t i = 0; i < count; i++)
        to[ends[(from[i] - base) >> shift]++] = from[i];
    return buckets;
}

/* Brings at least the `wanted` lowest keys to the front in order, and returns how many. The others
 * follow in any order. `spare` is as long as `keys`. Each level of recursion uses up six bits. */
static size_t sort_lowest(uint64_t *keys, uint64_t *spare, size_t count, size_t wanted) {
    if (count <= LONGEST_RUN) {
        sort_by_rank(keys, spare, count);
        memcpy(keys, spare, count * sizeof *keys);
        return count;
    }

    uint32_t ends[1 << RADIX_BITS];
    const size_t buckets = distribute(keys, spare, count, ends);

    size_t sorted = 0, bucket = 0;
    while (sorted < BG_MIN(wanted, count)) {
        while (ends[bucket] == sorted)
            bucket++;
        while (bucket + 1 < buckets && ends[bucket + 1] - sorted <= USUAL_RUN)
            bucket++;

        const size_t run = ends[bucket] - sorted;
        if (run <= LONGEST_RUN) {
            sort_by_rank(spare + sorted, keys + sorted, run);
            sorted += run;
        } else {
            sorted += sort_lowest(spare + sorted, keys + sorted, run, wanted - sorted);
            memcpy(keys + ends[bucket] - run, spare + ends[bucket] - run, run * sizeof *keys);
        }
    }

    memcpy(keys + sorted, spare + sorted, (count - sorted) * sizeof *keys);
    return sorted;
}

#endif
