#include "devkit/no_verdict.h"

#include "gate/recording/judge.h"
#include "gate/remote.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean is_named(const remote_command *command, const char *name) {
    return g_str_equal(command->kind->name, name);
}

/* With `diagnose --from`, the failure that was to be repeated is in the folder already. */
static gboolean owes_a_verdict(const remote_command *command) {
    return command->results_dir && command->measures &&
           (!is_named(command, "diagnose") || command->selects_scenarios);
}

static gate_plan *plan_of_run(const remote_command *command, const options *local,
                              const char *detail, GError **error) {
    profile_findings findings = {0};
    GPtrArray *scenarios = gate_select(local, command->scenarios, &findings, error);
    g_strfreev(findings.not_run);
    if (!scenarios)
        return NULL;

    for (guint i = 0; i < scenarios->len; i++)
        gate_refuse_unreached(scenarios->pdata[i], local, detail);
    return gate_plan_of(scenarios, local, is_named(command, "diagnose"), error);
}

/* It is planned as the board would have, so that the board's next pass clears it. */
static gate_plan *plan_of_judgement(const remote_command *command, const options *local,
                                    const char *detail, GError **error) {
    const argument *input = remote_command_find(command, TRAVEL_FILE);
    scenario *only = judge_scenario(input ? input->value : "", command->scenarios[0], local, error);
    if (!only)
        return NULL;

    gate_refuse_unreached(only, local, detail);
    return gate_plan_of_one(only, local, FALSE, error);
}

gboolean no_verdict_record(const char *host, const remote_command *command, const char *cause,
                           GError **error) {
    if (!owes_a_verdict(command))
        return TRUE;

    g_autofree char *detail = g_strdup_printf("No verdict came from the board: %s.", cause);
    g_auto(options) local = {0};
    if (!options_set(&local, OPT_RESULTS_DIR, command->results_dir, NULL, error))
        return FALSE;
    options_inherit(&local, &command->given);

    g_autoptr(gate_plan) plan = is_named(command, "judge")
                                    ? plan_of_judgement(command, &local, detail, error)
                                    : plan_of_run(command, &local, detail, error);
    return plan && gate_record_unreached(plan, &command->given, host, error);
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
