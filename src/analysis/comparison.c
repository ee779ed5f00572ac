#include "analysis/comparison.h"

#include "base/error.h"
#include "samples/statistics.h"

#include <math.h>

/* A p99 varies far more between processes than a p50, so it must clear a higher bar to count.
 * `spread` is what is assumed of one process's log until there are runs enough to know. */
static const struct {
    const char *key;
    double confidence, critical, spread;
} statistics[] = {{"p50_ms", 0.95, 2.2, 0.10}, {"p99_ms", 0.999, 4.4, 0.30}};

typedef struct {
    double centre, low, high; /* of log(b / a) */
} estimate;

static json_t *essential_work(const json_t *result) {
    static const char *const means[] = {"kernel",   "provider", "dispatch", "workers", "cpu",
                                        "warmup",   "duration", "fixture",  "priors",  "labels",
                                        "expected", "recipe",   "dtype"};
    json_t *work = json_object();
    json_object_update(work, json_at(result, "run_meta.work_done"));
    json_object_set(work, "arguments", json_at(result, "run_meta.work.arguments"));
    for (size_t i = 0; i < G_N_ELEMENTS(means); i++)
        json_object_del(work, means[i]);
    json_object_set(work, "fixture", json_at(result, "run_meta.measured.fixture_sha256"));
    json_object_set(work, "recipe", json_at(result, "run_meta.measured.recipe"));
    json_object_set(work, "dtype", json_at(result, "run_meta.measured.dtype"));
    return work;
}

static const char *first_difference(json_t *a, json_t *b, gboolean by_value) {
    const char *key;
    json_t *value;
    for (int side = 0; side < 2; side++)
        json_object_foreach (side ? b : a, key, value) {
            const json_t *other = json_object_get(side ? a : b, key);
            if (by_value ? !json_equal(value, other) : !other)
                return key;
        }
    return NULL;
}

gboolean comparison_possible(const json_t *a, const json_t *b, GError **error) {
    g_autoptr(json_t) first = essential_work(a), second = essential_work(b);
    const char *span = first_difference(json_at(a, "run_meta.component_latency"),
                                        json_at(b, "run_meta.component_latency"), FALSE);
    const char *option = first_difference(first, second, TRUE);
    if (span)
        return FAIL(
            error, "the sides cannot be compared, as they measure different spans: only one has %s",
            span);
    return !option ||
           FAIL(error,
                "the sides cannot be compared, as they did different work: their \"%s\" differs",
                option);
}

static double *logs_of(const json_t *results, const char *component, const char *key) {
    double *logs = g_new0(double, json_array_size(results));
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *rows = json_object_get(
            json_at(json_array_get(results, i), "run_meta.component_latency"), component);
        logs[i] = log(fmax(json_number_at(json_array_get(rows, 0), key), 1e-9));
    }
    return logs;
}

/* The median log-ratio, and the order statistics that hold it with the given confidence. */
static estimate paired(const double *a, const double *b, gsize count, double confidence) {
    g_autofree double *ratios = g_new(double, count);
    for (gsize i = 0; i < count; i++)
        ratios[i] = b[i] - a[i];
    g_auto(distribution) sorted = distribution_of(ratios, count);
    gsize rank = 0;
    while (binomial_at_most(rank, count, 0.5) <= (1 - confidence) / 2)
        rank++;
    return (estimate){percentile(&sorted, 0.5), rank ? sorted.sorted[rank - 1] : -INFINITY,
                      rank ? sorted.sorted[count - rank] : INFINITY};
}

