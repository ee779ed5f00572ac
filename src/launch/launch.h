/* Starting a program, directly or through a supervisor, and learning how it ended. */
#ifndef BOXGATE_LAUNCH_LAUNCH_H
#define BOXGATE_LAUNCH_LAUNCH_H

#include "records/outcome.h"

#define SUPERVISOR_SOCKET_VARIABLE "SIMA_HARDWARE_SUPERVISOR_SOCKET"

enum { LAUNCH_TICK_MS = 200 };

typedef struct {
    char **command; /* the program is an absolute path */
    char **environment;
    const char *cwd;
    const char *stdout_path, *stderr_path; /* appended to */
    double deadline_s;
    void (*tick)(void *context); /* optional: called every LAUNCH_TICK_MS meanwhile */
    void *context;
} launch_request;

/* Through a keeper process, which ends every descendant at the deadline, when the program exits,
 * and when this process is interrupted or dies. */
attempt_outcome launch_direct(const launch_request *request);

/* Through the supervisor at that socket. Anything but a proven completion has a `fail_stop`. */
attempt_outcome launch_supervised(const char *socket_path, const launch_request *request);

/* For a program that is itself the supervisor's client, and so must not hold its scope. It starts
 * only if the scope can be used. It is never killed: at the deadline or an interruption it is left
 * running. Those cases have a `fail_stop`, as does a scope that is unusable afterwards. */
attempt_outcome launch_beside_supervisor(const char *socket_path, const launch_request *request);

typedef enum {
    SPAWN_DIES_WITH_PARENT,
    SPAWN_NEVER_KILLED, /* for a program that may own DMA: a CI runner's clean-up spares it too */
} spawn_lifetime;

/* Starts the program in a session of its own with default signals; gives 0 on failure. */
GPid launch_spawn(const launch_request *request, spawn_lifetime lifetime, GError **error);

/* A wait status as a `returncode`. */
int launch_returncode(int wait_status);

/* The outcome of a launch that a signal to this process has ended. */
attempt_outcome launch_interrupted(void);

#endif
