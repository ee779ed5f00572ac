/* A first pass over a table's rows, for what only a whole column can tell: which mark is the
 * decimal one, which column numbers the frames, and where the frames end. */
#ifndef BOXGATE_SAMPLES_SURVEY_H
#define BOXGATE_SAMPLES_SURVEY_H

#include "base/sheet.h"

typedef struct {
    sheet_cell cell;
    gsize line; /* 0 if there is no such cell */
} seen_cell;

typedef struct {
    const char *title;
    gboolean is_span; /* the caller sets these two */

    seen_cell first[MARKS]; /* of its numbers with each kind of mark, not counting a plain 0 */
    seen_cell first_word;   /* a word is whatever is neither empty nor a number */
    gboolean repeats_word;  /* that one */
    guint words, first_word_row, last_number_row;

    guint rises, falls;
    double previous, least;
    GArray *restarts; /* of guint: the rows where its numbers start again; or NULL */
} column_survey;

typedef struct {
    column_survey *columns;
    guint width;
    guint frames; /* how many of the rows are frames, and not totals or averages below them */
    const column_survey *counter; /* the column that numbers them, or NULL */
} table_survey;

table_survey survey_new(char *const *titles);
void survey_clear(table_survey *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_survey, survey_clear)

/* `rest` is just below the header. */
gboolean survey_rows(table_survey *self, sheet rest, GError **error);

/* The decimal mark of the spans' columns, '.' or ','. Fails rather than guess, since a wrong guess
 * is out by a factor of a thousand. */
gboolean survey_decimal_mark(const table_survey *self, char separator, char *mark, GError **error);

#endif
