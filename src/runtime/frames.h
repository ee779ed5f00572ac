/* How frames go into the runtime and come out of it: what the Scheduler and the Runner share. */
#ifndef BOXGATE_RUNTIME_FRAMES_H
#define BOXGATE_RUNTIME_FRAMES_H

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

#endif
