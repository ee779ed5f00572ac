/* A table of spans that were measured elsewhere: samples.csv, or a column of durations for each
 * component. docs/judging.md has the forms. */
#ifndef BOXGATE_SAMPLES_DURATIONS_H
#define BOXGATE_SAMPLES_DURATIONS_H

#include "samples/samples.h"

#define DURATIONS_MAX_BYTES ((gsize)2 << 30)

typedef struct {
    char *component; /* its id */
    GArray *ms;      /* of double, in the table's order */
} duration_column;

typedef struct {
    /* A table gives either samples, or one or more columns. */
    samples *samples;
    GPtrArray *columns; /* of duration_column */
    GPtrArray *ignored; /* the headings of the other columns */
} duration_table;

/* `components` are the ids to look for beside the two usual spans; it may be NULL. */
duration_table *durations_parse(const char *text, const char *const *components, GError **error);
duration_table *durations_read(const char *path, const char *const *components, GError **error);

/* The component's milliseconds, or NULL if it has no column. */
const GArray *durations_of(const duration_table *self, const char *component);

void durations_free(duration_table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(duration_table, durations_free)

#endif
