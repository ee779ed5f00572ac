#include "report/describe.h"

#include "records/files.h"

#include <math.h>

static const char *or_unknown(const char *text) {
    return text && *text ? text : "unknown";
}

const char *component_title(const char *id) {
    int span = span_of_component(id);
    return span < 0 ? id : span_components[span].title;
}

/* Three significant digits, but never more than two decimals. */
static char *with_unit(double value, const char *unit) {
    int decimals = 0;
    if (value < 100)
        decimals = value < 10 ? 2 : 1;
    return g_strdup_printf("%.*f %s", decimals, value, unit);
}

char *describe_duration_beside(double ms, double figure_ms) {
    return figure_ms < 0.9995 ? with_unit(ms * 1e3, "µs") : with_unit(ms, "ms");
}

char *describe_duration(double ms) {
    return describe_duration_beside(ms, ms);
}

char *describe_limit_beside(double limit_ms, double figure_ms) {
    return figure_ms < 0.9995 ? g_strdup_printf("%.9g µs", limit_ms * 1e3)
                              : g_strdup_printf("%.9g ms", limit_ms);
}

static void add_number(text_table *table, double value, int decimals) {
    if (isnan(value))
        table_add(table, "-");
    else
        table_add(table, "%.*f", decimals, value);
}

/* Six characters, whatever the size. */
static void add_ms(text_table *table, double ms) {
    int whole_digits = ms >= 10 ? (int)log10(MIN(ms, 1e5)) + 1 : 1;
    add_number(table, ms, MAX(5 - whole_digits, 0));
}

static double share_of_limit(const component_statistics *component) {
    double ms = component->ms[isnan(component->p99_max_ms) ? STAT_MAX : STAT_P99];
    return ms / component_limit_ms(component);
}

char *describe_limit(const component_statistics *component) {
    if (isnan(component_limit_ms(component)))
        return g_strdup("-");
    return g_strdup_printf("%s %g", isnan(component->p99_max_ms) ? "max" : "p99",
                           component_limit_ms(component));
}

char *describe_headroom(const component_statistics *component) {
    double share = share_of_limit(component);
    if (!isfinite(share) || share <= 0)
        return g_strdup("-");
    if (share <= 1)
        return g_strdup_printf("%.*fx", share > 0.01 ? 1 : 0, 1 / share);
    if (share < 2)
        return g_strdup_printf("%.*f%% over", share < 1.1 ? 1 : 0, MAX(100 * (share - 1), 0.1));
    return g_strdup_printf("%.*fx over", share < 100 ? 1 : 0, share);
}

/* The figures that are nearest to its limit: its slowest group's, if it has groups. */
static const component_statistics *deciding_part(const attempt_result *result,
                                                 const component_statistics *whole) {
    const component_statistics *group = result_slowest_group(result, whole->id);
    return group ? group : whole;
}

const component_statistics *tightest_component(const attempt_result *result) {
    const component_statistics *tightest =
        result->components.count ? result->components.items : NULL;
    double most = 0;
    for (guint i = 0; i < result->components.count; i++) {
        const component_statistics *next = deciding_part(result, &result->components.items[i]);
        if (share_of_limit(next) > most) {
            tightest = next;
            most = share_of_limit(next);
        }
    }
    return tightest;
}

static const char *describe_proof(const component_statistics *component) {
    if (component->proof != PROOF_NEITHER)
        return component->proof == PROOF_PASS ? "confident pass" : "confident fail";
    return p99_confidence(0, (gsize)component->samples) == PROOF_PASS ? "too near 1% to be sure"
                                                                      : "too few frames to be sure";
}

static char *describe_frames_over(const component_statistics *component) {
    if (component->proof == PROOF_NONE)
        return g_strdup_printf("%" G_GINT64_FORMAT " samples%s", component->samples,
                               component->recomputed ? "" : ", not recomputed");
    return g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT ", %s",
                           component->frames_over_limit, component->samples,
                           describe_proof(component));
}

static void add_component(text_table *table, const char *name, const component_statistics *row) {
    table_add(table, "%s", name);
    add_ms(table, row->ms[STAT_P50]);
    add_ms(table, row->recomputed ? row->p90_ms : NAN);
    add_ms(table, row->ms[STAT_P99]);
    add_ms(table, row->ms[STAT_MAX]);
    table_add_taken(table, describe_limit(row));
    table_add_taken(table, describe_headroom(row));
}

static void add_slowest_group(text_table *table, const component_statistics *row) {
    g_autofree char *name = g_strconcat("slowest: ", row->group, NULL);
    add_component(table, name, row);
}

#define COMPONENT_TITLES "span (ms)", ">p50", ">p90", ">p99", ">max", ">limit", ">headroom"

