/* A scenario as a profile describes it, and then as one run will launch it. */
#ifndef BOXGATE_GATE_SCENARIO_H
#define BOXGATE_GATE_SCENARIO_H

#include "evidence/archive.h"
#include "options/options.h"

#define CANONICAL_SCENARIO "ssd_mobilenet_boxdecode"

typedef struct {
    char *id;
    char *profile_id, *board_class, *profile_dir;
    json_t *baseline;
    GStrv program;      /* another program and its arguments; NULL for the built-in one */
    options work;       /* of the built-in one */
    char *installation; /* whose built-in one; NULL for this one's */
    gboolean is_long, may_skip;
    json_t *refusal; /* why it fails without being launched, or NULL */

    /* Set by scenario_prepare(). */
    GStrv command, environment;
    GStrv files; /* the programs and libraries that the command runs */
    char *cwd;
    double deadline_s;
    json_t *meta; /* run_meta, as far as it is known before the launch */
} scenario;

scenario *scenario_new(const char *id);
void scenario_free(gpointer self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario, scenario_free)

/* The scenario that an attempt ran, from its evidence alone. */
scenario *scenario_of_attempt(const attempt *past, GError **error);

/* Marks it as failing with this reason, unless it is marked already. */
void scenario_refuse(scenario *self, reason why, const char *phase, const char *detail);

/* Applies the user's options. With `diagnosing`, the built-in program is the instrumented one and
 * another program is asked for a trace. */
void scenario_prepare(scenario *self, const options *given, gboolean diagnosing);

/* The variables that scenario_prepare() decides; NULL-terminated. */
const char *const *scenario_variables(void);

#endif
