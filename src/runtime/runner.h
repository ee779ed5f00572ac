/* The Runner executes members, and owns memory access, completion and retirement. One lock guards
 * it and the Scheduler; no member runs under that lock. */
#ifndef BOXGATE_RUNTIME_RUNNER_H
#define BOXGATE_RUNTIME_RUNNER_H

#include "runtime/clock.h"
#include "runtime/frames.h"

#include <pthread.h>

/* One member of one frame. */
typedef struct bg_task {
    struct bg_job *job;
    struct bg_task *next; /* in the queue */
    uint32_t member, waiting_for;
} bg_task;

/* One slot of the pool, and the frame in it. */
typedef struct bg_job {
    uint32_t stream;
    uint32_t unfinished; /* members */
    uint64_t synced;     /* ports whose dma-buf access is open */
    bg_task *tasks;
    bg_result result;
} bg_job;

typedef struct bg_runner {
    const bg_graph *graph;
    bg_scheduler_settings settings;
    /* Called under the lock once a job has retired. */
    void (*finish)(struct bg_runner *runner, bg_job *job);

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    bg_task *head, *tail;
    bool stopping;
    uint32_t idle, started; /* workers */
    pthread_t *workers;
    /* The dependants of member m are dependants[first_dependant[m]] up to those of m + 1. */
    uint32_t *first_dependant, *dependants;
    bg_counters counters;
} bg_runner;

/* The graph, settings and `finish` are set, and the rest is zero. Stop it even after a failure. */
bg_status bg_runner_start(bg_runner *runner, bg_error *error);
void bg_runner_stop(bg_runner *runner);

/* Without the lock: opens access to the dma-bufs of a job whose buffers are bound. */
void bg_runner_open(bg_runner *runner, bg_job *job);

/* The next three are called under the lock. */

/* Queues those of the job's members that wait for no other. */
void bg_runner_submit(bg_runner *runner, bg_job *job);

/* Wakes an idle worker, if any member is queued. */
void bg_runner_wake(bg_runner *runner);

/* Runs the first queued member and those that follow on from it, and lets go of the lock while they
 * run. */
void bg_runner_step(bg_runner *runner);

/* Reads the clock for one edge of a span, and tells the observer. */
static inline int64_t bg_runner_stamp(const bg_runner *runner, const void *tag, bg_edge edge) {
    const bg_scheduler_settings *settings = &runner->settings;
    int64_t now = settings->clock ? settings->clock(settings->context) : bg_now_ns();
    if (settings->observe)
        settings->observe(settings->context, tag, edge, now);
    return now;
}

#endif
