#include "gate/remote.h"

#include "base/shell.h"
#include "evidence/ledger.h"
#include "gate/gate.h"
#include "gate/origin.h"
#include "gate/profile.h"

/* NULL if none was given. */
static char *launcher_profile_dir(const options *given) {
    const char *folder = given->given[OPT_PROFILE_DIR];
    g_autofree char *here = g_get_current_dir();
    return folder ? g_strdup(path_below(folder, here)) : NULL;
}

char *gate_launch_context(const char *results_dir, const char *board, const options *given) {
    g_auto(launch_context) context = {.origin = origin_here(), .after = ledger_latest(results_dir)};
    context.origin.board = g_strdup(board);
    context.origin.profile_dir = launcher_profile_dir(given);
    return launch_context_format(&context);
}

/* The board's own profile cannot be read here, and then each scenario is refused with no limits. */
static GPtrArray *unreached_scenarios(const options *given, char *const *names, const char *detail,
                                      GError **error) {
    profile_findings findings = {0};
    GPtrArray *scenarios = gate_select(given, names, &findings, error);
    g_strfreev(findings.not_run);

    for (guint i = 0; scenarios && i < scenarios->len; i++) {
        scenario *next = scenarios->pdata[i];
        g_free(next->refused.detail);
        next->refused = (refusal){ENV_RUNTIME_CRASH, STEP_CONNECT, g_strdup(detail)};
        g_clear_pointer(&next->limits, limits_unref);

        /* The board would have chosen its default profile by its own CPU. */
        if (!profile_is_chosen(given))
            profile_identity_clear(&next->profile);
    }
    return scenarios;
}

gboolean gate_record_unreached(const options *given, char *const *names, unreached_command command,
                               const char *results_dir, const char *board, const char *detail,
                               GError **error) {
    g_auto(options) local = {0};
    if (!options_set(&local, OPT_RESULTS_DIR, results_dir, NULL, error))
        return FALSE;
    options_inherit(&local, given);

    GPtrArray *scenarios = unreached_scenarios(&local, names, detail, error);
    if (!scenarios)
        return FALSE;
    g_autoptr(gate_plan) plan =
        gate_plan_of(scenarios, &local, command == UNREACHED_DIAGNOSIS, error);
    if (!plan)
        return FALSE;

    for (guint i = 0; i < scenarios->len; i++) {
        attempt_request *request = ((scenario *)scenarios->pdata[i])->request;
        origin_name_board(request, board);
        g_free(request->origin.profile_dir);
        request->origin.profile_dir = launcher_profile_dir(given);

        /* Only a recording clears a recording's failure. */
        if (command == UNREACHED_JUDGEMENT) {
            request->identity.work.kind = SUBJECT_RECORDED;
            g_clear_pointer(&request->identity.work.arguments, g_strfreev);
        }
    }
    return gate_record_refusals(plan, error);
}
