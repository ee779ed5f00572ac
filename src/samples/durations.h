/* The spans of a recording, whatever kind of file they came from. */
#ifndef BOXGATE_SAMPLES_DURATIONS_H
#define BOXGATE_SAMPLES_DURATIONS_H

#include "samples/samples.h"
#include "samples/splits.h"

#define DURATIONS_MAX_BYTES ((gsize)2 << 30)

/* Some thirty years, which keeps every sum finite. */
#define LONGEST_SPAN_NS 1e18

/* Which frame a trace's span belongs to, and when it began. */
typedef struct {
    gint64 frame_id, begin_ns;
} span_place;

/* All the spans of one name. Each array after `ms` has an element for each span, or is empty. */
typedef struct {
    char *component; /* its id */
    GArray *ms;      /* of double, in whole nanoseconds and in the recording's order */
    GArray *places;  /* of span_place, if they came from a trace */
    GArray *rows;    /* of guint32: which of the file's rows or events it was, from 0 */
    GArray *groups;  /* of guint32: an index into the table's groups */
    double tick_ms;  /* the finest digit that its times were written with; 0 if that is not known */
    double hang_ms;  /* how long a trace went on after a last begin that has no end, or 0 */

    gint64 cut;     /* spans that the start or the end of a trace cut through */
    gint64 broken;  /* other spans of a trace that lack an event, or have one twice */
    gsize gap_line; /* where a table's column ends before the others, or 0 */
} duration_column;

typedef struct {
    /* A table gives either samples, or columns. Straight from a reader it may have both. */
    samples *samples;
    GPtrArray *columns; /* of duration_column */
    GPtrArray *ignored; /* the headings of the other columns */
    GPtrArray *groups;  /* the names of what is held to the limits by itself, such as streams */
    char *loss;         /* in words, what a trace has lost or has twice; or NULL */
    char *time;         /* when a trace began, in ISO 8601; NULL if it does not say */

    /* These serve the checks of a file that was just read, and are not stored. */
    GPtrArray *found;  /* the names of all its spans, also of those that were not asked for */
    GPtrArray *splits; /* of row_split */
    GArray *lines;     /* of guint32: the line of each of a table's rows */
    gsize hollow_rows, first_hollow_line; /* that may be frames whose every span is missing */
} duration_table;

/* What to take from a recording. */
typedef struct {
    const char *const *spans; /* ids, beside the two usual spans; NULL for every span */
    const char *by;           /* a heading that must be among the splits, or NULL */
    const char *where, *is;   /* only the rows that have this value under that heading; or NULL */
} span_choice;

/* The id for which a trace's span of this name is taken, or NULL if it is not chosen. */
const char *span_chosen(const span_choice *choice, const char *name);

/* An empty table, and a new empty column of it. */
duration_table *durations_new(void);
duration_column *durations_add(duration_table *self, const char *component);

/* NULL if the component has no column. */
duration_column *durations_of(const duration_table *self, const char *component);

/* Keeps the spans whose element of `kept` is true. */
void column_keep(duration_column *self, const guint8 *kept);

/* A SHA-256 that stands for the spans' names and lengths, in whatever order, unit or kind of file
 * they were saved. */
char *durations_digest(const duration_table *self);

void durations_free(duration_table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(duration_table, durations_free)

#endif
