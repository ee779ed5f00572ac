/* The one reader of tables in text: their rows, cells and numbers, as programs, people and
 * spreadsheets save them. It copies nothing, so cells last as long as the text. */
#ifndef BOXGATE_BASE_SHEET_H
#define BOXGATE_BASE_SHEET_H

#include <glib.h>

enum { SHEET_MOST_CELLS = 1 << 22 }; /* in a row; a flat list of priors is a single one */

/* Without its quotes, or the spaces round it. */
typedef struct {
    const char *at;
    gsize length;
    gboolean quoted; /* then each quote within it is doubled */
} sheet_cell;

/* For a message's "%.*s": the start of a cell. */
#define SHEET_SHOWN(cell) (int)MIN((cell).length, 40), (cell).at

/* Starts as {0}, and can be used for one row after another. */
typedef struct {
    sheet_cell *cells;
    guint count, room;
    gsize line;
} sheet_row;

void sheet_row_clear(sheet_row *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sheet_row, sheet_row_clear)

/* A place in the text. Copy it to come back there. */
typedef struct {
    const char *at, *end;
    char separator; /* '\n' for a table of one column. With ' ', a run of spaces counts as one */
    gsize line;     /* of `at`, from 1 */
    gsize hollow_rows, first_hollow_line; /* of the rows passed that had only separators */
    const char *fault;                    /* why the row at `line` cannot be read, or NULL */
} sheet;

/* Skips a UTF-8 byte-order mark. */
sheet sheet_of(const char *text, gsize size, char separator);
sheet sheet_of_bytes(GBytes *file, char separator);

/* Reads the next row that is not empty, without its trailing empty cells. A row that is just ""
 * has that one cell. FALSE at the end, and at a fault: so call sheet_check() afterwards. */
gboolean sheet_next(sheet *self, sheet_row *row);
gboolean sheet_check(const sheet *self, GError **error);

/* An empty cell past the row's end. */
static inline sheet_cell sheet_at(const sheet_row *row, guint column) {
    return column < row->count ? row->cells[column] : (sheet_cell){"", 0, FALSE};
}

/* Replaces `text` with the cell's, and gives text->str. */
const char *sheet_copy(sheet_cell cell, GString *text);
char *sheet_text(sheet_cell cell);
GStrv sheet_texts(const sheet_row *row);

/* Digits, perhaps after a minus. */
gboolean sheet_integer(sheet_cell cell, gint64 *value);

typedef enum {
    MARK_NONE,
    MARK_POINT, /* the number can only have been written with decimal points */
    MARK_COMMA,
    MARK_POINT_OR_GROUP, /* as in 1.234, where it could as well group thousands */
    MARK_COMMA_OR_GROUP,
    MARKS
} decimal_mark;

decimal_mark sheet_decimal_mark(sheet_cell number);

typedef struct {
    double value;
    int finest; /* the power of ten of its last digit, so -2 for 0.50; but 0 for 3.0 */
} sheet_figure;

/* Reads a finite number whose decimal mark is `mark`, '.' or ','. Its thousands may be grouped by
 * the other mark, by spaces or by apostrophes. */
gboolean sheet_number(sheet_cell cell, char mark, sheet_figure *number);

#endif
