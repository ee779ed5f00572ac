/* A small decoder as a provider: a MobileNet SSD's heads in int8 or fp32, with the default rules.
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
    candidate *list; /* with room for every anchor */
} decoder;

static float element(const bg_tensor *t, const void *data, size_t cell, size_t channel) {
    size_t at = t->storage == BG_HWC
                    ? cell * t->channels + channel
                    : (channel / 16 * t->height * t->width + cell) * 16 + channel % 16;
    return t->dtype == BG_FP32 ? ((const float *)data)[at]
                               : (float)(((const int8_t *)data)[at] - t->zero_point) * t->scale;
}

static bool is_readable(const bg_tensor *t) {
    const bool is_dense = t->storage == BG_HWC && (t->stride == 0 || t->stride == t->channels);
    const bool is_one_tile = t->storage == BG_CBLOCK &&
                             (t->tile_height == 0 || t->tile_height >= t->height) &&
                             (t->tile_width == 0 || t->tile_width >= t->width) &&
                             (t->tile_channels == 0 || t->tile_channels >= t->channels);
    return (t->dtype == BG_INT8 || t->dtype == BG_FP32) && (is_dense || is_one_tile);
}

/* What this decoder would need in order to do the work; NULL if it can. */
static const char *unmet_need(const bg_config *config) {
    if (config->level_count == 0 || config->coding != BG_CODING_OFFSETS ||
        config->box_order != BG_YXHW || config->channel_order != BG_ANCHOR_MAJOR ||
        config->activation != BG_SIGMOID || config->background != BG_BACKGROUND_FIRST)
        return "a MobileNet SSD";

    for (uint32_t l = 0; l < config->level_count; l++)
        if (!is_readable(&config->levels[l].loc) || !is_readable(&config->levels[l].conf))
            return "int8 or fp32 heads, in unpadded hwc or untiled cblock";

    if (config->selection != BG_BEST_CLASS || config->nms != BG_NMS_PER_CLASS ||
        config->clip != BG_CLIP_BEFORE_NMS || config->pre_nms_top_k || config->classes)
        return "the default rules";
    return NULL;
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    const char *need = unmet_need(config);
    if (need) {
        snprintf(error->message, sizeof error->message, "it needs %s", need);
        return BG_ERROR_UNSUPPORTED;
    }

    decoder *self = (decoder *)malloc(sizeof *self + config->prior_count * sizeof(candidate));
    if (!self)
        return BG_ERROR_MEMORY;
    self->config = config;
    self->list = (candidate *)(self + 1);
    *state = self;
    return BG_OK;
}

static size_t collect(decoder *self, const bg_frame *frame) {
    const bg_config *config = self->config;
    size_t count = 0, anchor = 0;
    for (uint32_t l = 0; l < config->level_count; l++) {
        const bg_tensor *loc = &config->levels[l].loc, *conf = &config->levels[l].conf;
        const size_t per_cell = loc->channels / 4, classes = conf->channels / per_cell;
        for (size_t i = 0; i < per_cell * loc->height * loc->width; i++, anchor++) {
            candidate next = {-INFINITY, 0, (int32_t)anchor, {0, 0}, {0, 0}};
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
    const candidate *a = (const candidate *)first, *b = (const candidate *)second;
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

static int32_t to_pixel(float fraction, uint32_t input, float pad, float factor, uint32_t side) {
    const float pixel = (fraction * (float)(input ? input : 1) - pad) / factor;
    return (int32_t)lroundf(fminf(fmaxf(pixel, 0), (float)side));
}

static bg_box in_source(const bg_config *config, const bg_frame *frame, const candidate *c) {
    const bg_transform t = frame->transform;
    const uint32_t width = frame->image_width, height = frame->image_height;
    bg_box box;
    box.x = to_pixel(c->low[1], config->input_width, t.pad_x, t.factor_x, width);
    box.y = to_pixel(c->low[0], config->input_height, t.pad_y, t.factor_y, height);
    box.w = to_pixel(c->high[1], config->input_width, t.pad_x, t.factor_x, width) - box.x;
    box.h = to_pixel(c->high[0], config->input_height, t.pad_y, t.factor_y, height) - box.y;
    return box;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    (void)error;
    decoder *self = (decoder *)state;
    size_t count = collect(self, frame);
    qsort(self->list, count, sizeof(candidate), best_first);
    out->count = 0;
    for (size_t i = 0; i < count && out->count < self->config->top_k; i++) {
        const candidate next = self->list[i];
        uint32_t k = 0;
        while (k < out->count && (self->list[k].class_id != next.class_id ||
                                  overlap(&self->list[k], &next) <= self->config->iou_threshold))
            k++;
        if (k < out->count)
            continue;
        self->list[out->count++] = next;
        out->boxes[k] = in_source(self->config, frame, &next);
        out->scores[k] = next.score;
        out->classes[k] = next.class_id;
    }
    return BG_OK;
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "example", create, decode, free};
