/* Whether slow frames recur. */
#ifndef BOXGATE_ANALYSIS_PERIOD_H
#define BOXGATE_ANALYSIS_PERIOD_H

#include <glib.h>

/* The N for which most of the slow frames are every Nth of `count` frames, and most of every Nth
 * are slow; or 0. `slow` has their numbers, which rise. A period is at least 2, and seen four
 * times. */
guint period_of(const gsize *slow, gsize slow_count, gsize count);

#endif
