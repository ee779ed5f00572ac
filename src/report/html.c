/* One file that needs no script and no network. */
#include "report/diagnosis.h"
#include "report/figures.h"
#include "report/markup.h"
#include "report/rises.h"
#include "report/wording.h"
#include "samples/statistics.h"

static const char style[] = {
#include "report.css.inc"
};

/* Sentences, with their `commands` as code. */
static void prose(GString *out, const char *sentences) {
    g_auto(GStrv) parts = wording_split_commands(sentences);
    for (guint i = 0; parts[i]; i++)
        markup(out, i % 2 ? "<code>%s</code>" : "%s", parts[i]);
}

/* `opening` is markup of our own, which starts a <p>. */
static void paragraph(GString *out, const char *opening, const char *sentences) {
    g_string_append(out, opening);
    prose(out, sentences);
    g_string_append(out, "</p>\n");
}

static void table_cell(GString *out, const text_table *self, guint index) {
    static const char *const colours[] = {
        [TONE_GOOD] = "PASS", [TONE_DOUBTFUL] = "SKIP", [TONE_BAD] = "FAIL"};
    const char *cell = self->cells->pdata[index], *link = self->links->pdata[index];
    const cell_tone tone = g_array_index(self->tones, cell_tone, index);

    const guint column = index % table_columns(self);
    markup(out, "<td class=\"%s\" data-title=\"%s\">",
           table_is_numeric(self, column) ? "number" : "", table_title(self, column));
    if (link)
        markup(out, "<a href=\"%s\">%s</a>", link, cell);
    else if (tone != TONE_PLAIN)
        markup(out, "<b class=\"%s\">%s</b>", colours[tone], cell);
    else
        markup(out, "%s", cell);
    g_string_append(out, "</td>");
}

/* `kind` is its class in report.css. On a phone, "cards" makes a card of each row, in which each
 * cell shows its title; "matrix" scrolls, and is for figures that begin in the first columns. */
static void table(GString *out, const char *kind, const char *heading, text_table *taken) {
    g_autoptr(text_table) self = taken;
    const guint columns = table_columns(self);
    if (table_rows(self) == 0)
        return;

    if (heading)
        markup(out, "<h3>%s</h3>", heading);
    markup(out, "<div class=\"scroll\"><table class=\"%s\"><tr>", kind);
    for (guint c = 0; c < columns && *self->titles[0]; c++)
        markup(out, "<th class=\"%s\">%s</th>", table_is_numeric(self, c) ? "number" : "",
               table_title(self, c));

    for (guint row = 0; row < table_rows(self); row++) {
        g_string_append(out, "</tr>\n<tr>");
        for (guint c = 0; c < columns; c++)
            table_cell(out, self, row * columns + c);
    }
    g_string_append(out, "</tr></table></div>\n");
    for (guint i = 0; i < self->notes->len; i++)
        paragraph(out, "<p class=\"legend\">", self->notes->pdata[i]);
}

/* 0 if it has none. */
static double plotted_limit(const component_statistics *component) {
    return component && component_limit_ms(component) > 0 ? component_limit_ms(component) : 0;
}

static double limit_of(const attempt_result *result, span_kind span) {
    return plotted_limit(result_component(result, span_components[span].id));
}

/* A trace may hold every plugin of a pipeline, so only the usual spans and those with limits are
 * plotted. */
static void figures_of_recording(GString *out, const attempt *from) {
    g_autoptr(duration_table) spans = attempt_durations(from);
    if (!spans)
        return;

    g_string_append(out, "<div class=\"figures\">");
    for (guint i = 0; i < from->record->components.count; i++) {
        const component_statistics *component = &from->record->components.items[i];
        const duration_column *column = durations_of(spans, component->id);
        const double limit_ms = plotted_limit(component);
        if (column && (limit_ms > 0 || span_of_component(component->id) >= 0))
            figure_column(out, spans, column, limit_ms);
    }
    g_string_append(out, "</div>\n");
}

static void figures(GString *out, const attempt *from) {
    const attempt_result *result = from->record;
    g_autoptr(samples) rows = attempt_samples(from);
    if (!rows) {
        figures_of_recording(out, from);
        return;
    }

    g_string_append(out, "<div class=\"figures\">");
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (result->components.count == 0 || result_component(result, span_components[span].id))
            figure_span(out, rows, span, limit_of(result, span));
    if (result->soak.windows.count > 0)
        figure_soak(out, &result->soak, limit_of(result, SPAN_STAGE));
    g_string_append(out, "</div>\n");
}

static void latest_diagnosis(GString *out, const standing *scenario) {
    for (guint i = scenario->attempts->len; i-- > 0;) {
        const attempt *next = scenario->attempts->pdata[i];
        if (!next->finished || next->damaged || !diagnosis_exists(next->folder, next->record))
            continue;
        g_autoptr(diagnosis) found = diagnosis_of(next->folder, next->record, NULL);
        if (!found)
            continue;

        g_autofree char *next_step = diagnosis_next_step(found);
        markup(out, "<h3>Where the time went</h3><p>%s <span class=\"folder\">%s</span></p>",
               found->explanation, next->record->request->attempt);
        paragraph(out, "<p><b>Next:</b> ", next_step);
        table(out, "narrow", NULL, parts_table(found));
        table(out, "narrow", NULL, stacks_table(found));
        figure_phases(out, found);
        table(out, "matrix", NULL, phases_table(found));
        return;
    }
}

