#include "analysis/describe.h"

#include "analysis/diagnosis.h"

text_table *table_new(const char *const *titles) {
    text_table *self = g_new(text_table, 1);
    *self = (text_table){titles, g_ptr_array_new_with_free_func(g_free)};
    return self;
}

void table_add(text_table *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_ptr_array_add(self->cells, g_strdup_vprintf(format, values));
    va_end(values);
}

guint table_columns(const text_table *self) {
    return g_strv_length((char **)self->titles);
}

void table_free(text_table *self) {
    g_ptr_array_unref(self->cells);
    g_free(self);
}

static void add_number(text_table *table, const json_t *object, const char *key, int decimals) {
    if (json_is_number(json_at(object, key)))
        table_add(table, "%.*f", decimals, json_number_at(object, key));
    else
        table_add(table, "-");
}

static void add_standing(text_table *table, const json_t *entry) {
    const char *statistic = json_at(entry, "p99_max_ms") ? "p99" : "max",
               *proof = json_text_at(entry, "confidence");
    g_autofree char *limit_key = g_strconcat(statistic, "_max_ms", NULL),
                    *key = g_strconcat(statistic, "_ms", NULL);
    double limit = json_number_at(entry, limit_key), value = json_number_at(entry, key);
    gboolean limited = json_at(entry, limit_key) && value > 0;
    table_add(table, limited ? "%s %g" : "-", statistic, limit);
    if (limited && value > limit)
        table_add(table, "%.3g%% over", 100 * (value - limit) / MAX(limit, 1e-9));
    else
        table_add(table, limited ? "%.1fx" : "-", limit / MAX(value, 1e-9));
    if (*proof)
        table_add(table, "%.0f of %.0f, %s%s", json_number_at(entry, "frames_over_limit"),
                  json_number_at(entry, "samples"),
                  g_str_equal(proof, "neither") ? "inconclusive" : "confident ",
                  g_str_equal(proof, "neither") ? "" : proof);
    else
        table_add(table, "%.0f samples%s", json_number_at(entry, "samples"),
                  json_is_true(json_at(entry, "recomputed")) ? "" : ", not recomputed");
}

text_table *components_table(const json_t *result) {
    static const char *const titles[] = {"span (ms)", ">p50",      ">p90",        ">p99", ">max",
                                         ">limit",    ">headroom", "frames over", NULL};
    text_table *table = table_new(titles);
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(result, "run_meta.component_summary"), i, entry) {
        table_add(table, "%s", json_text_at(entry, "component_id"));
        for (const char *const *key =
                 (const char *[]){"p50_ms", "p90_ms", "p99_ms", "max_ms", NULL};
             *key; key++)
            add_number(table, entry, *key, 4);
        add_standing(table, entry);
    }
    return table;
}

text_table *slowest_table(const json_t *result) {
    static const char *const titles[] = {">frame",      "input",        ">stage ms",
                                         ">backend ms", ">candidates",  ">cpu",
                                         "preempted",   ">page faults", NULL};
    text_table *table = table_new(titles);
    size_t i;
    json_t *frame;
    json_array_foreach (json_at(result, "run_meta.slowest_frames"), i, frame) {
        add_number(table, frame, "frame_id", 0);
        table_add(table, "%s", json_text_at(frame, "input"));
        add_number(table, frame, "stage_ms", 4);
        add_number(table, frame, "backend_ms", 4);
        add_number(table, frame, "candidates", 0);
        add_number(table, frame, "cpu", 0);
        table_add(table, "%s", json_number_at(frame, "preemptions") > 0 ? "yes" : "no");
        add_number(table, frame, "page_faults", 0);
    }
    return table;
}

text_table *windows_table(const json_t *result) {
    static const char *const titles[] = {">from (s)", ">frames",  ">stage p50", ">p95", ">p99",
                                         ">max (ms)", ">CPU MHz", ">°C",        NULL};
    static const char *const keys[] = {"from_s", "samples", "p50_ms",  "p95_ms",
                                       "p99_ms", "max_ms",  "cpu_mhz", "temperature_c"};
    static const int decimals[] = {1, 0, 4, 4, 4, 4, 0, 1};
    text_table *table = table_new(titles);
    size_t i;
    json_t *window;
    json_array_foreach (json_at(result, "run_meta.soak.windows"), i, window)
        for (size_t column = 0; column < G_N_ELEMENTS(keys); column++)
            add_number(table, window, keys[column], decimals[column]);
    return table;
}

text_table *phases_table(const json_t *diagnosis) {
    static const char *const titles[] = {"phase (µs)", ">typical", ">slowest", ">2nd",
                                         ">3rd",       ">4th",     ">5th",     NULL};
    text_table *table = table_new(titles);
    for (int row = -1; json_at(diagnosis, "typical") && row <= PHASES; row++) {
        table_add(table, "%s", row < 0 ? "frame" : row < PHASES ? phase_names[row] : "whole stage");
        for (guint column = 1; column < table_columns(table); column++) {
            const json_t *frame = column == 1
                                      ? json_at(diagnosis, "typical")
                                      : json_array_get(json_at(diagnosis, "slowest"), column - 2);
            if (row < 0 || !frame)
                add_number(table, frame, "frame_id", 0);
            else
                table_add(table, "%.2f",
                          (row < PHASES
                               ? json_number_at(json_at(frame, "phases_ns"), phase_names[row])
                               : json_number_at(frame, "stage_ns")) /
                              1e3);
        }
    }
    return table;
}

