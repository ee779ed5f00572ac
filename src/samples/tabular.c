#include "samples/tabular.h"

#include "base/error.h"
#include "samples/headings.h"
#include "samples/survey.h"

#include <math.h>

/* Each takes memory for every row. */
enum { MOST_SPLITS = 32 };

/* Text names groups if it has few values, or enough rows for a p99 of each. Other text is free, as
 * the names of images are. */
enum { FEW_VALUES = 32, ROWS_OF_A_GROUP = 100 };

/* A clock falls only where a run was appended. */
enum { RISES_OF_A_CLOCK = 200, FEWEST_RISES = 10 };

/* Numbers under such a heading are names, as text is under any. */
#define HEADING_OF_NAMES                                                                           \
    "^(cam|camera|stream|source|model|device|run|session)[-_ ]?(id|index|idx)?$"

#define HEADING_OF_A_RATE "(/|[-_ ]per[-_ ])s(ec)?[])]?$"

/* A column of durations, while it is read. */
typedef struct {
    guint index;
    double unit_ns;
    int finest;
    duration_column *column;
} span_source;

/* A column that may name groups. */
typedef struct {
    guint index, most_values;
    row_split *split; /* NULL once it has had more than those */
} split_source;

typedef struct {
    const span_choice *choice;
    duration_table *table;
    GStrv titles;
    table_survey survey;
    GArray *spans, *splits;
    int by, where; /* the columns that the choice names, or -1 */
    char mark;
    GString *text; /* of the cell in hand */
} parser;

