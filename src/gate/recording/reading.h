/* Taking a recording into its attempt, in place of launching a scenario. */
#ifndef BOXGATE_GATE_RECORDING_READING_H
#define BOXGATE_GATE_RECORDING_READING_H

#include "gate/scenario.h"
#include "samples/durations.h"

/* Copies the recording into the attempt's folder, settles the request from the copy, and gives its
 * spans. Gives NULL if the scenario is refused, as it is here if the spans cannot be judged. */
duration_table *recording_take(scenario *self);

#endif
