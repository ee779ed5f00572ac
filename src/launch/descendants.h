/* The processes that this one has started, directly or not. */
#ifndef BOXGATE_LAUNCH_DESCENDANTS_H
#define BOXGATE_LAUNCH_DESCENDANTS_H

#include <glib.h>

/* An array of GPid. A subreaper also finds those whose parents have ended, such as daemons. */
GArray *descendants_list(void);

/* The first few of them for a message, as in "lttng-sessiond (4121), lttng-runas (4122)". */
char *descendants_describe(void);

#endif
