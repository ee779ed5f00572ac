/* The command lines of `run` and `diagnose`, which `supervisor serve --print-config` also reads. */
#ifndef BOXGATE_CLI_PLANS_H
#define BOXGATE_CLI_PLANS_H

#include "cli/cli.h"
#include "gate/gate.h"

typedef struct {
    options given;
    gboolean json;
    gate_plan *plan;
    attempt_result *repeated; /* with --from: the failure that is repeated */
} gate_request;

void gate_request_clear(gate_request *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gate_request, gate_request_clear)

/* Each returns FALSE after printing why the usage is bad. */
gboolean plan_run(gate_request *self, char **argv);
gboolean plan_diagnose(gate_request *self, char **argv);

extern const cli_command cmd_run, cmd_diagnose;

#endif
