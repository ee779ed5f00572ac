/* What the instrumented program records of a frame besides its moments: the last columns of
 * phases.csv. The counts are of the frame's round, so they include the other streams' frames. */
#ifndef BOXGATE_SAMPLES_COSTS_H
#define BOXGATE_SAMPLES_COSTS_H

typedef enum {
    COST_SLEEP_NS,     /* the least for which the thread that decoded it slept in its stage span */
    COST_WAIT_NS,      /* for which that thread waited for a CPU, while none of the process's ran */
    COST_FAULT_NS,     /* an estimate of what the page faults took */
    COST_THROTTLED_NS, /* for which a CPU quota stopped the cgroup, summed over the CPUs */
    COST_ALLOCATIONS,
    COST_ALLOCATED_BYTES,
    COSTS
} frame_cost;

static const char *const cost_columns[COSTS] = {"sleep_ns",     "wait_ns",     "fault_ns",
                                                "throttled_ns", "allocations", "allocated_bytes"};

#endif
