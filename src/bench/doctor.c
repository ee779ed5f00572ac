#include "bench/doctor.h"

#include "base/error.h"
#include "base/files.h"
#include "host/cache.h"
#include "host/dma.h"
#include "host/machine.h"
#include "runtime/clock.h"
#include "samples/statistics.h"

#include <dlfcn.h>
#include <lttng/ust-version.h>
#include <semaphore.h>
#include <sys/prctl.h>

enum { TRIES = 200, PAUSE_NS = 500000, BUFFER_BYTES = 64 << 20 };

/* Takes over `value`. */
G_GNUC_PRINTF(6, 7)
static void add(json_t *checks, const char *name, json_t *value, gboolean ok, const char *advice,
                const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *summary = g_strdup_vprintf(format, values);
    va_end(values);
    json_array_append_new(checks,
                          json_pack("{s:s, s:o?, s:o, s:b, s:s}", "name", name, "value", value,
                                    "summary", json_text(summary), "ok", ok, "advice", advice));
}

static void check_facts(json_t *checks, const json_t *machine) {
    const char *siblings = json_text_at(machine, "thread_siblings"),
               *governor = json_text_at(machine, "governor");
    json_t *celsius = json_at(machine, "temperature_c"), *load = json_at(machine, "load");
    gboolean emulated = json_is_true(json_at(machine, "emulated"));
    add(checks, "cpu", json_incref(json_at(machine, "cpu")), TRUE,
        host_is_cortex_a65() ? "The default profile here is modalix_default."
                             : "The default profile here is host; a pass says nothing of a board.",
        "%s, %.0f CPUs", json_text_at(machine, "cpu"), json_number_at(machine, "cpus"));
    const char *emulation = emulated ? "emulated" : "none";
    if (host_is_virtual_a65()) {
        emulated = TRUE;
        emulation = "a virtual machine that reports a Cortex-A65";
    }
    add(checks, "emulation", json_boolean(emulated), !emulated,
        "Under emulation the gate checks outputs only; measure on hardware.", "%s", emulation);
    add(checks, "sibling_threads", json_text(siblings), !strpbrk(siblings, ",-"),
        "Pin with --cpu and keep that core's other thread idle, or busy as it is in production.",
        "CPU 0's core has %s", *siblings ? siblings : "unknown threads");
    add(checks, "governor", json_incref(json_at(machine, "governor")),
        !*governor || g_str_equal(governor, "performance"),
        "Set it to performance, as with `cpupower frequency-set -g performance`.", "%s",
        *governor ? governor : "not available");
    add(checks, "temperature_c", json_incref(celsius), json_number_value(celsius) < 80,
        "Let it cool, and look for throttling with `boxgate run --duration 10m --rate 100`.",
        json_is_number(celsius) ? "%.1f °C" : "not available: no sensor is named as the CPU's",
        json_number_value(celsius));
    add(checks, "load", json_incref(load),
        json_number_value(load) < json_number_at(machine, "cpus") / 2,
        "Stop other work before measuring.", "%.2f over the last minute", json_number_value(load));
}

