/* The process's own CPU time cannot tell that a decoder sleeps: the thread that holds its lock may
 * be computing meanwhile. So each thread that decodes is watched by itself. */
#include "replay/program/costs.h"

#include "host/cgroup.h"
#include "replay/program/allocations.h"
#include "runtime/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* About what it takes a slow board to clear a huge page. */
enum { MOST_NS_A_FAULT = 1000000, HUGE_PAGE_BYTES = 2 << 20 };

/* Each count is the total so far while a round runs, and that round's share after it. */
typedef struct {
    clockid_t clock;
    int schedstat;
    gint64 cpu_ns, queued_ns;
} decoding_thread;

enum { WALL_NS, CPU_NS, SYSTEM_NS, SLEEPS, FAULTS, THROTTLED_NS, ALLOCATIONS, BYTES, COUNTS };

static struct {
    decoding_thread threads[METER_MOST_THREADS]; /* the workers and the main thread, at most */
    atomic_uint thread_count;
    const decoding_thread **decoders; /* by stream */
    gint64 process[COUNTS];
    int cgroup;
    gint64 ns_a_fault, ns_a_huge_fault, cpu_tick_ns;
} watched = {.cgroup = -1};

/* The least that one fault took in new memory of this size, with clearing its page and giving that
 * back. 0 if the kernel gave no pages of this size. */
static gint64 time_a_fault(size_t page, size_t count, int advice) {
    enum { TRIES = 3 };
    const size_t size = (count + 1) * page;
    gint64 least_ns = MOST_NS_A_FAULT;
    for (int try = 0; try < TRIES; try++) {
        const gint64 begin = bg_clock_ns(CLOCK_THREAD_CPUTIME_ID);
        char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 0;

        char *first = memory + -(uintptr_t)memory % page;
        madvise(memory, size, advice);
        for (size_t i = 0; i < count; i++)
            ((volatile char *)first)[i * page] = 1;

        unsigned char is_whole = 0;
        mincore(first + page - (size_t)getpagesize(), 1, &is_whole);
        munmap(memory, size);
        const gint64 ns = (bg_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begin) / (gint64)count;
        least_ns = is_whole & 1 ? MIN(least_ns, ns) : 0;
    }
    return least_ns;
}

void costs_init(void) {
    watched.decoders = g_new(const decoding_thread *, (gsize)option_specs[OPT_STREAMS].max);
    watched.ns_a_fault = time_a_fault((size_t)getpagesize(), 256, MADV_NOHUGEPAGE);
    watched.ns_a_huge_fault = time_a_fault(HUGE_PAGE_BYTES, 8, MADV_HUGEPAGE);
}

void costs_start(const replay *measured) {
    watched.cgroup = cgroup_open_statistics();
    watched.cpu_tick_ns = measured->meter.cpu_tick_ns;
}

static void read_process(gint64 counts[COUNTS]) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    counts[WALL_NS] = bg_now_ns();
    counts[SYSTEM_NS] = timeval_ns(usage.ru_stime);
    counts[CPU_NS] = timeval_ns(usage.ru_utime) + counts[SYSTEM_NS];
    counts[SLEEPS] = usage.ru_nvcsw;
    counts[FAULTS] = usage.ru_minflt + usage.ru_majflt;
    counts[THROTTLED_NS] = cgroup_throttled_ns(watched.cgroup);
    counts[ALLOCATIONS] = allocations_so_far();
    counts[BYTES] = allocated_bytes_so_far();
}

static void start_watching(decoding_thread *thread) {
    thread->cpu_ns = bg_clock_ns(thread->clock);
    thread->queued_ns = time_on_run_queue_ns(thread->schedstat);
}

void costs_before_round(void) {
    for (guint i = 0; i < watched.thread_count; i++)
        start_watching(&watched.threads[i]);
    read_process(watched.process);
}

void costs_note_decoder(guint stream) {
    static _Thread_local decoding_thread *self;
    if (!self) {
        self = &watched.threads[watched.thread_count++];
        pthread_getcpuclockid(pthread_self(), &self->clock);
        self->schedstat = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
        start_watching(self);
    }
    watched.decoders[stream] = self;
}

void costs_after_round(void) {
    gint64 now[COUNTS];
    read_process(now);
    for (int i = 0; i < COUNTS; i++)
        watched.process[i] = now[i] - watched.process[i];

    for (guint i = 0; i < watched.thread_count; i++) {
        decoding_thread *thread = &watched.threads[i];
        thread->cpu_ns = bg_clock_ns(thread->clock) - thread->cpu_ns;
        thread->queued_ns = time_on_run_queue_ns(thread->schedstat) - thread->queued_ns;
    }
}

/* Most kernels only sample system time, at their timer's ticks, so it misses short bursts. The
 * count of faults does not, but it does not say which were of huge pages. Those are taken to cover
 * what the frame allocated beyond its small ones. */
static gint64 fault_ns(void) {
    const gint64 faults = watched.process[FAULTS];
    const gint64 other_bytes = MAX(0, watched.process[BYTES] - faults * getpagesize());
    const gint64 huge_faults = MIN(faults, other_bytes / HUGE_PAGE_BYTES);
    return MAX(faults * watched.ns_a_fault + huge_faults * watched.ns_a_huge_fault,
               MIN(watched.process[SYSTEM_NS], faults * MOST_NS_A_FAULT));
}

void costs_of_frame(guint stream, gint64 stage_ns, gint64 costs[COSTS]) {
    const decoding_thread *thread = watched.decoders[stream];
    const gint64 *process = watched.process;
    const gint64 neither_ns = stage_ns - thread->cpu_ns - thread->queued_ns - watched.cpu_tick_ns;
    const gint64 idle_ns = process[WALL_NS] - process[CPU_NS] - watched.cpu_tick_ns;
    const gint64 waited_ns = MAX(0, MIN(thread->queued_ns, idle_ns));

    /* If no thread went to sleep, that time was taken by a hypervisor. */
    costs[COST_SLEEP_NS] = process[SLEEPS] > 0 ? MAX(0, neither_ns) : 0;
    costs[COST_WAIT_NS] = wait_within(waited_ns, process[WALL_NS], stage_ns);
    costs[COST_FAULT_NS] = fault_ns();
    costs[COST_THROTTLED_NS] = process[THROTTLED_NS];
    costs[COST_ALLOCATIONS] = process[ALLOCATIONS];
    costs[COST_ALLOCATED_BYTES] = process[BYTES];
}
