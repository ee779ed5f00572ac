/* A scenario as a profile describes it, and then as one run will launch it. */
#ifndef BOXGATE_GATE_SCENARIO_H
#define BOXGATE_GATE_SCENARIO_H

#include "records/outcome.h"
#include "records/result.h"

#define CANONICAL_SCENARIO "ssd_mobilenet_boxdecode"

/* The options that the built-in scenario takes. */
#define SCENARIO_GROUPS (OPTIONS_DECODE | OPTIONS_WORK)

typedef struct scenario scenario;

/* What takes the place of scenario_settle() and of the launch, where there is nothing to run. */
typedef struct {
    void (*settle)(scenario *self);
    attempt_outcome (*conclude)(const scenario *self);
} launch_stand_in;

struct scenario {
    char *id;
    profile_identity profile; /* empty if it cannot be read */
    char *profile_dir;
    scenario_limits *limits; /* NULL if they cannot be applied */
    GStrv program;           /* another program and its arguments; NULL for the built-in one */
    options work;            /* of the built-in one */
    char *installation;      /* whose built-in one; NULL for this one's */
    gboolean is_long, may_skip, is_neat_program;
    refusal refused;
    const launch_stand_in *stand_in; /* or NULL; a plan with one has no other scenario */

    /* Of one that repeats a stored attempt, whose programs need not be the profile's today. */
    gboolean is_repeat, had_other_provider;
    char *cwd;
    double deadline_s;

    /* Set by scenario_prepare(). */
    GStrv command, environment;
    GStrv files; /* the programs and libraries that the command runs */
    attempt_request *request;
};

scenario *scenario_new(const char *id);
void scenario_free(gpointer self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario, scenario_free)

/* Marks it as failing without a launch, unless it is marked already. */
void scenario_refuse(scenario *self, reason why, gate_step step, const char *detail);

/* How long a prepared scenario's pacing or duration will take; 0 if it has neither. */
double scenario_expected_seconds(const scenario *self);

#endif
