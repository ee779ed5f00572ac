#include "samples/survey.h"

#include "base/error.h"
#include "samples/samples.h"

enum {
    MOST_SUMMARY_ROWS = 20,
    SHORTEST_RUN = 40, /* numbers that start again sooner are those of cameras, or are noise */
};

#define HOW_TO_SAVE "save the file with commas between cells, decimal points and no grouping"

table_survey survey_new(char *const *titles) {
    table_survey self = {.width = g_strv_length((char **)titles)};
    self.columns = g_new0(column_survey, self.width);
    for (guint i = 0; i < self.width; i++)
        self.columns[i] = (column_survey){.title = titles[i], .least = G_MAXDOUBLE};
    return self;
}

void survey_clear(table_survey *self) {
    for (guint i = 0; i < self->width; i++)
        g_clear_pointer(&self->columns[i].restarts, g_array_unref);
    g_free(self->columns);
}

static void note_fall(column_survey *self, double value, guint row) {
    /* Frames that finish out of order do not fall back half the way. */
    self->falls++;
    if (value - self->least > (self->previous - self->least) / 2)
        return;

    if (!self->restarts)
        self->restarts = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(self->restarts, row);
}

static void note_cell(column_survey *self, sheet_cell cell, guint row, gsize line) {
    sheet_figure number;
    if (cell.length == 0)
        return;
    if (!sheet_number(cell, '.', &number) && !sheet_number(cell, ',', &number)) {
        const sheet_cell word = self->first_word.cell;
        self->repeats_word |=
            word.length == cell.length && memcmp(word.at, cell.at, cell.length) == 0;
        if (self->words++ == 0) {
            self->first_word = (seen_cell){cell, line};
            self->first_word_row = row;
        }
        return;
    }

    seen_cell *first = &self->first[sheet_decimal_mark(cell)];
    if (!first->line && number.value != 0)
        *first = (seen_cell){cell, line};

    const gboolean is_first = self->least == G_MAXDOUBLE;
    if (!is_first && number.value < self->previous)
        note_fall(self, number.value, row);
    self->rises += !is_first && number.value > self->previous;
    self->previous = number.value;
    self->least = MIN(self->least, number.value);
    self->last_number_row = row;
}

/* Whether it holds numbers that keep rising, such as those of frames, or a clock's. */
static gboolean survey_counts(const column_survey *column) {
    const guint restarts = column->restarts ? column->restarts->len : 0;
    return column->rises > 2 * column->falls && column->rises > SHORTEST_RUN * restarts &&
           column->words <= MOST_SUMMARY_ROWS;
}

/* Last rows that have a word where all the others have their number are totals, averages and such.
 * But a word that comes twice, as "timeout" would, marks frames. */
static gboolean leave_out_summaries(table_survey *self, GError **error) {
    for (guint i = 0; i < self->width && !self->counter; i++)
        if (!self->columns[i].is_span && survey_counts(&self->columns[i]))
            self->counter = &self->columns[i];

    const column_survey *counter = self->counter;
    if (!counter || counter->words == 0)
        return TRUE;
    if (counter->first_word_row < counter->last_number_row || counter->repeats_word ||
        self->frames - counter->first_word_row > MOST_SUMMARY_ROWS)
        return FAIL(error,
                    "line %zu: %s is \"%.*s\" among numbers, so the row may be no frame's; number "
                    "it, or remove it",
                    counter->first_word.line, *counter->title ? counter->title : "the index",
                    SHEET_SHOWN(counter->first_word.cell));
    self->frames = counter->first_word_row;
    return TRUE;
}

gboolean survey_rows(table_survey *self, sheet rest, GError **error) {
    g_auto(sheet_row) row = {0};
    for (; sheet_next(&rest, &row); self->frames++) {
        if (row.count > self->width)
            return FAIL(error,
                        "line %zu has %u cells, and the header has %u; a number with a comma in it "
                        "needs quotes",
                        row.line, row.count, self->width);
        if (self->frames == SAMPLES_MAX)
            return FAIL(error, "more than the limit of %d rows", SAMPLES_MAX);
        for (guint i = 0; i < row.count; i++)
            note_cell(&self->columns[i], row.cells[i], self->frames, row.line);
    }
    return sheet_check(&rest, error) && leave_out_summaries(self, error);
}

