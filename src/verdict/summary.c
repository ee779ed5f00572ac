#include "verdict/summary.h"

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
    const scenario_output *output = &result->output;
    for (guint i = 0; i < output->components.count; i++) {
        const reported_component *row = &output->components.items[i];
        if (row->rows == 1)
            LIST_ADD(result->components,
                     statistics_of(row, limits_of_component(limits, row->id), rows));
    }
    if (!rows)
        return;

    add_slowest_frames(result, rows);
    if (output->work.given[OPT_RATE])
        result_set_pacing(result, pacing_summary(rows, options_real(&output->work, OPT_RATE)));
    if (output->work.given[OPT_DURATION])
        result_set_soak(result, windows_summary(rows, output->measured.sensors));
}

void summarize_durations(attempt_result *result, const duration_table *table) {
    for (guint i = 0; i < result->components.count; i++) {
        component_statistics *component = &result->components.items[i];
        const GArray *column = durations_of(table, component->id);
        if (!column)
            continue;

        g_auto(distribution) ms = distribution_of((const double *)column->data, column->len);
        recompute(component, &ms);
    }
}
