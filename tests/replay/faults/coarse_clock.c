/* Preloaded, it makes CLOCK_MONOTONIC tick every 4 ms, as on a kernel that only counts jiffies. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TICK_NS = 4000000 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *now) {
    const int outcome = (int)syscall(SYS_clock_gettime, clock, now);
    if (outcome == 0 && clock == CLOCK_MONOTONIC)
        now->tv_nsec -= now->tv_nsec % TICK_NS;
    return outcome;
}