/* The first number of that kind among the frames' spans, or NULL. */
static const seen_cell *seen_in(const table_survey *self, const column_survey *column,
                                decimal_mark kind) {
    const seen_cell *seen = &column->first[kind];
    const gsize end = self->counter ? self->counter->first_word.line : 0;
    return column->is_span && seen->line && (end == 0 || seen->line < end) ? seen : NULL;
}

static const seen_cell *seen_anywhere(const table_survey *self, decimal_mark kind) {
    const seen_cell *first = NULL;
    for (guint i = 0; i < self->width; i++) {
        const seen_cell *seen = seen_in(self, &self->columns[i], kind);
        if (seen && (!first || seen->line < first->line))
            first = seen;
    }
    return first;
}

static gboolean fail_for_doubt(const seen_cell *doubtful, const seen_cell *beside, GError **error) {
    g_autofree char *other = beside ? g_strdup_printf(", beside %.*s in line %zu",
                                                      SHEET_SHOWN(beside->cell), beside->line)
                                    : g_strdup("");
    return FAIL(error,
                "line %zu: %.*s is ambiguous%s: its mark may be a decimal one or may group "
                "thousands; " HOW_TO_SAVE,
                doubtful->line, SHEET_SHOWN(doubtful->cell), other);
}

/* Thousands are not grouped without decimals among numbers that have them, as in 0.52 and 1,520.
 * Nor are three decimals the only ones among whole numbers, as in 412 and 1.850. */
static gboolean check_column(const table_survey *self, const column_survey *column, char mark,
                             GError **error) {
    const gboolean is_point = mark == '.';
    const seen_cell *sure = seen_in(self, column, is_point ? MARK_POINT : MARK_COMMA);
    const seen_cell *decimal =
        seen_in(self, column, is_point ? MARK_POINT_OR_GROUP : MARK_COMMA_OR_GROUP);
    const seen_cell *grouped =
        seen_in(self, column, is_point ? MARK_COMMA_OR_GROUP : MARK_POINT_OR_GROUP);
    const seen_cell *whole = seen_in(self, column, MARK_NONE);

    const gboolean has_fractions =
        decimal || (sure && memchr(sure->cell.at, mark, sure->cell.length));
    if (grouped && has_fractions)
        return fail_for_doubt(grouped, decimal ? decimal : sure, error);
    return !decimal || sure || !whole || fail_for_doubt(decimal, whole, error);
}

gboolean survey_decimal_mark(const table_survey *self, char separator, char *mark, GError **error) {
    const seen_cell *point = seen_anywhere(self, MARK_POINT);
    const seen_cell *comma = seen_anywhere(self, MARK_COMMA);
    if (point && comma) {
        const seen_cell *later = point->line > comma->line ? point : comma;
        const seen_cell *earlier = later == point ? comma : point;
        return FAIL(
            error,
            "line %zu: %.*s is ambiguous, beside %.*s in line %zu: one has a decimal point, "
            "and the other a decimal comma; " HOW_TO_SAVE,
            later->line, SHEET_SHOWN(later->cell), SHEET_SHOWN(earlier->cell), earlier->line);
    }

    /* Where no number decides it, only the usual case is assumed: a point, in a file without the
     * semicolons or tabs that spreadsheets save with where a point groups thousands. */
    const seen_cell *doubtful = seen_anywhere(self, MARK_COMMA_OR_GROUP);
    if (!doubtful && (separator == ';' || separator == '\t'))
        doubtful = seen_anywhere(self, MARK_POINT_OR_GROUP);
    if (!point && !comma && doubtful)
        return fail_for_doubt(doubtful, NULL, error);

    *mark = comma ? ',' : '.';
    for (guint i = 0; i < self->width; i++)
        if (!check_column(self, &self->columns[i], *mark, error))
            return FALSE;
    return TRUE;
}
