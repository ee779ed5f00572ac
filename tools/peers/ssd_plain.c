/* The plain C peer for MobileNet SSD, on int8 hwc heads. */
#include "plain.h"

#include <boxgate/decode.h>

enum { ANCHORS = 1917, CLASSES = 91, LEVELS = 6 };

typedef struct {
    const int8_t *loc, *conf; /* all levels, anchor by anchor */
    const float *priors;
    const float *quantisation; /* by level: scale and zero point of loc, then of conf */
    float threshold, iou;
    int top_k, count;
    found_box *out; /* ymin, xmin, ymax, xmax */
} job;

BG_API int copy_priors(float *priors);
/* Returns the nanoseconds that it took. */
BG_API long plain_decode(job *work);

int copy_priors(float *priors) {
    bg_config config = bg_config_default();
    const bg_tensor joined = {.height = 1, .width = ANCHORS, .channels = 4, .dtype = BG_FP32};
    config.levels[config.level_count++] = (bg_level){.loc = joined, .conf = joined};
    bg_plan *plan;
    if (bg_plan_create(&config, &plan, NULL) != BG_OK)
        return 0;
    memcpy(priors, bg_plan_describe(plan)->config->priors, sizeof(float[ANCHORS][4]));
    bg_plan_destroy(plan);
    return ANCHORS;
}

static size_t scan(const job *work, candidate *list) {
    static const int ends[LEVELS] = {1083, 1683, 1833, 1887, 1911, 1917};
    size_t count = 0;
    for (int level = 0, anchor = 0; level < LEVELS; level++) {
        const float *q = work->quantisation + 4L * level;
        const int least = least_code(work->threshold, q[2], q[3]);
        for (; anchor < ends[level]; anchor++) {
            const int8_t *row = work->conf + (size_t)anchor * CLASSES + 1;
            int8_t best = highest_code(row, CLASSES - 1);
            if (best < least)
                continue;

            float score = 1 / (1 + expf((q[3] - (float)best) * q[2]));
            list[count++] =
                (candidate){score, 1 + position_of(best, row, CLASSES - 1), level, anchor};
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

long plain_decode(job *work) {
    candidate list[ANCHORS];
    const long begin = now_ns();
    size_t count = scan(work, list);
    qsort(list, count, sizeof *list, best_first);

    work->count = 0;
    for (size_t i = 0; i < count && work->count < work->top_k; i++) {
        found_box next = decode(work, list[i]);
        if (survives(&next, work->out, work->count, work->iou))
            work->out[work->count++] = next;
    }
    return now_ns() - begin;
}
