/* Preloaded, it makes the process's CPU time tick every 10 ms, as under gVisor. */
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TICK_US = 10000 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) int getrusage(__rusage_who_t who, struct rusage *usage) {
    const int outcome = (int)syscall(SYS_getrusage, who, usage);
    const long us = (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 +
                    usage->ru_utime.tv_usec + usage->ru_stime.tv_usec;
    usage->ru_utime = (struct timeval){us / 1000000, us % 1000000 / TICK_US * TICK_US};
    usage->ru_stime = (struct timeval){0};
    return outcome;
}
