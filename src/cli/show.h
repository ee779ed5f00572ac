/* What several commands print. */
#ifndef BOXGATE_CLI_SHOW_H
#define BOXGATE_CLI_SHOW_H

#include "cli/cli.h"
#include "gate/gate.h"

/* The verdict in its colour, the scenario, the machine unless that is NULL, the reason if the
 * result is no pass, and its spans. */
void show_verdict(status verdict_status, const attempt_result *result, const char *machine);

/* All that `run` prints of one result: the verdict, its tables, and what to do next. */
void show_result(const gate_plan *plan, const attempt_result *result);

/* Runs the plan with a progress bar, showing each result unless `quiet`. Returns the exit status.
 */
int show_run(const gate_plan *plan, const options *given, gboolean quiet, GPtrArray *results);

/* `ids` may be NULL. */
void show_not_run(char *const *ids);

/* On stderr: what keeps the folder from passing, and what to run. It leaves out a failure that is
 * among the results already `shown`, which may be NULL. */
void show_what_stands(const char *results_dir, const GPtrArray *shown);

/* As Neat's runner does, a run in its checkout adds a table of its results to the page of a GitHub
 * job. `results` is not empty. */
void show_in_job_summary(const GPtrArray *results);

void show_trace(const json_t *summary);

#endif
