/* A pure function from what was asked and what happened to a verdict. `run` and `verify` share it.
 */
#ifndef BOXGATE_VERDICT_VERDICT_H
#define BOXGATE_VERDICT_VERDICT_H

#include "samples/samples.h"
#include "verdict/baseline.h"

typedef struct {
    const json_t *baseline;
    /* What was asked, as in run_meta: subject, iterations, work, may_skip, board_class, traced. */
    const json_t *asked;
    /* How the launch ended, as in outcome.json: returncode, timed_out, error or preflight. */
    const json_t *outcome;
    GBytes *output;            /* stdout; NULL if it is past the limit of a JSON file */
    const char *harness_error; /* what follows "PERF_HARNESS_ERROR:" in the logs, or NULL */
    const char *last_words;    /* the last line of the logs */
    const samples *samples;    /* NULL if there are none, or if */
    const char *samples_problem;
} observation;

typedef struct {
    status status;
    reason reason;
    const char *phase;
    char *detail;
    json_t *payload;  /* the scenario's output, or NULL */
    json_t *failures; /* of components */
    json_t *regressions;
    json_t *summary; /* see components.h */
    json_t *extras;  /* the keys of run_meta that only samples can give */
} verdict;

verdict verdict_judge(const observation *seen);
void verdict_clear(verdict *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(verdict, verdict_clear)

/* Records a failure, unless one that decides earlier is there already. Returns FALSE. */
gboolean verdict_fail(verdict *self, reason why, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The result file: `meta` is the part of run_meta that does not depend on the verdict. */
json_t *verdict_result(const verdict *self, const char *scenario_id, const char *profile_id,
                       const json_t *meta);

#endif
