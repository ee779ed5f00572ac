/* A decoder of MediaPipe's short-range BlazeFace, which boxgate has no recipe for. It finds the
 * arrays by name. If LOSE_A_BOX is set, it drops each frame's last box. */
#include <boxgate/provider.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 2, INPUT_SIDE = 128, VALUES = 16, ANCHORS = 896 };

typedef struct {
    float score, left, top, right, bottom; /* in input pixels */
} face;

typedef struct {
    const bg_config *config;
    int loc[LEVELS], conf[LEVELS]; /* positions among the arrays */
    face faces[ANCHORS];
} decoder;

static int find_floats(const bg_config *config, const char *kind, int level) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", kind, level);
    for (uint32_t i = 0; i < config->array_count; i++) {
        const bg_array *array = &config->arrays[i];
        if (strcmp(array->name, name) == 0 && array->dtype == BG_FP32 && array->axes == 3)
            return (int)i;
    }
    return -1;
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    decoder *self = *state = calloc(1, sizeof *self);
    if (!self)
        return BG_ERROR_MEMORY;

    self->config = config;
    for (int l = 0; l < LEVELS; l++) {
        self->loc[l] = find_floats(config, "loc", l);
        self->conf[l] = find_floats(config, "conf", l);
        if (self->loc[l] < 0 || self->conf[l] < 0) {
            snprintf(error->message, sizeof error->message, "no float32 loc%d and conf%d", l, l);
            free(self);
            return BG_ERROR_SHAPE;
        }
    }
    return BG_OK;
}

static size_t collect(decoder *self, const bg_frame *frame) {
    size_t count = 0;
    for (int l = 0; l < LEVELS; l++) {
        const bg_array *conf = &frame->arrays[self->conf[l]];
        const size_t grid = conf->shape[0], per_cell = conf->shape[2];
        for (size_t i = 0; i < grid * grid * per_cell && count < ANCHORS; i++) {
            const float score = 1 / (1 + expf(-((const float *)conf->data)[i]));
            if (score < self->config->score_threshold)
                continue;

            const float *box = (const float *)frame->arrays[self->loc[l]].data + VALUES * i;
            const size_t row = i / per_cell / grid, column = i / per_cell % grid;
            const float x = ((float)column + 0.5f) * INPUT_SIDE / (float)grid + box[0];
            const float y = ((float)row + 0.5f) * INPUT_SIDE / (float)grid + box[1];
            self->faces[count++] =
                (face){score, x - box[2] / 2, y - box[3] / 2, x + box[2] / 2, y + box[3] / 2};
        }
    }
    return count;
}

static int best_first(const void *first, const void *second) {
    const float a = ((const face *)first)->score, b = ((const face *)second)->score;
    return (a < b) - (a > b);
}

static bool holds_centre_of(const face *a, const face *b) {
    const float x = (b->left + b->right) / 2, y = (b->top + b->bottom) / 2;
    return a->left < x && x < a->right && a->top < y && y < a->bottom;
}

static bg_box in_source(const face *f, bg_transform t) {
    return (bg_box){(int32_t)lroundf((f->left - t.pad_x) / t.factor_x),
                    (int32_t)lroundf((f->top - t.pad_y) / t.factor_y),
                    (int32_t)lroundf((f->right - f->left) / t.factor_x),
                    (int32_t)lroundf((f->bottom - f->top) / t.factor_y)};
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    (void)error;
    decoder *self = state;
    const size_t count = collect(self, frame);
    qsort(self->faces, count, sizeof(face), best_first);

    out->count = 0;
    for (size_t i = 0; i < count && out->count < self->config->top_k; i++) {
        const face next = self->faces[i];
        bool survives = true;
        for (uint32_t k = 0; k < out->count; k++)
            survives &= !holds_centre_of(&self->faces[k], &next);
        if (!survives)
            continue;

        self->faces[out->count] = next;
        out->boxes[out->count] = in_source(&next, frame->transform);
        out->scores[out->count] = next.score;
        out->classes[out->count++] = 0;
    }
    out->count -= getenv("LOSE_A_BOX") && out->count > 0;
    return BG_OK;
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "blazeface", create, decode, free};
