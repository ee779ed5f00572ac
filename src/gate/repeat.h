/* Repeating a stored failure, for `diagnose --from`. */
#ifndef BOXGATE_GATE_REPEAT_H
#define BOXGATE_GATE_REPEAT_H

#include "gate/plan.h"

/* A plan for the failure in the folder `from` that is most worth repeating, of the scenario `name`
 * unless that is NULL. One that still stands on this machine comes first. If `given` chooses a
 * profile, the files that the attempt took from its profile are taken from that one, so a checkout
 * may have moved. */
gate_plan *repeat_plan(const char *from, const char *name, const options *given, GError **error);

#endif
