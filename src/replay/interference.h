/* What the operating system did to the process while frames were in flight. Every reading is taken
 * outside the spans. */
#ifndef BOXGATE_REPLAY_INTERFERENCE_H
#define BOXGATE_REPLAY_INTERFERENCE_H

#include <glib.h>
#include <sys/resource.h>

typedef struct {
    guint32 preemptions, page_faults;
    gint64 cpu_wait_ns; /* for which a thread was ready to run, and none of the process's ran */
} interference;

enum { METER_MOST_THREADS = 128 };

/* Ready for use when zeroed. */
typedef struct {
    int schedstats[METER_MOST_THREADS]; /* open files, one for each thread */
    guint threads;
    guint rounds_to_watch; /* for which those files are still read */
    gint64 queued_before_ns;
    struct rusage before;
    gint64 cpu_tick_ns; /* the step in which CPU time advances */
} interference_meter;

/* Watches the threads that the process has now, a provider's included. */
void meter_find_threads(interference_meter *self);
void meter_clear(interference_meter *self);

/* Around frames that were in flight for `in_flight_ns`. Neither allocates. */
void meter_start(interference_meter *self);
interference meter_stop(interference_meter *self, gint64 in_flight_ns);

gint64 timeval_ns(struct timeval time);

/* From a thread's open schedstat file. Always 0 on a kernel without CONFIG_SCHED_INFO. */
gint64 time_on_run_queue_ns(int schedstat);

#endif
