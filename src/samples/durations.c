#include "samples/durations.h"

#include "base/error.h"
#include "base/files.h"
#include "samples/sheet.h"

#include <math.h>

/* Titles and notes may stand above the header. */
enum { ROWS_SEARCHED_FOR_THE_HEADER = 20 };

/* Some thirty years, which keeps every sum finite. */
#define LONGEST_MS 1e12

/* A column that only samples.csv has. */
#define SAMPLES_HEADING "stage_begin_ns"

typedef struct {
    const char *name;
    double ns;
} time_unit;

static const time_unit units[] = {
    {"ns", 1},        {"nsec", 1}, {"us", 1e3},   {"usec", 1e3}, {"\u00b5s", 1e3},
    {"\u03bcs", 1e3}, {"ms", 1e6}, {"msec", 1e6}, {"s", 1e9},    {"sec", 1e9},
};

/* What a heading says. */
typedef struct {
    const char *component; /* NULL if it names none */
    const time_unit *unit; /* NULL if it gives none */
} heading;

/* A column of durations, while it is read. */
typedef struct {
    guint index;
    const char *title;
    const time_unit *unit;
    GArray *ms;
    gsize first_gap; /* the line of its first empty cell, or 0 */
} source_column;

/* Whether `text` is the name, alone or with a unit: stage, stage_ms, "Stage (ms)", stage[us]. */
static gboolean is_heading_of(const char *text, const char *name, const time_unit **unit) {
    *unit = NULL;
    if (g_ascii_strncasecmp(text, name, strlen(name)) != 0)
        return FALSE;
    const char *rest = text + strlen(name);
    if (!*rest)
        return TRUE;

    const char *word = rest + strspn(rest, "_-/([ \r\n");
    const gsize length = strcspn(word, ")]");
    if (word == rest || (word[length] && word[length + 1]))
        return FALSE;
    for (const time_unit *known = units; known < units + G_N_ELEMENTS(units); known++)
        if (strlen(known->name) == length && g_ascii_strncasecmp(word, known->name, length) == 0)
            *unit = known;
    return *unit != NULL;
}

static heading read_heading(const char *text, const char *const *components) {
    const time_unit *unit;
    for (const char *const *id = components; id && *id; id++)
        if (is_heading_of(text, *id, &unit))
            return (heading){*id, unit};

    for (const span_component *span = span_components; span < span_components + SPAN_COMPONENTS;
         span++)
        if (is_heading_of(text, span->id, &unit) || is_heading_of(text, span->title, &unit))
            return (heading){span->id, unit};
    return (heading){0};
}

/* In rising order of preference. A table may have durations beside timestamps of its own. */
typedef enum { NO_HEADER, HEADER_WITHOUT_UNITS, HEADER_OF_SAMPLES, HEADER_OF_DURATIONS } header_fit;

static header_fit fit_as_header(const sheet_row *row, const char *const *components) {
    header_fit fit = NO_HEADER;
    for (guint i = 0; i < row->starts->len; i++) {
        const heading found = read_heading(sheet_cell(row, i), components);
        if (found.component)
            fit = MAX(fit, found.unit ? HEADER_OF_DURATIONS : HEADER_WITHOUT_UNITS);
        if (g_str_equal(sheet_cell(row, i), SAMPLES_HEADING))
            fit = MAX(fit, HEADER_OF_SAMPLES);
    }
    return fit;
}

/* Finds the header's place and, with it, the separator. With none, a comma can only be part of a
 * number, so that is tried first. */
