/* A scenario's printout: reading it, and whether it can be true. */
#ifndef BOXGATE_VERDICT_PAYLOAD_H
#define BOXGATE_VERDICT_PAYLOAD_H

#include "verdict/observation.h"

/* Sets the result's printout if that follows the protocol, and otherwise fails the result. */
gboolean payload_read(const observation *seen, attempt_result *result);

/* Fails the result if the printout's metrics are impossible, or are not of the work asked for. */
void payload_cross_check(const observation *seen, attempt_result *result);

#endif
