/* Neat's check of the board's software, which is a CTest test beside its programs. */
#ifndef BOXGATE_GATE_PREFLIGHT_H
#define BOXGATE_GATE_PREFLIGHT_H

#include "gate/plan.h"

/* If there is such a test and it fails, refuses every scenario. Its log goes into the first one's
 * attempt. Gives NULL, or why a supervised board may not be used again. */
char *preflight_run(const gate_plan *plan);

/* If there is such a test, adds what its proxy will ask of a supervisor to a config's `launches`.
 */
gboolean preflight_pin(const gate_plan *plan, json_t *launches, GError **error);

#endif
