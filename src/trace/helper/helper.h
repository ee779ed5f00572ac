/* The two jobs of the trace helper. */
#ifndef BOXGATE_TRACE_HELPER_HELPER_H
#define BOXGATE_TRACE_HELPER_HELPER_H

#include "base/json.h"

/* Records the parent process into `folder` until standard input ends. */
gboolean session_record(const char *folder, gsize frames, GError **error);

json_t *ctf_summarise(const char *folder, GError **error);

#endif
