#include "verdict/components.h"

#include "samples/groups.h"

#include <math.h>

typedef struct {
    const duration_table *table;   /* NULL unless the spans came as one */
    const duration_column *column; /* its own there, or NULL */
    const component_limits *limits;
    const reported_component *row;
    const component_statistics *statistics;
    attempt_result *result;
} component;

G_GNUC_PRINTF(3, 4)
static gboolean fail(const component *self, reason why, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *problem = g_strdup_vprintf(format, values);
    va_end(values);

    component_failure failure = {.id = g_strdup(self->limits->id),
                                 .why = why,
                                 .detail = g_strdup_printf("%s %s.", self->limits->id, problem)};
    LIST_ADD(self->result->failures, failure);
    return verdict_fail(self->result, why, "%s", failure.detail);
}

static gboolean is_below(double value, double least) {
    return value < least && !figures_agree(value, least);
}

/* A row without percentiles has only the statistics from its maximum on. */
static statistic_id first_statistic(const reported_component *row) {
    return row->percentiles_available ? STAT_P50 : STAT_MAX;
}

static gboolean check_name(const component *self) {
    const char *id = self->limits->id, *name = self->row->kernel_name;
    if (g_str_equal(name, id) ||
        (span_of_component(id) == SPAN_BACKEND && g_str_equal(name, BACKEND_ENVELOPE)))
        return TRUE;
    return fail(self, HARNESS_COMPONENT_UNRELIABLE, "has the row of another span, %.200s", name);
}

static gboolean check_possible(const component *self) {
    const double *ms = self->row->ms;
    for (int stat = first_statistic(self->row); stat < STAT_MAX; stat++)
        if (ms[stat] > ms[stat + 1])
            return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                        "has its %s above its %s, which is impossible", statistic_keys[stat],
                        statistic_keys[stat + 1]);

    if (is_below(ms[STAT_MAX], ms[STAT_MEAN]))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "has its avg_ms above its max_ms, which is impossible");
    if (self->row->samples > 0 && ms[STAT_MAX] == 0)
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "took no time at all in any frame, so nothing was measured");
    return TRUE;
}

/* A trace has both spans of every frame, but for the stages that its edges cut through. Until
 * format 3 a table's columns could be of different lengths, and then only their medians say whether
 * they were swapped, or one has the wrong unit. */
static gboolean check_uneven_columns(const component *self, const reported_component *inner) {
    const gint64 more = inner->samples - self->row->samples;
    if (self->column->places->len > 0 && (more < 0 || more > self->column->cut))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "has %" G_GINT64_FORMAT " spans and the backend %" G_GINT64_FORMAT
                    ", so the trace lacks some, which may be the slowest",
                    self->row->samples, inner->samples);
    if (is_below(self->row->ms[STAT_P50], inner->ms[STAT_P50]))
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "has a lower p50_ms than the backend span inside it; check the spans' names "
                    "and units");
    return TRUE;
}

/* The stage span holds the backend span in every frame, so each of its statistics does too. */
static gboolean check_nesting(const component *self) {
    const reported_component *inner =
        printout_component(&self->result->printed, span_components[SPAN_BACKEND].id);
    if (span_of_component(self->limits->id) != SPAN_STAGE || !inner)
        return TRUE;
    if (inner->samples != self->row->samples)
        return !self->column || inner->rows > 1 || check_uneven_columns(self, inner);

    for (int stat = MAX(first_statistic(self->row), first_statistic(inner)); stat < STATS; stat++)
        if (is_below(self->row->ms[stat], inner->ms[stat]))
            return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                        "has a lower %s than the backend span inside it, which is impossible",
                        statistic_keys[stat]);
    return TRUE;
}

static gboolean check_against_samples(const component *self) {
    const component_statistics *found = self->statistics;
    if (!found->recomputed)
        return TRUE;

    const char *source = self->column ? "its table" : SAMPLES_FILE;
    if (self->row->samples != found->samples)
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "reports %" G_GINT64_FORMAT " samples, but %s has %" G_GINT64_FORMAT,
                    self->row->samples, source, found->samples);
    for (int stat = first_statistic(self->row); stat < STATS; stat++)
        if (!figures_agree(self->row->ms[stat], found->ms[stat]))
            return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                        "reports a %s of %.6f, but %s gives %.6f", statistic_keys[stat],
                        self->row->ms[stat], source, found->ms[stat]);
    return TRUE;
}

