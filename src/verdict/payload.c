#include "verdict/payload.h"

#include "base/error.h"
#include "records/schema.h"
#include "samples/statistics.h"

#include <math.h>

/* C and Python print numbers that are not finite as words which JSON does not have. */
static char *with_nulls_for_non_finite(const char *text, gsize size) {
    g_autoptr(GRegex) word = g_regex_new("([:,\\[]\\s*+)(?:[-+]?(?:nan|inf(?:inity)?)|-?[0-9.]++"
                                         "e\\+?[3-9][0-9]{2,}+)(?=\\s*+[,}\\]])",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    return g_regex_replace(word, text, (gssize)size, 0, "\\1null", 0, NULL);
}

static json_t *parse(GBytes *output, GError **error) {
    if (!output)
        return FAIL_NULL(error, "it is past the limit of 16 MiB");
    gsize size;
    const char *text = g_bytes_get_data(output, &size);
    if (size == 0)
        return FAIL_NULL(error, "it is empty");
    json_error_t problem;
    g_autoptr(json_t) payload = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    g_autofree char *mended =
        payload || memchr(text, 0, size) ? NULL : with_nulls_for_non_finite(text, size);
    if (mended)
        payload = json_loads(mended, JSON_REJECT_DUPLICATES, NULL);
    if (!payload)
        return FAIL_NULL(error, "line %d: %s", problem.line, problem.text);
    return json_is_object(payload) ? g_steal_pointer(&payload)
                                   : FAIL_NULL(error, "it is not an object");
}

static gboolean check_rows(json_t *components, GError **error) {
    static const schema_key keys[] = {{"backend", KEY_TEXT, FALSE},
                                      {"phase", KEY_TEXT, FALSE},
                                      {"kernel_name", KEY_TEXT, FALSE},
                                      {"stage_name", KEY_TEXT, FALSE},
                                      {"plugin_instance_id", KEY_TEXT, FALSE},
                                      {"samples", KEY_COUNT, FALSE},
                                      {"reliable", KEY_BOOLEAN, FALSE},
                                      {"percentiles_available", KEY_BOOLEAN, FALSE},
                                      {"avg_ms", KEY_AMOUNT, FALSE},
                                      {"p50_ms", KEY_AMOUNT, FALSE},
                                      {"p95_ms", KEY_AMOUNT, FALSE},
                                      {"p99_ms", KEY_AMOUNT, FALSE},
                                      {"max_ms", KEY_AMOUNT, FALSE},
                                      {0}};
    if (components && !json_is_object(components))
        return FAIL(error, "\"component_latency\" must be an object");
    const char *id;
    json_t *rows;
    json_object_foreach (components, id, rows) {
        if (!json_is_array(rows))
            return FAIL(error, "%s must be an array of rows", id);
        for (size_t i = 0; i < json_array_size(rows); i++)
            if (!schema_check(json_array_get(rows, i), keys, error))
                return FAIL_IN(error, id);
    }
    return TRUE;
}

static gboolean check_labels(const observation *seen, const json_t *payload, GError **error) {
    for (const char *const *key = (const char *[]){"scenario_id", "run_mode", NULL}; *key; key++)
        if (json_at(payload, *key) &&
            !json_equal(json_at(payload, *key), json_at(seen->baseline, *key)))
            return FAIL(error, "its %s is \"%.200s\", not \"%s\"", *key,
                        json_text_at(payload, *key), json_text_at(seen->baseline, *key));
    double asked = json_number_at(seen->asked, "iterations");
    if (asked > 0 && json_at(payload, "iterations") &&
        json_number_at(payload, "iterations") != asked)
        return FAIL(error, "it ran %g iterations, not %.0f", json_number_at(payload, "iterations"),
                    asked);
    return TRUE;
}

gboolean payload_read(const observation *seen, verdict *out) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) payload = parse(seen->output, &error);
    if (!payload || !check_labels(seen, payload, &error) ||
        !check_rows(json_at(payload, "component_latency"), &error))
        return verdict_fail(out, HARNESS_SCHEMA_INVALID,
                            "The scenario's stdout is not the JSON object that was asked for: %s.",
                            error->message);
    for (const metric_rule *rule = metric_rules; rule < metric_rules + METRICS; rule++) {
        if (!json_is_number(json_at(payload, rule->name)))
            verdict_fail(out, HARNESS_METRIC_MISSING, "The scenario's output has no finite \"%s\".",
                         rule->name);
        else if (json_number_at(payload, rule->name) < 0)
            verdict_fail(out, HARNESS_SCHEMA_INVALID, "The scenario's \"%s\" is negative.",
                         rule->name);
    }
    out->payload = out->reason ? NULL : g_steal_pointer(&payload);
    return out->payload != NULL;
}

gboolean payload_agrees(double reported_ms, double recomputed_ms) {
    return fabs(reported_ms - recomputed_ms) <= 1e-6 + 1e-5 * recomputed_ms;
}

/* A user's fixture may bring options of its own; the shipped one brings none. */
static const char *differing_option(json_t *asked, json_t *done) {
    const char *key;
    json_t *value;
    json_object_foreach (asked, key, value) {
        const json_t *echo = json_object_get(done, key);
        if (json_is_number(value)
                ? !json_is_number(echo) || json_number_value(echo) != json_number_value(value)
                : !json_equal(echo, value))
            return key;
    }
    json_object_foreach (done, key, value)
        if (!json_at(asked, "fixture") && !json_object_get(asked, key))
            return key;
    return NULL;
}

static void check_builtin(const observation *seen, verdict *out) {
    const char *differing =
        differing_option(json_at(seen->asked, "work"), json_at(out->payload, "work"));
    double iterations = json_number_at(seen->asked, "iterations");
    if (differing)
        verdict_fail(out, HARNESS_COMPONENT_UNRELIABLE,
                     "The scenario did other work than was asked: its \"%.100s\" differs.",
                     differing);
    if (json_is_true(json_at(seen->asked, "traced")) &&
        !*json_text_at(out->payload, "measure_report.plugin_latency.trace_dir"))
        verdict_fail(out, HARNESS_COMPONENT_UNRELIABLE,
                     "A trace was asked for, and none was collected.");
    if (!seen->samples) {
        verdict_fail(out, HARNESS_COMPONENT_UNRELIABLE,
                     "The built-in scenario left no samples.csv.");
        return;
    }
    if (iterations > 0 && (double)seen->samples->count != iterations)
        verdict_fail(out, HARNESS_COMPONENT_SAMPLE_COUNT, "samples.csv has %zu frames, not %.0f.",
                     seen->samples->count, iterations);
    g_auto(distribution) response =
        distribution_of_span(seen->samples->rows, seen->samples->count, SPAN_RESPONSE);
    if (!payload_agrees(json_number_at(out->payload, "p50"), percentile(&response, 0.5)) ||
        !payload_agrees(json_number_at(out->payload, "p95"), percentile(&response, 0.95)))
        verdict_fail(out, HARNESS_COMPONENT_UNRELIABLE,
                     "The reported p50 and p95 are not those of samples.csv.");
}

void payload_cross_check(const observation *seen, verdict *out) {
    if (seen->samples_problem)
        verdict_fail(out, HARNESS_COMPONENT_UNRELIABLE, "The samples cannot be read: %s.",
                     seen->samples_problem);
    if (json_number_at(out->payload, "p50") > json_number_at(out->payload, "p95"))
        verdict_fail(out, HARNESS_COMPONENT_UNRELIABLE,
                     "The reported p50 is above the p95, which is impossible.");
    if (!g_str_equal(json_text_at(seen->asked, "subject"), "external"))
        check_builtin(seen, out);
}
