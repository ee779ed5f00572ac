/* Judging what is in one attempt's folder. */
#ifndef BOXGATE_EVIDENCE_ATTEMPT_H
#define BOXGATE_EVIDENCE_ATTEMPT_H

#include "records/files.h"
#include "verdict/standings.h"
#include "verdict/verdict.h"

/* Reads the logs and samples with bounded memory, and judges them. */
attempt_result *attempt_verdict(const char *folder, attempt_request *request,
                                const scenario_limits *limits, const attempt_outcome *outcome);

/* The spans of the trace or table that `judge` read; NULL if it has none that can be trusted. */
duration_table *attempt_durations(const attempt *self);

/* Whether the attempt was cut short, or is still going on. */
gboolean attempt_is_unfinished(const char *folder);

/* Whether the gate that planned it is still at work on it. */
gboolean attempt_is_live(const char *folder);

/* Its result.json, taken at its word. */
attempt_result *attempt_read_result(const char *folder, GError **error);

/* What a finished attempt's evidence gives. Fails unless the digests hold, it is the attempt that
 * was `planned`, and its stored result follows. Sets `limits` if it had any. */
attempt_result *attempt_verify(const char *folder, const attempt_request *planned,
                               scenario_limits **limits, GError **error);

#endif