char *describe_subject(const json_t *result) {
    const json_t *meta = json_at(result, "run_meta");
    const char *subject = json_text_at(meta, "subject"),
               *kernel = json_text_at(meta, "measured.kernel");
    if (g_str_equal(subject, "builtin"))
        return g_strdup_printf("builtin: boxgate's own decoder%s%s%s", *kernel ? ", " : "", kernel,
                               *kernel ? " kernel" : "");
    if (g_str_equal(subject, "provider"))
        return g_strdup_printf(
            "provider: %s%s%s", kernel, *kernel ? ", " : "",
            json_text_at(meta, *kernel ? "work_done.provider" : "work.provider"));
    return *subject ? g_strdup_printf("external: %s", json_text_at(meta, "executable"))
                    : g_strdup("unknown");
}

char *describe_machine(const json_t *result) {
    const json_t *machine = json_at(result, "run_meta.machine");
    if (!machine)
        return g_strdup("not recorded");
    return g_strdup_printf("%s: %s, %.0f CPUs, %s, Linux %s%s", json_text_at(machine, "hostname"),
                           json_text_at(machine, "cpu"), json_number_at(machine, "cpus"),
                           json_text_at(machine, "os"), json_text_at(machine, "kernel"),
                           json_is_true(json_at(machine, "emulated")) ? ", emulated" : "");
}

#define ADD_FACT(table, label, ...) (table_add(table, label), table_add(table, __VA_ARGS__))

static void add_measured_facts(text_table *table, const json_t *meta, const json_t *metrics) {
    const json_t *work = json_at(meta, "work_done"), *power = json_at(meta, "power");
    if (json_at(meta, "measured"))
        ADD_FACT(table, "work", "%s, %s %s, %.0f %s inputs; the first frame took %.4f ms",
                 json_text_at(meta, "measured.recipe"), json_text_at(meta, "measured.dtype"),
                 json_text_at(work, "storage"), json_number_at(meta, "measured.inputs"),
                 json_text_at(work, "input_cache"),
                 json_number_at(meta, "measured.first_frame_ms"));
    if (json_number_at(metrics, "throughput") > 0)
        ADD_FACT(table, "metrics",
                 "%.6g frames/s, p50 %.4f ms, p95 %.4f ms, startup %.0f ms, RSS %.1f MiB",
                 json_number_at(metrics, "throughput"), json_number_at(metrics, "p50"),
                 json_number_at(metrics, "p95"), json_number_at(metrics, "startup"),
                 json_number_at(metrics, "rss_peak_kb") / 1024);
    if (json_at(meta, "pacing"))
        ADD_FACT(table, "pacing", "%g a second with %.0f late starts; the latest by %.3f ms",
                 json_number_at(meta, "pacing.rate_hz"), json_number_at(meta, "pacing.late_starts"),
                 json_number_at(meta, "pacing.max_ms"));
    if (json_at(meta, "soak"))
        ADD_FACT(table, "drift",
                 "%s: stage p50 changed by %+.1f%% from the first window to the last of %.1f s",
                 json_is_true(json_at(meta, "soak.drifting")) ? "drifting" : "none",
                 json_number_at(meta, "soak.drift_percent"),
                 json_number_at(meta, "measured.window_seconds"));
    if (json_is_true(json_at(power, "enabled")) && json_number_at(metrics, "throughput") > 0)
        ADD_FACT(table, "power", "%.2f W on average, %.4g mJ a frame",
                 json_number_at(power, "total_avg_watts"),
                 1e3 * json_number_at(power, "total_avg_watts") /
                     json_number_at(metrics, "throughput"));
    else if (json_at(meta, "soak") || json_is_true(json_at(meta, "power_requested")))
        ADD_FACT(table, "power", "not available");
}

text_table *facts_table(const json_t *result) {
    static const char *const titles[] = {"", "", NULL};
    text_table *table = table_new(titles);
    const json_t *meta = json_at(result, "run_meta");
    g_autofree char *subject = describe_subject(result), *machine = describe_machine(result);
    g_autofree char *overrides = json_dumps(json_at(meta, "overrides"), JSON_REAL_PRECISION(15));
    ADD_FACT(table, "subject", "%s", subject);
    add_measured_facts(table, meta, json_at(result, "metrics"));
    ADD_FACT(table, "machine", "%s", machine);
    gboolean diagnostic = g_str_equal(json_text_at(meta, "execution_purpose"), PURPOSE_DIAGNOSTIC);
    ADD_FACT(table, "profile", "%s, %s %s", json_text_at(result, "modalix_profile_id"),
             diagnostic ? "diagnostic" : "canonical", diagnostic && overrides ? overrides : "run");
    if (*json_text_at(meta, "measure_report.plugin_latency.trace_dir"))
        ADD_FACT(table, "trace", "%s",
                 json_text_at(meta, "measure_report.plugin_latency.trace_dir"));
    return table;
}
