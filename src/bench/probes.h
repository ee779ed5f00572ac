/* Short measurements of the machine itself, for the doctor. */
#ifndef BOXGATE_BENCH_PROBES_H
#define BOXGATE_BENCH_PROBES_H

/* probe_timing() sleeps this long between tries, and needs a clock that is finer. */
enum { PROBE_PAUSE_NS = 500000 };

typedef struct {
    double p50_us, p99_us;
} probed_latency;

typedef struct {
    double clock_cost_ns;   /* of one reading */
    probed_latency timer;   /* how late a sleep ends */
    probed_latency wake_up; /* from posting a semaphore until another thread runs */
} probed_timing;

probed_timing probe_timing(void);

typedef enum { MEMORY_WRITE, MEMORY_READ, MEMORY_COPY, MEMORY_JOBS } memory_job;

/* The best of three passes of each job, over a buffer larger than most caches. */
void probe_memory(double gb_per_s[MEMORY_JOBS]);

#endif
