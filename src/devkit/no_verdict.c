#include "devkit/no_verdict.h"

#include "gate/remote.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static unreached_command kind_of(const remote_command *command) {
    if (g_str_equal(command->kind->name, "diagnose"))
        return UNREACHED_DIAGNOSIS;
    return g_str_equal(command->kind->name, "judge") ? UNREACHED_JUDGEMENT : UNREACHED_RUN;
}

/* With `diagnose --from`, the failure that was to be repeated is in the folder already. */
static gboolean owes_a_verdict(const remote_command *command) {
    return command->results_dir && command->measures &&
           (kind_of(command) != UNREACHED_DIAGNOSIS || command->selects_scenarios);
}

gboolean no_verdict_record(const char *host, const remote_command *command, const char *cause,
                           GError **error) {
    if (!owes_a_verdict(command))
        return TRUE;

    g_autofree char *detail = g_strdup_printf("No verdict came from the board: %s.", cause);
    return gate_record_unreached(&command->given, command->scenarios, kind_of(command),
                                 command->results_dir, host, detail, error);
}

/* In a session of its own, so that it outlives a signal to the launcher's whole group. The lifeline
 * closes when the launcher dies. */
static _Noreturn void watch(int lifeline, const char *host, const remote_command *command) {
    setsid();
    char nothing;
    if (TEMP_FAILURE_RETRY(read(lifeline, &nothing, 1)) == 0)
        no_verdict_record(host, command, "the launcher was killed", NULL);
    _exit(0);
}

no_verdict_watch no_verdict_watch_start(const char *host, const remote_command *command) {
    int ends[2];
    if (!owes_a_verdict(command) || pipe2(ends, O_CLOEXEC) != 0)
        return (no_verdict_watch){0};

    GPid process = fork();
    if (process == 0) {
        close(ends[1]);
        watch(ends[0], host, command);
    }

    close(ends[0]);
    if (process < 0)
        close(ends[1]);
    return (no_verdict_watch){MAX(process, 0), ends[1]};
}

void no_verdict_watch_clear(no_verdict_watch *self) {
    if (!self->process)
        return;

    kill(self->process, SIGKILL);
    waitpid(self->process, NULL, 0);
    close(self->lifeline);
    self->process = 0;
}