text_table *components_table(const attempt_result *result) {
    static const char *const titles[] = {COMPONENT_TITLES, NULL};
    text_table *table = table_new(titles);
    for (guint i = 0; i < result->components.count; i++) {
        const component_statistics *row = &result->components.items[i];
        add_component(table, component_title(row->id), row);

        row = deciding_part(result, row);
        if (row->group)
            add_slowest_group(table, row);

        g_autofree char *frames = describe_frames_over(row);
        const char *label = row->proof == PROOF_NONE ? "" : " over its limit";
        g_ptr_array_add(table->notes,
                        g_strdup_printf("%s%s%s%s: %s", row->id, row->group ? " of " : "",
                                        row->group ? row->group : "", label, frames));
    }
    return table;
}

text_table *wide_components_table(const attempt_result *result) {
    static const char *const titles[] = {COMPONENT_TITLES, "frames over", NULL};
    text_table *table = table_new(titles);
    for (guint i = 0; i < result->components.count; i++) {
        const component_statistics *row = &result->components.items[i];
        add_component(table, row->id, row);
        table_add_taken(table, describe_frames_over(row));

        row = deciding_part(result, row);
        if (row->group) {
            add_slowest_group(table, row);
            table_add_taken(table, describe_frames_over(row));
        }
    }
    return table;
}

static text_table *slowest_of_recording(const attempt_result *result) {
    static const char *const by_frame[] = {">frame", ">stage ms", ">backend ms", NULL};
    static const char *const by_row[] = {">data row", ">stage ms", ">backend ms", NULL};
    const gboolean is_table = g_strcmp0(result->request->input, INPUT_TABLE_FILE) == 0;
    text_table *table = table_new(is_table ? by_row : by_frame);
    for (guint i = 0; i < result->slowest.count; i++) {
        const slow_frame *frame = &result->slowest.items[i];
        table_add(table, "%" G_GINT64_FORMAT, frame->frame_id);
        add_ms(table, frame->stage_ms);
        add_ms(table, frame->backend_ms);
    }
    return table;
}

text_table *slowest_table(const attempt_result *result) {
    if (result->slowest.count > 0 && !result->slowest.items[0].input)
        return slowest_of_recording(result);

    static const char *const titles[] = {">frame",    "input",       ">stage ms",
                                         ">backend",  ">candidates", ">cpu",
                                         "preempted", ">faults",     NULL};
    text_table *table = table_new(titles);
    for (guint i = 0; i < result->slowest.count; i++) {
        const slow_frame *frame = &result->slowest.items[i];
        table_add(table, "%" G_GINT64_FORMAT, frame->frame_id);
        table_add(table, "%s", or_unknown(frame->input));
        add_ms(table, frame->stage_ms);
        add_ms(table, frame->backend_ms);
        table_add(table, "%" G_GINT64_FORMAT, frame->candidates);
        table_add(table, "%" G_GINT64_FORMAT, frame->cpu);
        if (frame->preemptions > 0 && frame->wait_ms > 0)
            table_add_taken(table, describe_duration(frame->wait_ms));
        else
            table_add(table, "%s", frame->preemptions > 0 ? "yes" : "no");
        table_add(table, "%" G_GINT64_FORMAT, frame->page_faults);
    }
    return table;
}

text_table *windows_table(const attempt_result *result) {
    static const char *const titles[] = {">from (s)", ">frames",  ">stage p50", ">p95", ">p99",
                                         ">max (ms)", ">CPU MHz", ">°C",        NULL};
    text_table *table = table_new(titles);
    for (guint i = 0; i < result->soak.windows.count; i++) {
        const soak_window *window = &result->soak.windows.items[i];
        add_number(table, window->from_s, 1);
        table_add(table, "%" G_GINT64_FORMAT, window->samples);
        add_ms(table, window->p50_ms);
        add_ms(table, window->p95_ms);
        add_ms(table, window->p99_ms);
        add_ms(table, window->max_ms);
        add_number(table, window->cpu_mhz, 0);
        add_number(table, window->temperature_c, 1);
    }
    return table;
}

char *describe_subject(const attempt_result *result) {
    const work_identity *work = &result->request->identity.work;
    const char *kernel = result->printed.measured.kernel;
    const char *provider = or_unknown(work->options.given[OPT_PROVIDER]);

    switch (work->kind) {
    case SUBJECT_BUILTIN:
        return kernel ? g_strdup_printf("builtin: boxgate's own decoder, %s kernel", kernel)
                      : g_strdup("builtin: boxgate's own decoder");
    case SUBJECT_PROVIDER:
        return kernel ? g_strdup_printf("provider: %s, %s", kernel, provider)
                      : g_strdup_printf("provider: %s", provider);
    case SUBJECT_EXTERNAL:
        return g_strdup_printf("external: %s", or_unknown(result->request->executable));
    case SUBJECT_RECORDED:
        return g_strdup_printf("recorded: %s", result->request->recording
                                                   ? result->request->recording
                                                   : or_unknown(result->request->input));
    default:
        return g_strdup("unknown");
    }
}

