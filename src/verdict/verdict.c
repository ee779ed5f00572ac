#include "verdict/verdict.h"

#include "samples/statistics.h"
#include "samples/windows.h"
#include "verdict/components.h"
#include "verdict/payload.h"

enum { EXIT_SKIP = 77, EXIT_TIMED_OUT = 124, SLOWEST = 5 };

gboolean verdict_fail(verdict *self, reason why, const char *format, ...) {
    if (self->reason && self->reason <= why)
        return FALSE;
    va_list values;
    va_start(values, format);
    g_free(self->detail);
    self->detail = g_strdup_vprintf(format, values);
    va_end(values);
    self->status = STATUS_FAIL;
    self->reason = why;
    return FALSE;
}

static gboolean judge_harness_error(const char *text, verdict *out) {
    g_auto(GStrv) parts = g_strsplit(text ? text : "", ":", 2);
    reason why = parts[0] && parts[1] ? reason_of_code(parts[0]) : NO_REASON;
    if (why != HARNESS_SCHEMA_INVALID && !(why && g_str_has_prefix(parts[0], "HARNESS_COMPONENT_")))
        return TRUE;
    return verdict_fail(out, why, "%s",
                        *g_strstrip(parts[1]) ? parts[1]
                                              : "The scenario reported this error and no more.");
}

/* Whether the scenario ran to a clean end. */
static gboolean judge_ending(const observation *seen, verdict *out) {
    const json_t *outcome = seen->outcome, *refusal = json_at(outcome, "preflight");
    int code = (int)json_number_at(outcome, "returncode");
    const char *words = seen->last_words ? seen->last_words : "",
               *lead = *words ? "; its last line was: " : ".";
    if (refusal) {
        reason why = reason_of_code(json_text_at(refusal, "reason_code"));
        out->phase = g_intern_string(json_text_at(refusal, "phase"));
        return verdict_fail(out, why ? why : HARNESS_SCHEMA_INVALID, "%s",
                            json_text_at(refusal, "detail"));
    }
    if (json_is_true(json_at(outcome, "timed_out")))
        return verdict_fail(out, ENV_TIMEOUT,
                            "The scenario was still running at its deadline of %g s.",
                            json_number_at(seen->asked, "timeout_sec"));
    if (json_at(outcome, "error") || !json_is_integer(json_at(outcome, "returncode")))
        return verdict_fail(out, ENV_RUNTIME_CRASH, "%s", json_text_at(outcome, "error"));
    if (code == EXIT_TIMED_OUT)
        return verdict_fail(out, ENV_TIMEOUT,
                            "The scenario exited with status 124, which means that it timed out.");
    if (code == EXIT_SKIP && json_is_true(json_at(seen->asked, "may_skip"))) {
        out->status = STATUS_SKIP;
        out->phase = "skip";
        out->detail = g_strdup_printf("The scenario skipped%s%s", *words ? ": " : ".", words);
        return FALSE;
    }
    if (code == 0 || !judge_harness_error(seen->harness_error, out))
        return code == 0;
    if (code < 0)
        return verdict_fail(out, ENV_RUNTIME_CRASH, "The scenario was killed by signal %d (%s)%s%s",
                            -code, g_strsignal(-code), lead, words);
    return verdict_fail(out, ENV_RUNTIME_CRASH, "The scenario exited with status %d%s%s", code,
                        lead, words);
}

static gboolean judge_board(const observation *seen, verdict *out) {
    const json_t *rows = json_object_get(json_at(out->payload, "component_latency"),
                                         span_components[SPAN_BACKEND].id);
    const char *board_class = json_text_at(seen->asked, "board_class");
    if (g_str_equal(json_text_at(seen->asked, "subject"), "external") ||
        !g_str_has_prefix(board_class, "modalix") ||
        g_str_equal(json_text_at(json_array_get(rows, 0), "backend"), "A65"))
        return TRUE;
    out->phase = "run";
    return verdict_fail(out, ENV_RUNTIME_CRASH,
                        "The profile is for a Cortex-A65 board (%s), and this is another CPU; "
                        "run it on the board, or use --profile host.",
                        board_class);
}

