#include "verdict/payload.h"

#include "base/error.h"
#include "samples/rows.h"
#include "samples/statistics.h"

#include <math.h>

static gboolean check_label(const char *name, const char *printed, const char *expected,
                            GError **error) {
    return !printed || g_str_equal(printed, expected) ||
           FAIL(error, "its %s is \"%.200s\", not \"%s\"", name, printed, expected);
}

/* The built-in scenario goes on past the count until it has measured every input. */
static gboolean is_count_asked(const observation *seen, double frames) {
    double asked = (double)seen->request->iterations;
    return asked == 0 || frames == asked || (observed_builtin(seen) && frames > asked);
}

static gboolean check_labels(const observation *seen, const printout *printed, GError **error) {
    if (!check_label("scenario_id", printed->scenario_id, seen->request->scenario_id, error))
        return FALSE;

    /* Some of Neat's programs print another run_mode than their baselines have. */
    if (seen->limits && !seen->request->is_neat_program &&
        !check_label("run_mode", printed->run_mode, seen->limits->run_mode, error))
        return FALSE;

    if (!isnan(printed->iterations) && !is_count_asked(seen, printed->iterations))
        return FAIL(error, "it ran %g iterations, not %" G_GINT64_FORMAT, printed->iterations,
                    seen->request->iterations);
    return TRUE;
}

static gboolean check_reports(const observation *seen, const printout *printed, GError **error) {
    /* Format 1 did not ask this, and its verdicts stay as they were. */
    if (seen->request->format == 1)
        return TRUE;

    if (printed->power.json && !json_is_object(printed->power.json))
        return FAIL(error, "its power is not an object");
    if (printed->report.json && !json_is_object(printed->report.json))
        return FAIL(error, "its measure_report is not an object");
    return TRUE;
}

static gboolean parse(const observation *seen, printout *printed, GError **error) {
    if (!seen->printed)
        return FAIL(error, "it is past the limit of 16 MiB");
    return printout_parse(printed, seen->printed, error) && check_labels(seen, printed, error) &&
           check_reports(seen, printed, error);
}

static gboolean check_metrics(const printout *printed, attempt_result *result) {
    for (int i = 0; i < METRICS; i++) {
        if (isnan(printed->metrics[i]))
            return verdict_fail(result, HARNESS_METRIC_MISSING,
                                "The scenario's stdout has no finite \"%s\".",
                                metric_rules[i].name);
        if (printed->metrics[i] < 0)
            return verdict_fail(result, HARNESS_METRIC_MISSING,
                                "The scenario's \"%s\" is negative.", metric_rules[i].name);
    }
    return TRUE;
}

static gboolean fail_for_samples(const observation *seen, attempt_result *result) {
    return verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE, "The samples cannot be read: %s.",
                        seen->samples_problem);
}

gboolean payload_read(const observation *seen, attempt_result *result) {
    g_autoptr(GError) error = NULL;
    g_auto(printout) printed = {0};
    if (!parse(seen, &printed, &error))
        return verdict_fail(result, HARNESS_SCHEMA_INVALID,
                            "The scenario's stdout is not the JSON object that was asked for: %s.",
                            error->message);

    if (!check_metrics(&printed, result))
        return FALSE;

    /* Another program that writes its samples need not print their statistics too. */
    const gboolean may_omit_rows = !observed_builtin(seen) && seen->request->format != 1;
    if (may_omit_rows && seen->samples_problem && printed.components.count == 0)
        return fail_for_samples(seen, result);
    if (seen->durations && seen->durations->loss)
        return verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE, "%s.", seen->durations->loss);
    if (may_omit_rows && (seen->samples || seen->durations)) {
        g_autoptr(json_t) rows = seen->samples ? rows_of_samples(seen->samples, NULL, NULL)
                                               : rows_of_durations(seen->durations);
        printout_add_rows(&printed, rows);
    }

    /* This comes last so that a metric which is nan is named. Format 1 let the others pass. */
    if (printed.had_non_finite_words && seen->request->format >= 2)
        return verdict_fail(result, HARNESS_SCHEMA_INVALID,
                            "The scenario's stdout is not valid JSON: it has nan or inf where a "
                            "number or null belongs.");

    result->printed = printed;
    printed = (printout){0};
    return TRUE;
}

static gboolean was_done_as_asked(const options *asked, const options *done, option_id id) {
    if (asked->given[id]) {
        /* JSON cannot hold a path that is not UTF-8. */
        g_autofree char *valid = g_utf8_make_valid(asked->given[id], -1);
        return g_strcmp0(valid, done->given[id]) == 0;
    }

    /* A user's fixture may bring options of its own; the shipped one brings none. An earlier
     * release, as a side of `compare`, prints defaults that this one does not. */
    return !done->given[id] || asked->given[OPT_FIXTURE] ||
           g_strcmp0(done->given[id], format_1_default(id)) == 0;
}

static void check_work(const observation *seen, attempt_result *result) {
    for (int id = 0; id < OPT_COUNT; id++)
        if (!was_done_as_asked(&seen->request->identity.work.options, &result->printed.work, id))
            verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE,
                         "The scenario did other work than was asked: its \"%s\" differs.",
                         options_key(id));

    const char *trace = result->printed.report.trace_dir;
    if (seen->request->traced && !(trace && *trace))
        verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE,
                     "A trace was asked for, and none was collected.");
}

static void check_samples(const observation *seen, attempt_result *result) {
    const samples *rows = seen->samples;
    if (!rows) {
        verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE,
                     "The built-in scenario left no samples.csv.");
        return;
    }

    if (!is_count_asked(seen, (double)rows->count))
        verdict_fail(result, HARNESS_COMPONENT_SAMPLE_COUNT,
                     "samples.csv has %zu frames, not %" G_GINT64_FORMAT ".", rows->count,
                     seen->request->iterations);

    const double *metrics = result->printed.metrics;
    g_auto(distribution) response = distribution_of_span(rows->rows, rows->count, SPAN_RESPONSE);
    if (!figures_agree(metrics[METRIC_P50], percentile(&response, 0.5)) ||
        !figures_agree(metrics[METRIC_P95], percentile(&response, 0.95)))
        verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE,
                     "The reported p50 and p95 are not those of samples.csv.");
}

void payload_cross_check(const observation *seen, attempt_result *result) {
    if (seen->samples_problem)
        fail_for_samples(seen, result);
    if (result->printed.metrics[METRIC_P50] > result->printed.metrics[METRIC_P95])
        verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE,
                     "The reported p50 is above the p95, which is impossible.");

    if (observed_builtin(seen)) {
        check_work(seen, result);
        check_samples(seen, result);
    }
}
