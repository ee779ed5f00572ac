/* Where a series of runs moved to another level, and stayed there. docs/commands.md has the method,
 * and how often it is wrong. */
#ifndef BOXGATE_ANALYSIS_STEPS_H
#define BOXGATE_ANALYSIS_STEPS_H

#include <glib.h>

typedef struct {
    gsize index;          /* of the first run at the new level */
    double before, after; /* the two levels: geometric means, without outliers */
    gboolean confirmed;   /* false if the latest runs are too few, or only some are at that level */
    gsize runs_at_level, runs_since; /* of such a step, with its first */
    gboolean is_undone;              /* later steps have taken back more than half of it */
} step;

/* The steps in `count` positive values, oldest first, as an array of `step`. One or two runs
 * that differ from the runs on both sides of them are outliers, and no step. But a latest run
 * that is far above the earlier ones always gives one, and so do such runs that come and go. */
GArray *steps_find(const double *values, gsize count);

/* The signed size of a step: 30 for one from 40 to 52. */
double step_percent(const step *self);

#endif
