/* A provider that remembers its answers. A replay shows it the same few inputs again and again, so
 * its samples would be those of a lookup, while every frame of a camera is new. */
#ifndef BOXGATE_VERDICT_MEMORY_H
#define BOXGATE_VERDICT_MEMORY_H

#include "verdict/observation.h"

/* Fails the result as unreliable if most inputs were over the limit the first time, and far faster
 * after that. Needs the result's components. */
void memory_check(const observation *seen, attempt_result *result);

#endif
