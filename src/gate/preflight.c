#include "gate/preflight.h"

#include "base/error.h"
#include "launch/scope.h"

#define PREFLIGHT_TEST "unit_modalix_contract_preflight_test"
#define PREFLIGHT_PATTERN ("^" PREFLIGHT_TEST "$")
#define PREFLIGHT_LOG "preflight.log"

/* Asks CTest for the tests of that name, which runs nothing. NULL if CTest cannot tell. */
static json_t *listed_tests(const char *folder) {
    const char *argv[] = {"ctest", "--show-only=json-v1", "-R", PREFLIGHT_PATTERN, NULL};
    g_autofree char *printed = NULL;
    int wait_status;
    if (!g_spawn_sync(folder, (char **)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                      NULL, NULL, &printed, NULL, &wait_status, NULL) ||
        wait_status != 0)
        return NULL;

    g_autoptr(json_t) listing = json_parse(printed, strlen(printed), NULL);
    return json_incref(json_at(listing, "tests"));
}

static gboolean is_needed(const gate_plan *plan) {
    gboolean launches = FALSE;
    for (guint i = 0; i < plan->scenarios->len; i++)
        launches |= !((scenario *)plan->scenarios->pdata[i])->refused.why;

    g_autofree char *file = g_build_filename(plan->programs_dir, "CTestTestfile.cmake", NULL);
    if (!launches || !g_file_test(file, G_FILE_TEST_EXISTS))
        return FALSE;

    /* Only CTest's own word shows that there is no preflight. */
    g_autoptr(json_t) tests = listed_tests(plan->programs_dir);
    return !json_is_array(tests) || json_array_size(tests) > 0;
}

static attempt_outcome run_ctest(const gate_plan *plan, const scenario *first) {
    g_autofree char *ctest = g_find_program_in_path("ctest");
    g_autofree char *log = g_build_filename(first->request->folder, PREFLIGHT_LOG, NULL);
    const char *command[] = {ctest ? ctest : "ctest", "--output-on-failure",
                             "--no-tests=error",      "-R",
                             PREFLIGHT_PATTERN,       NULL};
    const launch_request request = {.command = (char **)command,
                                    .environment = first->environment,
                                    .cwd = plan->programs_dir,
                                    .stdout_path = log,
                                    .stderr_path = log,
                                    .deadline_s = first->request->timeout_s};

    const char *supervisor = g_getenv(SUPERVISOR_SOCKET_VARIABLE);
    return supervisor ? launch_beside_supervisor(supervisor, &request) : launch_direct(&request);
}

static char *describe_failure(const attempt_outcome *outcome, const char *attempt) {
    GString *detail = g_string_new("The CTest test " PREFLIGHT_TEST " ");
    if (outcome->kind == OUTCOME_ERROR) {
        g_string_append_printf(detail, "did not finish. %s", outcome->error);
        return g_string_free(detail, FALSE);
    }

    g_string_append_printf(detail, "%s; see %s/" PREFLIGHT_LOG ".",
                           outcome->kind == OUTCOME_TIMED_OUT ? "passed its deadline" : "failed",
                           attempt);
    if (outcome->fail_stop)
        g_string_append_printf(detail, " The hardware may be unsafe: %s.", outcome->fail_stop);
    return g_string_free(detail, FALSE);
}

char *preflight_run(const gate_plan *plan) {
    if (!is_needed(plan))
        return NULL;

    const scenario *first = plan->scenarios->pdata[0];
    g_auto(attempt_outcome) outcome = run_ctest(plan, first);
    if (outcome_is_clean(&outcome) && !outcome.fail_stop)
        return NULL;

    g_autofree char *detail = describe_failure(&outcome, first->request->attempt);
    const reason why = outcome.kind == OUTCOME_TIMED_OUT ? ENV_TIMEOUT : ENV_RUNTIME_CRASH;
    for (guint i = 0; i < plan->scenarios->len; i++)
        scenario_refuse(plan->scenarios->pdata[i], why, STEP_CTEST, detail);
    return g_steal_pointer(&outcome.fail_stop);
}

static GStrv listed_command(const char *folder, GError **error) {
    g_autoptr(json_t) tests = listed_tests(folder);
    GStrv command = json_to_strv(json_at(json_array_get(tests, 0), "command"));
    if (!command)
        return FAIL_NULL(error, "%s: CTest has no command for " PREFLIGHT_TEST "; build it first",
                         folder);
    return command;
}

gboolean preflight_pin(const gate_plan *plan, json_t *launches, GError **error) {
    if (!is_needed(plan))
        return TRUE;

    g_auto(GStrv) command = listed_command(plan->programs_dir, error);
    if (!command)
        return FALSE;

    /* A guarded test is the proxy and its options, and then the program with its arguments. */
    char **guarded = command;
    while (*guarded &&
           !(g_path_is_absolute(*guarded) && g_str_has_suffix(*guarded, "/" PREFLIGHT_TEST)))
        guarded++;
    if (!*guarded)
        return TRUE;

    const scenario *first = plan->scenarios->pdata[0];
    const launch_request request = {.command = guarded, .deadline_s = first->request->timeout_s};
    json_t *pinned = scope_pin(&request, (char *[]){*guarded, NULL}, (const char *[]){NULL}, error);
    if (!pinned)
        return FALSE;

    json_array_append_new(launches, pinned);
    return TRUE;
}
