/* Repeating a stored failure, for `diagnose --from`. */
#ifndef BOXGATE_GATE_REPEAT_H
#define BOXGATE_GATE_REPEAT_H

#include "evidence/folder.h"
#include "gate/scenario.h"

/* The failure most worth repeating, of the scenario `name` unless that is NULL; or NULL if there is
 * none. One that still stands on this machine comes first. */
const attempt *repeat_choose(const results_folder *results, const char *name, const options *given);

/* The scenario that an attempt ran, from its evidence. If `given` chooses a profile, the files that
 * the attempt took from its profile are taken from that one, so a checkout may have moved. */
scenario *repeat_scenario(const attempt *past, const options *given, GError **error);

#endif
