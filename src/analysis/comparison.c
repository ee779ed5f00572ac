#include "analysis/comparison.h"

#include "analysis/history.h"
#include "base/error.h"
#include "samples/statistics.h"

#include <math.h>

typedef struct {
    statistic_id statistic;
    double confidence;
    double critical; /* standard errors that give it, for runs that are not paired */
    double spread;   /* assumed of one process's log, until there are runs enough to know */
} rule;

/* A p99 varies far more between processes than a p50, so it must clear a higher bar to count. */
static const rule rules[] = {{STAT_P50, 0.95, 2.2, 0.10}, {STAT_P99, 0.999, 4.4, 0.30}};

typedef struct {
    double centre, low, high; /* of log(b / a) */
    double level;             /* midway between log(a) and log(b) */
} estimate;

const char *finding_name(finding value) {
    static const char *const names[] = {"same", "inconclusive", "faster", "failed", "slower"};
    return names[value];
}

comparison *comparison_new(double threshold_percent, gboolean paired) {
    comparison *self = g_new(comparison, 1);
    *self = (comparison){.threshold_percent = threshold_percent,
                         .paired = paired,
                         .problems = g_ptr_array_new_with_free_func(g_free),
                         .notes = g_ptr_array_new_with_free_func(g_free)};
    return self;
}

void comparison_free(comparison *self) {
    g_free(self->changes.items);
    g_ptr_array_unref(self->problems);
    g_ptr_array_unref(self->notes);
    g_free(self);
}

/* How the work is done and checked is what a comparison is for, so the sides may differ in it. */
static gboolean may_differ(option_id id) {
    switch (id) {
    case OPT_KERNEL:
    case OPT_DISPATCH:
    case OPT_WORKERS:
    case OPT_CPU:
    case OPT_PRIORITY:
    case OPT_WARMUP:
    case OPT_DURATION:
    case OPT_EXPECTED:
    case OPT_SCORE_TOLERANCE:
    case OPT_PIXEL_TOLERANCE:
    case OPT_AS_GIVEN:
        return TRUE;
    default:
        return FALSE;
    }
}

/* A side may spell out a value that the other leaves to its default, so the built-in scenario's own
 * account of its options has the last word. */
static gboolean option_differs(const attempt_result *a, const attempt_result *b, option_id id) {
    const char *first = options_text(&a->printed.work, id);
    const char *second = options_text(&b->printed.work, id);
    if (option_specs[id].role == ROLE_WORK && a->printed.work_json && b->printed.work_json &&
        first && second)
        return !g_str_equal(first, second);
    return work_option_differs(&a->request->identity.work, &b->request->identity.work, id);
}

/* NULL if it is not known. The fixture may have decided the recipe and the type. */
static const char *value_in_force(const attempt_result *result, option_id id) {
    if (id == OPT_RECIPE || id == OPT_DTYPE)
        return id == OPT_RECIPE ? result->printed.measured.recipe : result->printed.measured.dtype;
    return options_text(&result->printed.work, id);
}

static gboolean work_differs(const attempt_result *a, const attempt_result *b, option_id id) {
    if (id == OPT_RECIPE || id == OPT_DTYPE)
        return g_strcmp0(value_in_force(a, id), value_in_force(b, id)) != 0;
    return !may_differ(id) && option_differs(a, b, id);
}

/* Other frames, or another recipe, bring other defaults with them. */
static gboolean was_chosen(const options *chosen, option_id id) {
    return chosen && (chosen->given[id] || chosen->given[OPT_FIXTURE] || chosen->given[OPT_RECIPE]);
}

static const char *different_work(const attempt_result *a, const attempt_result *b,
                                  const options *chosen) {
    for (option_id id = 0; id < OPT_COUNT; id++)
        if (work_differs(a, b, id) && !was_chosen(chosen, id))
            return options_key(id);

    const work_identity *first = &a->request->identity.work, *second = &b->request->identity.work;
    const char *const none[] = {NULL};
    gboolean same_arguments =
        g_strv_equal(first->arguments ? (const char *const *)first->arguments : none,
                     second->arguments ? (const char *const *)second->arguments : none);
    return same_arguments ? NULL : "arguments";
}

