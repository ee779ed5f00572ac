/* The only writer of a results folder. Every write is atomic and durable, and their order is such
 * that a run which is killed at any moment leaves no pass that it did not earn. */
#ifndef BOXGATE_EVIDENCE_LEDGER_H
#define BOXGATE_EVIDENCE_LEDGER_H

#include "evidence/attempt.h"

/* Removes a scenario's top-level result before an attempt of this purpose. It needs no free space.
 */
gboolean ledger_withdraw(const char *results, const char *scenario_id, const char *purpose,
                         GError **error);

/* Makes a new, unfinished attempt folder, and sets `attempt` and `artifacts` in `meta`. */
gboolean ledger_reserve(const char *results, const char *scenario_id, json_t *meta, GError **error);

/* A run record's entry for a reserved attempt. */
json_t *ledger_entry(const char *scenario_id, const json_t *meta);

/* Removes the old top-level results of the entries' scenarios, or all if `clears_all`, and then
 * adds the run record. */
gboolean ledger_begin_run(const char *results, json_t *entries, gboolean clears_all,
                          GError **error);

/* Before launch: empty logs, the invocation, and the baseline unless that is NULL. */
gboolean ledger_begin_attempt(const char *folder, const json_t *invocation, const json_t *baseline,
                              GError **error);

/* Seals the attempt, and then puts its result at the top level. */
gboolean ledger_finish_attempt(const char *results, const json_t *result, const json_t *outcome,
                               GError **error);

/* Moves the runs and attempts of the results folder `from`, on the same file system, to the end of
 * those in `results`, as if they had happened there. */
gboolean ledger_import(const char *results, const char *from, GError **error);

/* The run records, oldest first. Fails on one that is malformed, or missing from the sequence. */
json_t *ledger_read_runs(const char *results, GError **error);

/* The top-level results by scenario. Other JSON files are left out. */
json_t *ledger_read_top(const char *results);

/* Whether an attempt of this purpose leaves `result` in place at the top level. */
gboolean ledger_result_stays(const json_t *result, const char *purpose);

#endif
