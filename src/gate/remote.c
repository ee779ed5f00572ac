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

/* The board's own profile cannot be read here, so the scenario is refused with no limits. */
void gate_refuse_unreached(scenario *self, const options *given, const char *detail) {
    g_free(self->refused.detail);
    self->refused = (refusal){ENV_RUNTIME_CRASH, STEP_CONNECT, g_strdup(detail)};
    g_clear_pointer(&self->limits, limits_unref);

    /* The board would have chosen its default profile by its own CPU. */
    if (!profile_is_chosen(given))
        profile_identity_clear(&self->profile);
}

gboolean gate_record_unreached(const gate_plan *plan, const options *given, const char *board,
                               GError **error) {
    for (guint i = 0; i < plan->scenarios->len; i++) {
        attempt_request *request = ((scenario *)plan->scenarios->pdata[i])->request;
        origin_name_board(request, board);
        g_free(request->origin.profile_dir);
        request->origin.profile_dir = launcher_profile_dir(given);
    }
    return gate_record_refusals(plan, error);
}
