#include "gate/recording/checks.h"

#include "base/error.h"
#include "base/shell.h"
#include "samples/statistics.h"

#include <math.h>

#define SHORTEST_MS 1e-5
#define MAY_BE_THE_SLOWEST "so frames are missing, and they may be the slowest"

enum { FEW_TICKS = 3 };

static const char *title_of(const duration_column *column) {
    const int span = span_of_component(column->component);
    return span >= 0 ? span_components[span].title : column->component;
}

static char *place_of(const duration_table *table, const duration_column *column, guint span) {
    if (column->places->len > 0)
        return g_strdup_printf("frame %" G_GINT64_FORMAT,
                               g_array_index(column->places, span_place, span).frame_id);
    const guint32 row = g_array_index(column->rows, guint32, span);
    return g_strdup_printf("line %u", g_array_index(table->lines, guint32, row));
}

/* A clock gives 0 only for what takes less than a tick, and then it also gives one tick, or a few,
 * about as often. Any other 0 is a program's way to say that it has no time for the frame. */
static gboolean zeros_are_readings(const duration_column *column, gsize zeros) {
    const double *ms = (const double *)column->ms->data;
    const double tick_ms = column->tick_ms;
    gsize near = 0;
    for (guint i = 0; i < column->ms->len; i++)
        near += ms[i] > 0 && ms[i] < (FEW_TICKS + 0.5) * tick_ms;
    return near >= MIN(zeros, (column->ms->len - zeros + 1) / 2);
}

gboolean spans_check_times(const duration_table *table, const duration_column *column,
                           GError **error) {
    const double *ms = (const double *)column->ms->data;
    guint zeros = 0, first_zero = 0;
    for (guint i = 0; i < column->ms->len; i++) {
        if (ms[i] == 0 && zeros++ == 0)
            first_zero = i;
        if (ms[i] == 0 || ms[i] >= SHORTEST_MS)
            continue;

        g_autofree char *place = place_of(table, column, i);
        return FAIL(error,
                    "%s: %s took at most %g ns, and no frame takes under 10 ns; check its unit",
                    place, title_of(column), ms[i] * 1e6);
    }
    if (zeros == 0 || zeros_are_readings(column, zeros))
        return TRUE;

    g_autofree char *place = place_of(table, column, first_zero);
    return FAIL(error,
                "%s: %s is 0, as in %u of its %u frames, and no frame takes under 10 ns. If those "
                "timed out or failed, they may be the slowest; record the time that they took, "
                "with a clock that is fine enough",
                place, title_of(column), zeros, column->ms->len);
}

static gboolean check_frames_are_there(const duration_table *table, GError **error) {
    for (guint c = 0; c < table->columns->len; c++) {
        const duration_column *column = table->columns->pdata[c];
        if (column->gap_line)
            return FAIL(error, "line %zu: %s is empty from here on, " MAY_BE_THE_SLOWEST,
                        column->gap_line, title_of(column));
    }

    /* A spreadsheet saves its empty rows in the same way, and a few cannot move a p99 far. */
    if (table->hollow_rows > MAX(table->lines->len / 100, 10))
        return FAIL(error,
                    "line %zu is the first of %zu rows that have only separators, as pandas writes "
                    "NaN, " MAY_BE_THE_SLOWEST "; remove those rows if they are not frames",
                    table->first_hollow_line, table->hollow_rows);
    return TRUE;
}

gboolean spans_check(const duration_table *table, const scenario_limits *limits, GError **error) {
    if (!check_frames_are_there(table, error))
        return FALSE;

    for (guint c = 0; c < table->columns->len; c++) {
        const duration_column *column = table->columns->pdata[c];
        if (limits_of_component(limits, column->component) &&
            !spans_check_times(table, column, error))
            return FALSE;
    }
    return TRUE;
}

/* One of many groups is often unlucky, so each must be that much less likely by chance. */
static hidden_group find_in(const row_split *split, const duration_column *column,
                            const component_limits *limits) {
    const guint values = split->values->len;
    g_autofree gsize *over = g_new0(gsize, values), *count = g_new0(gsize, values);
    for (guint i = 0; i < column->ms->len; i++) {
        const guint32 value =
            g_array_index(split->of_row, guint32, g_array_index(column->rows, guint32, i));
        over[value] += g_array_index(column->ms, double, i) > limits->p99_max_ms;
        count[value]++;
    }

    for (guint value = 0; value < values; value++)
        if (over[value] > 0 && count[value] < column->ms->len &&
            1 - binomial_at_most(over[value] - 1, count[value], 0.01) <= 0.01 / values)
            return (hidden_group){split, value, limits, over[value], count[value]};
    return (hidden_group){0};
}

static gboolean would_pass(const duration_table *table, const scenario_limits *limits) {
    for (guint c = 0; c < table->columns->len; c++) {
        const duration_column *column = table->columns->pdata[c];
        const component_limits *limit = limits_of_component(limits, column->component);
        if (limit && (slowest_group(table, column, 0.99).ms > limit->p99_max_ms ||
                      slowest_group(table, column, 1).ms > limit->max_max_ms))
            return FALSE;
    }
    return TRUE;
}

hidden_group spans_find_hidden(const duration_table *table, const scenario_limits *limits) {
    hidden_group found = {0};
    for (guint c = 0; c < table->columns->len; c++) {
        const duration_column *column = table->columns->pdata[c];
        const component_limits *limit = limits_of_component(limits, column->component);
        for (guint s = 0; limit && s < table->splits->len && !found.split; s++)
            found = find_in(table->splits->pdata[s], column, limit);
    }
    return found.split && would_pass(table, limits) ? found : (hidden_group){0};
}

gboolean spans_check_groups(const duration_table *table, const scenario_limits *limits,
                            GError **error) {
    const hidden_group hidden = spans_find_hidden(table, limits);
    if (!hidden.split)
        return TRUE;

    const row_split *split = hidden.split;
    g_autofree char *name = split_group_name(split, hidden.value);
    g_autoptr(GString) choices = g_string_new("--by");
    shell_append(choices, split->heading);
    g_string_append(choices,
                    split->is_runs ? " to judge each run" : " to judge each group, --where");
    if (!split->is_runs) {
        g_autofree char *one =
            g_strconcat(split->heading, "=", split->values->pdata[hidden.value], NULL);
        shell_append(choices, one);
        g_string_append(choices, " to judge one");
    }
    return FAIL(error,
                "all the frames together would pass, but %s%s has %s over its limit of %g ms in "
                "%zu of %zu frames. "
                "Give %s, or --pool to accept the mixture",
                split->is_runs ? "the frames' numbers start again, and " : "", name,
                hidden.limits->id, hidden.limits->p99_max_ms, hidden.over, hidden.count,
                choices->str);
}
