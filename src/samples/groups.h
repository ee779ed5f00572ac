/* The groups of a table of spans, each of which is held to the limits by itself. */
#ifndef BOXGATE_SAMPLES_GROUPS_H
#define BOXGATE_SAMPLES_GROUPS_H

#include "samples/durations.h"

/* Makes the groups of the split with this heading those of the table. Groups that it had already
 * are divided further. */
gboolean durations_group_by(duration_table *self, const char *heading, GError **error);

/* Leaves out the first `count` spans of each name, in each group. */
void durations_skip(duration_table *self, gint64 count);

typedef struct {
    const char *name; /* NULL for all the spans together */
    double ms;
    gsize count;
    guint32 index;
} group_figure;

/* The highest percentile `q` of any group's spans in the column, or of all of them together if that
 * is higher. It is 0 if there are none. */
group_figure slowest_group(const duration_table *self, const duration_column *column, double q);

/* The lengths of the column's spans in that group, as doubles. */
GArray *column_of_group(const duration_column *column, guint32 index);

#endif
