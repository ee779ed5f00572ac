/* The live sides of `compare`: pairs of fresh processes. */
#ifndef BOXGATE_CLI_SIDES_H
#define BOXGATE_CLI_SIDES_H

#include "options/options.h"

enum { SIDES = 2 };

/* The domain of an error in measuring side B, when side A could be measured. */
#define SIDE_B_ERROR g_quark_from_static_string("boxgate-side-b")

/* Adds each side's results to its array, which is from result_array_new(), and shows progress. */
gboolean sides_run(const options *given, GPtrArray *const results[SIDES], GError **error);

#endif
