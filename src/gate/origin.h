/* Who launched a run, when, and for which revision. */
#ifndef BOXGATE_GATE_ORIGIN_H
#define BOXGATE_GATE_ORIGIN_H

#include "records/request.h"

/* This machine's time, and what its CI variables say. */
launch_origin origin_here(void);

/* That, unless `devkit` sent its own machine's context. */
gboolean origin_find(launch_context *found, GError **error);

/* The name under which attempts that are launched here and now are recorded. */
char *origin_machine(const options *given);
/* The same for a launch from `origin`, which may be to a board. */
char *origin_machine_at(const options *given, const launch_origin *origin);

/* Gives the request its origin and its machine's name. `given` outranks the origin. */
void origin_apply(const launch_origin *origin, const options *given, attempt_request *request);

#endif
