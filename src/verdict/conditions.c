#include "verdict/conditions.h"

#include "base/error.h"
#include "samples/statistics.h"

#include <math.h>

enum { TICKS_IN_A_LIMIT = 10 };

/* 0 if the clock is not known to move in steps. */
static double tick_ms_of(const attempt_result *result, const component_statistics *component) {
    const double tick_ns =
        fmax(result->printed.measured.clock_tick_ns, result->request->host.clock_tick_ns);
    if (tick_ns > 1)
        return tick_ns / 1e6;

    /* Another machine's clock shows only in its figures. If most spans took no time at all, the
     * least figure that is not 0 is about one of its ticks. */
    for (int stat = STAT_P95; component->ms[STAT_P50] == 0 && stat <= STAT_MAX; stat++)
        if (component->ms[stat] > 0)
            return component->ms[stat];
    return 0;
}

gboolean conditions_check_clock(const attempt_result *result, const component_statistics *component,
                                statistic_id stat, double limit_ms, GError **error) {
    const double tick_ms = tick_ms_of(result, component);
    const gboolean saw_nothing = component->ms[STAT_MAX] == 0 && tick_ms > 0;
    const gboolean is_coarse = tick_ms * TICKS_IN_A_LIMIT > limit_ms;
    if ((!is_coarse && !saw_nothing) || component->ms[stat] - tick_ms > limit_ms)
        return TRUE;

    g_autofree char *purpose =
        is_coarse && limit_ms > 0
            ? g_strdup_printf("hold %s to a limit of %g ms", component->id, limit_ms)
            : g_strdup_printf("time %s", component->id);
    return FAIL(error,
                "The clock ticks every %g ms, which is too coarse to %s; measure with a finer "
                "clock source, as `boxgate doctor` advises.",
                tick_ms, purpose);
}

void conditions_check_ticks(const observation *seen, attempt_result *result) {
    /* Format 1 had no such rule, and its verdicts stay as they were. */
    if (seen->request->format == 1)
        return;

    for (guint i = 0; i < result->components.count; i++) {
        const component_statistics *component = &result->components.items[i];
        const statistic_id stat = isnan(component->p99_max_ms) ? STAT_MAX : STAT_P99;
        const double limit_ms = stat == STAT_P99 ? component->p99_max_ms : component->max_max_ms;

        /* A measurement without limits still needs a clock that can time it. */
        g_autoptr(GError) error = NULL;
        if ((!isnan(limit_ms) || !seen->limits) &&
            !conditions_check_clock(result, component, stat, limit_ms, &error))
            verdict_fail(result, ENV_RUNTIME_CRASH, "%s", error->message);
    }
}

static gboolean component_would_hold(const component_statistics *component, const samples *rows) {
    const int span = span_of_component(component->id);
    if (span < 0)
        return FALSE;

    /* A comparison with NAN, which stands for no limit, is false. */
    g_auto(distribution) ms = distribution_without_waits(rows->rows, rows->count, span);
    return !(percentile(&ms, 0.99) > component->p99_max_ms) &&
           !(percentile(&ms, 1) > component->max_max_ms);
}

static double throughput_without_waits(double throughput, const samples *rows) {
    double seconds = (double)rows->count / throughput;

    /* The frames of the other streams were in flight at the same time. */
    for (const sample *row = rows->rows; row < rows->rows + rows->count; row++)
        if (row->stream == rows->rows[0].stream)
            seconds -= sample_wait_ms(row, SPAN_STAGE) / 1e3;
    return (double)rows->count / seconds;
}

/* Only the built-in scenario's metrics are known to follow from its samples. */
static double metric_without_waits(const observation *seen, const attempt_result *result,
                                   metric_id id) {
    const samples *rows = seen->samples;
    const double value = result->printed.metrics[id];
    if (!observed_builtin(seen) || id > METRIC_P95)
        return value;
    if (id == METRIC_THROUGHPUT)
        return throughput_without_waits(value, rows);

    g_auto(distribution) ms = distribution_without_waits(rows->rows, rows->count, SPAN_RESPONSE);
    return percentile(&ms, id == METRIC_P50 ? 0.5 : 0.95);
}

static gboolean has_regression(const attempt_result *result, reason why) {
    for (guint i = 0; i < result->regressions.count; i++)
        if (result->regressions.items[i] == why)
            return TRUE;
    return FALSE;
}

static gboolean would_pass_without_waits(const observation *seen, const attempt_result *result) {
    for (guint i = 0; i < result->failures.count; i++) {
        const component_statistics *failed = result_component(result, result->failures.items[i].id);
        if (!failed || !component_would_hold(failed, seen->samples))
            return FALSE;
    }

    for (int id = 0; id < METRICS; id++)
        if (has_regression(result, metric_rules[id].regression) &&
            !metric_holds(seen->limits, id, metric_without_waits(seen, result, id)))
            return FALSE;
    return TRUE;
}

/* If only a metric failed, no frame has a limit of its own to be over, and then each one counts. */
static gboolean is_over_a_failed_limit(const attempt_result *result, const sample *row) {
    for (guint i = 0; i < result->failures.count; i++) {
        const component_statistics *failed = result_component(result, result->failures.items[i].id);
        if (sample_ms(row, span_of_component(failed->id)) >
            fmin(failed->p99_max_ms, failed->max_max_ms))
            return TRUE;
    }
    return result->failures.count == 0;
}

static disturbance disturbance_of(const attempt_result *result, const samples *rows) {
    disturbance found = {0};
    for (const sample *row = rows->rows; row < rows->rows + rows->count; row++) {
        if (row->cpu_wait_ns == 0 || !is_over_a_failed_limit(result, row))
            continue;
        found.frames++;
        found.longest_wait_ms = MAX(found.longest_wait_ms, sample_wait_ms(row, SPAN_STAGE));
    }
    return found;
}

static const char *remedy_for_rivals(const observation *seen) {
    if (!observed_builtin(seen))
        return "Stop other work on that machine, or measure under a real-time priority";
    if (seen->request->identity.work.options.given[OPT_PRIORITY])
        return "Stop other real-time work on the machine or its host, or raise the priority";
    return "Stop other work on the machine, or give the profile a priority with `baseline "
           "--priority`";
}

/* A recording's waits were on another machine than the one that is described. */
static char *remedy_for_waits(const observation *seen) {
    const machine_facts *host = &seen->request->host;
    if (!(host->cpu_quota < (double)host->cpus) ||
        request_source(seen->request) == SOURCE_RECORDING)
        return g_strdup(remedy_for_rivals(seen));
    return g_strdup_printf("Its cgroup has a CPU quota of %g CPUs, and is stopped whenever that is "
                           "used up. Lift the quota, stop any other work",
                           host->cpu_quota);
}

void conditions_explain_waits(const observation *seen, attempt_result *result) {
    if (!reason_is_regression(result->reason) || !seen->samples || !seen->samples->has_waits ||
        !would_pass_without_waits(seen, result))
        return;

    const disturbance found = disturbance_of(result, seen->samples);
    if (found.frames == 0)
        return;
    result->disturbed = TRUE;
    result->disturbance = found;

    g_autofree char *failure = result->detail, *remedy = remedy_for_waits(seen);
    result->detail = g_strdup_printf(
        "%s The run was disturbed: %" G_GINT64_FORMAT " slow frame%s waited for a CPU, for up to "
        "%.3g ms, and without those waits every limit holds. %s, and run again.",
        failure, found.frames, found.frames == 1 ? "" : "s", found.longest_wait_ms, remedy);
}
