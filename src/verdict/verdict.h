/* A pure function from what was asked and what happened to one attempt's result. `run` and `verify`
 * share it. */
#ifndef BOXGATE_VERDICT_VERDICT_H
#define BOXGATE_VERDICT_VERDICT_H

#include "verdict/observation.h"

/* The result has no timestamp yet. */
attempt_result *verdict_of(const observation *seen);

#endif
