/* What the instrumented build records inside the stage span. In the normal build each BG_PROBE and
 * BG_COUNT compiles to nothing. */
#ifndef BOXGATE_RUNTIME_PROBES_H
#define BOXGATE_RUNTIME_PROBES_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* A frame's moments, followed by BG_MEMBER_MOMENTS for each member. */
enum { BG_ACQUIRED, BG_BOUND, BG_RETIRED, BG_RELEASED, BG_FRAME_MOMENTS };
enum { BG_ENQUEUED, BG_STARTED, BG_BEGUN, BG_ENDED, BG_MEMBER_MOMENTS };
#define BG_MOMENT(member, moment) (BG_FRAME_MOMENTS + (size_t)(member)*BG_MEMBER_MOMENTS + (moment))

typedef struct {
    atomic_ullong imports; /* accesses opened on dma-bufs */
    atomic_ullong copied_bytes, queue_operations, wake_ups;
} bg_counters;

/* Stores the time in moments[moment]. */
void bg_probe(int64_t *moments, size_t moment);

#ifdef BOXGATE_INSTRUMENTED
#define BG_PROBE(job, moment) bg_probe((job)->result.moments, moment)
#define BG_COUNT(runner, counter, amount) ((runner)->counters.counter += (amount))
#define BG_MOMENTS(members) BG_MOMENT(members, 0)
#else
#define BG_PROBE(job, moment) ((void)0)
#define BG_COUNT(runner, counter, amount) ((void)0)
#define BG_MOMENTS(members) 0
#endif

#endif
