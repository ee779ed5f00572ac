/* What the parts of a verdict share: the facts of one attempt, and the way to fail it. */
#ifndef BOXGATE_VERDICT_OBSERVATION_H
#define BOXGATE_VERDICT_OBSERVATION_H

#include "records/outcome.h"
#include "records/result.h"
#include "samples/durations.h"

typedef struct {
    attempt_request *request;
    const scenario_limits *limits; /* NULL for a measurement without limits */
    const attempt_outcome *outcome;
    GBytes *printed;                 /* stdout; NULL if it is past the limit of a JSON file */
    const char *harness_error;       /* what follows "PERF_HARNESS_ERROR:" in the logs, or NULL */
    const char *last_words;          /* the last line of the logs, or NULL */
    const samples *samples;          /* NULL if there are none, or if they cannot be read */
    const duration_table *durations; /* a table of spans in their place, or NULL */
    const char *samples_problem;
} observation;

/* Records a failure, unless one that decides earlier is there already. Returns FALSE. */
gboolean verdict_fail(attempt_result *result, reason why, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Whether the scenario is boxgate's own, with its decoder or with a provider. */
gboolean observed_builtin(const observation *seen);

/* A metric's limit, widened by the tolerance. */
double metric_bound(const scenario_limits *limits, metric_id id);
gboolean metric_holds(const scenario_limits *limits, metric_id id, double value);

/* Equal but for the rounding of a program that prints six digits. */
gboolean figures_agree(double reported_ms, double recomputed_ms);

#endif
