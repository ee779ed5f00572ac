/* The gate: choose scenarios, launch each, judge it, and record it. */
#ifndef BOXGATE_GATE_GATE_H
#define BOXGATE_GATE_GATE_H

#include "gate/scenario.h"
#include "launch/launch.h"

typedef struct {
    GPtrArray *scenarios; /* prepared */
    gboolean clears_all;  /* the profile is unreadable, so no old result may stay */
    char *results_dir, *programs_dir;
} gate_plan;

/* Fails on bad usage. Under --failfast-only the plan has only the scenarios that are refused. */
gate_plan *gate_plan_new(const options *given, char *const *names, gboolean diagnosing,
                         GError **error);
/* A plan for one scenario, which it takes over. */
gate_plan *gate_plan_of(scenario *only, const options *given, gboolean diagnosing);
void gate_plan_free(gate_plan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gate_plan, gate_plan_free)

/* All optional. */
typedef struct {
    void *context;
    void (*tick)(void *context, const scenario *running, double elapsed_s);
    void (*recorded)(void *context, const json_t *result);
} gate_listener;

/* Appends each recorded result to `results`. Fails if the evidence cannot be written, or if the run
 * stopped with scenarios left. */
gboolean gate_run(const gate_plan *plan, const gate_listener *listener, json_t *results,
                  GError **error);

/* Launches a prepared scenario, through the supervisor if one is set, with its logs and samples in
 * `folder`. Returns the outcome. `on_tick` may be NULL. */
json_t *gate_launch(const scenario *s, const char *folder, void (*on_tick)(void *), void *context);

/* The entries of a supervisor's `launches` that admit this plan. */
json_t *gate_pin(const gate_plan *plan, GError **error);

#endif
