/* A profile folder, and choosing scenarios from it. */
#ifndef BOXGATE_GATE_PROFILE_H
#define BOXGATE_GATE_PROFILE_H

#include "gate/scenario.h"

/* The scenarios called `names`, or else the profile's standard ones, in running order. One that
 * cannot run is there with its refusal; only bad usage is an error. `unreadable` tells whether the
 * profile as a whole is. */
GPtrArray *profile_select(const options *given, char *const *names, gboolean *unreadable,
                          GError **error);

/* Where Neat's programs are. */
char *profile_programs_dir(const options *given);

#endif
