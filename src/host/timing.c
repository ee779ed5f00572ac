#include "host/timing.h"

#include "base/error.h"
#include "host/cgroup.h"

#include <sched.h>
#include <time.h>

enum { STEPS_WATCHED = 10, MOST_READINGS = 5000000, READINGS_BETWEEN_SLEEPS = 1000 };
enum { NS_PER_SECOND = 1000000000 };

static gint64 read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (gint64)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* clock_getres() is no guide. It says 1 ns of any high-resolution timer, whatever counter is behind
 * it, and it says a jiffy of a fine counter when those timers are switched off. */
gint64 host_clock_tick_ns(void) {
    gint64 smallest_step = NS_PER_SECOND, last = read_clock();
    gboolean stood_still = FALSE;
    for (int steps = 0, readings = 0; steps < STEPS_WATCHED && readings < MOST_READINGS;
         readings++) {
        const gint64 now = read_clock();
        if (now == last) {
            stood_still = TRUE;

            /* A busy machine preempts a spinning thread at a coarse clock's very ticks, so that it
             * would see only every second one. */
            if (readings % READINGS_BETWEEN_SLEEPS == READINGS_BETWEEN_SLEEPS - 1)
                g_usleep(1);
            continue;
        }

        smallest_step = MIN(smallest_step, now - last);
        last = now;
        steps++;
    }

    /* A clock that moved between every two readings is finer than anything that it can time. */
    return stood_still ? smallest_step : 1;
}

gboolean host_set_priority(int priority, GError **error) {
    const struct sched_param parameters = {.sched_priority = priority};
    if (sched_setscheduler(0, priority > 0 ? SCHED_FIFO : SCHED_OTHER, &parameters) == 0)
        return TRUE;

    const int cause = errno;
    if (cgroup_forbids_real_time())
        return FAIL(error,
                    "--priority %d: this cgroup has no real-time budget, as its cpu.rt_runtime_us "
                    "is 0, so not even root may use SCHED_FIFO in it; give it one, as Docker's "
                    "--cpu-rt-runtime does, or run outside it",
                    priority);

    return FAIL(error,
                "--priority %d: this process may not use SCHED_FIFO (%s); allow it with `ulimit -r "
                "%d` (rtprio in /etc/security/limits.conf), run as root, or give a container "
                "--cap-add SYS_NICE",
                priority, g_strerror(cause), priority);
}
