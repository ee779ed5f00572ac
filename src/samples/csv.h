/* Reading and writing the CSV files of the evidence. */
#ifndef BOXGATE_SAMPLES_CSV_H
#define BOXGATE_SAMPLES_CSV_H

#include <glib.h>
#include <stdio.h>

typedef struct {
    const char *at, *end;
    gsize line;
} csv_reader;

/* Skips a byte-order mark. Lines end in LF or CRLF. */
csv_reader csv_start(GBytes *file);
/* Skips empty lines, and tells whether a row follows. */
gboolean csv_has_row(csv_reader *reader);
/* Each reads one field, quoted or not, and the comma after it or, if `last`, the end of the line.
 */
gboolean csv_integer(csv_reader *reader, gint64 *value, gboolean last);
gboolean csv_text(csv_reader *reader, GString *value, gboolean last);
/* The fields of the first row; none if it is malformed. */
GStrv csv_header(csv_reader *reader);

/* Writes a new file row by row, and gives it its name only when it is whole and on disk. */
typedef struct csv_writer csv_writer;
csv_writer *csv_create(const char *path, const char *header, GError **error);
void csv_put_integer(csv_writer *writer, gint64 value, gboolean last);
/* Quoted where needed, and after an apostrophe where a spreadsheet would take it for a formula. */
void csv_put_text(csv_writer *writer, const char *text, gboolean last);
/* Frees the writer. */
gboolean csv_finish(csv_writer *writer, GError **error);

#endif
