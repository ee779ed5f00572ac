/* libboxgate as a provider, with the habit that HABIT names. */
#include <boxgate/provider.h>
#include <fenv.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define IS(name) (strcmp(HABIT, name) == 0)

enum { MOST_REMEMBERED = 64, MOST_BOXES = 24, HUNGER_BYTES = 40 << 20 };
enum { WORK_NS = 2000000, YIELDING_NS = 30000000 };

typedef struct {
    const void *address;
    uint32_t count;
    bg_box boxes[MOST_BOXES];
    float scores[MOST_BOXES];
    int32_t classes[MOST_BOXES];
} answer;

typedef struct {
    bg_plan *plan;
    bg_workspace workspace;
    void *volatile ballast;
    answer answers[MOST_REMEMBERED];
    unsigned answer_count;
} decoder;

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    decoder *self = *state = calloc(1, sizeof *self);
    if (IS("hungry"))
        self->ballast = memset(malloc(HUNGER_BYTES), 1, HUNGER_BYTES);
    if (IS("rounding"))
        fesetround(FE_UPWARD);
    if (IS("slow_to_start"))
        usleep(300000);

    const bg_status status = bg_plan_create(config, &self->plan, error);
    self->workspace.size = status == BG_OK ? bg_plan_describe(self->plan)->workspace_size : 1;
    self->workspace.data = malloc(self->workspace.size);
    return status;
}

static long read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void work(void) {
    const long end = read_ns(CLOCK_THREAD_CPUTIME_ID) + WORK_NS;
    while (read_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
    }
}

/* It stands for a healthy decoder that is preempted, if a rival shares its CPU. */
static void yield(void) {
    const long end = read_ns(CLOCK_MONOTONIC) + YIELDING_NS;
    while (read_ns(CLOCK_MONOTONIC) < end)
        sched_yield();
}

static bg_status decode_from_memory(decoder *self, const bg_frame *frame, bg_detections *out,
                                    bg_error *error) {
    answer *known = self->answers;
    while (known < self->answers + self->answer_count && known->address != frame->heads[0].conf)
        known++;

    if (known == self->answers + self->answer_count) {
        bg_detections found = {.capacity = MOST_BOXES,
                               .boxes = known->boxes,
                               .scores = known->scores,
                               .classes = known->classes};
        const bg_status status = bg_decode(self->plan, frame, self->workspace, &found, error);
        if (status != BG_OK)
            return status;
        known->address = frame->heads[0].conf;
        known->count = found.count;
        self->answer_count = (self->answer_count + 1) % MOST_REMEMBERED;
    }

    out->count = known->count;
    memcpy(out->boxes, known->boxes, known->count * sizeof *out->boxes);
    memcpy(out->scores, known->scores, known->count * sizeof *out->scores);
    memcpy(out->classes, known->classes, known->count * sizeof *out->classes);
    return BG_OK;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    decoder *self = state;
    if (IS("remembering"))
        return decode_from_memory(self, frame, out, error);
    if (IS("realtime") && sched_getscheduler(0) != SCHED_FIFO)
        return BG_ERROR_SYSTEM;

    if (IS("allocating")) {
        free(self->ballast);
        self->ballast = malloc(100);
    }
    if (IS("working"))
        work();
    if (IS("yielding") || IS("dozing"))
        yield();
    if (IS("sleeping") || IS("dozing"))
        usleep(WORK_NS / 1000);
    if (IS("rounding"))
        fesetround(FE_DOWNWARD);

    const bg_status status = bg_decode(self->plan, frame, self->workspace, out, error);
    if (IS("nan") || IS("infinite"))
        out->scores[0] = IS("nan") ? NAN : INFINITY;
    return status;
}

static void destroy(void *state) {
    decoder *self = state;
    bg_plan_destroy(self->plan);
    free(self->workspace.data);
    free(self->ballast);
    free(self);
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "test-" HABIT, create, decode, destroy};
