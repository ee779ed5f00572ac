/* libboxgate as a provider, with the fault or habit in its masks, keypoints or rotated boxes that
 * the variable HABIT names. */
#include <boxgate/provider.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bg_plan *plan;
    bg_workspace workspace;
    unsigned calls;
} decoder;

static bool has(const char *name) {
    const char *habit = getenv("HABIT");
    return habit && strcmp(habit, name) == 0;
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    decoder *self = *state = calloc(1, sizeof *self);
    const bg_status status = self ? bg_plan_create(config, &self->plan, error) : BG_ERROR_MEMORY;
    if (status != BG_OK)
        return status;

    self->workspace.size = bg_plan_describe(self->plan)->workspace_size;
    self->workspace.data = malloc(self->workspace.size);
    return BG_OK;
}

/* The best detection's extras change by `amount`: cells of its mask, or pixels. */
static void move_first(bg_detections *out, unsigned amount) {
    for (size_t i = 0; out->masks && i < 4 * (size_t)amount; i++)
        out->masks->pixels[out->masks->windows[0].offset + i] ^= 1;
    if (out->keypoints)
        out->keypoints[16].x += 0.9f * (float)amount;
    if (out->rotated)
        out->rotated[0].angle +=
            1.5f * (float)(amount * amount) / (out->rotated[0].w + out->rotated[0].h);
}

/* The same output in other words. */
static void reword(bg_detections *out) {
    for (size_t i = 0; out->masks && i < out->masks->size; i++)
        out->masks->pixels[i] *= 255;
    for (bg_rotated_box *box = out->rotated; box && box < out->rotated + out->count; box++)
        *box = (bg_rotated_box){box->cx, box->cy, box->h, box->w, box->angle + 1.57079633f};
    if (out->rotated)
        memset(out->boxes, 0, out->count * sizeof *out->boxes);
}

static void blank(bg_detections *out) {
    if (out->masks)
        memset(out->masks->pixels, 0, out->masks->size);
    if (out->keypoints)
        memset(out->keypoints, 0, (size_t)out->count * 17 * sizeof *out->keypoints);
    for (uint32_t i = 0; out->rotated && i < out->count; i++)
        out->rotated[i].angle = 0;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    decoder *self = state;
    bg_detections wanted = *out;
    /* A stale decoder stops writing once it has seen each frame, and counts on what is there. */
    if (has("missing") || (has("stale") && self->calls++ >= 2)) {
        wanted.keypoints = NULL;
        wanted.rotated = NULL;
        wanted.masks = NULL;
    }

    const bg_status status = bg_decode(self->plan, frame, self->workspace, &wanted, error);
    out->count = wanted.count;
    if (has("near") || has("wrong"))
        move_first(out, has("near") ? 1 : 3);
    if (has("reworded"))
        reword(out);
    if (has("blank"))
        blank(out);
    return status;
}

static void destroy(void *state) {
    decoder *self = state;
    bg_plan_destroy(self->plan);
    free(self->workspace.data);
    free(self);
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "extras", create, decode, destroy};
