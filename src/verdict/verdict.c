#include "verdict/verdict.h"

#include "verdict/components.h"
#include "verdict/conditions.h"
#include "verdict/memory.h"
#include "verdict/payload.h"
#include "verdict/recording.h"
#include "verdict/summary.h"

enum { EXIT_SKIP = 77, EXIT_TIMED_OUT = 124 };

/* Takes over `detail`. */
static void skip(attempt_result *result, char *detail) {
    g_free(result->detail);
    result->detail = detail;
    result->status = STATUS_SKIP;
    result->reason = NO_REASON;
    result->step = STEP_SKIP;
}

/* Whether the logs name one of the codes that a scenario may claim for itself. */
static gboolean check_harness_error(const char *text, attempt_result *result) {
    g_auto(GStrv) parts = g_strsplit(text ? text : "", ":", 2);
    reason why = parts[0] && parts[1] ? reason_of_code(parts[0]) : NO_REASON;
    if (why != HARNESS_SCHEMA_INVALID && !(why && g_str_has_prefix(parts[0], "HARNESS_COMPONENT_")))
        return FALSE;

    const char *detail = g_strstrip(parts[1]);
    verdict_fail(result, why, "%s",
                 *detail ? detail : "The scenario reported this error and no more.");
    return TRUE;
}

static void check_failing_exit(const observation *seen, attempt_result *result) {
    const int code = seen->outcome->returncode;
    const char *words = seen->last_words ? seen->last_words : "";
    const char *lead = *words ? "; its last line was: " : ".";

    if (code == EXIT_TIMED_OUT)
        verdict_fail(result, ENV_TIMEOUT,
                     "The scenario exited with status 124, which means that it timed out.");
    else if (code == EXIT_SKIP && seen->request->may_skip)
        skip(result, g_strdup_printf("The scenario skipped%s%s", *words ? ": " : ".", words));
    else if (check_harness_error(seen->harness_error, result))
        return;
    else if (code < 0)
        verdict_fail(result, ENV_RUNTIME_CRASH, "The scenario was killed by signal %d (%s)%s%s",
                     -code, g_strsignal(-code), lead, words);
    else
        verdict_fail(result, ENV_RUNTIME_CRASH, "The scenario exited with status %d%s%s", code,
                     lead, words);
}

static void check_unclean_end(const observation *seen, attempt_result *result) {
    const attempt_outcome *outcome = seen->outcome;
    switch (outcome->kind) {
    case OUTCOME_REFUSED:
        result->step = outcome->refused.step;
        verdict_fail(result, outcome->refused.why ? outcome->refused.why : HARNESS_SCHEMA_INVALID,
                     "%s", outcome->refused.detail ? outcome->refused.detail : "");
        break;
    case OUTCOME_TIMED_OUT:
        verdict_fail(result, ENV_TIMEOUT, "The scenario was still running at its deadline of %g s.",
                     seen->request->timeout_s);
        break;
    case OUTCOME_ERROR:
        verdict_fail(result, ENV_RUNTIME_CRASH, "%s", outcome->error ? outcome->error : "");
        break;
    case OUTCOME_EXITED:
        check_failing_exit(seen, result);
        break;
    case OUTCOME_READ:
        break;
    }
}

static gboolean is_for_modalix(const attempt_request *request) {
    const char *board_class = request->identity.limits.board_class;
    return board_class && g_str_has_prefix(board_class, "modalix");
}

static gboolean check_board(const observation *seen, attempt_result *result) {
    const reported_component *backend =
        printout_component(&result->printed, span_components[SPAN_BACKEND].id);
    if (!observed_builtin(seen) || !is_for_modalix(seen->request) ||
        (backend && g_str_equal(backend->backend, "A65")))
        return TRUE;

    result->step = STEP_RUN;
    return verdict_fail(result, ENV_RUNTIME_CRASH,
                        "The profile is for a Cortex-A65 board (%s), and this is another CPU; "
                        "run it on the board, or use --profile host.",
                        seen->request->identity.limits.board_class);
}

static void check_metric(const scenario_limits *limits, metric_id id, attempt_result *result) {
    const metric_rule *rule = &metric_rules[id];
    const double value = result->printed.metrics[id];
    if (metric_holds(limits, id, value))
        return;

    verdict_fail(
        result, rule->regression, "%s is %g%s, %s the limit of %g%s (%g with a tolerance of %g%%).",
        rule->name, value, rule->unit, id == METRIC_THROUGHPUT ? "under" : "over",
        metric_bound(limits, id), rule->unit, limits->metrics[id], limits->tolerance_percent);
    LIST_ADD(result->regressions, rule->regression);
}

/* A virtual machine can prove the outputs, but its times say nothing about the board's. */
static void skip_virtual_board(const observation *seen, attempt_result *result) {
    if (!seen->request->host.virtual_a65 || !is_for_modalix(seen->request))
        return;
    if (result->reason && !reason_is_regression(result->reason))
        return;

    for (guint i = 0; i < result->failures.count; i++) {
        g_free(result->failures.items[i].id);
        g_free(result->failures.items[i].detail);
    }
    result->failures.count = result->regressions.count = 0;
    skip(result,
         g_strdup("The outputs were right, but this Cortex-A65 is a virtual machine, so its "
                  "times say nothing about the board."));
}

static char *describe_pass(const attempt_result *result) {
    g_autofree char *caution = result_caution(result);
    return g_strjoin(" ", "Every measurement is within its limit.", caution, NULL);
}

static void summarize_spans(const observation *seen, attempt_result *result) {
    summarize(result, seen->limits, seen->samples);
    if (seen->durations)
        summarize_durations(result, seen->durations);
}

static void check_spans(const observation *seen, attempt_result *result) {
    result->step = STEP_COMPARE;
    conditions_check_ticks(seen, result);
    components_check(seen, result);
}

static void check_recording(const observation *seen, attempt_result *result) {
    if (!recording_read_rows(seen, result))
        return;
    summarize_spans(seen, result);
    check_spans(seen, result);
}

static void check_program(const observation *seen, attempt_result *result) {
    if (!payload_read(seen, result))
        return;
    summarize_spans(seen, result);
    if (!check_board(seen, result))
        return;

    check_spans(seen, result);
    payload_cross_check(seen, result);
    memory_check(seen, result);
    for (int id = 0; id < METRICS && seen->limits; id++)
        check_metric(seen->limits, id, result);
    skip_virtual_board(seen, result);
}

attempt_result *verdict_of(const observation *seen) {
    attempt_result *result = result_new(seen->request);
    result->fail_stop = g_strdup(seen->outcome->fail_stop);

    result->step = STEP_RUN;
    if (!outcome_is_clean(seen->outcome)) {
        check_unclean_end(seen, result);
        return result;
    }

    result->step = STEP_PARSE_OUTPUT;
    if (request_source(seen->request) == SOURCE_RECORDING)
        check_recording(seen, result);
    else
        check_program(seen, result);

    if (!result->detail)
        result->detail = describe_pass(result);
    conditions_explain_waits(seen, result);
    return result;
}
