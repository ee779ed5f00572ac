/* Ways to put a recording's rows into groups: by the values of a column, or by runs. */
#ifndef BOXGATE_SAMPLES_SPLITS_H
#define BOXGATE_SAMPLES_SPLITS_H

#include <glib.h>

enum { MOST_GROUPS = 4096 }; /* that are judged each by itself */

typedef struct {
    char *heading;
    gboolean is_runs;  /* its groups begin where the column's numbers start again */
    GPtrArray *values; /* as text; of runs, the line where each begins */
    GArray *of_row;    /* of guint32: an index into those, for each row */
    GHashTable *known;
} row_split;

row_split *split_new(const char *heading);
void split_free(row_split *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(row_split, split_free)

/* Gives the next row this value. */
void split_add(row_split *self, const char *value);

/* As in "camera left". */
char *split_group_name(const row_split *self, guint value);

#endif
