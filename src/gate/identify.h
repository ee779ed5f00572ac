/* An attempt's identity, from the content of its files. */
#ifndef BOXGATE_GATE_IDENTIFY_H
#define BOXGATE_GATE_IDENTIFY_H

#include "gate/scenario.h"

/* Completes the request's identity from what its files hold now, and adds this machine's facts.
 * Call it under the measurement lock, just before the launch. */
void scenario_identify(scenario *self);

#endif
