#include "report/rises.h"
#include "report/wording.h"

/* GitHub refuses a step summary of over 1 MiB. */
enum { MOST_BYTES = 1000000, MOST_ROWS = 20 };

/* An underscore inside a word means nothing, and scenario names are full of them. */
static void text(GString *out, const char *raw) {
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gboolean inside_word =
            *c == '_' && c > valid && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (*c == '<')
            g_string_append(out, "&lt;");
        else if (*c == '>')
            g_string_append(out, "&gt;");
        else if (*c == '&' || *c == '@')
            g_string_append_printf(out, "&#%d;", *c);
        else if (strchr("\\`*_[]|~#$!", *c) && !inside_word)
            g_string_append_printf(out, "\\%c", *c);
        else if (g_unichar_iscntrl(g_utf8_get_char(c)))
            g_string_append_c(out, ' ');
        else
            g_string_append_len(out, c, g_utf8_next_char(c) - c);
    }
}

static void line(GString *out, const char *before, const char *raw) {
    g_string_append(out, before);
    text(out, raw);
    g_string_append(out, "\n\n");
}

static void sentences(GString *out, const char *before, GPtrArray *taken) {
    g_autoptr(GPtrArray) self = taken;
    for (guint i = 0; i < self->len; i++) {
        g_string_append(out, before);
        text(out, self->pdata[i]);
        g_string_append(out, i + 1 < self->len ? "\n" : "\n\n");
    }
}

static void table_head(GString *out, const text_table *self) {
    for (guint c = 0; c < table_columns(self); c++)
        g_string_append_printf(out, "| %s ", table_title(self, c));
    g_string_append(out, "|\n");
    for (guint c = 0; c < table_columns(self); c++)
        g_string_append(out, table_is_numeric(self, c) ? "|---:" : "|---");
    g_string_append(out, "|\n");
}

static void table_row(GString *out, const text_table *self, guint row) {
    for (guint i = row * table_columns(self); i < (row + 1) * table_columns(self); i++) {
        const char *link = self->links->pdata[i];
        g_string_append(out, link ? "| [" : "| ");
        text(out, self->cells->pdata[i]);
        if (link)
            g_string_append_printf(out, "](%s)", link);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, "|\n");
}

static void table(GString *out, const char *heading, text_table *taken, guint most_rows) {
    g_autoptr(text_table) self = taken;
    const guint rows = table_rows(self);
    if (rows == 0)
        return;

    if (heading)
        line(out, "## ", heading);
    table_head(out, self);
    for (guint row = 0; row < MIN(rows, most_rows); row++)
        table_row(out, self, row);
    g_string_append_c(out, '\n');
    for (guint i = 0; i < self->notes->len; i++)
        line(out, "", self->notes->pdata[i]);
    if (rows > most_rows)
        g_string_append_printf(out, "The HTML report has %u more.\n\n", rows - most_rows);
}

static void series_verdict(GString *out, const history_series *series) {
    const standing *scenario = series->deciding->standing;
    g_autofree char *name = wording_series(series), *why = wording_why(scenario);
    g_autofree char *next_step = wording_next_step(series);

    g_string_append_printf(out, "### %s: ", status_name(scenario->status));
    line(out, "", name);
    line(out, "**Verdict:** ", why);
    if (!*next_step)
        return;

    g_auto(GStrv) parts = wording_split_commands(next_step);
    g_string_append(out, "**Next:** ");
    for (guint i = 0; parts[i]; i++) {
        if (i % 2)
            g_string_append_printf(out, "`%s`", parts[i]);
        else
            text(out, parts[i]);
    }
    g_string_append(out, "\n\n");
}

static void series_details(GString *out, const standing *scenario) {
    const attempt_result *result = scenario->deciding->record;
    table(out, NULL, facts_table(result), G_MAXUINT);
    table(out, NULL, windows_table(result), G_MAXUINT);
    if (scenario->status == STATUS_FAIL)
        table(out, NULL, slowest_table(result), G_MAXUINT);
    table(out, NULL, report_attempts(scenario), MOST_ROWS);
}

static void trends(GString *out, const history *all) {
    text_table *steps = steps_table(all);
    if (table_rows(steps) == 0)
        g_string_append(out, "## Steps\n\nNo step was found in any p50 or p99.\n\n");
    table(out, "Steps", steps, MOST_ROWS);
    table(out, "Changes of limits and work", changes_table(all), MOST_ROWS);
}

void report_markdown(GString *out, const history *all) {
    const gboolean several = all->folders->len > 1;
    g_autofree char *tally = wording_tally(all);
    g_string_append_printf(out, "# boxgate: %s\n\n%s.\n\n", status_name(all->status), tally);
    g_autofree char *rise = wording_lasting_rise(all);
    if (rise)
        line(out, "> ", rise);
    sentences(out, "- **Evidence:** ", wording_problems(all));
    sentences(out, "- ", wording_remarks(all));
    if (several)
        table(out, "Latest standing", standings_table(all), G_MAXUINT);
    if (history_has_trends(all))
        trends(out, all);

    /* The worst come first, so they survive any cut. Of a history, only they are spelled out. */
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        const standing *scenario = series->deciding ? series->deciding->standing : NULL;
        if (!scenario || (several && scenario->status == STATUS_PASS && !scenario->note))
            continue;

        series_verdict(out, series);
        table(out, NULL, wide_components_table(scenario->deciding->record), G_MAXUINT);
        if (!several)
            series_details(out, scenario);
    }

    if (out->len <= MOST_BYTES)
        return;
    g_string_truncate(out, (gsize)(g_strrstr_len(out->str, MOST_BYTES, "\n") - out->str));
    g_string_append(out, "\n\nThe rest is left out for size; the HTML report has all of it.\n");
}

void report_run_as_markdown(GString *out, const GPtrArray *results) {
    static const char *const titles[] = {"Scenario", "Status", "Failure Class", "Reason Code",
                                         NULL};
    text_table *rows = table_new(titles);
    for (guint i = 0; i < results->len; i++) {
        const attempt_result *result = results->pdata[i];
        table_add(rows, "%s", result->request->scenario_id);
        table_add(rows, "%s", status_name(result->status));
        table_add(rows, "%s", result->reason ? reason_class(result->reason) : "-");
        table_add(rows, "%s", result->reason ? reason_code(result->reason) : "-");
    }
    table(out, "Performance matrix", rows, G_MAXUINT);
}
