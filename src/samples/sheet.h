/* The rows and numbers of a table as people and spreadsheets save it. */
#ifndef BOXGATE_SAMPLES_SHEET_H
#define BOXGATE_SAMPLES_SHEET_H

#include <glib.h>

enum { SHEET_MOST_CELLS = 16384 }; /* in a row, as in Excel */

/* A place in the text. Copy it to come back there. */
typedef struct {
    const char *at;
    char separator; /* 0 for a table of one column */
    gsize line;     /* of `at`, from 1 */
} sheet;

typedef struct {
    GString *text;  /* the cells, each with its NUL */
    GArray *starts; /* of each cell in that */
    gsize line;
} sheet_row;

sheet_row sheet_row_new(void);
void sheet_row_clear(sheet_row *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sheet_row, sheet_row_clear)

/* Reads the next row that has any text, without its trailing empty cells. At the end it has no
 * cells. Fails on a quote that is never closed, and past SHEET_MOST_CELLS. */
gboolean sheet_next(sheet *self, sheet_row *row, GError **error);

/* Without quotes and surrounding spaces; "" past the row's end. */
const char *sheet_cell(const sheet_row *row, guint column);

/* The decimal mark that a number can only have been written with, '.' or ','. It is 0 if the number
 * has no mark, and '?' if its mark could as well group thousands, as in 1,234. */
char sheet_decimal_mark(const char *number);

/* Reads a finite number with that decimal mark, whose thousands may be grouped by the other mark
 * or by spaces. */
gboolean sheet_number(const char *text, char decimal_mark, double *value);

#endif
