/* Preloaded, it makes the time of day DATE seconds after 1970, as on a board without a battery. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

static time_t date(void) {
    const char *seconds = getenv("DATE");
    return seconds ? strtol(seconds, NULL, 10) : 0;
}

EXPORTED int gettimeofday(struct timeval *restrict tv, void *restrict tz) {
    (void)tz;
    *tv = (struct timeval){.tv_sec = date()};
    return 0;
}

EXPORTED int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    static int (*real)(clockid_t, struct timespec *);
    if (!real)
        *(void **)&real = dlsym(RTLD_NEXT, "clock_gettime");
    if (clock_id != CLOCK_REALTIME)
        return real(clock_id, tp);

    *tp = (struct timespec){.tv_sec = date()};
    return 0;
}
