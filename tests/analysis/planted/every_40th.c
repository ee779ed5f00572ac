/* libboxgate as a provider that, on every 40th frame, calls the static function that HICCUP names.
 */
#include <boxgate/provider.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* The compiler would otherwise merge it with its caller, or jump from it to the C library. */
#define OWN_FUNCTION __attribute__((noinline, unused)) static void
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum { PERIOD = 40, HICCUP_US = 15000, CACHE_BYTES = 48 << 20, PAGE_BYTES = 4096 };

typedef struct {
    bg_plan *plan;
    bg_workspace workspace;
    unsigned calls;

    /* A thread of the provider's own, which takes the lock whenever it is asked to. */
    pthread_t logger;
    pthread_mutex_t log_lock;
    sem_t asked, has_lock;
    int is_ending;
} decoder;

static long cpu_time_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void compute(void) {
    for (const long end = cpu_time_us() + HICCUP_US; cpu_time_us() < end;)
        for (volatile int i = 0; i < 10000; i++) {
        }
}

static inline __attribute__((always_inline)) void fill_new_memory(int advice) {
    char *cache = malloc(CACHE_BYTES);
    madvise(cache - (uintptr_t)cache % PAGE_BYTES, CACHE_BYTES, advice);
    memset(cache, 1, CACHE_BYTES);
    __asm__ volatile("" ::"r"(cache) : "memory");
    free(cache);
    NO_TAIL_CALL();
}

OWN_FUNCTION rebuild_cache(decoder *self __attribute__((unused))) {
    fill_new_memory(MADV_NOHUGEPAGE);
}

OWN_FUNCTION rebuild_huge_cache(decoder *self __attribute__((unused))) {
    fill_new_memory(MADV_HUGEPAGE);
}

OWN_FUNCTION sort_tracks(decoder *self __attribute__((unused))) {
    compute();
}

OWN_FUNCTION poll_device(decoder *self __attribute__((unused))) {
    usleep(HICCUP_US);
    NO_TAIL_CALL();
}

OWN_FUNCTION await_device(decoder *self __attribute__((unused))) {
    usleep(20 * HICCUP_US);
    NO_TAIL_CALL();
}

/* It computes while it has the lock, so the process is never idle. */
static void *keep_log(void *state) {
    decoder *self = state;
    while (sem_wait(&self->asked) == 0 && !self->is_ending) {
        pthread_mutex_lock(&self->log_lock);
        sem_post(&self->has_lock);
        compute();
        pthread_mutex_unlock(&self->log_lock);
    }
    return NULL;
}

OWN_FUNCTION append_to_log(decoder *self) {
    sem_post(&self->asked);
    while (sem_wait(&self->has_lock) != 0) {
    }
    pthread_mutex_lock(&self->log_lock);
    pthread_mutex_unlock(&self->log_lock);
    NO_TAIL_CALL();
}

static bg_status create(const bg_config *config, void **state, bg_error *error) {
    decoder *self = *state = calloc(1, sizeof *self);
    pthread_mutex_init(&self->log_lock, NULL);
    sem_init(&self->asked, 0, 0);
    sem_init(&self->has_lock, 0, 0);
    pthread_create(&self->logger, NULL, keep_log, self);

    const bg_status status = bg_plan_create(config, &self->plan, error);
    self->workspace.size = status == BG_OK ? bg_plan_describe(self->plan)->workspace_size : 1;
    self->workspace.data = malloc(self->workspace.size);
    return status;
}

static bg_status decode(void *state, const bg_frame *frame, bg_detections *out, bg_error *error) {
    decoder *self = state;
    if (++self->calls % PERIOD == 0)
        HICCUP(self);
    return bg_decode(self->plan, frame, self->workspace, out, error);
}

static void destroy(void *state) {
    decoder *self = state;
    self->is_ending = 1;
    sem_post(&self->asked);
    pthread_join(self->logger, NULL);
    bg_plan_destroy(self->plan);
    free(self->workspace.data);
    free(self);
}

const bg_provider boxgate_provider = {BG_PROVIDER_VERSION, "every-40th", create, decode, destroy};
