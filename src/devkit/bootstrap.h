/* From the board's shell to a running agent. This is all that the board's own tools do: it takes a
 * POSIX sh, and uname, mkdir, dd, wc, chmod and mv. */
#ifndef BOXGATE_DEVKIT_BOOTSTRAP_H
#define BOXGATE_DEVKIT_BOOTSTRAP_H

#include "devkit/connection.h"

/* Waits for the login, and returns the board's architecture, such as "aarch64". */
char *bootstrap_architecture(connection *board, GError **error);

/* Starts the agent that is at `program` here, after sending it if `remote_dir` lacks it. `wrapper`
 * is a command to start it through, or NULL. Returns the agent's first reply. */
message *bootstrap_agent(connection *board, const char *program, const char *remote_dir,
                         char *const *wrapper, GError **error);

#endif
