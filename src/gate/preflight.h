/* Neat's check of the board's software, which is a CTest test beside its programs. */
#ifndef BOXGATE_GATE_PREFLIGHT_H
#define BOXGATE_GATE_PREFLIGHT_H

#include "gate/plan.h"

/* If there is such a test and it fails, refuses every scenario. Its log goes into the first one's
 * attempt. */
void preflight_run(const gate_plan *plan);

#endif
