/* The Scheduler admits frames, acquires their outputs from a pool, binds their buffers and submits
 * their members to the Runner. The pool has one slot for each stream, so a slow consumer holds back
 * only its own stream. Nothing is allocated after creation, and any thread may call. */
#ifndef BOXGATE_RUNTIME_SCHEDULER_H
#define BOXGATE_RUNTIME_SCHEDULER_H

#include "runtime/frames.h"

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
