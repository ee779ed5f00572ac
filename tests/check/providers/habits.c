/* An ordinary decoder of int8 MobileNet SSD heads in hwc, with the habit or fault that the variable
 * HABIT names. If LOSE_A_BOX is set, it drops the last box of any frame that is 640x426. */
#include <boxgate/provider.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CAP = 30 };

typedef struct {
    float score;
    int32_t class_id, anchor;
    float low[2], high[2]; /* y and x, in fractions of the input */
} candidate;

typedef struct {
    const bg_config *config;
    candidate list[];
} decoder;

static const char *habit = "";

static bool has(const char *name) {
    return strcmp(habit, name) == 0;
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    const bg_tensor *conf = &config->levels[0].conf;
    if (conf->dtype != BG_INT8 || conf->storage != BG_HWC) {
        snprintf(error->message, sizeof error->message, "only int8 in hwc");
        return BG_ERROR_UNSUPPORTED;
    }

    habit = getenv("HABIT") ? getenv("HABIT") : "";
    decoder *self = *state = malloc(sizeof *self + config->prior_count * sizeof(candidate));
    if (!self)
        return BG_ERROR_MEMORY;
    self->config = config;
    return BG_OK;
}

static float exponential(float x) {
    if (!has("polynomial_exp"))
        return expf(x);

    const float whole = floorf(x * 1.442695f), rest = x * 1.442695f - whole;
    return ldexpf(1 + rest * (0.6565f + rest * 0.3435f), (int)whole);
}

static float real(const bg_tensor *tensor, const void *data, size_t index) {
    return (float)(((const int8_t *)data)[index] - tensor->zero_point) * tensor->scale;
}

static void decode_box(const bg_config *config, const bg_tensor *loc, const void *data, size_t i,
                       candidate *box) {
    for (size_t k = 0; k < 2; k++) {
        const float *prior = config->priors + 4 * (size_t)box->anchor + k;
        const float centre = real(loc, data, 4 * i + k) * 0.1f * prior[2] + prior[0];
        const float half = exponential(real(loc, data, 4 * i + k + 2) * 0.2f) * prior[2] / 2;
        box->low[k] = has("unclipped") ? centre - half : fmaxf(centre - half, 0);
        box->high[k] = has("unclipped") ? centre + half : fminf(centre + half, 1);
    }
}

static size_t collect(decoder *self, const bg_frame *frame) {
    size_t count = 0;
    int32_t anchor = 0;
    for (uint32_t l = 0; l < self->config->level_count; l++) {
        const bg_level *level = &self->config->levels[l];
        const size_t classes = level->classes.values;
        const size_t anchors =
            (size_t)level->anchors_per_cell * level->loc.height * level->loc.width;
        for (size_t i = 0; i < anchors; i++, anchor++) {
            const int8_t *row = (const int8_t *)frame->heads[l].conf + i * classes;
            candidate next = {.class_id = 1, .anchor = anchor};
            for (size_t c = 2; c < classes; c++)
                next.class_id = row[c] > row[next.class_id] ? (int32_t)c : next.class_id;

            next.score = 1 / (1 + exponential(-real(&level->conf, row, (size_t)next.class_id)));
            if (next.score < self->config->score_threshold)
                continue;
            decode_box(self->config, &level->loc, frame->heads[l].loc, i, &next);
            self->list[count++] = next;
        }
    }
    return count;
}

static int best_first(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    /* A sort on the score alone leaves ties in some order of its own. */
    if (has("score_sort"))
        return b->anchor - a->anchor;
    return a->class_id != b->class_id ? a->class_id - b->class_id : a->anchor - b->anchor;
}

static int by_class(const void *first, const void *second) {
    const candidate *a = first, *b = second;
    return a->class_id != b->class_id ? a->class_id - b->class_id : best_first(a, b);
}

static float overlap(const candidate *a, const candidate *b) {
    const float pixel = has("areas_plus_one") ? 1.0f / 300 : 0;
    float shared = 1, area_a = 1, area_b = 1;
    for (int k = 0; k < 2; k++) {
        shared *= fmaxf(fminf(a->high[k], b->high[k]) - fmaxf(a->low[k], b->low[k]) + pixel, 0);
        area_a *= a->high[k] - a->low[k] + pixel;
        area_b *= b->high[k] - b->low[k] + pixel;
    }
    return shared / (area_a + area_b - shared);
}

/* Moves the boxes that survive to the front of the list, and counts them. */
static uint32_t suppress(decoder *self, size_t count) {
    uint32_t kept = 0;
    for (size_t i = 0; i < count && kept < self->config->top_k; i++) {
        const candidate next = self->list[i];
        bool survives = true;
        for (uint32_t k = 0; k < kept; k++)
            survives &= self->list[k].class_id != next.class_id ||
                        overlap(&self->list[k], &next) <= self->config->iou_threshold;
        if (survives)
            self->list[kept++] = next;
    }
    return kept;
}

static bg_box in_pixels(const candidate *box, const bg_frame *frame) {
    float sides[2] = {(float)frame->image_height, (float)frame->image_width};
    if (has("input_pixels"))
        sides[0] = sides[1] = 300;

    int32_t low[2], size[2];
    for (int k = 0; k < 2; k++) {
        const int axis = has("swapped") ? 1 - k : k;
        const float span = has("letterbox") ? fmaxf(sides[0], sides[1]) : sides[k];
        const float from = box->low[axis] * span - (span - sides[k]) / 2;
        const float to = box->high[axis] * span - (span - sides[k]) / 2;
        low[k] = has("inclusive_width") ? (int32_t)from : (int32_t)lroundf(from);
        size[k] = (int32_t)lroundf(to) - low[k] + has("inclusive_width");
        size[k] += has("far_corner") ? low[k] : 0;
        low[k] += has("centre") ? size[k] / 2 : 0;
    }
    return (bg_box){low[1], low[0], size[1], size[0]};
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    (void)error;
    if (has("crash"))
        raise(SIGKILL);

    decoder *self = state;
    size_t count = has("empty") ? 0 : collect(self, frame);
    qsort(self->list, count, sizeof(candidate), best_first);
    if (has("cap_before_nms") && count > CAP)
        count = CAP;

    out->count = suppress(self, count);
    if (getenv("LOSE_A_BOX") && frame->image_width == 640 && frame->image_height == 426)
        out->count--;
    if (has("grouped_by_class"))
        qsort(self->list, out->count, sizeof(candidate), by_class);

    for (uint32_t k = 0; k < out->count; k++) {
        out->boxes[k] = in_pixels(&self->list[k], frame);
        out->boxes[k].w += has("varying") ? 2 * (getpid() % 4096) : 0;
        out->scores[k] = has("not_a_number") ? NAN : self->list[k].score;
        out->classes[k] = self->list[k].class_id - has("no_background_ids");
    }
    return BG_OK;
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "habits", create, decode, free};