/* A square for each of the latest folders. */
static void verdict_strip(GString *out, const history_series *series) {
    enum { MOST_SQUARES = 26 };
    const guint count = series->entries->len;
    g_string_append(out, "<span class=\"strip\">");
    for (guint i = count - MIN(count, MOST_SQUARES); i < count; i++) {
        const history_entry *entry = SERIES_ENTRY(series, i);
        const char *word = status_name(entry->standing->status);
        markup(out, "<i class=\"%s\" title=\"%s in %s\"></i>", word, word, entry->folder->label);
    }
    g_string_append(out, "</span>");
}

static void series_section(GString *out, const history *all, guint index) {
    const history_series *series = all->series->pdata[index];
    const standing *scenario = series->deciding->standing;
    const attempt_result *result = scenario->deciding->record;
    const char *word = status_name(scenario->status);
    const gboolean open = all->folders->len == 1 || scenario->status == STATUS_FAIL;

    g_autofree char *name = wording_series(series);
    markup(out,
           "<section id=\"scenario-%u\"><details%s><summary><h2><b class=\"%s\">%s</b> %s<span "
           "class=\"folder\">%s</span></h2>",
           index + 1, open ? " open" : "", word, word, name, series->deciding->folder->label);
    if (series->entries->len > 1)
        verdict_strip(out, series);
    g_string_append(out, "</summary>\n");

    table(out, "cards spans", NULL, wide_components_table(result));
    figures(out, scenario->deciding);
    table(out, "matrix", "Over time", windows_table(result));
    table(out, "matrix", "Slowest frames", slowest_table(result));
    latest_diagnosis(out, scenario);
    table(out, "facts", "What was measured", facts_table(result));
    table(out, "cards", "Attempts", report_attempts(scenario));
    if (series->entries->len > 1)
        table(out, "cards", "Every folder", entries_table(series));
    g_string_append(out, "</details></section>\n");
}

static void verdict_line(GString *out, const history *all, guint index) {
    const history_series *series = all->series->pdata[index];
    const standing *scenario = series->deciding->standing;
    const char *word = status_name(scenario->status);
    g_autofree char *name = wording_series(series), *why = wording_why(scenario);
    g_autofree char *next_step = wording_next_step(series);

    markup(out, "<p><b class=\"%s\">%s</b> <a href=\"#scenario-%u\">%s</a>: ", word, word,
           index + 1, name);
    paragraph(out, "", why);
    if (*next_step)
        paragraph(out, "<p class=\"next\"><b>Next:</b> ", next_step);
}

static void header(GString *out, const history *all) {
    const char *word = status_name(all->status);
    g_autofree char *tally = wording_tally(all);
    g_autofree char *rise = wording_lasting_rise(all);
    markup(out, "<header class=\"%s\"><h1>%s<small>%s</small>", word, word, tally);
    if (rise)
        markup(out, "<small class=\"rise\">%s</small>", rise);
    g_string_append(out, "</h1>\n");

    g_autoptr(GPtrArray) problems = wording_problems(all);
    for (guint i = 0; i < problems->len; i++)
        paragraph(out, "<p><b class=\"FAIL\">Evidence</b> ", problems->pdata[i]);

    /* Of a history, only what needs attention is spelled out. */
    const gboolean several = all->folders->len > 1;
    if (several)
        table(out, "cards", NULL, standings_table(all));
    for (guint i = 0; i < all->series->len; i++) {
        const history_entry *deciding = ((const history_series *)all->series->pdata[i])->deciding;
        if (deciding &&
            (!several || deciding->standing->status != STATUS_PASS || deciding->standing->note))
            verdict_line(out, all, i);
    }

    g_autoptr(GPtrArray) remarks = wording_remarks(all);
    for (guint i = 0; i < remarks->len; i++)
        paragraph(out, "<p class=\"remark\">", remarks->pdata[i]);
    g_string_append(out, "</header>\n");
}

static void trends(GString *out, const history *all) {
    text_table *steps = steps_table(all);
    g_string_append(out, "<section><h2>Steps</h2>\n");
    if (table_rows(steps) == 0)
        g_string_append(out, "<p>No step was found in any p50 or p99.</p>\n");
    table(out, "cards", NULL, steps);
    table(out, "cards", "Changes of limits and work", changes_table(all));
    g_string_append(out, "</section>\n");

    figure_trends(out, all);
}

void report_html(GString *out, const history *all) {
    g_string_append_printf(out,
                           "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                           "<meta name=\"viewport\" content=\"width=device-width, "
                           "initial-scale=1\"><title>%s: boxgate</title>\n"
                           "<style>\n%s</style></head><body><main>\n",
                           status_name(all->status), style);

    header(out, all);
    if (history_has_trends(all))
        trends(out, all);
    for (guint i = 0; i < all->series->len; i++)
        if (((const history_series *)all->series->pdata[i])->deciding)
            series_section(out, all, i);

    g_string_append(out, "<footer>boxgate " BOXGATE_VERSION ". Percentiles by " PERCENTILE_METHOD
                         "; a confident pass or fail holds at 99%. Latency axes are "
                         "logarithmic.</footer>\n</main></body></html>\n");
    markup_finish(out);
}
