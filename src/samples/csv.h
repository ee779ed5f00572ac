/* Writing the CSV files of the evidence. base/sheet.h reads them. */
#ifndef BOXGATE_SAMPLES_CSV_H
#define BOXGATE_SAMPLES_CSV_H

#include "base/sheet.h"

/* Writes a new file row by row, and gives it its name only when it is whole and on disk. */
typedef struct csv_writer csv_writer;
csv_writer *csv_create(const char *path, const char *header, GError **error);
void csv_put_integer(csv_writer *writer, gint64 value, gboolean last);
/* Quoted where needed, and after an apostrophe where a spreadsheet would take it for a formula. */
void csv_put_text(csv_writer *writer, const char *text, gboolean last);
/* Frees the writer. */
gboolean csv_finish(csv_writer *writer, GError **error);

/* What csv_put_text() was given. It lasts until `buffer` changes. */
const char *csv_text(sheet_cell cell, GString *buffer);

#endif
