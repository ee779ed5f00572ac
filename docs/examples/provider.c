/* A small decoder as a provider: MobileNet SSD heads in int8 or fp32, with the default modes.
 *   cc -O2 -shared -fPIC provider.c $(pkg-config --cflags boxgate) -lm -o provider.so */
#include <boxgate/provider.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    float score;
    int32_t class_id, anchor;
    float low[2], high[2]; /* y and x */
} candidate;

typedef struct {
    const bg_config *config;
    candidate list[];
} decoder;

static float element(const bg_tensor *t, const void *data, size_t cell, size_t channel) {
    size_t at = t->storage == BG_HWC
                    ? cell * t->channels + channel
                    : (channel / 16 * t->height * t->width + cell) * 16 + channel % 16;
    return t->dtype == BG_FP32 ? ((const float *)data)[at]
                               : (float)(((const int8_t *)data)[at] - t->zero_point) * t->scale;
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    const bg_tensor *t = &config->levels[0].conf;
    if ((t->dtype != BG_INT8 && t->dtype != BG_FP32) ||
        (t->storage != BG_HWC && t->storage != BG_CBLOCK) || t->tile_width ||
        config->activation != BG_SIGMOID || config->selection != BG_BEST_CLASS) {
        snprintf(error->message, sizeof error->message,
                 "only int8 or fp32, hwc or cblock, sigmoid and best_class");
        return BG_ERROR_UNSUPPORTED;
    }
    decoder *self = *state = malloc(sizeof *self + config->prior_count * sizeof(candidate));
    if (!self)
        return BG_ERROR_MEMORY;
    self->config = config;
    return BG_OK;
}

static size_t collect(decoder *self, const bg_frame *frame) {
    const bg_config *config = self->config;
    size_t count = 0, anchor = 0;
    for (uint32_t l = 0; l < config->level_count; l++) {
        const bg_tensor *loc = &config->levels[l].loc, *conf = &config->levels[l].conf;
        const size_t per_cell = loc->channels / 4, classes = conf->channels / per_cell;
        for (size_t i = 0; i < per_cell * loc->height * loc->width; i++, anchor++) {
            candidate next = {.score = -INFINITY, .anchor = (int32_t)anchor};
            for (size_t c = 1; c < classes; c++) {
                float logit =
                    element(conf, frame->heads[l].conf, i / per_cell, i % per_cell * classes + c);
                next.class_id = logit > next.score ? (int32_t)c : next.class_id;
                next.score = logit > next.score ? logit : next.score;
            }
            next.score = 1 / (1 + expf(-next.score));
            for (size_t k = 0; k < 2 && next.score >= config->score_threshold; k++) {
                const float *prior = config->priors + 4 * anchor + k;
                float shift = element(loc, frame->heads[l].loc, i / per_cell, i % per_cell * 4 + k);
                float growth =
                    element(loc, frame->heads[l].loc, i / per_cell, i % per_cell * 4 + k + 2);
                float centre = shift * config->variances[k] * prior[2] + prior[0];
                float half = expf(growth * config->variances[k + 2]) * prior[2] / 2;
                next.low[k] = fmaxf(centre - half, 0);
                next.high[k] = fminf(centre + half, 1);
            }
            if (next.high[0] > next.low[0] && next.high[1] > next.low[1])
                self->list[count++] = next;
        }
    }
    return count;
}

static int best_first(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->class_id != b->class_id ? a->class_id - b->class_id : a->anchor - b->anchor;
}

static float overlap(const candidate *a, const candidate *b) {
    float shared = 1, area_a = 1, area_b = 1;
    for (int k = 0; k < 2; k++) {
        shared *= fmaxf(fminf(a->high[k], b->high[k]) - fmaxf(a->low[k], b->low[k]), 0);
        area_a *= a->high[k] - a->low[k];
        area_b *= b->high[k] - b->low[k];
    }
    return shared / (area_a + area_b - shared);
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    (void)error;
    decoder *self = state;
    size_t count = collect(self, frame);
    qsort(self->list, count, sizeof(candidate), best_first);
    const float width = (float)frame->image_width, height = (float)frame->image_height;
    out->count = 0;
    for (size_t i = 0; i < count && out->count < self->config->top_k; i++) {
        const candidate next = self->list[i];
        uint32_t k = 0;
        while (k < out->count && (self->list[k].class_id != next.class_id ||
                                  overlap(&self->list[k], &next) <= self->config->iou_threshold))
            k++;
        if (k < out->count)
            continue;
        int32_t x = (int32_t)lroundf(next.low[1] * width),
                y = (int32_t)lroundf(next.low[0] * height);
        self->list[out->count++] = next;
        out->boxes[k] = (bg_box){x, y, (int32_t)lroundf(next.high[1] * width) - x,
                                 (int32_t)lroundf(next.high[0] * height) - y};
        out->scores[k] = next.score;
        out->classes[k] = next.class_id;
    }
    return BG_OK;
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "example", create, decode, free};
