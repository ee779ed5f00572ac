/* The plain C peer for YOLOv8 at 640, on int8 hwc heads. */
#include "plain.h"

#include <boxgate/status.h>

enum { ANCHORS = 8400, CLASSES = 80, BINS = 16, LEVELS = 3 };

typedef struct {
    const int8_t *loc, *conf;
    int height, width, stride;
    float loc_scale, conf_scale, conf_zero_point;
} level;

/* `*count` is top-K on entry, and the number of boxes on return. Returns the nanoseconds taken. */
BG_API long plain_decode_yolov8(const level *levels, float threshold, float iou, found_box *out,
                                int *count);

static size_t scan(const level *levels, float threshold, candidate *list) {
    size_t count = 0;
    for (int n = 0; n < LEVELS; n++) {
        const level l = levels[n];
        const int least = least_code(threshold, l.conf_scale, l.conf_zero_point);
        for (int cell = 0; cell < l.height * l.width; cell++) {
            const int8_t *row = l.conf + (size_t)cell * CLASSES;
            int8_t best = highest_code(row, CLASSES);
            if (best < least)
                continue;

            float score = 1 / (1 + expf((l.conf_zero_point - (float)best) * l.conf_scale));
            list[count++] = (candidate){score, position_of(best, row, CLASSES), n, cell};
        }
    }
    return count;
}

static float distance(const int8_t *bins, float scale) {
    float total = 0, moment = 0;
    for (int i = 0; i < BINS; i++) {
        float weight = expf((float)bins[i] * scale);
        total += weight;
        moment += weight * (float)i;
    }
    return moment / total;
}

static found_box decode(const level *l, candidate from) {
    const int cell[2] = {from.anchor % l->width, from.anchor / l->width};
    found_box made = {.score = from.score, .class_id = (float)from.class_id};
    for (int side = 0; side < 4; side++) {
        float d = distance(l->loc + (4L * from.anchor + side) * BINS, l->loc_scale);
        made.box[side] = ((float)cell[side % 2] + 0.5f + (side < 2 ? -d : d)) * (float)l->stride;
    }
    return made;
}

long plain_decode_yolov8(const level *levels, float threshold, float iou, found_box *out,
                         int *count) {
    static candidate list[ANCHORS];
    const long begin = now_ns();
    size_t candidates = scan(levels, threshold, list);
    qsort(list, candidates, sizeof *list, best_first);

    int kept = 0;
    for (size_t i = 0; i < candidates && kept < *count; i++) {
        found_box next = decode(&levels[list[i].level], list[i]);
        if (survives(&next, out, kept, iou))
            out[kept++] = next;
    }
    *count = kept;
    return now_ns() - begin;
}
