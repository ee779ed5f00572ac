/* A recording's table of spans as the rows of a result. */
#ifndef BOXGATE_VERDICT_RECORDING_H
#define BOXGATE_VERDICT_RECORDING_H

#include "verdict/observation.h"

/* Sets the result's printout, which has rows and no metrics, or fails the result. */
gboolean recording_read_rows(const observation *seen, attempt_result *result);

#endif
