/* What the plain C peers share. They are decoders as a capable engineer would write them in an
 * afternoon: loops that the compiler vectorises, qsort, and NMS against the boxes kept so far. */
#ifndef BOXGATE_PEERS_PLAIN_H
#define BOXGATE_PEERS_PLAIN_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    float box[4]; /* the low corner, then the high one */
    float score, class_id;
} found_box;

typedef struct {
    float score;
    int class_id, level, anchor;
} candidate;

static inline long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* The lowest int8 code whose sigmoid reaches the threshold. */
static inline int least_code(float threshold, float scale, float zero_point) {
    return (int)ceilf(logf(threshold / (1 - threshold)) / scale + zero_point);
}

static inline int8_t highest_code(const int8_t *codes, int count) {
    int8_t best = INT8_MIN;
    for (int i = 0; i < count; i++)
        best = (int8_t)(codes[i] > best ? codes[i] : best);
    return best;
}

static inline int position_of(int8_t code, const int8_t *codes, int count) {
    return (int)((const int8_t *)memchr(codes, (uint8_t)code, (size_t)count) - codes);
}

static inline int best_first(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    if (a->class_id != b->class_id)
        return a->class_id - b->class_id;
    return a->level != b->level ? a->level - b->level : a->anchor - b->anchor;
}

static inline float overlap(const float *a, const float *b) {
    float h = (a[2] < b[2] ? a[2] : b[2]) - (a[0] > b[0] ? a[0] : b[0]);
    float w = (a[3] < b[3] ? a[3] : b[3]) - (a[1] > b[1] ? a[1] : b[1]);
    if (h <= 0 || w <= 0)
        return 0;
    return h * w / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - h * w);
}

static inline bool survives(const found_box *next, const found_box *kept, int count, float iou) {
    for (int k = 0; k < count; k++)
        if (kept[k].class_id == next->class_id && overlap(kept[k].box, next->box) > iou)
            return false;
    return next->box[2] > next->box[0] && next->box[3] > next->box[1];
}

#endif
