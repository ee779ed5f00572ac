#include "verdict/summary.h"

#include "samples/groups.h"
#include "samples/spans.h"
#include "samples/statistics.h"
#include "samples/windows.h"

#include <math.h>

enum { SLOWEST = 5 };

static void recompute(component_statistics *self, const distribution *ms) {
    double sum = 0;
    for (gsize i = 0; i < ms->count; i++)
        sum += ms->sorted[i];

    self->recomputed = TRUE;
    self->samples = (gint64)ms->count;
    self->ms[STAT_P50] = percentile(ms, 0.5);
    self->p90_ms = percentile(ms, 0.9);
    self->ms[STAT_P95] = percentile(ms, 0.95);
    self->ms[STAT_P99] = percentile(ms, 0.99);
    self->ms[STAT_MAX] = percentile(ms, 1);
    self->ms[STAT_MEAN] = sum / (double)ms->count;
    if (isnan(self->p99_max_ms))
        return;

    gsize over = count_above(ms, self->p99_max_ms);
    self->frames_over_limit = (gint64)over;
    self->proof = p99_confidence(over, ms->count);
}

static void recompute_span(component_statistics *self, const samples *rows, span_kind span) {
    g_auto(distribution) ms = distribution_of_span(rows->rows, rows->count, span);
    recompute(self, &ms);
    if (!rows->has_waits)
        return;

    g_auto(distribution) own_ms = distribution_without_waits(rows->rows, rows->count, span);
    self->p99_without_waits_ms = percentile(&own_ms, 0.99);
}

static component_statistics statistics_of(const reported_component *row,
                                          const component_limits *limits, const samples *rows) {
    component_statistics self = {.id = g_strdup(row->id),
                                 .samples = row->samples,
                                 .p90_ms = NAN,
                                 .p99_without_waits_ms = NAN,
                                 .p99_max_ms = limits ? limits->p99_max_ms : NAN,
                                 .max_max_ms = limits ? limits->max_max_ms : NAN};
    for (int stat = 0; stat < STATS; stat++)
        self.ms[stat] = row->percentiles_available || stat >= STAT_MAX ? row->ms[stat] : NAN;

    const int span = span_of_component(row->id);
    if (rows && span >= 0)
        recompute_span(&self, rows, span);
    return self;
}

static void add_slowest_frames(attempt_result *result, const samples *rows) {
    g_autofree double *ms = g_new(double, rows->count);
    for (gsize i = 0; i < rows->count; i++)
        ms[i] = sample_ms(&rows->rows[i], SPAN_STAGE);

    gsize order[SLOWEST];
    gsize found = highest_values(ms, rows->count, order, SLOWEST);
    for (gsize i = 0; i < found; i++) {
        const sample *row = &rows->rows[order[i]];
        slow_frame frame = {.frame_id = row->frame_id,
                            .stream = row->stream,
                            .input = g_strdup(rows->inputs->pdata[row->input]),
                            .stage_ms = ms[order[i]],
                            .backend_ms = sample_ms(row, SPAN_BACKEND),
                            .candidates = row->candidates,
                            .cpu = row->cpu,
                            .preemptions = row->preemptions,
                            .page_faults = row->page_faults,
                            .wait_ms = rows->has_waits ? sample_wait_ms(row, SPAN_STAGE) : NAN};
        LIST_ADD(result->slowest, frame);
    }
}

void summarize(attempt_result *result, const scenario_limits *limits, const samples *rows) {
    const printout *printed = &result->printed;
    for (guint i = 0; i < printed->components.count; i++) {
        const reported_component *row = &printed->components.items[i];
        if (row->rows == 1)
            LIST_ADD(result->components,
                     statistics_of(row, limits_of_component(limits, row->id), rows));
    }
    if (!rows)
        return;

    add_slowest_frames(result, rows);
    if (printed->work.given[OPT_RATE])
        result_set_pacing(result, pacing_summary(rows, options_real(&printed->work, OPT_RATE)));
    if (printed->work.given[OPT_DURATION])
        result_set_soak(result, windows_summary(rows, printed->measured.sensors));
}

/* The backend span of the stage column's frame; NAN if there is none. In a table that is in the
 * same row. In a trace it has the frame's id and begins within its stage, as streams may share ids.
 */
static double backend_ms_of(const duration_column *stage, guint index,
                            const duration_column *backend) {
    if (!backend)
        return NAN;
    if (stage->places->len == 0)
        return index < backend->ms->len ? g_array_index(backend->ms, double, index) : NAN;

    const span_place outer = g_array_index(stage->places, span_place, index);
    const double stage_ms = g_array_index(stage->ms, double, index);
    for (guint i = 0; i < backend->places->len; i++) {
        const span_place inner = g_array_index(backend->places, span_place, i);
        if (inner.frame_id == outer.frame_id && inner.begin_ns >= outer.begin_ns &&
            span_length_ms(outer.begin_ns, inner.begin_ns) <= stage_ms)
            return g_array_index(backend->ms, double, i);
    }
    return NAN;
}

/* By the stage span, or by the backend's if that is the only one. A table's frames are known by
 * their rows, from 1. */
static void add_slowest_durations(attempt_result *result, const duration_table *table) {
    const duration_column *stage = durations_of(table, span_components[SPAN_STAGE].id);
    const duration_column *backend = durations_of(table, span_components[SPAN_BACKEND].id);
    const duration_column *ranked = stage ? stage : backend;
    if (!ranked)
        return;

    const double *ms = (const double *)ranked->ms->data;
    gsize order[SLOWEST];
    const gsize found = highest_values(ms, ranked->ms->len, order, SLOWEST);
    for (gsize i = 0; i < found; i++) {
        const guint index = (guint)order[i];
        slow_frame frame = {.stage_ms = stage ? ms[index] : NAN,
                            .backend_ms = stage ? backend_ms_of(stage, index, backend) : ms[index],
                            .wait_ms = NAN};
        if (ranked->places->len > 0)
            frame.frame_id = g_array_index(ranked->places, span_place, index).frame_id;
        else
            frame.frame_id = g_array_index(ranked->rows, guint32, index) + 1;
        LIST_ADD(result->slowest, frame);
    }
}

static void add_slowest_group(attempt_result *result, const component_statistics *whole,
                              const duration_table *table, const duration_column *column) {
    if (table->groups->len == 0 || isnan(component_limit_ms(whole)))
        return;
    const group_figure slowest = slowest_group(table, column, isnan(whole->p99_max_ms) ? 1 : 0.99);
    if (!slowest.name)
        return;

    component_statistics part = *whole;
    part.id = g_strdup(whole->id);
    part.group = g_strdup(slowest.name);
    g_autoptr(GArray) own = column_of_group(column, slowest.index);
    g_auto(distribution) ms = distribution_of((const double *)own->data, own->len);
    recompute(&part, &ms);
    LIST_ADD(result->slowest_groups, part);
}

void summarize_durations(attempt_result *result, const duration_table *table) {
    for (guint i = 0; i < result->components.count; i++) {
        component_statistics *component = &result->components.items[i];
        const duration_column *column = durations_of(table, component->id);
        if (!column || column->ms->len == 0)
            continue;

        g_auto(distribution) ms =
            distribution_of((const double *)column->ms->data, column->ms->len);
        recompute(component, &ms);
        add_slowest_group(result, component, table, column);
    }
    add_slowest_durations(result, table);
}
