/* Each scenario's spans over time: a plot of p50 and one of p99, with a line for each machine. */
#include "report/figures.h"
#include "report/markup.h"
#include "report/plot.h"
#include "report/wording.h"

#include <math.h>

enum { COLOURS = 10, MOST_DOTS = 60, SECONDS_A_DAY = 86400 };

/* A limit further above the runs than this would flatten them, and is only named. */
#define FURTHEST_LIMIT 2.5
/* The share of the width that is left free at each end. */
#define EDGE 0.04

/* What the plots of one scenario share. */
typedef struct {
    GPtrArray *series;   /* one for each machine */
    GPtrArray *machines; /* the names of all scenarios' machines, whose places give the colours */
    /* The horizontal axis is the launching machine's time if every run recorded that, and otherwise
     * counts each machine's runs back from its latest. */
    gboolean is_timed;
    double first, last;
} trend;

static double launched(const history_run *run) {
    return seconds_of_timestamp(run->result->request->origin.timestamp);
}

static double place_of(const trend *self, const history_series *series, const history_run *run) {
    return self->is_timed ? launched(run)
                          : (double)(run - SERIES_RUN(series, series->runs->len - 1));
}

static double position_of(const trend *self, const history_series *series, const history_run *run) {
    if (self->last == self->first)
        return 0.5;
    double share = (place_of(self, series, run) - self->first) / (self->last - self->first);
    return EDGE + (1 - 2 * EDGE) * share;
}

static gboolean runs_are_timed(const history_series *series) {
    double previous = -INFINITY;
    for (guint i = 0; i < series->runs->len; i++) {
        double time = launched(SERIES_RUN(series, i));
        if (isnan(time) || time < previous)
            return FALSE;
        previous = time;
    }
    return TRUE;
}

static void choose_axis(trend *self) {
    self->is_timed = TRUE;
    for (guint i = 0; i < self->series->len; i++)
        self->is_timed &= runs_are_timed(self->series->pdata[i]);

    self->first = INFINITY;
    self->last = -INFINITY;
    for (guint i = 0; i < self->series->len; i++) {
        const history_series *series = self->series->pdata[i];
        const history_run *latest = SERIES_RUN(series, series->runs->len - 1);
        self->first = fmin(self->first, place_of(self, series, SERIES_RUN(series, 0)));
        self->last = fmax(self->last, place_of(self, series, latest));
    }
}

/* A tick reads best on a run, so it moves to one that is no further than `reach`. */
static double nearest_run(const trend *self, double place, double reach) {
    double nearest = place;
    for (guint i = 0; i < self->series->len; i++) {
        const history_series *series = self->series->pdata[i];
        for (guint r = 0; r < series->runs->len; r++) {
            double next = place_of(self, series, SERIES_RUN(series, r));
            if (fabs(next - place) <= reach) {
                nearest = next;
                reach = fabs(next - place);
            }
        }
    }
    return nearest;
}

static void draw_axis(const trend *self, const plot *canvas) {
    const double length = self->last - self->first;
    const int intervals = self->is_timed ? 3 : (int)fmin(length, 3);
    for (int i = 0; length > 0 && i <= intervals; i++) {
        double place = self->first + length * i / intervals;
        place = nearest_run(self, place, self->is_timed ? length / 20 : 0.5);
        double position = EDGE + (1 - 2 * EDGE) * (place - self->first) / length;

        if (self->is_timed) {
            g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((gint64)place);
            g_autofree char *label =
                g_date_time_format(time, length > 3 * SECONDS_A_DAY ? "%F" : "%m-%d %R");
            plot_tick(canvas, position, "%s", label);
        } else if (place == 0) {
            plot_tick(canvas, position, "latest");
        } else {
            plot_tick(canvas, position, "%.0f earlier", -place);
        }
    }
}

/* Returns the name's place in `names`. */
static guint add_once(GPtrArray *names, const char *name) {
    guint index;
    if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index))
        return index;
    g_ptr_array_add(names, (gpointer)name);
    return names->len - 1;
}

static guint colour_of(const trend *self, const history_series *series) {
    return add_once(self->machines, series->machine) % COLOURS;
}

static gboolean is_over(const history_run *run, const char *id, statistic_id which) {
    return which == STAT_P99 &&
           run_ms(run, id, which) > result_component(run->result, id)->p99_max_ms;
}

static void draw_dot(const plot *canvas, const char *style, double position, double ms,
                     const history_run *run) {
    g_autofree char *time = wording_time(run->result), *revision = wording_revision(run->result);
    g_autofree char *duration = describe_duration(ms);
    g_autofree char *tooltip =
        g_strdup_printf("%s%s\n%s %s\n%s", duration, run->result->disturbed ? ", disturbed" : "",
                        time, revision, run->folder->label);
    plot_dot(canvas, style, position, ms, tooltip);
}

static void draw_runs(const trend *self, const plot *canvas, const history_series *series,
                      const char *id, statistic_id which) {
    g_autofree char *style = g_strdup_printf("s%u", colour_of(self, series));
    g_autofree double *positions = g_new0(double, series->runs->len);
    g_autofree double *ms = g_new0(double, series->runs->len);
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    for (guint i = 0; i < series->runs->len; i++) {
        history_run *run = SERIES_RUN(series, i);
        positions[runs->len] = position_of(self, series, run);
        ms[runs->len] = run_ms(run, id, which);
        if (!isnan(ms[runs->len]))
            g_ptr_array_add(runs, run);
    }

    /* In a long history the dots would hide the line, so only the failures get one. */
    plot_line(canvas, style, positions, ms, runs->len);
    for (guint i = 0; i < runs->len; i++) {
        const history_run *run = runs->pdata[i];
        if (is_over(run, id, which))
            draw_dot(canvas, run->result->disturbed ? "disturbed" : "over", positions[i], ms[i],
                     run);
        else if (runs->len <= MOST_DOTS)
            draw_dot(canvas, style, positions[i], ms[i], run);
    }
}

