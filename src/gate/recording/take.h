/* Taking spans that boxgate did not measure into an attempt's folder. */
#ifndef BOXGATE_GATE_RECORDING_TAKE_H
#define BOXGATE_GATE_RECORDING_TAKE_H

#include "gate/scenario.h"
#include "samples/durations.h"

/* Copies the recording there, identifies the attempt from the copy, and stores and gives its spans.
 * Gives NULL if the scenario is refused, as it is here if the spans cannot be judged. */
duration_table *recording_take(scenario *self);

/* If another program left a samples.csv that is any other table than boxgate's own, this stores its
 * spans beside it, or else why they cannot be judged. */
void recording_take_samples(const scenario *self, const char *folder);

#endif
