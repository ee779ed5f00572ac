/* The clock of every span. */
#ifndef BOXGATE_RUNTIME_CLOCK_H
#define BOXGATE_RUNTIME_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { BG_NS_PER_SECOND = 1000000000 };

static inline int64_t bg_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * BG_NS_PER_SECOND + now.tv_nsec;
}

static inline int64_t bg_now_ns(void) {
    return bg_clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec bg_timespec(int64_t ns) {
    return (struct timespec){ns / BG_NS_PER_SECOND, ns % BG_NS_PER_SECOND};
}

#endif
