#include "launch/launch.h"

#include "base/error.h"
#include "launch/interrupt.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void prepare_child(gpointer lifetime) {
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);

    setsid();
    if (*(const spawn_lifetime *)lifetime == SPAWN_DIES_WITH_PARENT)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static int open_log(const char *path, GError **error) {
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        (void)FAIL_ERRNO(error, path);
    return fd;
}

GPid launch_spawn(const launch_request *request, spawn_lifetime lifetime, GError **error) {
    int out = open_log(request->stdout_path, error);
    if (out < 0)
        return 0;
    int err = open_log(request->stderr_path, error);
    if (err < 0) {
        close(out);
        return 0;
    }

    /* When a job ends, GitHub's runner kills every process that has this variable. */
    g_auto(GStrv) environment = g_strdupv(request->environment);
    if (lifetime == SPAWN_NEVER_KILLED)
        environment = g_environ_unsetenv(environment, "RUNNER_TRACKING_ID");

    GPid child = 0;
    g_spawn_async_with_fds(request->cwd, request->command, environment,
                           G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL, prepare_child,
                           &lifetime, &child, -1, out, err, error);
    close(out);
    close(err);
    return child;
}

int launch_returncode(int wait_status) {
    return WIFSIGNALED(wait_status) ? -WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

attempt_outcome launch_interrupted(void) {
    const char *name = interrupt_pending();
    char *sentence = g_strdup_printf("The run was interrupted by %s.", name ? name : "a signal");
    return (attempt_outcome){.kind = OUTCOME_ERROR, .error = sentence, .interrupted = TRUE};
}