static const char *span_of_only(const attempt_result *one, const attempt_result *other) {
    for (guint i = 0; i < one->printed.components.count; i++)
        if (!printout_component(&other->printed, one->printed.components.items[i].id))
            return one->printed.components.items[i].id;
    return NULL;
}

gboolean comparison_possible(const attempt_result *a, const attempt_result *b,
                             const options *chosen, GError **error) {
    const char *span = span_of_only(a, b) ? span_of_only(a, b) : span_of_only(b, a);
    if (span)
        return FAIL(
            error, "the sides cannot be compared, as they measure different spans: only one has %s",
            span);

    const char *option = different_work(a, b, chosen);
    if (option)
        return FAIL(
            error, "the sides cannot be compared, as they did different work: their \"%s\" differs",
            option);
    return TRUE;
}

/* NULL unless every result has the statistic. */
static double *logs_of(const GPtrArray *results, const char *component_id, statistic_id which) {
    g_autofree double *logs = g_new0(double, results->len);
    for (guint i = 0; i < results->len; i++) {
        const attempt_result *result = results->pdata[i];
        const reported_component *row = printout_component(&result->printed, component_id);
        if (!row || !row->percentiles_available)
            return NULL;
        logs[i] = log(fmax(row->ms[which], 1e-9));
    }
    return g_steal_pointer(&logs);
}

/* The median log-ratio, and the order statistics that hold it with the given confidence. */
static estimate paired(const double *a, const double *b, gsize count, double confidence) {
    g_autofree double *ratios = g_new(double, count);
    g_autofree double *levels = g_new(double, count);
    for (gsize i = 0; i < count; i++) {
        ratios[i] = b[i] - a[i];
        levels[i] = (a[i] + b[i]) / 2;
    }
    g_auto(distribution) sorted = distribution_of(ratios, count);

    gsize rank = 0;
    while (binomial_at_most(rank, count, 0.5) <= (1 - confidence) / 2)
        rank++;
    return (estimate){.centre = percentile(&sorted, 0.5),
                      .low = rank > 0 ? sorted.sorted[rank - 1] : -INFINITY,
                      .high = rank > 0 ? sorted.sorted[count - rank] : INFINITY,
                      .level = percentile_of(levels, count, 0.5)};
}

/* Also adds the squared distances from the mean to `squares`. */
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
                         const rule *by) {
    double squares = 2 * by->spread * by->spread;
    double a_mean = mean_of(a, a_count, &squares);
    double centre = mean_of(b, b_count, &squares) - a_mean;

    double variance = squares / (double)(a_count + b_count);
    double reach = by->critical * sqrt(variance * (1 / (double)a_count + 1 / (double)b_count));
    return (estimate){centre, centre - reach, centre + reach, a_mean + centre / 2};
}

/* A p50's interval has to exclude no change, and a p99's the whole threshold. */
static finding finding_of(estimate found, statistic_id which, double threshold_percent) {
    const double threshold = log1p(threshold_percent / 100);
    const double margin = which == STAT_P50 ? 0 : threshold;
    if (found.centre > threshold && found.low > margin)
        return FINDING_SLOWER;
    if (found.centre < -threshold && found.high < -margin)
        return FINDING_FASTER;
    return found.low >= -threshold && found.high <= threshold ? FINDING_SAME : FINDING_INCONCLUSIVE;
}

