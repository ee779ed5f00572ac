/* Work that names no recipe is boxes alone, and work that names no type has no float16, so that a
 * stored profile keeps doing the same. */
#ifndef BOXGATE_GATE_RECIPE_H
#define BOXGATE_GATE_RECIPE_H

#include "options/options.h"

/* For work on a fixture that the user has just given: names its recipe, if that has masks,
 * keypoints or rotated boxes, and its type, if that is float16. It also has its reading tested. A
 * fixture that cannot be read is left for the replay to explain. */
void recipe_name_if_needed(options *work);

#endif
