/* Work that names no recipe is boxes alone, so that a stored profile keeps doing the same. */
#ifndef BOXGATE_GATE_RECIPE_H
#define BOXGATE_GATE_RECIPE_H

#include "options/options.h"

/* For work on a fixture that the user has just given: names its recipe, if that has masks,
 * keypoints or rotated boxes. It also has its reading tested. A fixture that cannot be read is left
 * for the replay to explain. */
void recipe_name_if_needed(options *work);

#endif