static void parser_clear(parser *self) {
    survey_clear(&self->survey);
    g_strfreev(self->titles);
    g_array_unref(self->spans);
    g_array_unref(self->splits);
    g_string_free(self->text, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parser, parser_clear)

static gboolean find_column(const parser *self, const char *title, int *index, GError **error) {
    *index = -1;
    for (int i = 0; title && self->titles[i] && *index < 0; i++)
        if (same_heading(self->titles[i], title))
            *index = i;
    if (!title || *index >= 0)
        return TRUE;

    g_autofree char *all = g_strjoinv(", ", self->titles);
    return FAIL(error, "it has no column \"%s\"; its columns are %.300s", title, all);
}

static gboolean add_span(parser *self, guint index, const char *component, double unit_ns,
                         GError **error) {
    if (durations_of(self->table, component))
        return FAIL(error, "two columns hold %s; remove or rename one", component);

    const span_source source = {index, unit_ns, 0, durations_add(self->table, component)};
    g_array_append_val(self->spans, source);
    self->survey.columns[index].is_span = TRUE;
    return TRUE;
}

static gboolean add_chosen_spans(parser *self, GError **error) {
    for (guint i = 0; self->titles[i]; i++) {
        g_auto(span_heading) found = heading_of(self->titles[i], self->choice);
        if (found.component && found.unit_ns > 0 &&
            !add_span(self, i, found.component, found.unit_ns, error))
            return FALSE;
    }

    /* A column called "backend" may hold a processor's name, if another has the durations. */
    for (guint i = 0; self->titles[i] && self->choice->spans; i++) {
        g_auto(span_heading) found = heading_of(self->titles[i], self->choice);
        if (found.component && !durations_of(self->table, found.component) &&
            g_strv_contains(self->choice->spans, found.component))
            return FAIL(error, "the column \"%s\" has no unit; call it %s_ms, _us, _ns or _s",
                        found.name, found.name);
    }
    return TRUE;
}

/* A column with a unit of time is a span's, unless it is a rate, or keeps rising as a clock does.
 */
static gboolean add_other_spans(parser *self, GError **error) {
    for (guint i = 0; self->titles[i]; i++) {
        const column_survey *seen = &self->survey.columns[i];
        g_auto(span_heading) found = heading_of(self->titles[i], self->choice);
        const gboolean is_clock = seen->rises > MAX(RISES_OF_A_CLOCK * seen->falls, FEWEST_RISES);
        const gboolean is_other =
            !seen->is_span && found.unit_ns > 0 && !is_clock &&
            !g_regex_match_simple(HEADING_OF_A_RATE, seen->title, G_REGEX_CASELESS, 0);
        if (is_other && !self->choice->spans &&
            !add_span(self, i, found.name, found.unit_ns, error))
            return FALSE;

        if (seen->is_span || is_other)
            g_ptr_array_add(self->table->found, g_strdup(found.name));
        if (!seen->is_span && *seen->title && (int)i != self->by && (int)i != self->where)
            g_ptr_array_add(self->table->ignored, g_strdup(seen->title));
    }
    return TRUE;
}

static gboolean has_runs(const parser *self, guint index) {
    return self->survey.counter == &self->survey.columns[index] && self->survey.counter->restarts;
}

static gboolean is_headed_as_names(const parser *self, guint index) {
    return g_regex_match_simple(HEADING_OF_NAMES, self->titles[index], G_REGEX_CASELESS, 0);
}

static gboolean may_name_groups(const parser *self, guint index) {
    const column_survey *seen = &self->survey.columns[index];
    if (self->table->samples)
        return g_str_equal(seen->title, "stream");
    return !seen->is_span &&
           ((seen->words > 0 && seen != self->survey.counter) || is_headed_as_names(self, index));
}

static void add_splits(parser *self) {
    for (guint i = 0; self->titles[i]; i++) {
        const gboolean names_groups = may_name_groups(self, i), is_asked = (int)i == self->by;
        if (!is_asked && (self->splits->len >= MOST_SPLITS || !(names_groups || has_runs(self, i))))
            continue;

        split_source source = {i, MOST_GROUPS, split_new(self->titles[i])};
        source.split->is_runs = has_runs(self, i) && !names_groups;
        if (!is_asked && !source.split->is_runs && !is_headed_as_names(self, i))
            source.most_values =
                CLAMP(self->survey.frames / ROWS_OF_A_GROUP, FEW_VALUES, MOST_GROUPS);
        g_ptr_array_add(self->table->splits, source.split);
        g_array_append_val(self->splits, source);
    }
}

static void add_to_run(const parser *self, row_split *runs, guint row, gsize line) {
    const GArray *restarts = self->survey.counter->restarts;
    const guint begun = runs->values->len;
    if (begun == 0 || (begun <= restarts->len && g_array_index(restarts, guint, begun - 1) == row))
        g_ptr_array_add(runs->values, g_strdup_printf("%zu", line));

    const guint32 run = runs->values->len - 1;
    g_array_append_val(runs->of_row, run);
}

static gboolean read_groups(parser *self, const sheet_row *cells, guint row, GError **error) {
    for (guint i = 0; i < self->splits->len; i++) {
        split_source *source = &g_array_index(self->splits, split_source, i);
        if (!source->split)
            continue;

        if (source->split->is_runs)
            add_to_run(self, source->split, row, cells->line);
        else
            split_add(source->split, sheet_copy(sheet_at(cells, source->index), self->text));
        if (source->split->values->len <= source->most_values)
            continue;

        if ((int)source->index == self->by)
            return FAIL(error, "%s makes more than the limit of %d groups", self->choice->by,
                        MOST_GROUPS);
        g_ptr_array_remove(self->table->splits, g_steal_pointer(&source->split));
    }
    return TRUE;
}

static void append_span(duration_column *column, double ms, guint32 row) {
    g_array_append_val(column->ms, ms);
    g_array_append_val(column->rows, row);
}

static gboolean read_duration(const parser *self, span_source *source, const sheet_row *cells,
                              guint row, GError **error) {
    const sheet_cell cell = sheet_at(cells, source->index);
    const char *title = self->titles[source->index];
    duration_column *column = source->column;
    if (cell.length == 0) {
        column->gap_line = column->gap_line ? column->gap_line : cells->line;
        return TRUE;
    }
    if (column->gap_line)
        return FAIL(error,
                    "line %zu: %s is empty, so frames are missing, and they may be the slowest",
                    column->gap_line, title);

    sheet_figure number;
    if (!sheet_number(cell, self->mark, &number))
        return FAIL(error, "line %zu: %s is \"%.*s\", which is not a number with a decimal %s",
                    cells->line, title, SHEET_SHOWN(cell), self->mark == '.' ? "point" : "comma");
    const double ns = number.value * source->unit_ns;
    if (ns < 0 || ns > LONGEST_SPAN_NS)
        return FAIL(error, "line %zu: %s is %.*s, and a duration cannot be %s", cells->line, title,
                    SHEET_SHOWN(cell), ns < 0 ? "negative" : "that long");

    /* Whole nanoseconds keep 700 microseconds equal to a limit of 0.7. Less than one is not 0. */
    append_span(column, (ns > 0 ? fmax(rint(ns), 1) : 0) / 1e6, row);
    source->finest = MIN(source->finest, number.finest);
    return TRUE;
}

static gboolean read_spans(parser *self, const sheet_row *cells, guint row, GError **error) {
    const samples *measured = self->table->samples;
    for (guint span = 0; measured && span < SPAN_COMPONENTS; span++)
        append_span(self->table->columns->pdata[span], sample_ms(&measured->rows[row], span), row);

    for (guint i = 0; i < self->spans->len; i++)
        if (!read_duration(self, &g_array_index(self->spans, span_source, i), cells, row, error))
            return FALSE;
    return TRUE;
}

static gboolean read_frames(parser *self, sheet rest, guint frames, GError **error) {
    add_splits(self);
    gboolean any_is_chosen = FALSE;
    g_auto(sheet_row) cells = {0};
    for (guint row = 0; row < frames && sheet_next(&rest, &cells); row++) {
        const guint32 line = (guint32)cells.line;
        g_array_append_val(self->table->lines, line);
        const gboolean is_chosen =
            self->where < 0 ||
            g_str_equal(sheet_copy(sheet_at(&cells, (guint)self->where), self->text),
                        self->choice->is);
        any_is_chosen |= is_chosen;
        if (!read_groups(self, &cells, row, error) ||
            (is_chosen && !read_spans(self, &cells, row, error)))
            return FALSE;
    }

    /* With no column to number them, frames that have no spans are rows of separators. */
    if (!self->table->samples && !self->survey.counter && !sheet_next(&rest, &cells)) {
        self->table->hollow_rows = rest.hollow_rows;
        self->table->first_hollow_line = rest.first_hollow_line;
    }
    if (frames == 0)
        return FAIL(error, "it has no rows");
    return any_is_chosen ||
           FAIL(error, "no row's %s is \"%s\"", self->choice->where, self->choice->is);
}

static gboolean read_samples(parser *self, sheet start, sheet rest, GError **error) {
    self->table->samples = samples_of_sheet(start, error);
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        durations_add(self->table, span_components[span].id);
        g_ptr_array_add(self->table->found, g_strdup(span_components[span].title));
    }
    return self->table->samples &&
           read_frames(self, rest, (guint)self->table->samples->count, error);
}

