/* A client's request that a supervisor run a program, in Neat's protocol.
 *
 * The client sends one JSON line with `command`, `cwd`, `env` and `deadline_sec`, and then the byte
 * 'H' every 0.2 s. The reply is one JSON line with `schema` 1 and a `status` of "completed",
 * "timeout", "fail_stop" or "refused". For a run it has `retirement_proven`, `returncode` if it
 * completed, and each log's path and text: `stdout_path` and `stdout`, and likewise for stderr. */
#ifndef BOXGATE_LAUNCH_MESSAGE_H
#define BOXGATE_LAUNCH_MESSAGE_H

#include "launch/launch.h"

typedef enum {
    DEADLINE_SECONDS,  /* a number */
    DEADLINE_APPROVED, /* "approved": the one that the scope admitted. Neat's CTest proxy sends it
                        */
    DEADLINE_NONE,     /* null */
} deadline_kind;

typedef struct {
    GStrv command, environment;
    char *cwd;
    deadline_kind deadline;
    double deadline_s; /* for DEADLINE_SECONDS */
} run_message;

void run_message_clear(run_message *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_message, run_message_clear)

/* `document` may be NULL, which is an error. No error repeats a variable: they hold secrets. */
gboolean run_message_read(run_message *self, const json_t *document, GError **error);

json_t *run_message_write(const launch_request *request);

#endif
