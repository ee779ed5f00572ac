/* While frames are in flight, the process either runs, sleeps or waits for a CPU.
 *
 * If no thread went to sleep, the wait is the time in flight less the CPU time. That needs no more
 * than the getrusage() which counts preemptions, and it includes what a hypervisor took.
 *
 * If one did, the rest may have been sleep, which is the subject's own doing. The kernel's
 * run-queue statistics then bound the wait. They are no measure by themselves, because they also
 * count the time for which the process's threads wait for each other's CPUs. */
#include "replay/interference.h"

#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

/* getrusage() rounds user and system time to microseconds, each at both ends. */
enum { ROUNDING_NS = 2000 };

/* The statistics cost a system call for each thread, so they are read only after a recent sleep. */
enum { ROUNDS_AFTER_A_SLEEP = 16 };

gint64 timeval_ns(struct timeval time) {
    return 1000 * (time.tv_sec * G_USEC_PER_SEC + time.tv_usec);
}

static gint64 cpu_time_ns(const struct rusage *usage) {
    return timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime);
}

/* A microsecond on Linux, but 10 ms under gVisor. It is an hour for a clock that has stopped. */
static gint64 find_cpu_tick_ns(void) {
    enum { STEPS_WATCHED = 4, MOST_READINGS = 1000000 };
    gint64 smallest_step = G_TIME_SPAN_HOUR * 1000;
    struct rusage last, now;
    getrusage(RUSAGE_SELF, &last);
    for (int steps = 0, i = 0; steps < STEPS_WATCHED && i < MOST_READINGS; i++, last = now) {
        getrusage(RUSAGE_SELF, &now);
        const gint64 step = cpu_time_ns(&now) - cpu_time_ns(&last);
        if (step > 0) {
            smallest_step = MIN(smallest_step, step);
            steps++;
        }
    }
    return smallest_step;
}

void meter_clear(interference_meter *self) {
    while (self->threads > 0)
        close(self->schedstats[--self->threads]);
}

void meter_find_threads(interference_meter *self) {
    meter_clear(self);
    self->cpu_tick_ns = find_cpu_tick_ns();

    /* A sleep is likeliest in the first frames, which fault pages in while the workers settle. */
    self->rounds_to_watch = ROUNDS_AFTER_A_SLEEP;

    g_auto(GStrv) ids = file_list("/proc/self/task", "", NULL);
    for (char **id = ids; id && *id && self->threads < METER_MOST_THREADS; id++) {
        g_autofree char *path = g_strdup_printf("/proc/self/task/%s/schedstat", *id);
        const int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd >= 0)
            self->schedstats[self->threads++] = fd;
    }
}

gint64 time_on_run_queue_ns(int schedstat) {
    char text[96] = "";
    if (pread(schedstat, text, sizeof text - 1, 0) <= 0 || !strchr(text, ' '))
        return 0;
    return g_ascii_strtoll(strchr(text, ' '), NULL, 10);
}

static gint64 time_on_run_queues(const interference_meter *self) {
    gint64 total = 0;
    for (guint i = 0; i < self->threads; i++)
        total += time_on_run_queue_ns(self->schedstats[i]);
    return total;
}

void meter_start(interference_meter *self) {
    if (self->rounds_to_watch > 0)
        self->queued_before_ns = time_on_run_queues(self);
    getrusage(RUSAGE_SELF, &self->before);
}

interference meter_stop(interference_meter *self, gint64 in_flight_ns) {
    const struct rusage *before = &self->before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &after);

    /* The process may have computed for up to a tick more than its clock shows. */
    gint64 wait_ns = in_flight_ns - (cpu_time_ns(&after) - cpu_time_ns(before)) - self->cpu_tick_ns;
    if (after.ru_nvcsw != before->ru_nvcsw) {
        const gint64 queued_ns =
            self->rounds_to_watch > 0 ? time_on_run_queues(self) - self->queued_before_ns : 0;
        wait_ns = MIN(wait_ns, queued_ns);
        self->rounds_to_watch = ROUNDS_AFTER_A_SLEEP;
    } else if (self->rounds_to_watch > 0) {
        self->rounds_to_watch--;
    }

    return (interference){
        .preemptions = (guint32)(after.ru_nivcsw - before->ru_nivcsw),
        .page_faults =
            (guint32)(after.ru_minflt + after.ru_majflt - before->ru_minflt - before->ru_majflt),
        .cpu_wait_ns = wait_ns > ROUNDING_NS ? wait_ns : 0,
    };
}
