/* Phrases that the terminal and every report use for the same facts. Each returns new text. */
#ifndef BOXGATE_ANALYSIS_DESCRIBE_H
#define BOXGATE_ANALYSIS_DESCRIBE_H

#include "base/json.h"

/* Of a result. */
char *describe_subject(const json_t *result);
char *describe_machine(const json_t *result);

/* A table of text, for any medium. */
typedef struct {
    const char *const *titles; /* NULL-terminated; a title that starts with '>' is for numbers */
    GPtrArray *cells;          /* row by row */
} text_table;

text_table *table_new(const char *const *titles);
void table_add(text_table *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
guint table_columns(const text_table *self);
void table_free(text_table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(text_table, table_free)

/* Of a result; they may have no rows. */
text_table *components_table(const json_t *result);
text_table *slowest_table(const json_t *result);
text_table *windows_table(const json_t *result);
/* The result's facts, as rows of a label and a phrase. */
text_table *facts_table(const json_t *result);

/* Of a diagnosis: a row for each phase, and a column for the typical frame and each slow one. */
text_table *phases_table(const json_t *diagnosis);

#endif
