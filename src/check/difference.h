/* Telling a person how a decoder's boxes differ from the right ones. */
#ifndef BOXGATE_CHECK_DIFFERENCE_H
#define BOXGATE_CHECK_DIFFERENCE_H

#include "check/match.h"

/* NULL if each frame's `found` boxes match its `right` ones, which messages say are from `source`.
 * Otherwise a line that counts the frames and boxes that differ and names any pattern, and then
 * indented lines with the first few of those boxes. */
char *difference_of(const fixture *frames, const GPtrArray *found, const GPtrArray *right,
                    const match_rules *rules, const char *source);

#endif
