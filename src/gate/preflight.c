#include "gate/preflight.h"

#include "launch/launch.h"

#define PREFLIGHT_TEST "unit_modalix_contract_preflight_test"
#define PREFLIGHT_LOG "preflight.log"

static gboolean is_needed(const gate_plan *plan) {
    gboolean launches = FALSE;
    for (guint i = 0; i < plan->scenarios->len; i++)
        launches |= !((scenario *)plan->scenarios->pdata[i])->refused.why;

    g_autofree char *tests = g_build_filename(plan->programs_dir, "CTestTestfile.cmake", NULL);
    return launches && g_file_test(tests, G_FILE_TEST_EXISTS);
}

static attempt_outcome run_ctest(const gate_plan *plan, const scenario *first) {
    g_autofree char *ctest = g_find_program_in_path("ctest");
    g_autofree char *log = g_build_filename(first->request->folder, PREFLIGHT_LOG, NULL);
    const char *command[] = {ctest ? ctest : "ctest",  "--output-on-failure",
                             "--no-tests=error",       "-R",
                             ("^" PREFLIGHT_TEST "$"), NULL};

    g_autoptr(json_t) ending =
        launch_direct(&(launch_request){.command = (char **)command,
                                        .environment = first->environment,
                                        .cwd = plan->programs_dir,
                                        .stdout_path = log,
                                        .stderr_path = log,
                                        .deadline_s = first->request->timeout_s});
    return outcome_from_json(ending);
}

void preflight_run(const gate_plan *plan) {
    if (!is_needed(plan))
        return;

    const scenario *first = plan->scenarios->pdata[0];
    g_auto(attempt_outcome) outcome = run_ctest(plan, first);
    if (outcome_is_clean(&outcome))
        return;

    const gboolean late = outcome.kind == OUTCOME_TIMED_OUT;
    g_autofree char *detail =
        g_strdup_printf("The CTest test " PREFLIGHT_TEST " %s; see %s/" PREFLIGHT_LOG ". %s",
                        late ? "passed its deadline" : "failed", first->request->attempt,
                        outcome.kind == OUTCOME_ERROR ? outcome.error : "");
    for (guint i = 0; i < plan->scenarios->len; i++)
        scenario_refuse(plan->scenarios->pdata[i], late ? ENV_TIMEOUT : ENV_RUNTIME_CRASH,
                        STEP_CTEST, g_strchomp(detail));
}
