/* The plain C peer: a maximum that the compiler vectorises, a sort, and NMS, on int8 hwc heads. */
#include <boxgate/decode.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ANCHORS = 1917, CLASSES = 91, LEVELS = 6 };

typedef struct {
    float box[4], score, class_id; /* ymin, xmin, ymax, xmax */
} found_box;

typedef struct {
    float score;
    int class_id, anchor, level;
} candidate;

typedef struct {
    const int8_t *loc, *conf; /* all levels, anchor by anchor */
    const float *priors,
        *quantisation; /* the second is scale and zero point of loc, then of conf, by level */
    float threshold, iou;
    int top_k, count;
    found_box *out;
} job;

BG_API int copy_priors(float *priors);
BG_API long plain_decode(job *work);

int copy_priors(float *priors) {
    bg_config config = bg_config_default();
    const bg_tensor joined = {.height = 1, .width = ANCHORS, .channels = 4, .dtype = BG_FP32};
    config.levels[config.level_count++] = (bg_level){joined, joined};
    bg_plan *plan;
    if (bg_plan_create(&config, &plan, NULL) != BG_OK)
        return 0;
    memcpy(priors, bg_plan_describe(plan)->config->priors, sizeof(float[ANCHORS][4]));
    bg_plan_destroy(plan);
    return ANCHORS;
}

static int best_first(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score) - (a->score > b->score)
                                : (a->class_id - b->class_id) * ANCHORS + a->anchor - b->anchor;
}

static size_t scan(const job *work, candidate *list) {
    static const int ends[LEVELS] = {1083, 1683, 1833, 1887, 1911, 1917};
    size_t count = 0;
    for (int level = 0, anchor = 0; level < LEVELS; level++) {
        const float *q = work->quantisation + 4L * level;
        const int least = (int)ceilf(logf(work->threshold / (1 - work->threshold)) / q[2] + q[3]);
        for (; anchor < ends[level]; anchor++) {
            const int8_t *row = work->conf + (size_t)anchor * CLASSES;
            int8_t best = INT8_MIN;
            for (int c = 1; c < CLASSES; c++)
                best = (int8_t)(row[c] > best ? row[c] : best);
            if (best >= least)
                list[count++] = (candidate){
                    1 / (1 + expf((q[3] - (float)best) * q[2])),
                    (int)((const int8_t *)memchr(row + 1, (uint8_t)best, CLASSES - 1) - row),
                    anchor, level};
        }
    }
    return count;
}

static found_box decode(const job *work, candidate from) {
    const float *q = work->quantisation + 4L * from.level, *prior = work->priors + 4L * from.anchor;
    const int8_t *t = work->loc + 4L * from.anchor;
    found_box made = {.score = from.score, .class_id = (float)from.class_id};
    for (int k = 0; k < 2; k++) {
        float centre = ((float)t[k] - q[1]) * q[0] * 0.1f * prior[k + 2] + prior[k];
        float half = 0.5f * expf(((float)t[k + 2] - q[1]) * q[0] * 0.2f) * prior[k + 2];
        made.box[k] = centre - half < 0 ? 0 : centre - half;
        made.box[k + 2] = centre + half > 1 ? 1 : centre + half;
    }
    return made;
}

static float overlap(const float *a, const float *b) {
    float h = (a[2] < b[2] ? a[2] : b[2]) - (a[0] > b[0] ? a[0] : b[0]),
          w = (a[3] < b[3] ? a[3] : b[3]) - (a[1] > b[1] ? a[1] : b[1]);
    return h > 0 && w > 0
               ? h * w / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - h * w)
               : 0;
}

/* Returns the nanoseconds that it took. */
long plain_decode(job *work) {
    struct timespec begin, end;
    candidate list[ANCHORS];
    clock_gettime(CLOCK_MONOTONIC, &begin);
    size_t count = scan(work, list);
    qsort(list, count, sizeof *list, best_first);
    work->count = 0;
    for (size_t i = 0; i < count && work->count < work->top_k; i++) {
        found_box next = decode(work, list[i]);
        int keep = next.box[2] > next.box[0] && next.box[3] > next.box[1];
        for (int k = 0; keep && k < work->count; k++)
            keep = work->out[k].class_id != next.class_id ||
                   overlap(work->out[k].box, next.box) <= work->iou;
        if (keep)
            work->out[work->count++] = next;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - begin.tv_sec) * 1000000000L + end.tv_nsec - begin.tv_nsec;
}
