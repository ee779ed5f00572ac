/* One file that needs no script and no network. */
#include "analysis/diagnosis.h"
#include "report/figures.h"
#include "report/markup.h"
#include "samples/statistics.h"

static const char style[] = {
#include "report.css.inc"
};

static void table(GString *out, const char *heading, text_table *taken) {
    g_autoptr(text_table) self = taken;
    const guint columns = table_columns(self);
    if (self->cells->len == 0 || columns == 0)
        return;
    if (heading)
        markup(out, "<h3>%s</h3>", heading);
    markup(out, "<div class=\"scroll\"><table class=\"%s\"><tr>", *self->titles[0] ? "" : "facts");
    for (guint c = 0; c < columns && *self->titles[0]; c++)
        markup(out, "<th class=\"%s\">%s</th>", self->titles[c][0] == '>' ? "number" : "",
               self->titles[c] + (self->titles[c][0] == '>'));
    for (guint i = 0; i < self->cells->len; i++) {
        const char *cell = self->cells->pdata[i];
        g_string_append(out, i % columns ? "" : "</tr>\n<tr>");
        if (g_str_equal(self->titles[i % columns], "verdict"))
            markup(out, "<td><b class=\"%s\">%s</b></td>", cell, cell);
        else
            markup(out, "<td class=\"%s\">%s</td>",
                   self->titles[i % columns][0] == '>' ? "number" : "", cell);
    }
    g_string_append(out, "</tr></table></div>\n");
}

static double limit_of(const attempt *from, span_kind span) {
    const json_t *limits = json_object_get(json_at(from->baseline, "component_latency_thresholds"),
                                           span_components[span].id);
    return json_number_at(limits, json_at(limits, "p99_max_ms") ? "p99_max_ms" : "max_max_ms");
}

static void figures(GString *out, const attempt *from) {
    g_autoptr(samples) rows = attempt_samples(from);
    const json_t *windows = json_at(from->result, "run_meta.soak.windows");
    if (!rows)
        return;
    g_string_append(out, "<div class=\"figures\">");
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        figure_span(out, rows, span, limit_of(from, span));
    if (json_array_size(windows) > 0)
        figure_soak(out, windows, limit_of(from, SPAN_STAGE));
    g_string_append(out, "</div>\n");
}

static void latest_diagnosis(GString *out, const standing *scenario) {
    for (guint i = scenario->attempts->len; i-- > 0;) {
        const attempt *next = scenario->attempts->pdata[i];
        g_autoptr(json_t) diagnosis =
            next->finished && !next->damaged && diagnosis_exists(next->folder)
                ? diagnosis_of(next->folder, next->result, NULL)
                : NULL;
        if (!diagnosis)
            continue;
        markup(out,
               "<h3>Where the time went</h3><p><b>%s</b> %s <span class=\"folder\">%s</span></p>",
               json_text_at(diagnosis, "explanation"), json_text_at(diagnosis, "next_step"),
               json_text_at(next->entry, "attempt"));
        figure_phases(out, diagnosis);
        table(out, NULL, phases_table(diagnosis));
        return;
    }
}

static void scenario_section(GString *out, const archive *results, const standing *scenario,
                             guint number, gboolean open) {
    const json_t *result = scenario->deciding->result;
    const char *word = status_name(scenario->status);

    markup(out,
           "<section id=\"scenario-%u\"><details%s><summary><h2><b class=\"%s\">%s</b> %s<span "
           "class=\"folder\">%s</span></h2></summary>\n",
           number, open ? " open" : "", word, word, scenario->id, results->label);
    table(out, NULL, components_table(result));
    figures(out, scenario->deciding);
    table(out, "Over time", windows_table(result));
    table(out, "Slowest frames", slowest_table(result));
    latest_diagnosis(out, scenario);
    table(out, "What was measured", facts_table(result));
    table(out, "Attempts", report_attempts(scenario));
    g_string_append(out, "</details></section>\n");
}

static void verdict_line(GString *out, const standing *scenario, guint number, const char *folder) {
    const json_t *result = scenario->deciding->result;
    const char *word = status_name(scenario->status), *code = json_text_at(result, "reason_code");
    markup(out, "<p><b class=\"%s\">%s</b> <a href=\"#scenario-%u\">%s</a>%s%s: %s%s%s %s</p>\n",
           word, word, number, scenario->id, *folder ? " in " : "", folder, code, *code ? ". " : "",
           scenario->status == scenario->deciding->status ? json_text_at(result, "run_meta.detail")
                                                          : "",
           scenario->note ? scenario->note : "");
}

/* With several folders, only what needs attention is spelled out at the top. */
static void add_archive(GString *top, GString *sections, const archive *results, gboolean alone,
                        guint *count, guint *passed) {
    const char *folder = alone ? "" : results->label;
    for (guint p = 0; p < results->problems->len; p++)
        markup(top, "<p><b class=\"FAIL\">Evidence</b> %s %s</p>\n", folder,
               (const char *)results->problems->pdata[p]);
    if (results->foreign)
        markup(top,
               "<p>%s These results have no boxgate evidence: they are shown as reported, and not "
               "recomputed.</p>\n",
               folder);
    for (guint s = 0; s < results->standings->len; s++) {
        const standing *scenario = results->standings->pdata[s];
        *passed += scenario->status == STATUS_PASS;
        ++*count;
        if (alone || scenario->status != STATUS_PASS || scenario->note)
            verdict_line(top, scenario, *count, folder);
        scenario_section(sections, results, scenario, *count,
                         alone || scenario->status == STATUS_FAIL);
    }
}

void report_html(GString *out, const GPtrArray *archives) {
    g_autoptr(GString) top = g_string_new(""), sections = g_string_new("");
    guint count = 0, passed = 0;
    for (guint i = 0; i < archives->len; i++)
        add_archive(top, sections, archives->pdata[i], archives->len == 1, &count, &passed);
    const char *word = status_name(report_status(archives));
    g_string_append_printf(out,
                           "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                           "<meta name=\"viewport\" content=\"width=device-width, "
                           "initial-scale=1\"><title>%s: boxgate</title>\n"
                           "<style>\n%s</style></head><body><main>\n<header "
                           "class=\"%s\"><h1>%s<small>%u of %u passed</small></h1>\n%s</header>\n",
                           word, style, word, word, passed, count, top->str);
    if (archives->len > 1) {
        g_string_append(out, "<section><h2>p99 over time</h2>\n");
        figure_trends(out, archives);
        table(out, "Machines side by side", machines_table(archives));
        g_string_append(out, "</section>\n");
    }
    g_string_append(out, sections->str);
    g_string_append(
        out, "<footer>boxgate " BOXGATE_VERSION ". Percentiles by " PERCENTILE_METHOD
             "; a confident pass or fail "
             "holds at 99%. Latency axes are logarithmic.</footer>\n</main></body></html>\n");
    markup_finish(out);
}
