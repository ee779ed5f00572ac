#include "verdict/components.h"

#include "samples/statistics.h"
#include "verdict/payload.h"

#include <math.h>

/* The first four never fall, and the mean is no more than the last of them. */
static const char *const statistics[] = {"p50_ms", "p95_ms", "p99_ms", "max_ms", "avg_ms", NULL};

static json_t *limits_of(const json_t *baseline, const char *id) {
    return json_object_get(json_at(baseline, "component_latency_thresholds"), id);
}

static void recompute(json_t *entry, const samples *rows, span_kind span) {
    g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, span);
    json_object_update_new(entry, distribution_summary(&ms));
    json_object_set_new(entry, "p90_ms", json_real(percentile(&ms, 0.9)));
    if (!json_at(entry, "p99_max_ms"))
        return;
    gsize over = count_above(&ms, json_number_at(entry, "p99_max_ms"));
    json_object_set_new(entry, "frames_over_limit", json_integer((json_int_t)over));
    json_object_set_new(entry, "confidence", json_string(p99_confidence(over, ms.count)));
}

json_t *verdict_summary(json_t *component_latency, const json_t *baseline, const samples *rows) {
    json_t *summary = json_array(), *reported;
    const char *id;
    json_object_foreach (component_latency, id, reported) {
        const json_t *row = json_array_get(reported, 0), *limits = limits_of(baseline, id);
        int span = rows ? span_of_component(id) : -1;
        if (json_array_size(reported) != 1)
            continue;
        json_t *entry =
            json_pack("{s:s, s:O*, s:O*, s:O*, s:b}", "component_id", id, "samples",
                      json_at(row, "samples"), "p99_max_ms", json_at(limits, "p99_max_ms"),
                      "max_max_ms", json_at(limits, "max_max_ms"), "recomputed", span >= 0);
        for (int i = json_is_true(json_at(row, "percentiles_available")) ? 0 : 3; i < 4; i++)
            json_object_set(entry, statistics[i], json_at(row, statistics[i]));
        if (span >= 0)
            recompute(entry, rows, span);
        json_array_append_new(summary, entry);
    }
    return summary;
}

typedef struct {
    const char *id;
    const json_t *rows, *row, *limits, *entry;
    verdict *out;
} component;

G_GNUC_PRINTF(3, 4)
static gboolean fail(const component *self, reason why, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *problem = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *detail = g_strdup_printf("%s %s.", self->id, problem);
    json_array_append_new(self->out->failures,
                          json_pack("{s:s, s:s, s:s, s:o}", "component_id", self->id,
                                    "failure_class", reason_class(why), "reason_code",
                                    reason_code(why), "detail", json_text(detail)));
    return verdict_fail(self->out, why, "%s", detail);
}

static gboolean is_below(double value, double least) {
    return value < least && !payload_agrees(value, least);
}

static gboolean check_possible(const component *self) {
    const json_t *row = self->row;
    gboolean ranked = json_is_true(json_at(row, "percentiles_available"));
    for (int i = 0; ranked && i < 3; i++)
        if (json_number_at(row, statistics[i]) > json_number_at(row, statistics[i + 1]))
            return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                        "has its %s above its %s, which is impossible", statistics[i],
                        statistics[i + 1]);
    if (is_below(json_number_at(row, "max_ms"), json_number_at(row, "avg_ms")))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "has its avg_ms above its max_ms, which is impossible");
    if (json_number_at(row, "samples") > 0 && json_number_at(row, "max_ms") == 0)
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "took no time at all in any frame, so nothing was measured");
    return TRUE;
}

/* The stage span holds the backend span in every frame, so each of its statistics does too. */
static gboolean check_nesting(const component *self) {
    const json_t *inner =
        json_array_get(json_object_get(json_at(self->out->payload, "component_latency"),
                                       span_components[SPAN_BACKEND].id),
                       0);
    gboolean ranked = json_is_true(json_at(self->row, "percentiles_available")) &&
                      json_is_true(json_at(inner, "percentiles_available"));
    if (span_of_component(self->id) != SPAN_STAGE ||
        json_number_at(inner, "samples") != json_number_at(self->row, "samples"))
        return TRUE;
    for (const char *const *key = statistics + (ranked ? 0 : 3); *key; key++)
        if (is_below(json_number_at(self->row, *key), json_number_at(inner, *key)))
            return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                        "has a lower %s than the backend span inside it, which is impossible",
                        *key);
    return TRUE;
}

