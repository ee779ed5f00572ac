#include "bench/doctor.h"

#include "base/error.h"
#include "base/files.h"
#include "bench/probes.h"
#include "host/dma.h"
#include "host/machine.h"

#include <dlfcn.h>
#include <lttng/ust-version.h>

#define LTTNG_SERIES "2." G_STRINGIFY(LTTNG_UST_MINOR_VERSION)

/* Takes over the check's value and summary. */
static void add(doctor_report *self, doctor_check check) {
    g_array_append_val(self->checks, check);
}

static json_t *fact(const doctor_report *self, const char *key) {
    return json_incref(json_at(self->machine, key));
}

static void check_cpu(doctor_report *self) {
    doctor_check check = {
        .name = "cpu",
        .value = fact(self, "cpu"),
        .summary = g_strdup_printf("%s, %.0f CPUs", json_text_at(self->machine, "cpu"),
                                   json_number_at(self->machine, "cpus")),
        .ok = TRUE,
        .advice = "The default profile here is host; a pass says nothing of a board.",
    };
    if (host_is_cortex_a65())
        check.advice = "The default profile here is modalix_default.";
    add(self, check);
}

static void check_emulation(doctor_report *self) {
    const char *found = NULL;
    if (host_is_emulated())
        found = "emulated";
    else if (host_is_virtual_a65())
        found = "a virtual machine that reports a Cortex-A65";

    doctor_check check = {
        .name = "emulation",
        .value = json_boolean(found),
        .summary = g_strdup(found ? found : "none"),
        .ok = !found,
        .advice = "Under emulation the gate checks outputs only; measure on hardware.",
    };
    add(self, check);
}

static void check_siblings(doctor_report *self) {
    const char *siblings = json_text_at(self->machine, "thread_siblings");
    doctor_check check = {
        .name = "sibling_threads",
        .value = json_text(siblings),
        .summary =
            g_strdup_printf("the CPUs on CPU 0's core: %s", *siblings ? siblings : "unknown"),
        .ok = !strpbrk(siblings, ",-"),
        .advice = "Pin with --cpu and keep that core's other thread idle, or busy as it is in "
                  "production.",
    };
    add(self, check);
}

static void check_governor(doctor_report *self) {
    const char *governor = json_text_at(self->machine, "governor");
    doctor_check check = {
        .name = "governor",
        .value = fact(self, "governor"),
        .summary = g_strdup(*governor ? governor : "not available"),
        .ok = !*governor || g_str_equal(governor, "performance"),
        .advice = "Set it to performance, as with `cpupower frequency-set -g performance`.",
    };
    add(self, check);
}

static void check_temperature(doctor_report *self) {
    double celsius;
    gboolean known = json_to_double(json_at(self->machine, "temperature_c"), &celsius);
    doctor_check check = {
        .name = "temperature_c",
        .value = fact(self, "temperature_c"),
        .summary = known ? g_strdup_printf("%.1f °C", celsius)
                         : g_strdup("not available: no sensor is named as the CPU's"),
        .ok = !known || celsius < 80,
        .advice =
            "Let it cool, and look for throttling with `boxgate run --duration 10m --rate 100`.",
    };
    add(self, check);
}

static void check_load(doctor_report *self) {
    const double load = json_number_at(self->machine, "load");
    doctor_check check = {
        .name = "load",
        .value = json_real(load),
        .summary = g_strdup_printf("%.2f over the last minute", load),
        .ok = load < json_number_at(self->machine, "cpus") / 2,
        .advice = "Stop other work before measuring.",
    };
    add(self, check);
}

static void check_quota(doctor_report *self) {
    const double cpus = json_number_at(self->machine, "cpu_quota");
    doctor_check check = {
        .name = "cpu_quota",
        .value = fact(self, "cpu_quota"),
        .summary =
            cpus > 0 ? g_strdup_printf("this cgroup may use %g CPUs", cpus) : g_strdup("none"),
        .ok = cpus == 0 || cpus >= json_number_at(self->machine, "cpus"),
        .advice = "The kernel stops the whole cgroup whenever it has used its quota, even within a "
                  "frame. Lift it; to confine a container, give it whole CPUs, as with "
                  "--cpuset-cpus.",
    };
    add(self, check);
}

static void check_clock_tick(doctor_report *self, double tick_ns) {
    doctor_check check = {
        .name = "clock_tick_ns",
        .value = json_real(tick_ns),
        .summary = tick_ns > 1 ? g_strdup_printf("ticks every %.0f ns", tick_ns)
                               : g_strdup("finer than a reading"),
        .ok = tick_ns <= 1000,
        .advice = "The clock is too coarse: a limit under ten ticks fails as ENV_BROKEN. Choose a "
                  "finer source in /sys/devices/system/clocksource.",
    };
    add(self, check);
}

