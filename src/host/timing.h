/* What a measurement needs of the operating system: a fine clock, and a CPU when it wants one. */
#ifndef BOXGATE_HOST_TIMING_H
#define BOXGATE_HOST_TIMING_H

#include <glib.h>

/* The step in which CLOCK_MONOTONIC advances, which takes a few of those steps to find out. It is
 * a second for a clock that has stopped. */
gint64 host_clock_tick_ns(void);

/* Puts this thread, and those that it starts from now on, under SCHED_FIFO. Priority 0 returns it
 * to the normal policy. */
gboolean host_set_priority(int priority, GError **error);

#endif
