/* A scenario's output: reading it, and whether it can be true. */
#ifndef BOXGATE_VERDICT_PAYLOAD_H
#define BOXGATE_VERDICT_PAYLOAD_H

#include "verdict/verdict.h"

/* Sets the verdict's payload if the output follows the protocol, and otherwise fails it. */
gboolean payload_read(const observation *seen, verdict *out);

/* Fails the verdict if the payload's own metrics are impossible, or are not of the work asked for.
 */
void payload_cross_check(const observation *seen, verdict *out);

/* Equal but for the rounding of a program that prints six digits. */
gboolean payload_agrees(double reported_ms, double recomputed_ms);

#endif