static gboolean find_header(const char *text, const char *const *components, sheet *header,
                            GError **error) {
    static const char separators[] = {'\0', ',', ';', '\t'};
    g_auto(sheet_row) row = sheet_row_new();
    header_fit best = NO_HEADER;
    for (gsize s = 0; s < sizeof separators; s++) {
        sheet next = {text, separators[s], 1};
        for (int i = 0; i < ROWS_SEARCHED_FOR_THE_HEADER; i++) {
            const sheet here = next;
            if (!sheet_next(&next, &row, NULL))
                break;

            const header_fit fit = fit_as_header(&row, components);
            if (fit > best)
                *header = here;
            best = MAX(best, fit);
        }
    }
    if (best != NO_HEADER)
        return TRUE;

    if (!sheet_next(&(sheet){text, '\0', 1}, &row, NULL) || row.starts->len > 0) {
        g_autofree char *first = g_utf8_make_valid(text, (gssize)MIN(strcspn(text, "\r\n"), 100));
        return FAIL(error,
                    "no column is a span's. Head each with backend, stage or a component's id, "
                    "and a unit, as in stage_ms; the first line is \"%s\"",
                    first);
    }
    return FAIL(error, "it is empty");
}

static void append_as_csv(GString *csv, const sheet_row *row) {
    for (guint i = 0; i < row->starts->len; i++) {
        g_string_append(csv, i == 0 ? "\"" : ",\"");
        for (const char *c = sheet_cell(row, i); *c; c++)
            g_string_append_len(csv, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
        g_string_append_c(csv, '"');
    }
}

/* samples.csv has one reader, so whatever a spreadsheet did to it is undone for that one. Each row
 * stays on its line, for the messages. */
static samples *read_samples(sheet rest, GError **error) {
    g_autoptr(GString) csv = g_string_new("");
    g_auto(sheet_row) row = sheet_row_new();
    gsize line = 1;
    do {
        if (!sheet_next(&rest, &row, error))
            return NULL;
        for (; line < row.line; line++)
            g_string_append_c(csv, '\n');
        append_as_csv(csv, &row);
    } while (row.starts->len > 0);

    g_autoptr(GBytes) bytes = g_bytes_new_static(csv->str, csv->len);
    return samples_parse(bytes, error);
}

duration_column *durations_of(const duration_table *self, const char *component) {
    for (guint i = 0; i < self->columns->len; i++) {
        duration_column *column = self->columns->pdata[i];
        if (g_str_equal(column->component, component))
            return column;
    }
    return NULL;
}

duration_column *durations_add(duration_table *self, const char *component) {
    duration_column *column = g_new(duration_column, 1);
    *column = (duration_column){.component = g_strdup(component),
                                .ms = g_array_new(FALSE, FALSE, sizeof(double)),
                                .places = g_array_new(FALSE, FALSE, sizeof(span_place)),
                                .groups = g_array_new(FALSE, FALSE, sizeof(guint32))};
    g_ptr_array_add(self->columns, column);
    return column;
}

/* Adds the header's columns to the table, and lists where to read them in `sources`. */
static gboolean choose_columns(duration_table *self, const sheet_row *header,
                               const char *const *components, GArray *sources, GError **error) {
    for (guint i = 0; i < header->starts->len; i++) {
        const char *title = sheet_cell(header, i);
        const heading found = read_heading(title, components);
        if (!found.unit) {
            if (*title)
                g_ptr_array_add(self->ignored, g_strdup(title));
            continue;
        }
        if (durations_of(self, found.component))
            return FAIL(error, "two columns hold %s; remove or rename one", found.component);

        const duration_column *column = durations_add(self, found.component);
        const source_column source = {i, title, found.unit, column->ms, 0};
        g_array_append_val(sources, source);
    }

    /* A column called "backend" may hold a processor's name, if another has the durations. */
    for (guint i = 0; i < self->ignored->len; i++) {
        const char *title = self->ignored->pdata[i];
        const heading found = read_heading(title, components);
        if (found.component && !durations_of(self, found.component))
            return FAIL(error, "the column \"%s\" has no unit; call it %s_ms, _us, _ns or _s",
                        title, title);
    }
    return TRUE;
}

/* The first number that settles the matter decides. A wrong guess would be out by a factor of a
 * thousand, so without one only the usual case is assumed: a point, in a file that has
 * neither semicolons nor tabs, which is how spreadsheets save where a point groups thousands. */
static gboolean find_decimal_mark(sheet rest, const GArray *sources, char *mark, GError **error) {
    g_auto(sheet_row) row = sheet_row_new();
    const gboolean may_group_with_points = rest.separator == ';' || rest.separator == '\t';
    g_autofree char *doubtful = NULL;
    gsize doubtful_line = 0;
    while (sheet_next(&rest, &row, NULL) && row.starts->len > 0) {
        for (guint i = 0; i < sources->len; i++) {
            const char *cell = sheet_cell(&row, g_array_index(sources, source_column, i).index);
            *mark = sheet_decimal_mark(cell);
            if (*mark == '.' || *mark == ',')
                return TRUE;
            if (*mark == '?' && !doubtful && (may_group_with_points || strchr(cell, ','))) {
                doubtful = g_strdup(cell);
                doubtful_line = row.line;
            }
        }
    }

    *mark = '.';
    return !doubtful || FAIL(error,
                             "line %zu: in %s, the mark may be a decimal one or may group "
                             "thousands; save the file with commas between cells, decimal points "
                             "and no grouping",
                             doubtful_line, doubtful);
}

static gboolean read_duration(source_column *source, const sheet_row *row, char mark,
                              GError **error) {
    const char *cell = sheet_cell(row, source->index);
    if (!*cell) {
        source->first_gap = source->first_gap ? source->first_gap : row->line;
        return TRUE;
    }

    /* One column may end before another, but a span that is lost on the way may be the slowest. */
    if (source->first_gap)
        return FAIL(error, "line %zu: %s is empty", source->first_gap, source->title);

    double value;
    if (!sheet_number(cell, mark, &value))
        return FAIL(error, "line %zu: %s is \"%.40s\", which is not a number with a decimal %s",
                    row->line, source->title, cell, mark == '.' ? "point" : "comma");

    /* Dividing keeps 700 microseconds equal to a limit of 0.7, which a product would not. */
    const double ms = source->unit->ns > 1e6 ? value * 1e3 : value / (1e6 / source->unit->ns);
    if (ms < 0 || ms > LONGEST_MS)
        return FAIL(error, "line %zu: %s is %s, and a duration cannot be %s", row->line,
                    source->title, cell, ms < 0 ? "negative" : "that long");
    if (source->ms->len == SAMPLES_MAX)
        return FAIL(error, "more than the limit of %d rows", SAMPLES_MAX);

    g_array_append_val(source->ms, ms);
    return TRUE;
}

static gboolean is_summary(const sheet_row *row) {
    static const char *const labels[] = {"total", "sum", "average", "mean", "median", "max", "min"};
    for (gsize i = 0; i < G_N_ELEMENTS(labels); i++)
        if (g_ascii_strcasecmp(sheet_cell(row, 0), labels[i]) == 0)
            return TRUE;
    return FALSE;
}

/* A column may end before the others, and a file need not end its last line. Both at once are what
 * a file looks like that was copied while it was being written. */
static gboolean check_not_cut_short(const sheet *after, const sheet_row *row, const GArray *sources,
                                    GError **error) {
    if (*after->at || after->at[-1] == '\n' || after->at[-1] == '\r')
        return TRUE;

    for (guint i = 0; i < sources->len; i++) {
        const source_column *source = &g_array_index(sources, source_column, i);
        if (source->first_gap == row->line)
            return FAIL(error, "line %zu ends before its %s, so the file seems to be cut short",
                        row->line, source->title);
    }
    return TRUE;
}

static gboolean read_rows(sheet rest, guint width, GArray *sources, GError **error) {
    char mark;
    if (!find_decimal_mark(rest, sources, &mark, error))
        return FALSE;

    g_auto(sheet_row) row = sheet_row_new();
    while (sheet_next(&rest, &row, error)) {
        if (row.starts->len == 0)
            return TRUE;
        if (row.starts->len > width)
            return FAIL(error,
                        "line %zu has %u cells, and the header has %u; a number with a comma in it "
                        "needs quotes",
                        row.line, row.starts->len, width);
        if (is_summary(&row))
            return FAIL(error, "line %zu is a row of \"%s\", and no frame's; remove it", row.line,
                        sheet_cell(&row, 0));

        for (guint i = 0; i < sources->len; i++)
            if (!read_duration(&g_array_index(sources, source_column, i), &row, mark, error))
                return FALSE;
        if (!check_not_cut_short(&rest, &row, sources, error))
            return FALSE;
    }
    return FALSE;
}

static gboolean read_columns(duration_table *self, const sheet_row *header, sheet rest,
                             const char *const *components, GError **error) {
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(source_column));
    if (!choose_columns(self, header, components, sources, error) ||
        !read_rows(rest, header->starts->len, sources, error))
        return FALSE;

    for (guint i = 0; i < sources->len; i++) {
        const source_column *source = &g_array_index(sources, source_column, i);
        if (source->ms->len == 0)
            return FAIL(error, "the column %s has no rows", source->title);
    }
    return TRUE;
}

