/* A supervisor for teams that have none: it owns hardware-test processes within one admitted scope.
 */
#ifndef BOXGATE_LAUNCH_SUPERVISOR_H
#define BOXGATE_LAUNCH_SUPERVISOR_H

#include "launch/scope.h"

/* A reply holds each log whole up to this size, which is four times the gate's limit on stdout. */
#define SUPERVISOR_MAX_EMBEDDED_LOG ((gsize)64 << 20)

/* Serves a scope from scope_admit() until it is shut down. A state folder serves only once. */
gboolean supervisor_serve(const supervisor_scope *scope, GError **error);

/* The outcome that a reply stands for. The logs that it names are copied to the request's. */
attempt_outcome supervised_outcome(const json_t *reply, const launch_request *request);

/* Asks boxgate's supervisor, or Neat's, to end. It refuses while a process has not retired. */
gboolean supervisor_shut_down(const char *socket_path, GError **error);

#endif
