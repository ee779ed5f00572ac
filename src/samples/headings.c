#include "samples/headings.h"

#include "base/error.h"

/* Titles and notes may stand above the header. */
enum { ROWS_SEARCHED = 20 };

enum { MOST_COLUMNS = 16384 }; /* as in Excel */

/* A column that only samples.csv has. */
#define SAMPLES_HEADING "stage_begin_ns"

#define BEFORE_A_UNIT "_-/([ \r\n"

static const struct {
    const char *name;
    double ns;
} units[] = {
    {"ns", 1},        {"nsec", 1},      {"nanoseconds", 1},    {"\u00b5s", 1e3},
    {"\u03bcs", 1e3}, {"us", 1e3},      {"usec", 1e3},         {"microseconds", 1e3},
    {"ms", 1e6},      {"msec", 1e6},    {"milliseconds", 1e6}, {"s", 1e9},
    {"sec", 1e9},     {"seconds", 1e9},
};

static char plain_letter(char c) {
    return (char)(c == ' ' || c == '-' ? '_' : g_ascii_tolower(c));
}

gboolean same_heading(const char *a, const char *b) {
    for (; *a && plain_letter(*a) == plain_letter(*b); a++)
        b++;
    return !*a && !*b;
}

static const char *component_of_name(const char *name, const span_choice *choice) {
    for (const char *const *id = choice->spans; id && *id; id++)
        if (same_heading(name, *id))
            return *id;

    for (const span_component *span = span_components; span < span_components + SPAN_COMPONENTS;
         span++)
        if (same_heading(name, span->id) || same_heading(name, span->title))
            return span->id;
    return NULL;
}

double unit_in_ns(const char *word, gsize length) {
    for (gsize i = 0; i < G_N_ELEMENTS(units); i++)
        if (strlen(units[i].name) == length &&
            g_ascii_strncasecmp(word, units[i].name, length) == 0)
            return units[i].ns;
    return 0;
}

span_heading heading_of(const char *text, const span_choice *choice) {
    /* NumPy writes the header as a comment. */
    text += *text == '#' ? strspn(text, "# ") : 0;

    const char *end = text + strlen(text);
    end -= end > text && strchr(")]", end[-1]);
    const char *unit = end;
    while (unit > text && !strchr(BEFORE_A_UNIT, unit[-1]))
        unit--;
    const char *name_end = unit;
    while (name_end > text && strchr(BEFORE_A_UNIT, name_end[-1]))
        name_end--;

    span_heading self = {.unit_ns = name_end > text ? unit_in_ns(unit, (gsize)(end - unit)) : 0};
    self.name = self.unit_ns > 0 ? g_strndup(text, (gsize)(name_end - text)) : g_strdup(text);
    self.component = component_of_name(self.name, choice);
    return self;
}

void heading_clear(span_heading *self) {
    g_free(self->name);
}

/* In rising order of preference. A table may have durations beside timestamps of its own. */
typedef enum {
    NO_HEADER,
    OTHER_SPANS_ABOVE_A_GAP,
    OTHER_SPANS_ABOVE_A_NUMBER,
    CHOSEN_SPANS_WITHOUT_UNITS,
    HEADER_OF_SAMPLES,
    CHOSEN_SPANS
} header_fit;

static header_fit fit_of_cell(sheet_cell cell, sheet_cell below, const span_choice *choice) {
    g_autofree char *text = sheet_text(cell);
    g_auto(span_heading) found = heading_of(text, choice);
    if (g_str_equal(text, SAMPLES_HEADING))
        return HEADER_OF_SAMPLES;
    if (found.component && found.unit_ns > 0)
        return CHOSEN_SPANS;
    if (found.component && (!choice->spans || g_strv_contains(choice->spans, found.component)))
        return CHOSEN_SPANS_WITHOUT_UNITS;

    /* With the wrong separator, a whole row is one heading. */
    if (found.unit_ns == 0 || strpbrk(found.name, ",;\t"))
        return NO_HEADER;
    if (below.length == 0)
        return OTHER_SPANS_ABOVE_A_GAP;
    return strchr("0123456789.", *below.at) ? OTHER_SPANS_ABOVE_A_NUMBER : NO_HEADER;
}

static header_fit fit_of_row(sheet *rest, const span_choice *choice) {
    g_auto(sheet_row) row = {0}, below = {0};
    if (!sheet_next(rest, &row) || row.count > MOST_COLUMNS)
        return NO_HEADER;
    sheet ahead = *rest;
    sheet_next(&ahead, &below);

    header_fit fit = NO_HEADER;
    for (guint i = 0; i < row.count; i++) {
        const header_fit of_cell = fit_of_cell(row.cells[i], sheet_at(&below, i), choice);
        fit = MAX(fit, of_cell);
    }
    return fit;
}

gboolean header_find(const char *text, const span_choice *choice, table_header *found,
                     GError **error) {
    const sheet whole = sheet_of(text, strlen(text), '\n');
    header_fit best = NO_HEADER;

    /* With no separator, a comma can only be part of a number, so that is tried first. */
    for (const char *separator = "\n,;\t"; *separator; separator++) {
        sheet rest = whole;
        rest.separator = *separator;
        for (int i = 0; i < ROWS_SEARCHED; i++) {
            const sheet here = rest;
            const header_fit fit = fit_of_row(&rest, choice);
            if (fit > best)
                *found = (table_header){here, fit == HEADER_OF_SAMPLES,
                                        fit <= OTHER_SPANS_ABOVE_A_NUMBER};
            best = MAX(best, fit);
        }
    }
    if (best != NO_HEADER)
        return TRUE;

    const char *start = text + strspn(text, " \t\r\n");
    g_autofree char *first = g_utf8_make_valid(start, (gssize)MIN(strcspn(start, "\r\n"), 100));
    if (!*first)
        return FAIL(error, "it is empty");
    return FAIL(error,
                "no column is a span's. Head each with a name and a unit, as in inference_ms; the "
                "first line is \"%s\"",
                first);
}