static gboolean check_against_samples(const component *self) {
    if (!json_is_true(json_at(self->entry, "recomputed")))
        return TRUE;
    if (json_number_at(self->row, "samples") != json_number_at(self->entry, "samples"))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "reports %.0f samples, but samples.csv has %.0f",
                    json_number_at(self->row, "samples"), json_number_at(self->entry, "samples"));
    for (const char *const *key =
             statistics + (json_is_true(json_at(self->row, "percentiles_available")) ? 0 : 3);
         *key; key++)
        if (!payload_agrees(json_number_at(self->row, *key), json_number_at(self->entry, *key)))
            return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                        "reports a %s of %.6f, but samples.csv gives %.6f", *key,
                        json_number_at(self->row, *key), json_number_at(self->entry, *key));
    return TRUE;
}

static gboolean check_usable(const component *self) {
    if (json_array_size(self->rows) > 1)
        return fail(self, HARNESS_COMPONENT_AMBIGUOUS, "has %zu rows, and must have one",
                    json_array_size(self->rows));
    if (!json_is_true(json_at(self->row, "reliable")))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE, "is reported as unreliable");
    if (!g_str_equal(json_text_at(self->row, "kernel_name"), self->id))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE, "has the row of another span, %.200s",
                    json_text_at(self->row, "kernel_name"));
    if (!check_possible(self) || !check_nesting(self) || !check_against_samples(self))
        return FALSE;
    double count = json_number_at(self->row, "samples"),
           least = fmax(1, json_number_at(self->limits, "min_samples"));
    if (count < least)
        return fail(self, HARNESS_COMPONENT_SAMPLE_COUNT, "has %.0f samples, and needs %.0f", count,
                    least);
    if (json_at(self->limits, "p99_max_ms") &&
        !json_is_true(json_at(self->row, "percentiles_available")))
        return fail(self, HARNESS_COMPONENT_PERCENTILES_MISSING,
                    "has a p99 limit but no percentiles");
    return TRUE;
}

/* Where there are samples, rounding in the report cannot hide a breach: the worse figure counts. */
static void check_limit(const component *self, const char *statistic, reason why) {
    g_autofree char *key = g_strconcat(statistic, "_ms", NULL),
                    *limit_key = g_strconcat(statistic, "_max_ms", NULL);
    double value =
        fmax(json_number_at(self->row, key), json_number_at(self->entry, key) * (1 - 1e-12));
    double limit = json_number_at(self->limits, limit_key);
    if (!json_at(self->limits, limit_key) || value <= limit)
        return;
    fail(self, why, "has a %s of %.6g ms, which is %.4g ms over its limit of %g ms", statistic,
         value, value - limit, limit);
    json_array_append_new(self->out->regressions, json_string(reason_code(why)));
}

static void judge(const char *id, const json_t *limits, verdict *out) {
    component self = {.id = id,
                      .rows = json_object_get(json_at(out->payload, "component_latency"), id),
                      .limits = limits,
                      .out = out};
    self.row = json_array_get(self.rows, 0);
    for (size_t i = 0; i < json_array_size(out->summary); i++)
        if (g_str_equal(json_text_at(json_array_get(out->summary, i), "component_id"), id))
            self.entry = json_array_get(out->summary, i);
    if (!self.row && !json_is_false(json_at(limits, "required")))
        fail(&self, HARNESS_COMPONENT_MISSING, "is required, and has no row");
    if (!self.row || !check_usable(&self))
        return;
    check_limit(&self, "p99", REGRESSION_COMPONENT_P99);
    check_limit(&self, "max", REGRESSION_COMPONENT_MAX);
}

void components_judge(const observation *seen, verdict *out) {
    const char *id;
    json_t *limits;
    json_object_foreach (json_at(seen->baseline, "component_latency_thresholds"), id, limits)
        judge(id, limits, out);
    /* The built-in scenario answers for both spans, even where a baseline sets them no limit. */
    for (int span = 0;
         span < SPAN_COMPONENTS && !g_str_equal(json_text_at(seen->asked, "subject"), "external");
         span++)
        if (!limits_of(seen->baseline, span_components[span].id))
            judge(span_components[span].id, NULL, out);
}
