/* A launch beside a supervisor, for CTest: its guarded tests ask the supervisor themselves. */
#include "launch/launch.h"

#include "launch/interrupt.h"
#include "launch/state.h"

#include <poll.h>
#include <sys/wait.h>

enum { POLL_MS = 10 };

static attempt_outcome await_child(GPid child, double deadline_s) {
    const gint64 deadline = g_get_monotonic_time() + (gint64)(deadline_s * 1e6);
    struct pollfd signals = {.fd = interrupt_watch(), .events = POLLIN};

    int wait_status;
    while (waitpid(child, &wait_status, WNOHANG) != child) {
        if (interrupt_pending())
            return launch_interrupted();
        if (g_get_monotonic_time() > deadline)
            return (attempt_outcome){.kind = OUTCOME_TIMED_OUT};
        poll(&signals, 1, POLL_MS);
    }
    return (attempt_outcome){.kind = OUTCOME_EXITED, .returncode = launch_returncode(wait_status)};
}

static attempt_outcome not_started(const GError *cause) {
    return (attempt_outcome){.kind = OUTCOME_ERROR,
                             .error = g_strdup_printf("It was not started: %s.", cause->message)};
}

attempt_outcome launch_beside_supervisor(const char *socket_path, const launch_request *request) {
    if (interrupt_pending())
        return launch_interrupted();

    g_autoptr(GError) error = NULL;
    if (!scope_check_usable(socket_path, &error)) {
        attempt_outcome outcome = not_started(error);
        outcome.fail_stop = g_strdup(error->message);
        return outcome;
    }

    /* If this process was started with SIGCHLD ignored, there would be no status to wait for. */
    signal(SIGCHLD, SIG_DFL);
    GPid child = launch_spawn(request, SPAWN_NEVER_KILLED, &error);
    if (!child)
        return not_started(error);

    attempt_outcome outcome = await_child(child, request->deadline_s);
    if (outcome.kind != OUTCOME_EXITED)
        outcome.fail_stop =
            g_strdup_printf("process %d (%s) was left running", child, request->command[0]);
    else if (!scope_check_usable(socket_path, &error))
        outcome.fail_stop = g_strdup(error->message);
    return outcome;
}