static void column_free(gpointer data) {
    duration_column *column = data;
    g_free(column->component);
    g_array_unref(column->ms);
    g_array_unref(column->places);
    g_array_unref(column->groups);
    g_free(column);
}

duration_table *durations_new(void) {
    duration_table *self = g_new(duration_table, 1);
    *self = (duration_table){.columns = g_ptr_array_new_with_free_func(column_free),
                             .ignored = g_ptr_array_new_with_free_func(g_free),
                             .groups = g_ptr_array_new_with_free_func(g_free)};
    return self;
}

duration_table *durations_parse(const char *text, const char *const *components, GError **error) {
    sheet start = {0};
    if (!find_header(text, components, &start, error))
        return NULL;
    sheet rest = start;
    g_auto(sheet_row) header = sheet_row_new();
    if (!sheet_next(&rest, &header, error))
        return NULL;

    g_autoptr(duration_table) self = durations_new();
    if (fit_as_header(&header, components) == HEADER_OF_SAMPLES) {
        self->samples = read_samples(start, error);
        return self->samples ? g_steal_pointer(&self) : NULL;
    }

    if (!read_columns(self, &header, rest, components, error))
        return NULL;
    return g_steal_pointer(&self);
}

duration_table *durations_read(const char *path, const char *const *components, GError **error) {
    g_autofree char *text = file_read_text(path, DURATIONS_MAX_BYTES, error);
    if (!text)
        return NULL;

    duration_table *self = durations_parse(text, components, error);
    if (!self)
        g_prefix_error(error, "%s: ", path);
    return self;
}

/* The terms add up, so that their order does not matter. */
static guint64 digest_term(const char *component, double ms) {
    return span_fingerprint(g_str_hash(component), llround(ms * 1e6), 0);
}

char *durations_digest(const duration_table *self) {
    guint64 sum = 0;
    for (gsize i = 0; self->samples && i < self->samples->count; i++)
        for (int span = 0; span < SPAN_COMPONENTS; span++)
            sum += digest_term(span_components[span].id, sample_ms(&self->samples->rows[i], span));

    for (guint c = 0; c < self->columns->len; c++) {
        const duration_column *column = self->columns->pdata[c];
        for (guint i = 0; i < column->ms->len; i++)
            sum += digest_term(column->component, g_array_index(column->ms, double, i));
    }

    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, sum);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

void durations_free(duration_table *self) {
    g_clear_pointer(&self->samples, samples_free);
    g_ptr_array_unref(self->columns);
    g_ptr_array_unref(self->ignored);
    g_ptr_array_unref(self->groups);
    g_free(self->loss);
    g_free(self->host);
    g_free(self->time);
    g_free(self);
}
