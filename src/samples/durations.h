/* A table of spans that were measured elsewhere: samples.csv, or a column of durations for each
 * component. docs/judging.md has the forms. */
#ifndef BOXGATE_SAMPLES_DURATIONS_H
#define BOXGATE_SAMPLES_DURATIONS_H

#include "samples/samples.h"

#define DURATIONS_MAX_BYTES ((gsize)2 << 30)

/* Which frame a trace's span belongs to, and when it began. */
typedef struct {
    gint64 frame_id, begin_ns;
} span_place;

typedef struct {
    char *component; /* its id */
    GArray *ms;      /* of double, in the table's order */
    GArray *places;  /* a span_place for each if they came from a trace, and otherwise empty */
    GArray *groups;  /* for each, a guint32 index into the table's groups; empty if it has none */
    double tick_ms;  /* the finest digit that its times were written with; 0 if that is not known */
    double hang_ms;  /* how long a trace went on after a last begin that has no end, or 0 */
} duration_column;

typedef struct {
    /* A table gives either samples, or one or more columns. */
    samples *samples;
    GPtrArray *columns; /* of duration_column */
    GPtrArray *ignored; /* the headings of the other columns */
    GPtrArray *groups;  /* the names of what is held to the limits by itself, such as streams */
    char *loss;         /* in words, what a trace has lost or has twice; or NULL */
    char *host, *time; /* where and when a trace began, in ISO 8601; each NULL if it does not say */
} duration_table;

/* `components` are the ids to look for beside the two usual spans; it may be NULL. */
duration_table *durations_parse(const char *text, const char *const *components, GError **error);
duration_table *durations_read(const char *path, const char *const *components, GError **error);

/* For other readers: an empty table, and a new empty column of it. */
duration_table *durations_new(void);
duration_column *durations_add(duration_table *self, const char *component);

/* NULL if the component has no column. */
duration_column *durations_of(const duration_table *self, const char *component);

/* A SHA-256 that stands for the spans' names and lengths, in whatever order, unit or kind of file
 * they were saved. */
char *durations_digest(const duration_table *self);

void durations_free(duration_table *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(duration_table, durations_free)

#endif
