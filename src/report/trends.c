/* Several results folders together: over time, and machine beside machine. */
#include "report/figures.h"
#include "report/markup.h"
#include "report/plot.h"

#include <math.h>

enum { COLOURS = 10 };

typedef struct {
    const json_t *result, *entry; /* the entry is of its component summary */
    const char *machine, *title;  /* interned */
    double time;
} point;

static int compare_points(gconstpointer a, gconstpointer b) {
    const point *first = a, *second = b;
    int order = first->title != second->title ? strcmp(first->title, second->title)
                                              : strcmp(first->machine, second->machine);
    return order ? order : (first->time > second->time) - (first->time < second->time);
}

static void add_points(GArray *points, const attempt *from) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time =
        g_date_time_new_from_iso8601(json_text_at(from->result, "timestamp"), utc);
    const char *host = json_text_at(from->result, "run_meta.machine.hostname");
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(from->result, "run_meta.component_summary"), i, entry) {
        g_autofree char *title =
            g_strdup_printf("%s: %s", json_text_at(from->result, "scenario_id"),
                            json_text_at(entry, "component_id"));
        point added = {
            from->result, entry,
            g_intern_string(*host ? host : json_text_at(from->result, "modalix_profile_id")),
            g_intern_string(title),
            time ? (double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6 : 0};
        if (time && json_number_at(entry, "p99_ms") > 0)
            g_array_append_val(points, added);
    }
}

/* Canonical attempts, and a deciding one that is not; by figure, then machine, then time. */
static GArray *points_of(const GPtrArray *archives) {
    GArray *points = g_array_new(FALSE, FALSE, sizeof(point));
    for (guint a = 0; a < archives->len; a++) {
        const GPtrArray *standings = ((const archive *)archives->pdata[a])->standings;
        for (guint s = 0; s < standings->len; s++) {
            const standing *scenario = standings->pdata[s];
            for (guint i = 0; i < scenario->attempts->len; i++)
                if (((const attempt *)scenario->attempts->pdata[i])->canonical ||
                    scenario->attempts->pdata[i] == scenario->deciding)
                    add_points(points, scenario->attempts->pdata[i]);
        }
    }
    g_array_sort(points, compare_points);
    return points;
}

static void draw_machine(const plot *p, const point *first, gsize count, double from, double length,
                         guint colour) {
    g_autofree double *positions = g_new(double, count), *ms = g_new(double, count);
    g_autofree char *style = g_strdup_printf("s%u", colour % COLOURS);
    for (gsize i = 0; i < count; i++) {
        positions[i] = 0.05 + 0.9 * (first[i].time - from) / length;
        ms[i] = json_number_at(first[i].entry, "p99_ms");
    }
    plot_line(p, style, positions, ms, count);
    for (gsize i = 0; i < count; i++) {
        g_autofree char *tooltip = g_strdup_printf(
            "%s, %s: %.4f ms", first->machine, json_text_at(first[i].result, "timestamp"), ms[i]);
        double limit = json_number_at(first[i].entry, "p99_max_ms");
        plot_dot(p, limit > 0 && ms[i] > limit ? "over" : style, positions[i], ms[i], tooltip);
    }
}

static void draw_figure(GString *out, const point *first, const point *end, GPtrArray *machines) {
    double least = INFINITY, most = 0, from = INFINITY;
    const point *latest = first;
    for (const point *at = first; at < end; at++) {
        least = fmin(least, json_number_at(at->entry, "p99_ms"));
        most = fmax(most, json_number_at(at->entry, "p99_ms"));
        from = fmin(from, at->time);
        latest = at->time > latest->time ? at : latest;
    }
    double length = fmax(latest->time - from, 1e-3);
    plot p =
        plot_begin(out, first->title, least, most, json_number_at(latest->entry, "p99_max_ms"));
    for (int third = 0; third <= 3; third++) {
        g_autoptr(GDateTime) time =
            g_date_time_new_from_unix_utc((gint64)(from + length * third / 3));
        g_autofree char *label = g_date_time_format(time, length > 3 * 86400 ? "%F" : "%m-%d %T");
        plot_tick(&p, 0.05 + 0.3 * third, "%s", label);
    }
    for (const point *next = first; first < end; first = next) {
        while (next < end && next->machine == first->machine)
            next++;
        guint colour = machines->len;
        if (!g_ptr_array_find(machines, first->machine, &colour))
            g_ptr_array_add(machines, (gpointer)first->machine);
        draw_machine(&p, first, (gsize)(next - first), from, length, colour);
    }
    plot_end(&p);
}

void figure_trends(GString *out, const GPtrArray *archives) {
    g_autoptr(GArray) points = points_of(archives);
    g_autoptr(GPtrArray) machines = g_ptr_array_new();
    g_string_append(out, "<div class=\"figures\">");
    for (guint first = 0, next = 0; first < points->len; first = next) {
        const point *all = (point *)points->data;
        while (next < points->len && all[next].title == all[first].title)
            next++;
        draw_figure(out, all + first, all + next, machines);
    }
    g_string_append(out, "</div><p class=\"legend\">");
    for (guint i = 0; i < machines->len; i++)
        markup(out, "<span><i class=\"s%u\"></i>%s</span>", i % COLOURS,
               (const char *)machines->pdata[i]);
    g_string_append(out, "<span><i class=\"over\"></i>over its limit</span></p>\n");
}

text_table *machines_table(const GPtrArray *archives) {
    static const char *const titles[] = {"latest of", "machine", "subject",          "verdict",
                                         ">p50 ms",   ">p99 ms", ">p99 since first", NULL};
    text_table *table = table_new(titles);
    g_autoptr(GArray) points = points_of(archives);
    for (guint i = 0, first = 0; i < points->len; i++) {
        const point *at = &g_array_index(points, point, i);
        if (i + 1 < points->len && at[1].title == at->title && at[1].machine == at->machine)
            continue;
        table_add(table, "%s", at->title);
        table_add(table, "%s (%s)", at->machine, json_text_at(at->result, "run_meta.machine.cpu"));
        table_add(table, "%s", json_text_at(at->result, "run_meta.subject"));
        table_add(table, "%s", json_text_at(at->result, "status"));
        table_add(table, "%.4f", json_number_at(at->entry, "p50_ms"));
        table_add(table, "%.4f", json_number_at(at->entry, "p99_ms"));
        table_add(table, "%+.0f%%",
                  100 * (json_number_at(at->entry, "p99_ms") /
                             json_number_at(g_array_index(points, point, first).entry, "p99_ms") -
                         1));
        first = i + 1;
    }
    return table;
}
