#include "report/report.h"

/* GitHub refuses a step summary of over 1 MiB. */
enum { MOST_BYTES = 1000000, MOST_ATTEMPTS = 20 };

/* An underscore inside a word means nothing, and scenario names are full of them. */
static void text(GString *out, const char *raw) {
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    for (const char *c = valid; *c; c++) {
        gboolean inside_word =
            *c == '_' && c > valid && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        if (strchr("<>&@", *c))
            g_string_append_printf(out, *c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&#%d;", *c);
        else if (strchr("\\`*_[]|~#$!", *c) && !inside_word)
            g_string_append_printf(out, "\\%c", *c);
        else
            g_string_append_c(out, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
}

static void line(GString *out, const char *before, const char *raw) {
    g_string_append(out, before);
    text(out, raw);
    g_string_append(out, "\n\n");
}

static void table(GString *out, text_table *taken, guint most_rows) {
    g_autoptr(text_table) self = taken;
    const guint columns = table_columns(self);
    if (self->cells->len == 0 || columns == 0)
        return;
    for (guint c = 0; c < columns; c++)
        g_string_append_printf(out, "| %s %s", self->titles[c] + (self->titles[c][0] == '>'),
                               c + 1 == columns ? "|\n" : "");
    for (guint c = 0; c < columns; c++)
        g_string_append_printf(out, "|---%s%s", self->titles[c][0] == '>' ? ":" : "",
                               c + 1 == columns ? "|\n" : "");
    for (guint i = 0; i < self->cells->len && i / columns < most_rows; i++) {
        g_string_append(out, "| ");
        text(out, self->cells->pdata[i]);
        g_string_append(out, (i + 1) % columns ? " " : " |\n");
    }
    g_string_append_c(out, '\n');
}

static void scenario_section(GString *out, const standing *scenario) {
    const json_t *result = scenario->deciding->result;
    g_string_append_printf(out, "### %s: ", status_name(scenario->status));
    line(out, "", scenario->id);
    g_autofree char *why = g_strdup_printf("%s %s %s", json_text_at(result, "reason_code"),
                                           json_text_at(result, "run_meta.detail"),
                                           scenario->note ? scenario->note : "");
    line(out, "**Verdict:** ", g_strstrip(why));
    table(out, components_table(result), G_MAXUINT);
    table(out, facts_table(result), G_MAXUINT);
    table(out, windows_table(result), G_MAXUINT);
    if (scenario->status == STATUS_FAIL)
        table(out, slowest_table(result), G_MAXUINT);
    table(out, report_attempts(scenario), MOST_ATTEMPTS);
}

void report_markdown(GString *out, const GPtrArray *archives) {
    g_string_append_printf(out, "# boxgate: %s\n\n", status_name(report_status(archives)));
    for (guint i = 0; i < archives->len; i++) {
        const archive *results = archives->pdata[i];

        g_string_append_printf(out, "## %s: ", status_name(results->status));
        line(out, "", results->label);
        for (guint p = 0; p < results->problems->len; p++)
            line(out, "**Evidence:** ", results->problems->pdata[p]);
        /* Failures first, so that they survive any cut. */
        for (int wanted = STATUS_FAIL; wanted >= STATUS_PASS; wanted--)
            for (guint s = 0; s < results->standings->len; s++)
                if (((const standing *)results->standings->pdata[s])->status == (status)wanted)
                    scenario_section(out, results->standings->pdata[s]);
    }
    if (out->len <= MOST_BYTES)
        return;
    g_string_truncate(out, (gsize)(g_strrstr_len(out->str, MOST_BYTES, "\n") - out->str));
    g_string_append(out, "\n\nThe rest is left out for size; the HTML report has all of it.\n");
}