static void add_change(comparison *self, const GPtrArray *a, const GPtrArray *b,
                       const char *component_id, const rule *by) {
    g_autofree double *before = logs_of(a, component_id, by->statistic);
    g_autofree double *after = logs_of(b, component_id, by->statistic);
    if (!before || !after)
        return;

    const estimate found = self->paired ? paired(before, after, a->len, by->confidence)
                                        : unpaired(before, a->len, after, b->len, by);
    const attempt_result *first = a->pdata[0], *second = b->pdata[0];
    change added = {.scenario_id = first->request->scenario_id,
                    .component_id = component_id,
                    .a_machine = request_machine(first->request),
                    .b_machine = request_machine(second->request),
                    .statistic = by->statistic,
                    .a_runs = a->len,
                    .b_runs = b->len,
                    .a_ms = exp(found.level - found.centre / 2),
                    .b_ms = exp(found.level + found.centre / 2),
                    .percent = 100 * expm1(found.centre),
                    .low_percent = 100 * expm1(found.low),
                    .high_percent = 100 * expm1(found.high),
                    .confidence = by->confidence,
                    .finding = finding_of(found, by->statistic, self->threshold_percent)};
    LIST_ADD(self->changes, added);
}

static void note_different_work(comparison *self, const attempt_result *a,
                                const attempt_result *b) {
    for (option_id id = 0; id < OPT_COUNT; id++) {
        const char *first = value_in_force(a, id), *second = value_in_force(b, id);
        if (work_differs(a, b, id))
            g_ptr_array_add(self->notes,
                            g_strdup_printf("The work differs: --%s is %s in A, and %s in B.",
                                            option_specs[id].flag, first ? first : "the default",
                                            second ? second : "the default"));
    }
}

void comparison_add(comparison *self, const GPtrArray *a, const GPtrArray *b) {
    const attempt_result *first = a->pdata[0];
    note_different_work(self, first, b->pdata[0]);
    for (guint i = 0; i < first->printed.components.count; i++)
        for (size_t r = 0; r < G_N_ELEMENTS(rules); r++)
            add_change(self, a, b, first->printed.components.items[i].id, &rules[r]);
}

finding comparison_verdict(const comparison *self) {
    finding verdict = self->problems->len > 0 ? FINDING_FAILED : FINDING_SAME;
    gboolean may_be_slower = FALSE;
    for (guint i = 0; i < self->changes.count; i++) {
        const change *next = &self->changes.items[i];

        /* A p99's interval is nearly always wide, so only the p50s can leave the answer open. */
        if (next->finding == FINDING_INCONCLUSIVE && next->statistic != STAT_P50)
            continue;
        verdict = MAX(verdict, next->finding);
        may_be_slower |=
            next->statistic == STAT_P50 && next->high_percent > self->threshold_percent;
    }
    return verdict == FINDING_FASTER && may_be_slower ? FINDING_INCONCLUSIVE : verdict;
}

static json_t *change_to_json(const change *self) {
    json_t *object = json_object();
    json_object_set_new(object, "scenario_id", json_text(self->scenario_id));
    json_object_set_new(object, "component_id", json_text(self->component_id));
    json_object_set_new(object, "statistic", json_string(statistic_name(self->statistic)));
    json_object_set_new(object, "a_machine", json_text(self->a_machine));
    json_object_set_new(object, "b_machine", json_text(self->b_machine));
    json_object_set_new(object, "a_runs", json_integer(self->a_runs));
    json_object_set_new(object, "b_runs", json_integer(self->b_runs));
    json_object_set_new(object, "a_ms", json_real(self->a_ms));
    json_object_set_new(object, "b_ms", json_real(self->b_ms));
    json_object_set_new(object, "change_percent", json_real(self->percent));
    json_object_set_new(object, "low_percent", json_real(self->low_percent));
    json_object_set_new(object, "high_percent",
                        isfinite(self->high_percent) ? json_real(self->high_percent) : json_null());
    json_object_set_new(object, "confidence", json_real(self->confidence));
    json_object_set_new(object, "verdict", json_string(finding_name(self->finding)));
    return object;
}

json_t *comparison_to_json(const comparison *self) {
    json_t *changes = json_array();
    for (guint i = 0; i < self->changes.count; i++)
        json_array_append_new(changes, change_to_json(&self->changes.items[i]));

    return json_pack(
        "{s:s, s:f, s:b, s:o, s:o, s:o}", "verdict", finding_name(comparison_verdict(self)),
        "threshold_percent", self->threshold_percent, "paired", self->paired, "changes", changes,
        "problems", sentences_to_json(self->problems), "notes", sentences_to_json(self->notes));
}
