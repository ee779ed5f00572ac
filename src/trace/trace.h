/* Recording and reading LTTng traces.
 *
 * Both happen in helper processes: one outlives a killed scenario to end the session, and one keeps
 * babeltrace2, which can spin or abort on a damaged trace, away from the caller. The tracepoints
 * are a module that is loaded once the session exists, since lttng-ust reads LTTNG_HOME and
 * registers with a daemon as it loads. An untraced run never meets LTTng. */
#ifndef BOXGATE_TRACE_TRACE_H
#define BOXGATE_TRACE_TRACE_H

#include "base/json.h"
#include "samples/durations.h"
#include "trace/event.h"

typedef struct {
    char *folder;
    const trace_module *module;
    GPid helper;
    int to_helper; /* closing it ends the session */
} trace_session;

/* Records this process alone, in a new sima-neat-metrics-XXXXXX under `parent`, with buffers for
 * about `frames` frames. Call it before starting any thread. */
trace_session *trace_start(const char *parent, gsize frames, GError **error);

/* Ends the session, and fails unless the trace holds exactly the spans of `measured`. */
gboolean trace_finish(trace_session *self, const samples *measured, GError **error);

/* Ends the session if that has not been done. The trace stays. */
void trace_session_free(trace_session *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trace_session, trace_session_free)

/* What `boxgate trace --json` prints, for every CTF trace under `folder`. */
json_t *trace_read(const char *folder, GError **error);

/* The spans of those traces, as they are also stored in `spans_folder`. */
duration_table *trace_extract(const char *folder, const char *spans_folder, GError **error);

/* In words, what that summary's trace has lost or has twice; NULL if it is complete. */
char *trace_loss(const json_t *summary);

#endif
