/* A table of text, for the terminal and for every report. */
#ifndef BOXGATE_REPORT_TABLE_H
#define BOXGATE_REPORT_TABLE_H

#include <glib.h>

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_DOUBTFUL, TONE_BAD } cell_tone;

typedef struct {
    /* NULL-terminated. A title that starts with '>' is for numbers. With the titles "" and "", each
     * row is a label and a phrase. */
    const char *const *titles;
    GPtrArray *cells; /* row by row */
    GPtrArray *links; /* a URL or NULL for each cell */
    GArray *tones;    /* a cell_tone for each cell */
    GPtrArray *notes; /* lines that follow it */
} text_table;

text_table *table_new(const char *const *titles);
/* Adds the next cell. */
void table_add(text_table *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for text that the table then owns. */
void table_add_taken(text_table *self, char *text);
/* Makes the latest cell a link, unless `url` is NULL or is neither http nor https. */
void table_link(text_table *self, const char *url);
/* Colours the latest cell, where the medium can. */
void table_tone(text_table *self, cell_tone tone);

guint table_columns(const text_table *self);
guint table_rows(const text_table *self);
/* A column's title without its mark, and whether it had the mark. */
const char *table_title(const text_table *self, guint column);
gboolean table_is_numeric(const text_table *self, guint column);

void table_free(text_table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(text_table, table_free)

#endif