static gint64 pause_and_tell_lateness(void) {
    gint64 due_ns = bg_now_ns() + PAUSE_NS;
    struct timespec due = bg_timespec(due_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    return bg_now_ns() - due_ns;
}

typedef struct {
    sem_t posted, heard;
    gint64 posted_ns;
    double us[TRIES];
} waking;

static gpointer sleep_and_wake(gpointer data) {
    waking *shared = data;
    for (int i = 0; i < TRIES; i++) {
        sem_wait(&shared->posted);
        shared->us[i] = (double)(bg_now_ns() - shared->posted_ns) / 1e3;
        sem_post(&shared->heard);
    }
    return NULL;
}

static void check_timing(json_t *checks) {
    double clock_ns[TRIES], timer_us[TRIES];
    waking shared;
    sem_init(&shared.posted, 0, 0);
    sem_init(&shared.heard, 0, 0);
    prctl(PR_SET_TIMERSLACK, 1);
    GThread *sleeper = g_thread_new("sleeper", sleep_and_wake, &shared);
    for (int i = 0; i < TRIES; i++) {
        timer_us[i] = (double)pause_and_tell_lateness() / 1e3;
        gint64 begin = bg_now_ns();
        for (int reads = 0; reads < 100; reads++)
            shared.posted_ns = bg_now_ns();
        clock_ns[i] = (double)(shared.posted_ns - begin) / 100;
        sem_post(&shared.posted);
        sem_wait(&shared.heard);
    }
    g_thread_join(sleeper);
    double cost = percentile_of(clock_ns, TRIES, 0.5), timer = percentile_of(timer_us, TRIES, 0.99),
           wake = percentile_of(shared.us, TRIES, 0.99);
    add(checks, "clock_cost_ns", json_real(cost), cost < 250,
        "Every span holds a reading; choose a clock source that needs no system call.",
        "%.0f ns a reading", cost);
    add(checks, "timer_latency_p99_us", json_real(timer), timer < 1000,
        "Paced frames will start late; stop other work, or limit deep idle states.",
        "p50 %.0f µs, p99 %.0f µs", percentile_of(timer_us, TRIES, 0.5), timer);
    add(checks, "wake_up_latency_p99_us", json_real(wake), wake < 230,
        "Each hand-over to a worker costs this; keep --dispatch continuation.",
        "p50 %.0f µs, p99 %.0f µs", percentile_of(shared.us, TRIES, 0.5), wake);
}

static void check_memory(json_t *checks) {
    static const char *const names[] = {"memory_write_gb_s", "memory_read_gb_s",
                                        "memory_copy_gb_s"};
    g_autofree guint8 *buffer = g_malloc(BUFFER_BYTES);
    for (int job = 0; job < 3; job++) {
        double best = 0;
        for (int pass = 0; pass < 3; pass++) {
            gint64 begin = bg_now_ns();
            if (job == 0)
                memset(buffer, pass + 1, BUFFER_BYTES);
            else if (job == 1)
                cache_read_floor()(buffer, BUFFER_BYTES);
            else
                memcpy(buffer, buffer + BUFFER_BYTES / 2, BUFFER_BYTES / 2);
            best = MAX(best, BUFFER_BYTES / (job == 2 ? 2.0 : 1.0) / (double)(bg_now_ns() - begin));
            cache_evict(buffer, 1); /* also keeps the compiler from dropping the pass */
        }
        add(checks, names[job], json_real(best), best >= 1,
            "Cold decoding is bound by memory; look for other traffic, or a low memory clock.",
            "%.1f GB/s", best);
    }
}

/* Returns whether the clock can time the other checks. */
static gboolean check_clock_tick(json_t *checks, const json_t *machine) {
    const double tick_ns = json_number_at(machine, "clock_tick_ns");
    add(checks, "clock_tick_ns", json_real(tick_ns), tick_ns <= 1000,
        "The clock is too coarse: a limit under ten ticks fails as ENV_BROKEN. Choose a finer "
        "source in /sys/devices/system/clocksource.",
        tick_ns > 1 ? "ticks every %.0f ns" : "finer than a reading", tick_ns);
    return tick_ns < PAUSE_NS;
}

static void check_input_memory(json_t *checks) {
    g_auto(GStrv) devices = dma_devices();
    g_autofree char *names = g_strjoinv(", ", devices);
    add(checks, "input_memory", json_from_strv(devices), TRUE,
        *devices ? "--input-memory takes one of these, and then keeps the frames in dma-bufs."
                 : "--input-memory needs a dma-heap, or /dev/udmabuf.",
        "%s", *devices ? names : "no dma-buf allocator");
}

/* The minor number of the installed LTTng 2.x, or -1. Asking starts no daemon. */
static int lttng_daemon_minor(void) {
    const char *argv[] = {"lttng-sessiond", "--version", NULL};
    g_autofree char *printed = NULL;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &printed, NULL, NULL, NULL))
        return -1;
    return g_str_has_prefix(printed, "2.") ? (int)g_ascii_strtoll(printed + 2, NULL, 10) : -1;
}

/* A daemon refuses a program whose LTTng-UST is newer than itself, and from 2.15 on an older one
 * too. The program is not told: it just leaves no events. */
static gboolean lttng_daemon_accepts(int daemon_minor, int program_minor) {
    return daemon_minor == program_minor || (daemon_minor > program_minor && daemon_minor < 15);
}

static gboolean can_trace(GError **error) {
    int minor = lttng_daemon_minor();
    if (minor < 0)
        return FAIL(error, "no lttng-sessiond of version 2 is installed");
    if (!lttng_daemon_accepts(minor, LTTNG_UST_MINOR_VERSION))
        return FAIL(error, "LTTng 2.%d does not trace a program built with LTTng-UST 2.%d", minor,
                    LTTNG_UST_MINOR_VERSION);

    /* Loading the module only shows that its libraries are there; it must not wait for a daemon. */
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "0", TRUE);
    g_autofree char *module = file_installed("libexec/boxgate/tracepoints.so");
    return dlopen(module, RTLD_NOW) || FAIL(error, "%s", dlerror());
}

static void check_tracing(json_t *checks) {
    g_autoptr(GError) error = NULL;
    gboolean ready = can_trace(&error);
    g_autofree char *advice = g_strdup_printf(
        "Only --trace needs it: install lttng-tools 2.%d, or build boxgate with this machine's.",
        LTTNG_UST_MINOR_VERSION);
    add(checks, "lttng", json_boolean(ready), ready, advice, "%s",
        ready ? "ready" : error->message);
}

json_t *doctor_examine(void) {
    json_t *machine = host_facts(), *checks = json_array();
    check_facts(checks, machine);
    if (check_clock_tick(checks, machine)) {
        check_timing(checks);
        check_memory(checks);
    }
    check_input_memory(checks);
    check_tracing(checks);
    return json_pack("{s:o, s:o}", "machine", machine, "checks", checks);
}
