#include "bench/probes.h"

#include "host/cache.h"
#include "runtime/clock.h"
#include "samples/statistics.h"

#include <semaphore.h>
#include <sys/prctl.h>

enum { TRIES = 200, CLOCK_READS = 100, PASSES = 3, BUFFER_BYTES = 64 << 20 };

typedef struct {
    sem_t posted, heard;
    gint64 posted_ns;
    double wake_up_us[TRIES];
} sleeper;

static gpointer sleep_and_wake(gpointer data) {
    sleeper *self = data;
    for (int i = 0; i < TRIES; i++) {
        sem_wait(&self->posted);
        self->wake_up_us[i] = (double)(bg_now_ns() - self->posted_ns) / 1e3;
        sem_post(&self->heard);
    }
    return NULL;
}

static double timer_lateness_us(void) {
    const gint64 due_ns = bg_now_ns() + PROBE_PAUSE_NS;
    const struct timespec due = bg_timespec(due_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    return (double)(bg_now_ns() - due_ns) / 1e3;
}

static double clock_cost_ns(void) {
    const gint64 begin = bg_now_ns();
    gint64 end = begin;
    for (int i = 0; i < CLOCK_READS; i++)
        end = bg_now_ns();
    return (double)(end - begin) / CLOCK_READS;
}

static probed_latency summarise(double us[TRIES]) {
    return (probed_latency){.p50_us = percentile_of(us, TRIES, 0.5),
                            .p99_us = percentile_of(us, TRIES, 0.99)};
}

probed_timing probe_timing(void) {
    sleeper other;
    sem_init(&other.posted, 0, 0);
    sem_init(&other.heard, 0, 0);
    prctl(PR_SET_TIMERSLACK, 1);
    GThread *thread = g_thread_new("sleeper", sleep_and_wake, &other);

    double clock_ns[TRIES], timer_us[TRIES];
    for (int i = 0; i < TRIES; i++) {
        timer_us[i] = timer_lateness_us();
        clock_ns[i] = clock_cost_ns();

        other.posted_ns = bg_now_ns();
        sem_post(&other.posted);
        sem_wait(&other.heard);
    }
    g_thread_join(thread);

    return (probed_timing){.clock_cost_ns = percentile_of(clock_ns, TRIES, 0.5),
                           .timer = summarise(timer_us),
                           .wake_up = summarise(other.wake_up_us)};
}

/* Gives the number of bytes that count toward the bandwidth. */
static size_t do_job(memory_job job, guint8 *buffer) {
    if (job == MEMORY_COPY) {
        memcpy(buffer, buffer + BUFFER_BYTES / 2, BUFFER_BYTES / 2);
        return BUFFER_BYTES / 2;
    }

    if (job == MEMORY_WRITE)
        memset(buffer, 1, BUFFER_BYTES);
    else
        cache_read_floor()(buffer, BUFFER_BYTES);
    return BUFFER_BYTES;
}

void probe_memory(double gb_per_s[MEMORY_JOBS]) {
    g_autofree guint8 *buffer = g_malloc(BUFFER_BYTES);
    for (memory_job job = 0; job < MEMORY_JOBS; job++) {
        gb_per_s[job] = 0;
        for (int pass = 0; pass < PASSES; pass++) {
            const gint64 begin = bg_now_ns();
            const size_t bytes = do_job(job, buffer);
            const double rate = (double)bytes / (double)(bg_now_ns() - begin);
            gb_per_s[job] = MAX(gb_per_s[job], rate);

            /* Using the buffer keeps the compiler from dropping the pass. */
            cache_evict(buffer, 1);
        }
    }
}
