/* The Scheduler admits frames, acquires their outputs from a pool, binds their buffers and submits
 * their members to the Runner. The pool has one slot for each stream, so a slow consumer holds back
 * only its own stream. Nothing is allocated after creation, and any thread may call. */
#ifndef BOXGATE_RUNTIME_SCHEDULER_H
#define BOXGATE_RUNTIME_SCHEDULER_H

#include "runtime/graph.h"
#include "runtime/probes.h"

typedef enum {
    BG_CONTINUATION, /* the thread that finishes a member, or waits for a frame, takes the next */
    BG_QUEUED,       /* every member goes through the workers' queue */
} bg_dispatch;

/* The stage span begins before the output is acquired, and ends when the frame has retired and
 * its input is released. */
typedef enum { BG_STAGE_BEGIN, BG_BACKEND_BEGIN, BG_BACKEND_END, BG_STAGE_END, BG_EDGES } bg_edge;

typedef struct {
    bg_dispatch dispatch;
    uint32_t workers, streams; /* one or more of each */

    /* All optional, and called on any thread; they must not call the scheduler. */
    void *context;
    int64_t (*clock)(void *context); /* in place of CLOCK_MONOTONIC */
    void (*observe)(void *context, const void *tag, bg_edge edge, int64_t ns);
    void (*release_input)(void *context, const void *tag);
    int (*sync)(void *context, int fd, uint64_t flags); /* in place of DMA_BUF_IOCTL_SYNC */
} bg_scheduler_settings;

typedef struct {
    uint32_t stream;
    const bg_buffer *inputs; /* one for each input port, in port order */
    const void *tag;
} bg_submission;

typedef struct {
    const void *tag;
    bg_status status; /* of the first member or access that failed; later members did not run */
    int cpu;          /* on which the backend span ended */
    int64_t edges[BG_EDGES];
    int64_t *moments;   /* see probes.h; NULL in the normal build */
    bg_buffer *buffers; /* by port */
    bg_error error;
} bg_result;

typedef struct bg_scheduler bg_scheduler;

/* `graph` must outlive the scheduler. */
bg_status bg_scheduler_create(const bg_graph *graph, const bg_scheduler_settings *settings,
                              bg_scheduler **scheduler, bg_error *error);
/* Lets every admitted frame retire first. */
void bg_scheduler_destroy(bg_scheduler *scheduler);

/* Admits a frame, once the last result of its stream has been released. */
void bg_scheduler_submit(bg_scheduler *scheduler, const bg_submission *frame);

/* Waits for the result of the stream's frame. Under BG_CONTINUATION the caller runs members
 * meanwhile, and finishes those that it starts. */
const bg_result *bg_scheduler_wait(bg_scheduler *scheduler, uint32_t stream);

/* Submits and waits, without waking a worker for what this thread is about to run itself. */
const bg_result *bg_scheduler_run(bg_scheduler *scheduler, const bg_submission *frame);

/* Returns the stream's result to the pool. */
void bg_scheduler_release(bg_scheduler *scheduler, uint32_t stream);

/* All zero in the normal build. */
const bg_counters *bg_scheduler_counters(const bg_scheduler *scheduler);

#endif