static void judge_metrics(const json_t *limits, verdict *out) {
    double percent = json_number_at(limits, "regression_tolerance_percent");
    for (const metric_rule *rule = metric_rules; rule < metric_rules + METRICS; rule++) {
        gboolean is_floor = rule->regression == REGRESSION_THROUGHPUT;
        double value = json_number_at(out->payload, rule->name),
               limit = json_number_at(limits, rule->limit);
        /* The last factor keeps a value that equals the widened limit from failing on rounding. */
        double widened = is_floor ? limit * (1 - percent / 100) * (1 - 1e-14)
                                  : limit * (1 + percent / 100) * (1 + 1e-14);
        if (is_floor ? value >= widened : value <= widened)
            continue;
        verdict_fail(out, rule->regression,
                     "%s is %g%s, %s the limit of %g%s (%g with a tolerance of %g%%).", rule->name,
                     value, rule->unit, is_floor ? "under" : "over", widened, rule->unit, limit,
                     percent);
        json_array_append_new(out->regressions, json_string(reason_code(rule->regression)));
    }
}

static json_t *slowest_frames(const samples *rows) {
    gsize order[SLOWEST], count = rows->count;
    g_autofree double *ms = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        ms[i] = sample_ms(&rows->rows[i], SPAN_STAGE);
    json_t *list = json_array();
    for (gsize i = 0, found = highest_values(ms, count, order, SLOWEST); i < found; i++) {
        const sample *row = &rows->rows[order[i]];
        json_array_append_new(list,
                              json_pack("{s:I, s:i, s:s, s:f, s:f, s:i, s:i, s:i, s:i}", "frame_id",
                                        (json_int_t)row->frame_id, "stream", row->stream, "input",
                                        rows->inputs->pdata[row->input], "stage_ms", ms[order[i]],
                                        "backend_ms", sample_ms(row, SPAN_BACKEND), "candidates",
                                        row->candidates, "cpu", row->cpu, "preemptions",
                                        row->preemptions, "page_faults", row->page_faults));
    }
    return list;
}

static json_t *extras_of(const samples *rows, const json_t *payload) {
    double rate = json_number_at(payload, "work.rate");
    return json_pack("{s:o, s:o*, s:o*}", "slowest_frames", slowest_frames(rows), "pacing",
                     rate > 0 ? pacing_summary(rows, rate) : NULL, "soak",
                     json_at(payload, "work.duration")
                         ? windows_summary(rows, json_at(payload, "measured.sensors"))
                         : NULL);
}

verdict verdict_judge(const observation *seen) {
    verdict out = {.phase = "run", .failures = json_array(), .regressions = json_array()};
    if (judge_ending(seen, &out)) {
        out.phase = "parse_output";
        payload_read(seen, &out);
    }
    out.summary =
        verdict_summary(json_at(out.payload, "component_latency"), seen->baseline, seen->samples);
    out.extras = out.payload && seen->samples ? extras_of(seen->samples, out.payload) : NULL;
    if (!out.payload || !judge_board(seen, &out))
        return out;
    out.phase = "compare";
    components_judge(seen, &out);
    payload_cross_check(seen, &out);
    judge_metrics(json_at(seen->baseline, "metrics_thresholds"), &out);
    if (!out.detail)
        out.detail = g_strdup("Every measurement is within its limit.");
    return out;
}

void verdict_clear(verdict *self) {
    g_free(self->detail);
    json_decref(self->payload);
    json_decref(self->failures);
    json_decref(self->regressions);
    json_decref(self->summary);
    json_decref(self->extras);
}

json_t *verdict_result(const verdict *self, const char *scenario_id, const char *profile_id,
                       const json_t *meta) {
    json_t *metrics = json_object();
    for (const metric_rule *rule = metric_rules; rule < metric_rules + METRICS; rule++) {
        json_t *value = json_at(self->payload, rule->name);
        json_object_set_new(metrics, rule->name, value ? json_incref(value) : json_integer(0));
    }
    json_t *rows = json_at(self->payload, "component_latency");
    json_t *run_meta =
        json_pack("{s:s, s:o, s:o, s:O, s:O, s:O, s:O?, s:O?, s:O*, s:O*}", "phase", self->phase,
                  "detail", json_text(self->detail), "component_latency",
                  rows ? json_incref(rows) : json_object(), "component_latency_failures",
                  self->failures, "regression_reasons", self->regressions, "component_summary",
                  self->summary, "measure_report", json_at(self->payload, "measure_report"),
                  "power", json_at(self->payload, "power"), "measured",
                  json_at(self->payload, "measured"), "work_done", json_at(self->payload, "work"));
    json_object_update(run_meta, self->extras);
    json_object_update_missing(run_meta, (json_t *)meta);
    return json_pack("{s:s, s:s, s:s, s:s?, s:s?, s:o, s:o, s:o}", "scenario_id", scenario_id,
                     "modalix_profile_id", profile_id, "status", status_name(self->status),
                     "failure_class", reason_class(self->reason), "reason_code",
                     reason_code(self->reason), "metrics", metrics, "run_meta", run_meta,
                     "timestamp", json_now());
}
