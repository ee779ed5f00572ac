/* A scenario as a profile describes it, and then as one run will launch it. */
#ifndef BOXGATE_GATE_SCENARIO_H
#define BOXGATE_GATE_SCENARIO_H

#include "records/outcome.h"
#include "records/result.h"

#define CANONICAL_SCENARIO "ssd_mobilenet_boxdecode"

/* The options that the built-in scenario takes. */
#define SCENARIO_GROUPS (OPTIONS_DECODE | OPTIONS_WORK)

/* It has `program` or `recording`, or else it is the replay. */
typedef struct {
    char *id;
    profile_identity profile; /* empty if it cannot be read */
    char *profile_dir;
    scenario_limits *limits; /* NULL if they cannot be applied, or for a measurement without any */
    GStrv program;           /* another program and its arguments */
    char *recording;         /* an absolute path; a plan with one has no other scenario */
    options work;            /* of the replay */
    char *installation;      /* whose replay; NULL for this one's */
    gboolean is_long, may_skip, is_neat_program;
    gboolean is_for_recordings; /* its profile has nothing to run, and `work` is for `judge` */
    refusal refused;

    /* Of one that repeats a stored attempt, whose programs need not be the profile's today. */
    gboolean is_repeat, had_other_provider;
    char *cwd;
    double deadline_s;

    /* Set by scenario_prepare(). A recording has only the request. */
    GStrv command, environment;
    GStrv files; /* the programs and libraries that the command runs */
    attempt_request *request;

    GStrv operand_stamps; /* set by operands_identify() */
} scenario;

scenario *scenario_new(const char *id);
void scenario_free(gpointer self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scenario, scenario_free)

attempt_source scenario_source(const scenario *self);

/* Marks it as failing without a launch, unless it is marked already. */
void scenario_refuse(scenario *self, reason why, gate_step step, const char *detail);

/* How long a prepared scenario's pacing or duration will take; 0 if it has neither. */
double scenario_expected_seconds(const scenario *self);

#endif
