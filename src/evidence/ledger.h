/* The only writer of a results folder. Every write is atomic and durable, and their order is such
 * that a run which is killed at any moment leaves no pass that it did not earn. Several processes
 * may write to one folder at once. */
#ifndef BOXGATE_EVIDENCE_LEDGER_H
#define BOXGATE_EVIDENCE_LEDGER_H

#include "records/files.h"
#include "records/outcome.h"
#include "records/result.h"
#include "records/run.h"

/* One run's hold on its attempts. Until it is freed, they count as going on, and not as cut short.
 */
typedef struct ledger ledger;

/* Gives each request of `run` a new, unfinished attempt folder, and adds the record. From then on
 * each is a failure until it is finished. `earlier` names attempts of another folder that they come
 * after, and may be NULL. */
ledger *ledger_begin_run(const char *results, const run_record *run, char *const *earlier,
                         GError **error);
void ledger_free(ledger *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ledger, ledger_free)

/* Just before the launch: fixes the request's order, and stores it with empty logs, the
 * invocation, and the limits unless they are NULL. */
gboolean ledger_begin_attempt(const ledger *self, attempt_request *request,
                              const scenario_limits *limits, const json_t *invocation,
                              GError **error);

/* Seals the attempt, and then puts its result at the top level. */
gboolean ledger_finish_attempt(const ledger *self, const attempt_result *result,
                               const attempt_outcome *outcome, GError **error);

/* Takes back a run of which no attempt has begun, as if it had not been recorded. */
gboolean ledger_retract(const ledger *self, GError **error);

/* What an attempt that is launched now comes after. */
GStrv ledger_latest(const char *results);

/* Moves the runs and attempts of the results folder `from`, on the same file system, into
 * `results`. They keep the order that they were launched with. TRUE means that every one of them is
 * there, recorded, durable and true to its digests. If it is interrupted, importing a new copy of
 * the same folder completes it. */
gboolean ledger_import(const char *results, const char *from, GError **error);

#endif
