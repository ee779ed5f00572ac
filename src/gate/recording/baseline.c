#include "gate/recording/baseline.h"

#include "base/error.h"
#include "base/files.h"
#include "gate/author.h"
#include "gate/recording/checks.h"
#include "gate/recording/input.h"
#include "gate/recording/limits.h"
#include "samples/headings.h"
#include "samples/statistics.h"

#include <math.h>

/* A span is warming up while it takes over this many times the p99 that it settles at. */
enum { WARM_UP_FACTOR = 2 };

void recorded_baseline_clear(recorded_baseline *self) {
    g_clear_pointer(&self->limits, limits_unref);
    g_clear_pointer(&self->p99_ms, g_array_unref);
    g_clear_pointer(&self->given, g_array_unref);
    g_clear_pointer(&self->left_out, g_ptr_array_unref);
}

static duration_table *read_all(const options *given, GError **error) {
    g_autofree char *scratch = g_dir_make_tmp("boxgate-XXXXXX", error);
    if (!scratch)
        return NULL;

    duration_table *table = input_read(given->given[OPT_RECORDING], NULL, given, scratch, error);
    file_remove_tree(scratch);
    return table;
}

/* The limits take the name that was typed, since a heading may be spelt in several ways. */
static gboolean name_as_given(duration_table *table, const GArray *given, GError **error) {
    for (guint i = 0; i < given->len; i++) {
        const char *id = g_array_index(given, component_limits, i).id;
        for (guint c = 0; c < table->columns->len && !durations_of(table, id); c++) {
            duration_column *column = table->columns->pdata[c];
            if (column->places->len == 0 && same_heading(column->component, id)) {
                g_free(column->component);
                column->component = g_strdup(id);
            }
        }
        if (!durations_of(table, id))
            return FAIL(error, "it has no span %s", id);
    }
    return TRUE;
}

static gboolean check_can_be_held(const duration_table *table, const duration_column *column,
                                  GError **error) {
    const char *id = column->component;
    if (column->ms->len < SAMPLES_FOR_A_P99)
        return FAIL(error, "%s has %u span%s, and a p99 needs %d", id, column->ms->len,
                    column->ms->len == 1 ? "" : "s", SAMPLES_FOR_A_P99);
    if (column->broken > 0)
        return FAIL(error, "%s has spans that lack an event, or have one twice", id);
    if (percentile_of((const double *)column->ms->data, column->ms->len, 0.5) == 0)
        return FAIL(error, "%s took no time in most frames, so its clock is too coarse", id);
    return spans_check_times(table, column, error);
}

/* A limit that the first few spans have set would let every later one become as slow as they. */
static gboolean check_warm_up(const duration_table *table, const duration_column *column,
                              gint64 skipped, GError **error) {
    const group_figure slowest = slowest_group(table, column, 0.99);
    g_autoptr(GArray) spans =
        slowest.name ? column_of_group(column, slowest.index) : g_array_ref(column->ms);
    const double *ms = (const double *)spans->data;
    const guint first_tenth = spans->len / 10;
    const double warm_ms = percentile_of(ms + first_tenth, spans->len - first_tenth, 0.99);
    const double cold_ms = WARM_UP_FACTOR * fmax(warm_ms, column->tick_ms);

    guint cold = 0;
    while (cold < first_tenth && ms[cold] > cold_ms)
        cold++;
    if (cold == 0 || slowest.ms <= cold_ms)
        return TRUE;
    return FAIL(error,
                "%s starts slowly, which raises its p99 from %.3g ms to %.3g ms, and would raise "
                "its limit too. Give --skip %" G_GINT64_FORMAT
                " to leave that warm-up out, or --skip 0 to keep it",
                column->component, warm_ms, slowest.ms, skipped + cold);
}

/* The next recording may be shorter, so half as many spans will do. */
static gboolean add_limit(recorded_baseline *self, GArray *limits, const duration_table *table,
                          const duration_column *column, const options *choices, GError **error) {
    const component_limits *given = span_limits_of(self->given, column->component);
    g_autoptr(GError) problem = NULL;
    if (!check_can_be_held(table, column, &problem)) {
        g_ptr_array_add(self->left_out, g_strdup(problem->message));
        return !given || FAIL(error, "%s", problem->message);
    }

    const gint64 skipped = options_integer(choices, OPT_SKIP);
    const gboolean keeps_warm_up = choices->given[OPT_SKIP] && skipped == 0;
    if (!given && !keeps_warm_up && !check_warm_up(table, column, skipped, error))
        return FALSE;

    const double margin_percent = options_real(choices, OPT_MARGIN);
    const double p99_ms = slowest_group(table, column, 0.99).ms;
    const double wanted_ms = fmax(p99_ms * (1 + margin_percent / 100), p99_ms + column->tick_ms);
    span_limits_add(limits, column->component, MAX(column->ms->len / 2, SAMPLES_FOR_A_P99),
                    given ? given->p99_max_ms : to_three_digits(wanted_ms, ceil));
    g_array_append_val(self->p99_ms, p99_ms);
    return TRUE;
}

static gboolean derive(recorded_baseline *self, duration_table *table, const char *scenario_id,
                       const options *given, GError **error) {
    if (table->loss)
        return FAIL(error, "%s", table->loss);
    if (!spans_check(table, NULL, error) || !name_as_given(table, self->given, error))
        return FALSE;

    g_autoptr(GArray) limits = span_limits_new();
    for (guint c = 0; c < table->columns->len; c++)
        if (!add_limit(self, limits, table, table->columns->pdata[c], given, error))
            return FALSE;
    if (table->ignored->len > 0) {
        g_ptr_array_add(table->ignored, NULL);
        g_autofree char *others = g_strjoinv(", ", (char **)table->ignored->pdata);
        g_ptr_array_add(self->left_out, g_strconcat("these are not durations: ", others, NULL));
    }
    if (limits->len == 0)
        return FAIL(error, "no span can have a limit%s%s", self->left_out->len ? ": " : "",
                    self->left_out->len ? (char *)self->left_out->pdata[0] : "");

    self->limits = baseline_of_spans(scenario_id, limits, error);
    return self->limits &&
           (options_flag(given, OPT_POOL) || spans_check_groups(table, self->limits, error));
}

gboolean recorded_baseline_make(recorded_baseline *self, const char *scenario_id,
                                const options *given, GError **error) {
    self->p99_ms = g_array_new(FALSE, FALSE, sizeof(double));
    self->left_out = g_ptr_array_new_with_free_func(g_free);
    self->given = span_limits_given(given, error);
    g_autoptr(duration_table) table = self->given ? read_all(given, error) : NULL;
    return table && (derive(self, table, scenario_id, given, error) ||
                     FAIL_IN(error, given->given[OPT_RECORDING]));
}