static void draw_steps(const trend *self, plot *canvas, const history_series *series,
                       const char *id, statistic_id which) {
    g_autofree char *style = g_strdup_printf("s%u", colour_of(self, series));

    /* The latest get their labels first, in case there is no room for all. */
    for (guint i = series->steps->len; i-- > 0;) {
        const history_step *found = SERIES_STEP(series, i);
        if (found->statistic != which || !g_str_equal(found->component_id, id))
            continue;

        g_autofree char *revision = wording_revision(found->run->result);
        g_autofree char *label = g_strdup_printf("%+.0f%%%s %.16s", step_percent(&found->change),
                                                 found->change.confirmed ? "" : "?", revision);
        plot_mark(canvas, style, position_of(self, series, found->run), found->change.before,
                  found->change.after, label);
    }
}

/* The p99 limit of each machine's latest run if they agree, or else 0. */
static double common_limit(const trend *self, const char *id) {
    double common = 0;
    for (guint i = 0; i < self->series->len; i++) {
        const history_series *series = self->series->pdata[i];
        const component_statistics *latest =
            result_component(SERIES_RUN(series, series->runs->len - 1)->result, id);
        if (!latest || isnan(latest->p99_max_ms) || (i > 0 && latest->p99_max_ms != common))
            return 0;
        common = latest->p99_max_ms;
    }
    return common;
}

static void draw_plot(GString *out, const trend *self, const char *id, statistic_id which) {
    double least = NAN, most = NAN;
    for (guint i = 0; i < self->series->len; i++) {
        const history_series *series = self->series->pdata[i];
        for (guint r = 0; r < series->runs->len; r++) {
            least = fmin(least, run_ms(SERIES_RUN(series, r), id, which));
            most = fmax(most, run_ms(SERIES_RUN(series, r), id, which));
        }
    }
    if (isnan(least))
        return;

    double limit = which == STAT_P99 ? common_limit(self, id) : 0;
    g_autoptr(GString) title = g_string_new("");
    g_string_printf(title, "%s %s", component_title(id), statistic_name(which));
    if (limit > FURTHEST_LIMIT * most) {
        g_autofree char *shown = describe_limit_beside(limit, most);
        g_string_append_printf(title, ", far below its limit of %s", shown);
        limit = 0;
    }

    plot canvas = plot_begin(out, title->str, least, most, limit);
    draw_axis(self, &canvas);
    for (guint i = 0; i < self->series->len; i++)
        draw_runs(self, &canvas, self->series->pdata[i], id, which);
    for (guint i = 0; i < self->series->len; i++)
        draw_steps(self, &canvas, self->series->pdata[i], id, which);
    plot_end(&canvas);
}

static void draw_legend(GString *out, const trend *self) {
    gboolean failed = FALSE, disturbed = FALSE;
    g_string_append(out, "<p class=\"legend\">");
    for (guint i = 0; i < self->series->len; i++) {
        const history_series *series = self->series->pdata[i];
        markup(out, "<span><i class=\"s%u\"></i>%s</span>", colour_of(self, series),
               series->machine);
        for (guint r = 0; r < series->runs->len; r++) {
            failed |= SERIES_RUN(series, r)->result->status == STATUS_FAIL;
            disturbed |= SERIES_RUN(series, r)->result->disturbed;
        }
    }

    if (failed)
        g_string_append(out, "<span><i class=\"over\"></i>over its limit</span>");
    if (disturbed)
        g_string_append(out, "<span><i class=\"disturbed\"></i>over, on a busy machine</span>");
    g_string_append(out, "</p>\n");
}

static void draw_scenario(GString *out, const history *all, const char *scenario_id,
                          GPtrArray *machines) {
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    g_autoptr(GPtrArray) components = g_ptr_array_new();
    guint most_runs = 0;
    for (guint i = 0; i < all->series->len; i++) {
        history_series *series = all->series->pdata[i];
        if (!g_str_equal(series->scenario_id, scenario_id) || series->components->len == 0)
            continue;
        g_ptr_array_add(measured, series);
        most_runs = MAX(most_runs, series->runs->len);
        for (guint c = 0; c < series->components->len; c++)
            add_once(components, series->components->pdata[c]);
    }
    if (most_runs < 2)
        return;

    trend self = {.series = measured, .machines = machines};
    choose_axis(&self);
    markup(out, "<section><h2>%s over time</h2>", scenario_id);
    draw_legend(out, &self);
    g_string_append(out, "<div class=\"figures\">");
    for (guint c = 0; c < components->len; c++)
        for (int s = 0; s < TRACKED_STATISTICS; s++)
            draw_plot(out, &self, components->pdata[c], tracked_statistics[s]);
    g_string_append(out, "</div></section>\n");
}

void figure_trends(GString *out, const history *all) {
    g_autoptr(GPtrArray) scenarios = g_ptr_array_new();
    for (guint i = 0; i < all->series->len; i++)
        add_once(scenarios, ((const history_series *)all->series->pdata[i])->scenario_id);

    g_autoptr(GPtrArray) machines = g_ptr_array_new();
    for (guint i = 0; i < scenarios->len; i++)
        draw_scenario(out, all, scenarios->pdata[i], machines);
}
