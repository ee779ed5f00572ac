/* Reading the copy of a recording, in place of launching a scenario. */
#ifndef BOXGATE_GATE_RECORDING_READING_H
#define BOXGATE_GATE_RECORDING_READING_H

#include "gate/scenario.h"

/* Leaves in the attempt's folder what a program that had measured those spans would have left: its
 * rows in stdout.log, and perhaps samples.csv or spans.csv. Input that cannot be read is a refusal,
 * whose words name `original` and not the copy. */
attempt_outcome reading_of(const scenario *self, const char *original);

#endif
