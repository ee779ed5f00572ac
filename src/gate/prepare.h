/* From a scenario and the options that the user gave to its request and command. */
#ifndef BOXGATE_GATE_PREPARE_H
#define BOXGATE_GATE_PREPARE_H

#include "gate/scenario.h"

/* Applies the user's options. With `diagnosing`, the built-in program is the instrumented one and
 * another program is asked for a trace. */
void scenario_prepare(scenario *self, const options *given, gboolean diagnosing);

#endif
