#include "report/figures.h"

#include "report/markup.h"
#include "report/plot.h"
#include "samples/statistics.h"

#include <math.h>

enum { MOST_CURVES = 8 };

/* One group's spans, or all of them. */
typedef struct {
    const char *name;
    distribution ms;
} curve;

static void draw_curve(const plot *p, const curve *drawn, const char *style, double nines,
                       double limit) {
    enum { POINTS = 200 };
    double positions[POINTS + 1], values[POINTS + 1];
    for (int i = 0; i <= POINTS; i++) {
        positions[i] = (double)i / POINTS;
        values[i] = percentile(&drawn->ms, i == POINTS ? 1 : 1 - pow(10, -nines * positions[i]));
    }
    plot_line(p, style, positions, values, POINTS + 1);

    const double p99 = percentile(&drawn->ms, 0.99);
    g_autofree char *tooltip = g_strdup_printf("%s: p99 %.4f ms", drawn->name, p99);
    plot_dot(p, limit > 0 && p99 > limit ? "over" : style, 2 / nines, p99, tooltip);
}

/* Each "nine" gets the same width, which spreads out the tail. */
static void by_percentile(GString *out, const char *name, const curve *curves, guint count,
                          double limit) {
    double nines = 2, least = INFINITY, most = 0;
    for (const curve *next = curves; next < curves + count; next++) {
        nines = fmax(nines, log10((double)next->ms.count));
        least = fmin(least, percentile(&next->ms, 0));
        most = fmax(most, percentile(&next->ms, 1));
    }

    g_autofree char *title = g_strdup_printf("The %s span against percentile", name);
    plot p = plot_begin(out, title, least, most, limit);
    plot_tick(&p, log10(2) / nines, "p50");
    for (int n = 1; n < nines - 0.4; n++)
        plot_tick(&p, n / nines, "p%.*f", MAX(n - 2, 0), 100 - 100 * pow(10, -n));
    plot_tick(&p, 1, "max");

    for (guint i = count; i-- > 0;)
        draw_curve(&p, &curves[i], (char[]){'s', (char)('0' + i), '\0'}, nines, limit);
    plot_end(&p);
}

/* A column shows the range and the median of its frames, so no outlier is lost among a million. */
static void by_frame(GString *out, const char *name, const double *frames_ms,
                     const distribution *all, double limit) {
    g_autofree char *title = g_strdup_printf("The %s span frame by frame", name);
    plot p = plot_begin(out, title, percentile(all, 0), percentile(all, 1), limit);
    for (gsize quarter = 0; quarter <= 4; quarter++)
        plot_tick(&p, (double)quarter / 4, "%zu", all->count * quarter / 4);

    const gsize columns = MIN(all->count, PLOT_COLUMNS);
    double positions[PLOT_COLUMNS], medians[PLOT_COLUMNS], maxima[PLOT_COLUMNS];
    for (gsize c = 0; c < columns; c++) {
        gsize first = all->count * c / columns, count = all->count * (c + 1) / columns - first;
        g_auto(distribution) ms = distribution_of(frames_ms + first, count);
        positions[c] = ((double)c + 0.5) / (double)columns;
        medians[c] = percentile(&ms, 0.5);
        maxima[c] = percentile(&ms, 1);
        plot_range(&p, positions[c], percentile(&ms, 0), maxima[c]);
    }
    plot_line(&p, "s0 thin", positions, medians, columns);

    for (gsize c = 0; c < columns; c++) {
        g_autofree char *tooltip =
            g_strdup_printf("%.4f ms, near frame %zu", maxima[c], all->count * c / columns);
        if (limit > 0 && maxima[c] > limit)
            plot_dot(&p, "over", positions[c], maxima[c], tooltip);
    }
    plot_end(&p);
}

static void figure_durations(GString *out, const char *name, const double *ms, gsize count,
                             double limit_ms) {
    g_auto(distribution) sorted = distribution_of(ms, count);
    by_percentile(out, name, &(curve){name, sorted}, 1, limit_ms);
    by_frame(out, name, ms, &sorted, limit_ms);
}

static int by_falling_p99(gconstpointer a, gconstpointer b) {
    const double first = percentile(&((const curve *)a)->ms, 0.99);
    const double second = percentile(&((const curve *)b)->ms, 0.99);
    return (first < second) - (first > second);
}

static void curve_clear(gpointer self) {
    distribution_clear(&((curve *)self)->ms);
}

