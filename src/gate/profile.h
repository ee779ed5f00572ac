/* A profile folder, and choosing scenarios from it. */
#ifndef BOXGATE_GATE_PROFILE_H
#define BOXGATE_GATE_PROFILE_H

#include "gate/scenario.h"

/* What a selection says of the profile as a whole. */
typedef struct {
    gboolean unreadable;
    gboolean names_none; /* so the canonical scenario was chosen, to have one to refuse */
    GStrv not_run; /* Neat's standard scenarios that have neither baseline nor program, or NULL */
} profile_findings;

/* The scenarios called `names`, or else the profile's standard ones, in running order. One that
 * cannot run is there with its refusal. Only bad usage is an error, and a name that the profile
 * does not know is that. `findings` may be NULL. */
GPtrArray *profile_select(const options *given, char *const *names, profile_findings *findings,
                          GError **error);

/* Whether the options name a profile, and do not leave that to the machine's CPU. */
gboolean profile_is_chosen(const options *given);

/* Whether the options name Neat's programs but no profile for them. Neat's runner then takes the
 * checkout that it is started in. */
gboolean profile_lacks_root(const options *given);

/* Sets --repo-root to the working folder in that case. Fails unless Neat's profile is there. */
gboolean profile_find_root(options *given, GError **error);

/* Neat's build folder, and where its programs are. */
char *profile_build_dir(const options *given);
char *profile_programs_dir(const options *given);

/* Those of its scenarios that are for recordings, which are never among the usual ones. */
GPtrArray *profile_recorded_scenarios(const options *given);

#endif