static gboolean check_usable(const component *self) {
    const reported_component *row = self->row;
    if (row->rows > 1)
        return fail(self, HARNESS_COMPONENT_AMBIGUOUS, "has %u rows, and must have one", row->rows);
    if (!row->reliable)
        return fail(self, HARNESS_COMPONENT_UNRELIABLE, "is reported as unreliable");
    if (!check_name(self) || !check_possible(self) || !check_nesting(self) ||
        !check_against_samples(self))
        return FALSE;

    gint64 least = MAX(1, self->limits->min_samples);
    if (row->samples < least)
        return fail(self, HARNESS_COMPONENT_SAMPLE_COUNT,
                    "has %" G_GINT64_FORMAT " samples, and needs %" G_GINT64_FORMAT, row->samples,
                    least);
    if (!isnan(self->limits->p99_max_ms) && !row->percentiles_available)
        return fail(self, HARNESS_COMPONENT_PERCENTILES_MISSING,
                    "has a p99 limit but no percentiles");
    return TRUE;
}

/* A time that was cut down to its last digit may have been up to a tick longer. Where a tick is a
 * large part of the limit, one that was rounded up may as well have been within it. */
static gboolean check_tick(const component *self, const char *name, double value, double limit) {
    enum { TICKS_IN_A_LIMIT = 10 };
    const double tick = self->column ? self->column->tick_ms : 0;
    const double doubt = tick * TICKS_IN_A_LIMIT > limit ? tick : 0;
    if (tick == 0 || value + tick <= limit * (1 + 1e-12) || value - doubt > limit)
        return TRUE;
    return fail(self, ENV_RUNTIME_CRASH,
                "is written in steps of %g ms, which is too coarse to hold its %s of %.6g ms to a "
                "limit of %g ms; record it with a finer clock, or more digits",
                tick, name, value, limit);
}

/* Where there are samples, rounding in the report cannot hide a breach: the worse figure counts. */
static void check_limit(const component *self, statistic_id stat, double limit, reason why) {
    if (isnan(limit))
        return;

    const char *name = stat == STAT_P99 ? "p99" : "max";
    group_figure slowest = {0};
    if (self->column && self->table->groups->len > 0)
        slowest = slowest_group(self->table, self->column, stat == STAT_P99 ? 0.99 : 1);
    const double value =
        fmax(self->row->ms[stat], fmax(self->statistics->ms[stat], slowest.ms) * (1 - 1e-12));
    if (!check_tick(self, name, value, limit) || value <= limit)
        return;

    g_autofree char *where =
        slowest.name ? g_strdup_printf(" in the %zu spans of %s", slowest.count, slowest.name)
                     : g_strdup("");
    fail(self, why, "has a %s of %.6g ms%s, which is %.4g ms over its limit of %g ms", name, value,
         where, value - limit, limit);
    LIST_ADD(self->result->regressions, why);
}

static gboolean check_events(const component *self) {
    const duration_column *column = self->column;
    if (column->broken > 0)
        return fail(self, HARNESS_COMPONENT_UNRELIABLE,
                    "has %" G_GINT64_FORMAT
                    " spans in the midst of the trace that lack an event, or "
                    "have one twice, and they may be the slowest; record it again",
                    column->broken);

    const double limit =
        isnan(self->limits->max_max_ms) ? self->limits->p99_max_ms : self->limits->max_max_ms;
    if (!(column->hang_ms > limit))
        return TRUE;
    LIST_ADD(self->result->regressions, REGRESSION_COMPONENT_MAX);
    return fail(self, REGRESSION_COMPONENT_MAX,
                "hung: it began, and had not ended when the trace did %.6g ms later, which is over "
                "its limit of %g ms",
                column->hang_ms, limit);
}

static void check_component(const observation *seen, const component_limits *limits,
                            attempt_result *result) {
    component self = {.table = seen->durations,
                      .column = seen->durations ? durations_of(seen->durations, limits->id) : NULL,
                      .limits = limits,
                      .row = printout_component(&result->printed, limits->id),
                      .statistics = result_component(result, limits->id),
                      .result = result};
    if (self.column && !check_events(&self))
        return;
    if (!self.row && limits->required)
        fail(&self, HARNESS_COMPONENT_MISSING, "is required, and has no row");
    if (!self.row || !check_usable(&self))
        return;

    check_limit(&self, STAT_P99, limits->p99_max_ms, REGRESSION_COMPONENT_P99);
    check_limit(&self, STAT_MAX, limits->max_max_ms, REGRESSION_COMPONENT_MAX);
}

void components_check(const observation *seen, attempt_result *result) {
    for (guint i = 0; seen->limits && i < seen->limits->components.count; i++)
        check_component(seen, &seen->limits->components.items[i], result);

    /* The built-in scenario answers for both spans, even where a baseline sets them no limit. */
    for (int span = 0; span < SPAN_COMPONENTS && observed_builtin(seen); span++) {
        component_limits unlimited = {.id = (char *)span_components[span].id,
                                      .required = TRUE,
                                      .p99_max_ms = NAN,
                                      .max_max_ms = NAN};
        if (!limits_of_component(seen->limits, unlimited.id))
            check_component(seen, &unlimited, result);
    }
}
