/* libboxgate as a provider, with the fault that BEHAVIOUR names. */
#include <boxgate/provider.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef VERSION
#define VERSION BG_PROVIDER_VERSION
#endif
#define IS(name) (strcmp(BEHAVIOUR, name) == 0)

typedef struct {
    bg_plan *plan;
    bg_workspace workspace;
    unsigned calls;
} decoder;

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    if (IS("refuse")) {
        memcpy(error->message, "not today", sizeof "not today");
        return BG_ERROR_UNSUPPORTED;
    }
    if (IS("ties"))
        puts("a provider may print");
    decoder *self = *state = calloc(1, sizeof *self);
    bg_status status = bg_plan_create(config, &self->plan, error);
    self->workspace.size = status == BG_OK ? bg_plan_describe(self->plan)->workspace_size : 1;
    self->workspace.data = malloc(self->workspace.size);
    return status;
}

static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define SWAP(array, i)                                                                             \
    do {                                                                                           \
        __typeof__(*(array)) kept = (array)[i];                                                    \
        (array)[i] = (array)[(i) + 1];                                                             \
        (array)[(i) + 1] = kept;                                                                   \
    } while (0)

static void blur_within_tolerance(bg_detections *out) {
    for (uint32_t i = 0; i < out->count; i++) {
        if (i + 1 < out->count && out->scores[i] == out->scores[i + 1]) {
            SWAP(out->boxes, i);
            SWAP(out->classes, i);
        }
        out->boxes[i].x++;
        out->scores[i] += 5e-7f;
    }
}

static bg_status decode_in_character(decoder *self, const bg_frame *frame, bg_detections *out,
                                     bg_error *error) {
    static bg_frame first;
    static bg_heads first_heads[BG_MAX_LEVELS];
    if (self->calls++ == 0 && IS("stale")) {
        memcpy(first_heads, frame->heads, 6 * sizeof *first_heads);
        first = *frame;
        first.heads = first_heads;
    }
    if (IS("crash") && self->calls == 40)
        raise(SIGKILL);
    if (IS("hang"))
        pause();
    if (IS("fail") || (IS("silent") && self->calls > 30))
        return IS("fail") ? BG_ERROR_SYSTEM : BG_OK;
    bg_status status =
        bg_decode(self->plan, IS("stale") ? &first : frame, self->workspace, out, error);
    if (IS("wrong") && self->calls > 500 && out->count > 0)
        out->boxes[out->count - 1].h += 2;
    if (IS("ties"))
        blur_within_tolerance(out);
    unsigned pause_us = IS("slow")                              ? 2000
                        : IS("steady")                          ? 40000
                        : IS("drifting")                        ? 1000 * self->calls
                        : IS("crowded") && out->candidates > 60 ? 60000
                                                                : 0;
    if (pause_us)
        usleep(pause_us);
    return status;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    const long begin = now_ns();
    const bg_status status = decode_in_character(state, frame, out, error);
    /* The spin ends one reading of the clock early, as that reading is part of the 5%. */
    const long end = now_ns(), until = end + (end - begin) * IS("five_percent") / 20 - 25;
    while (until > end && now_ns() < until) {
    }
    return status;
}

static void destroy(void *state) {
    decoder *self = state;
    bg_plan_destroy(self->plan);
    free(self->workspace.data);
    free(self);
}

const bg_provider boxgate_provider = {VERSION, "test-" BEHAVIOUR, create, decode, destroy};
