/* Component rows against their limits and against the samples. */
#ifndef BOXGATE_VERDICT_COMPONENTS_H
#define BOXGATE_VERDICT_COMPONENTS_H

#include "verdict/observation.h"

/* Needs the result's printout and components. */
void components_check(const observation *seen, attempt_result *result);

#endif
