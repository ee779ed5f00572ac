/* Plants a real delay in every fifth frame, in the place that the variable PLANT names. */
#include "runtime/clock.h"
#include "runtime/probes.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { DELAY_NS = 60000000, PAGES = 1000 };

__typeof__(bg_probe) __real_bg_probe, __wrap_bg_probe;

static void fault_pages(void) {
    const size_t page = (size_t)getpagesize();
    const int64_t end = bg_clock_ns(CLOCK_THREAD_CPUTIME_ID) + DELAY_NS;
    while (bg_clock_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
        volatile char *memory =
            mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
        for (size_t i = 0; i < PAGES; i++)
            memory[i * page] = 1;
        munmap((void *)memory, PAGES * page);
    }
}

/* The test pins the scenario, so a rival process takes its CPU at each yield. */
static void give_way_to_a_rival(void) {
    static pid_t rival;
    if (!rival && (rival = fork()) == 0)
        for (prctl(PR_SET_PDEATHSIG, SIGKILL);;) {
        }
    kill(rival, SIGCONT);
    for (int64_t end = bg_now_ns() + DELAY_NS; bg_now_ns() < end;)
        sched_yield();
    kill(rival, SIGSTOP);
}

static int is(const char *place) {
    const char *wanted = getenv("PLANT");
    return wanted && strcmp(wanted, place) == 0;
}

void __wrap_bg_probe(int64_t *moments, size_t moment) {
    static unsigned frames;
    frames += moment == BG_ACQUIRED;
    const int due = frames % 5 == 0, decoding = due && moment == BG_MOMENT(0, BG_ENDED);
    if ((due && moment == BG_ACQUIRED && is("acquisition")) ||
        (due && moment == BG_MOMENT(1, BG_STARTED) && is("dispatch")) ||
        (due && moment == BG_RETIRED && is("retirement")) ||
        (decoding && (is("decode") || is("conversion"))))
        usleep(DELAY_NS / 1000);
    if (decoding && is("faults"))
        fault_pages();
    if (decoding && is("preemption"))
        give_way_to_a_rival();
    __real_bg_probe(moments, moment);
    if (due && moment == BG_MOMENT(1, BG_BEGUN) && is("publication"))
        usleep(DELAY_NS / 1000);
}