static gboolean read_columns(parser *self, sheet rest, GError **error) {
    if (!add_chosen_spans(self, error) || !survey_rows(&self->survey, rest, error) ||
        !add_other_spans(self, error) ||
        !survey_decimal_mark(&self->survey, rest.separator, &self->mark, error) ||
        !read_frames(self, rest, self->survey.frames, error))
        return FALSE;

    for (guint i = 0; i < self->spans->len; i++) {
        const span_source *source = &g_array_index(self->spans, span_source, i);
        const double tick_ns = rint(source->unit_ns * pow(10, source->finest));
        source->column->tick_ms = tick_ns > 1 ? tick_ns / 1e6 : 0;
    }
    return TRUE;
}

duration_table *tabular_parse(const char *text, const span_choice *choice, GError **error) {
    table_header header;
    if (!header_find(text, choice, &header, error))
        return NULL;

    sheet rest = header.start;
    g_auto(sheet_row) titles = {0};
    sheet_next(&rest, &titles);
    rest.hollow_rows = 0;

    g_autoptr(duration_table) table = durations_new();
    g_auto(parser) self = {.choice = choice,
                           .table = table,
                           .titles = sheet_texts(&titles),
                           .spans = g_array_new(FALSE, FALSE, sizeof(span_source)),
                           .splits = g_array_new(FALSE, FALSE, sizeof(split_source)),
                           .text = g_string_new("")};
    self.survey = survey_new(self.titles);
    if (!find_column(&self, choice->by, &self.by, error) ||
        !find_column(&self, choice->where, &self.where, error))
        return NULL;

    const gboolean read = header.is_samples ? read_samples(&self, header.start, rest, error)
                                            : read_columns(&self, rest, error);
    return read ? g_steal_pointer(&table) : NULL;
}
