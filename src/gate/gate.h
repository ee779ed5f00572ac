/* The gate: launch each scenario of a plan, judge it, and record it. */
#ifndef BOXGATE_GATE_GATE_H
#define BOXGATE_GATE_GATE_H

#include "evidence/ledger.h"
#include "gate/plan.h"

/* All optional. */
typedef struct {
    void *context;
    void (*tick)(void *context, const scenario *running, double elapsed_s);
    void (*recorded)(void *context, const attempt_result *result);
} gate_listener;

/* Adds each recorded result to `results`, which is from result_array_new(). Fails if the evidence
 * cannot be written, or if the run stopped with scenarios left. */
gboolean gate_run(const gate_plan *plan, const gate_listener *listener, GPtrArray *results,
                  GError **error);

/* Records each scenario as an unfinished attempt, and gives the hold on them. */
ledger *gate_record_plan(const gate_plan *plan, GError **error);

/* Records a plan whose scenarios are all refused. It needs no lock, and says nothing of this
 * machine. */
gboolean gate_record_refusals(const gate_plan *plan, GError **error);

/* Launches a prepared scenario, through the supervisor if one is set, with its logs and samples in
 * `folder`. `on_tick` may be NULL. */
attempt_outcome gate_launch(const scenario *s, const char *folder, void (*on_tick)(void *),
                            void *context);

#endif