char *describe_machine(const attempt_result *result) {
    const machine_facts *host = &result->request->host;
    const char *name = request_machine(result->request);
    if (!host->json)
        return g_strdup(*name ? name : "not recorded");

    GString *text = g_string_new(name);
    if (host->hostname && !g_str_equal(name, host->hostname))
        g_string_append_printf(text, " (%s)", host->hostname);
    g_string_append_printf(text, ": %s, %" G_GINT64_FORMAT " CPUs, %s, Linux %s%s",
                           or_unknown(host->cpu), host->cpus, or_unknown(host->os),
                           or_unknown(host->kernel), host->emulated ? ", emulated" : "");
    return g_string_free(text, FALSE);
}

#define ADD_FACT(table, label, ...) (table_add(table, label), table_add(table, __VA_ARGS__))

static void add_work(text_table *table, const printout *printed) {
    const measured_facts *measured = &printed->measured;
    if (measured->ignored_columns) {
        table_add(table, "ignored");
        table_add_taken(table, g_strjoinv(", ", measured->ignored_columns));
    }
    if (!measured->recipe)
        return;

    const char *storage = options_text(&printed->work, OPT_STORAGE);
    ADD_FACT(table, "work",
             "%s, %s%s%s, %" G_GINT64_FORMAT " %s inputs; the first frame took %.4f ms",
             or_unknown(measured->recipe), or_unknown(measured->dtype), storage ? " " : "",
             storage ? storage : "", measured->inputs,
             or_unknown(options_text(&printed->work, OPT_INPUT_CACHE)), measured->first_frame_ms);
}

/* The power is averaged over the whole window, which `throughput` is not. */
static double seconds_a_frame(const printout *printed) {
    const double seconds = printed->measured.window_seconds / printed->iterations;
    return seconds > 0 && isfinite(seconds) ? seconds : 1 / printed->metrics[METRIC_THROUGHPUT];
}

static void add_measurements(text_table *table, const attempt_result *result) {
    const double *metrics = result->printed.metrics, throughput = metrics[METRIC_THROUGHPUT];
    if (throughput > 0)
        ADD_FACT(table, "metrics",
                 "%.6g frames/s, p50 %.4f ms, p95 %.4f ms, startup %.0f ms, RSS %.1f MiB",
                 throughput, metrics[METRIC_P50], metrics[METRIC_P95], metrics[METRIC_STARTUP],
                 metrics[METRIC_RSS_KB] / 1024);

    const pacing_facts *pacing = &result->pacing;
    if (pacing->json)
        ADD_FACT(table, "pacing",
                 "%g a second with %" G_GINT64_FORMAT " late starts; the latest by %.3f ms",
                 pacing->rate_hz, pacing->late_starts, pacing->max_ms);

    const soak_facts *soak = &result->soak;
    if (soak->json)
        ADD_FACT(table, "drift",
                 "%s: stage p50 changed by %+.1f%% from the first window to the last of %.1f s",
                 soak->drifting ? "drifting" : "none", soak->drift_percent,
                 result->printed.measured.window_seconds);

    const power_report *power = &result->printed.power;
    if (power->enabled && isfinite(power->average_watts) && throughput > 0)
        ADD_FACT(table, "power", "%.2f W on average, %.4g mJ a frame", power->average_watts,
                 1e3 * power->average_watts * seconds_a_frame(&result->printed));
    else if (soak->json || result->request->power_requested)
        ADD_FACT(table, "power", "not available");
}

static void add_profile(text_table *table, const attempt_request *request) {
    g_autoptr(GString) text = g_string_new(or_unknown(request->identity.limits.profile_id));
    g_string_append(text, request->canonical ? ", canonical run" : ", diagnostic run");

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    options_to_argv(&request->overrides, OPTIONS_DECODE | OPTIONS_WORK | OPTIONS_GATE, builder);
    g_auto(GStrv) flags = g_strv_builder_end(builder);
    for (char **flag = flags; *flag; flag++)
        g_string_append_printf(text, flag == flags ? " with %s" : " %s", *flag);

    ADD_FACT(table, "profile", "%s%s", text->str, request->instrumented ? ", instrumented" : "");
}

text_table *facts_table(const attempt_result *result) {
    static const char *const titles[] = {"", "", NULL};
    text_table *table = table_new(titles);
    g_autofree char *subject = describe_subject(result), *machine = describe_machine(result);
    const launch_origin *origin = &result->request->origin;

    ADD_FACT(table, "subject", "%s", subject);
    add_work(table, &result->printed);
    g_autofree char *caution = result->status == STATUS_PASS ? result_caution(result) : NULL;
    if (caution)
        ADD_FACT(table, "caution", "%s", caution);
    add_measurements(table, result);
    ADD_FACT(table, "machine", "%s", machine);
    add_profile(table, result->request);
    if (origin->revision) {
        ADD_FACT(table, "revision", "%s", origin->revision);
        table_link(table, origin->ci_job_url);
    }
    if (result->printed.report.trace_dir)
        ADD_FACT(table, "trace", "%s", result->printed.report.trace_dir);
    return table;
}