static double mean_of(const double *values, gsize count, double *squares) {
    double mean = 0;
    for (gsize i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (gsize i = 0; i < count; i++)
        *squares += (values[i] - mean) * (values[i] - mean);
    return mean;
}

/* The assumed spread counts as two more observations, so even one run a side has an honest
 * interval. */
static estimate unpaired(const double *a, gsize a_count, const double *b, gsize b_count,
                         double critical, double spread) {
    double squares = 2 * spread * spread, change = mean_of(b, b_count, &squares);
    change -= mean_of(a, a_count, &squares);
    double reach = critical * sqrt(squares / (double)(a_count + b_count) *
                                   (1 / (double)a_count + 1 / (double)b_count));
    return (estimate){change, change - reach, change + reach};
}

static json_t *change_of(const json_t *a, const json_t *b, const char *component, size_t which,
                         gboolean in_pairs, double threshold) {
    const gsize a_count = json_array_size(a), b_count = json_array_size(b);
    g_autofree double *first = logs_of(a, component, statistics[which].key),
                      *second = logs_of(b, component, statistics[which].key);
    estimate e = in_pairs ? paired(first, second, a_count, statistics[which].confidence)
                          : unpaired(first, a_count, second, b_count, statistics[which].critical,
                                     statistics[which].spread);
    double bar = log1p(threshold / 100), clear = which == 0 ? 0 : bar;
    const char *word = e.centre > bar && e.low > clear      ? "slower"
                       : e.centre < -bar && e.high < -clear ? "faster"
                                                            : "same";
    g_autofree char *name = g_strndup(statistics[which].key, 3);
    return json_pack("{s:O, s:s, s:s, s:I, s:I, s:f, s:f, s:f, s:o?, s:o?, s:f, s:s}",
                     "scenario_id", json_at(json_array_get(a, 0), "scenario_id"), "component_id",
                     component, "statistic", name, "a_runs", (json_int_t)a_count, "b_runs",
                     (json_int_t)b_count, "a_ms", exp(percentile_of(first, a_count, 0.5)), "b_ms",
                     exp(percentile_of(second, b_count, 0.5)), "change_percent",
                     100 * expm1(e.centre), "low_percent", json_real(100 * expm1(e.low)),
                     "high_percent", json_real(100 * expm1(e.high)), "confidence",
                     statistics[which].confidence, "verdict", word);
}

static void add_changes(json_t *changes, const json_t *a, const json_t *b, gboolean in_pairs,
                        double threshold) {
    const char *component;
    json_t *rows;
    json_object_foreach (json_at(json_array_get(a, 0), "run_meta.component_latency"), component,
                         rows)
        for (size_t which = 0;
             which < G_N_ELEMENTS(statistics) &&
             json_is_true(json_at(json_array_get(rows, 0), "percentiles_available"));
             which++)
            json_array_append_new(changes, change_of(a, b, component, which, in_pairs, threshold));
}

static json_t *conclude(json_t *changes, gboolean in_pairs, double threshold) {
    const char *overall = "same";
    for (size_t i = 0; i < json_array_size(changes) && !g_str_equal(overall, "slower"); i++) {
        const char *word = json_text_at(json_array_get(changes, i), "verdict");
        overall = g_str_equal(word, "same") ? overall : word;
    }
    return json_pack("{s:s, s:f, s:b, s:O}", "verdict", overall, "threshold_percent", threshold,
                     "paired", in_pairs, "changes", changes);
}

json_t *comparison_of_pairs(const json_t *a, const json_t *b, double threshold_percent) {
    g_autoptr(json_t) changes = json_array();
    add_changes(changes, a, b, TRUE, threshold_percent);
    return conclude(changes, TRUE, threshold_percent);
}

static gboolean is_measurement(const attempt *candidate) {
    return (candidate->status == STATUS_PASS ||
            g_str_equal(json_text_at(candidate->result, "failure_class"), "REGRESSION")) &&
           !json_at(candidate->result, "run_meta.overrides.diagnose");
}

static json_t *repeats_of(const standing *scenario) {
    json_t *results = json_array();
    for (guint i = scenario->attempts->len; i-- > 0;) {
        const attempt *next = scenario->attempts->pdata[i];
        const json_t *latest = json_array_get(results, 0);
        gboolean alike = TRUE;
        for (const char *const *key =
                 (const char *[]){"run_meta.work", "run_meta.digests", "run_meta.traced",
                                  "run_meta.machine.hostname", NULL};
             latest && *key; key++)
            alike &= json_equal(json_at(latest, *key), json_at(next->result, *key));
        if (alike && is_measurement(next))
            json_array_append(results, next->result);
    }
    return results;
}

json_t *comparison_of_archives(const archive *a, const archive *b, double threshold_percent,
                               GError **error) {
    const archive *damaged = a->problems->len ? a : b;
    if (damaged->problems->len)
        return FAIL_NULL(error, "%s: %s", damaged->folder, (char *)damaged->problems->pdata[0]);
    g_autoptr(json_t) changes = json_array();
    for (guint i = 0; i < a->standings->len; i++)
        for (guint j = 0; j < b->standings->len; j++) {
            const standing *first = a->standings->pdata[i], *second = b->standings->pdata[j];
            if (!g_str_equal(first->id, second->id))
                continue;
            g_autoptr(json_t) before = repeats_of(first), after = repeats_of(second);
            if (json_array_size(before) == 0 || json_array_size(after) == 0)
                return FAIL_NULL(error, "%s: %s has no reliable measurement to compare",
                                 (json_array_size(before) ? b : a)->folder, first->id);
            if (!comparison_possible(json_array_get(before, 0), json_array_get(after, 0), error))
                return NULL;
            add_changes(changes, before, after, FALSE, threshold_percent);
        }
    if (json_array_size(changes) == 0)
        return FAIL_NULL(
            error, "the folders cannot be compared: they share no scenario with measured spans");
    return conclude(changes, FALSE, threshold_percent);
}