/* A curve for each group that the column has, the slowest first. */
static GArray *curves_of_groups(const duration_table *spans, const duration_column *column) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint group = 0; group < spans->groups->len; group++)
        g_ptr_array_add(parts, g_array_new(FALSE, FALSE, sizeof(double)));
    for (guint i = 0; i < column->groups->len; i++)
        g_array_append_val(parts->pdata[g_array_index(column->groups, guint32, i)],
                           g_array_index(column->ms, double, i));

    GArray *curves = g_array_new(FALSE, FALSE, sizeof(curve));
    g_array_set_clear_func(curves, curve_clear);
    for (guint group = 0; group < parts->len; group++) {
        const GArray *ms = parts->pdata[group];
        if (ms->len == 0)
            continue;
        curve added = {spans->groups->pdata[group], distribution_of((double *)ms->data, ms->len)};
        g_array_append_val(curves, added);
    }
    g_array_sort(curves, by_falling_p99);
    return curves;
}

static void groups_legend(GString *out, const GArray *curves) {
    g_string_append(out, "<p class=\"legend\">");
    for (guint i = 0; i < MIN(curves->len, MOST_CURVES); i++) {
        const curve *next = &g_array_index(curves, curve, i);
        g_autofree char *p99 = describe_duration(percentile(&next->ms, 0.99));
        markup(out, "<span><i class=\"s%u\"></i>%s: p99 %s</span>", i, next->name, p99);
    }
    if (curves->len > MOST_CURVES)
        markup(out, "<span>and %u faster groups</span>", curves->len - MOST_CURVES);
    g_string_append(out, "</p>\n");
}

/* Each group is held to the limit by itself, and a curve of all together could hide the slow one.
 */
void figure_column(GString *out, const duration_table *spans, const duration_column *column,
                   double limit_ms) {
    const char *name = component_title(column->component);
    const double *ms = (const double *)column->ms->data;
    g_autoptr(GArray) curves = curves_of_groups(spans, column);
    if (curves->len < 2) {
        figure_durations(out, name, ms, column->ms->len, limit_ms);
        return;
    }

    g_string_append(out, "<div>");
    by_percentile(out, name, (curve *)curves->data, MIN(curves->len, MOST_CURVES), limit_ms);
    groups_legend(out, curves);
    g_string_append(out, "</div>");

    g_auto(distribution) sorted = distribution_of(ms, column->ms->len);
    by_frame(out, name, ms, &sorted, limit_ms);
}

void figure_span(GString *out, const samples *rows, span_kind span, double limit_ms) {
    g_autofree double *ms = g_new(double, rows->count);
    for (gsize i = 0; i < rows->count; i++)
        ms[i] = sample_ms(&rows->rows[i], span);
    figure_durations(out, span_components[span].title, ms, rows->count, limit_ms);
}

void figure_soak(GString *out, const soak_facts *soak, double limit_ms) {
    const gsize count = soak->windows.count;
    const double seconds = fmax(soak->windows.items[count - 1].to_s, 1e-9);
    g_autofree double *positions = g_new(double, count);
    g_autofree double *p50 = g_new(double, count);
    g_autofree double *p99 = g_new(double, count);
    for (gsize i = 0; i < count; i++) {
        const soak_window *window = &soak->windows.items[i];
        positions[i] = (window->from_s + window->to_s) / 2 / seconds;
        p50[i] = window->p50_ms;
        p99[i] = window->p99_ms;
    }

    plot p = plot_begin(out, "The stage span over the soak: p50 below, p99 above",
                        percentile_of(p50, count, 0), percentile_of(p99, count, 1), limit_ms);
    for (int quarter = 0; quarter <= 4; quarter++)
        plot_tick(&p, quarter / 4.0, "%.3g s", seconds * quarter / 4);
    plot_line(&p, "s0", positions, p50, count);
    plot_line(&p, "s1", positions, p99, count);
    plot_end(&p);
}

static void phase_bar(GString *out, const char *label, const phased_frame *frame,
                      double longest_us) {
    markup(out, "<div class=\"bar\"><span>%s %" G_GINT64_FORMAT "</span><div>", label,
           frame->row->frame_id);
    for (int phase = 0; phase < PHASES; phase++) {
        const double us = (double)frame->phases_ns[phase] / 1e3;
        markup(out, "<i class=\"s%d\" style=\"width:%.3f%%\" title=\"%s: %.2f µs\"></i>", phase,
               100 * us / longest_us, phase_names[phase], us);
    }
    markup(out, "</div><span>%.1f µs</span></div>\n", sample_ms(frame->row, SPAN_STAGE) * 1e3);
}

void figure_phases(GString *out, const diagnosis *found) {
    const double longest_us = fmax(sample_ms(found->slowest[0]->row, SPAN_STAGE) * 1e3, 1e-3);
    phase_bar(out, "typical frame", found->typical, longest_us);
    for (int rank = 0; rank < DIAGNOSIS_SLOWEST && found->slowest[rank]; rank++)
        phase_bar(out, "slow frame", found->slowest[rank], longest_us);

    g_string_append(out, "<p class=\"legend\">");
    for (int phase = 0; phase < PHASES; phase++)
        markup(out, "<span><i class=\"s%d\"></i>%s</span>", phase, phase_names[phase]);
    g_string_append(out, "</p>\n");
}
