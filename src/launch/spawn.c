#include "launch/launch.h"

#include "base/error.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void prepare_child(gpointer dies_with_parent) {
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    if (dies_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
}

GPid launch_spawn(const launch_request *request, gboolean dies_with_parent, GError **error) {
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    int out = open(request->stdout_path, flags, 0666),
        err = open(request->stderr_path, flags, 0666);
    GPid child = 0;
    if (out < 0 || err < 0)
        (void)FAIL_ERRNO(error, request->stdout_path);
    else
        g_spawn_async_with_fds(request->cwd, request->command, request->environment,
                               G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL,
                               prepare_child, GINT_TO_POINTER(dies_with_parent), &child, -1, out,
                               err, error);
    if (out >= 0)
        close(out);
    if (err >= 0)
        close(err);
    return child;
}

int launch_returncode(int wait_status) {
    return WIFSIGNALED(wait_status) ? -WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