static void check_latency(doctor_report *self, const char *name, probed_latency latency,
                          double limit_us, const char *advice) {
    doctor_check check = {
        .name = name,
        .value = json_real(latency.p99_us),
        .summary = g_strdup_printf("p50 %.0f µs, p99 %.0f µs", latency.p50_us, latency.p99_us),
        .ok = latency.p99_us < limit_us,
        .advice = advice,
    };
    add(self, check);
}

static void check_timing(doctor_report *self) {
    const probed_timing timing = probe_timing();
    doctor_check check = {
        .name = "clock_cost_ns",
        .value = json_real(timing.clock_cost_ns),
        .summary = g_strdup_printf("%.0f ns a reading", timing.clock_cost_ns),
        .ok = timing.clock_cost_ns < 250,
        .advice = "Every span holds a reading; choose a clock source that needs no system call.",
    };
    add(self, check);

    check_latency(self, "timer_latency_p99_us", timing.timer, 1000,
                  "Paced frames will start late; stop other work, or limit deep idle states.");
    /* 230 µs is the room between the shipped limits of the two spans. */
    check_latency(self, "wake_up_latency_p99_us", timing.wake_up, 230,
                  "Each hand-over to a worker costs this; keep --dispatch continuation.");
}

static void check_memory(doctor_report *self) {
    static const char *const names[MEMORY_JOBS] = {[MEMORY_WRITE] = "memory_write_gb_s",
                                                   [MEMORY_READ] = "memory_read_gb_s",
                                                   [MEMORY_COPY] = "memory_copy_gb_s"};
    double gb_per_s[MEMORY_JOBS];
    probe_memory(gb_per_s);

    for (memory_job job = 0; job < MEMORY_JOBS; job++) {
        doctor_check check = {
            .name = names[job],
            .value = json_real(gb_per_s[job]),
            .summary = g_strdup_printf("%.1f GB/s", gb_per_s[job]),
            .ok = gb_per_s[job] >= 1,
            .advice =
                "Cold decoding is bound by memory; look for other traffic, or a low memory clock.",
        };
        add(self, check);
    }
}

static void check_input_memory(doctor_report *self) {
    g_auto(GStrv) devices = dma_devices();
    doctor_check check = {
        .name = "input_memory",
        .value = json_from_strv(devices),
        .summary = *devices ? g_strjoinv(", ", devices) : g_strdup("no dma-buf allocator"),
        .ok = TRUE,
        .advice = *devices
                      ? "--input-memory takes one of these, and then keeps the frames in dma-bufs."
                      : "--input-memory needs a dma-heap, or /dev/udmabuf.",
    };
    add(self, check);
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
        return FAIL(error, "LTTng 2.%d does not trace a program built with LTTng-UST %s", minor,
                    LTTNG_SERIES);

    /* Loading the module only shows that its libraries are there; it must not wait for a daemon. */
    g_setenv("LTTNG_UST_REGISTER_TIMEOUT", "0", TRUE);
    g_autofree char *module = file_installed("libexec/boxgate/tracepoints.so");
    return dlopen(module, RTLD_NOW) || FAIL(error, "%s", dlerror());
}

static void check_tracing(doctor_report *self) {
    g_autoptr(GError) error = NULL;
    const gboolean ready = can_trace(&error);
    doctor_check check = {
        .name = "lttng",
        .value = json_boolean(ready),
        .summary = g_strdup(ready ? "ready" : error->message),
        .ok = ready,
        .advice = "Only --trace needs it: install lttng-tools " LTTNG_SERIES
                  ", or build boxgate with this machine's.",
    };
    add(self, check);
}

static void check_clear(gpointer data) {
    doctor_check *check = data;
    json_decref(check->value);
    g_free(check->summary);
}

doctor_report doctor_examine(void) {
    doctor_report self = {.machine = host_facts(),
                          .checks = g_array_new(FALSE, FALSE, sizeof(doctor_check))};
    g_array_set_clear_func(self.checks, check_clear);

    check_cpu(&self);
    check_emulation(&self);
    check_siblings(&self);
    check_governor(&self);
    check_temperature(&self);
    check_load(&self);
    check_quota(&self);

    const double tick_ns = json_number_at(self.machine, "clock_tick_ns");
    check_clock_tick(&self, tick_ns);
    if (tick_ns < PROBE_PAUSE_NS) {
        check_timing(&self);
        check_memory(&self);
    }

    check_input_memory(&self);
    check_tracing(&self);
    return self;
}

json_t *doctor_report_to_json(const doctor_report *self) {
    json_t *checks = json_array();
    for (guint i = 0; i < self->checks->len; i++) {
        const doctor_check *check = &g_array_index(self->checks, doctor_check, i);
        json_array_append_new(checks,
                              json_pack("{s:s, s:O?, s:o, s:b, s:s}", "name", check->name, "value",
                                        check->value, "summary", json_text(check->summary), "ok",
                                        check->ok, "advice", check->advice));
    }
    return json_pack("{s:O, s:o}", "machine", self->machine, "checks", checks);
}

void doctor_report_clear(doctor_report *self) {
    json_decref(self->machine);
    g_array_unref(self->checks);
}
