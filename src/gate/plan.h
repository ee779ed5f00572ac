/* What one run will launch, and where it will keep the evidence. */
#ifndef BOXGATE_GATE_PLAN_H
#define BOXGATE_GATE_PLAN_H

#include "gate/profile.h"

typedef struct {
    GPtrArray *scenarios;     /* prepared */
    gboolean clears_all;      /* no other scenario's old result may stay at the top level */
    GStrv not_run;            /* Neat's standard scenarios that have neither baseline nor program */
    GStrv earlier;            /* under `devkit`: what the launching machine's folder held */
    attempt_result *repeated; /* under `diagnose --from`: the failure that is repeated */
    char *results_dir, *programs_dir;
} gate_plan;

/* Fails on bad usage. Under --failfast-only the plan has only the scenarios that are refused. */
gate_plan *gate_plan_new(const options *given, char *const *names, gboolean diagnosing,
                         GError **error);

/* A plan for scenarios that are not yet prepared, or for one. It takes them over. */
gate_plan *gate_plan_of(GPtrArray *scenarios, const options *given, gboolean diagnosing,
                        GError **error);
gate_plan *gate_plan_of_one(scenario *only, const options *given, gboolean diagnosing,
                            GError **error);

void gate_plan_free(gate_plan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gate_plan, gate_plan_free)

/* The entries of a supervisor's `launches` that admit this plan. */
json_t *gate_pin(const gate_plan *plan, GError **error);

#endif
