/* Finding the machine's power sensors, so that no power is counted twice. */
#ifndef BOXGATE_HOST_RAILS_H
#define BOXGATE_HOST_RAILS_H

#include <glib.h>

typedef struct {
    char *name, *path;
    gboolean counts_energy; /* the file holds microjoules; otherwise microwatts */
    double range;           /* at which an energy counter wraps round; NAN if not known */
    double last;            /* the latest good reading; NAN before the first */
    double joules;          /* since the first */
} power_rail;

/* An array of the rails that can be read, which may be empty. */
GArray *rails_find(void);

/* Reads the rail, `seconds` after the last time, and gives the joules that it drew meanwhile. */
double rail_advance(power_rail *self, double seconds);

#endif
