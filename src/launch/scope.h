/* A supervisor's scope: the launches that it has admitted. docs/supervisor.md has the file's keys.
 */
#ifndef BOXGATE_LAUNCH_SCOPE_H
#define BOXGATE_LAUNCH_SCOPE_H

#include "launch/launch.h"

/* The entry of `launches` that admits this request. It pins each of `files` by its digest, and each
 * of `variables` to its value or absence in the request's environment. */
json_t *scope_pin(const launch_request *request, char *const *files, const char *const *variables,
                  GError **error);

/* Reads a config file and checks its digests. Its paths are made absolute, and `socket` is set. */
json_t *scope_admit(const char *path, GError **error);

/* The launch that admits a client's message. No error repeats a variable that is not pinned. */
const json_t *scope_match(const json_t *scope, json_t *message, GError **error);

#endif
