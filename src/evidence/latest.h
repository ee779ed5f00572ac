/* The files ID.json at the top of a results folder: a copy of each scenario's latest result, where
 * Neat's tools look for it. No standing depends on them. Only a file that reads as a result is ever
 * replaced or removed. */
#ifndef BOXGATE_EVIDENCE_LATEST_H
#define BOXGATE_EVIDENCE_LATEST_H

#include "records/result.h"

/* Sets `result` to the scenario's, or to NULL if it has none. Fails, saying what to do, if
 * something else lies in its place. */
gboolean latest_read(const char *results, const char *scenario_id, attempt_result **result,
                     GError **error);

/* Whether `old` keeps its place although `next` comes after it. */
gboolean latest_stays(const attempt_result *old, const attempt_request *next);

/* Removes the result of the request's scenario, unless it stays. It needs no free space. */
gboolean latest_withdraw(const char *results, const attempt_request *next, GError **error);

/* The same for every scenario's. */
gboolean latest_withdraw_all(const char *results, const attempt_request *next, GError **error);

/* Copies a finished attempt's result there, unless that would hide a failure which it overlapped.
 */
gboolean latest_publish(const char *results, const attempt_result *result, GError **error);

/* The file's text, or NULL; and writing that back. */
char *latest_text(const char *results, const char *scenario_id);
gboolean latest_restore(const char *results, const char *scenario_id, const char *text,
                        GError **error);

#endif
