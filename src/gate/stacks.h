/* The second process of a diagnosis, which takes the stacks of slow frames. No verdict uses it. */
#ifndef BOXGATE_GATE_STACKS_H
#define BOXGATE_GATE_STACKS_H

#include "gate/scenario.h"
#include "records/result.h"

/* Adds STACKS_FILE to the folder of an instrumented attempt that has been judged, if it had slow
 * frames. Whatever goes wrong only leaves the attempt without stacks. */
void stacks_take(const scenario *measured, const attempt_result *result);

#endif
