#include "gate/remote.h"

#include "base/shell.h"
#include "evidence/runs.h"
#include "gate/gate.h"
#include "gate/origin.h"
#include "gate/profile.h"

void remote_run_clear(remote_run *self) {
    launch_context_clear(&self->context);
    g_free(self->results_dir);
    g_clear_pointer(&self->pending, ledger_free);
    g_clear_pointer(&self->expected, gate_plan_free);
}

static launch_origin origin_of_launch(const options *given, const launch_target *target) {
    const char *profile_dir = given->given[OPT_PROFILE_DIR], *port = target->port;
    g_autofree char *here = g_get_current_dir();

    launch_origin origin = origin_here();
    origin.board = g_strdup(target->host);
    origin.board_options = g_strdupv(target->options);
    origin.port = port && *port && !g_str_equal(port, "22") ? g_strdup(port) : NULL;
    origin.profile_dir = profile_dir ? g_strdup(path_below(profile_dir, here)) : NULL;
    return origin;
}

static gboolean has_scenario(const GPtrArray *scenarios, const char *id) {
    for (guint i = 0; i < scenarios->len; i++)
        if (g_str_equal(((const scenario *)scenarios->pdata[i])->id, id))
            return TRUE;
    return FALSE;
}

static scenario *unread_scenario(const char *id, const char *recording) {
    scenario *self = scenario_new(id);
    self->recording = recording ? g_canonicalize_filename(recording, NULL) : NULL;
    scenario_refuse(self, ENV_RUNTIME_CRASH, STEP_CONNECT, "Only the board can read its profile.");
    return self;
}

gate_plan *remote_plan_from_results(const options *given, char *const *names, const char *recording,
                                    const launch_target *target) {
    g_auto(launch_context) context = {.origin = origin_of_launch(given, target)};
    g_autofree char *machine = origin_machine_at(given, &context.origin);
    g_autoptr(GPtrArray) runs = runs_read(given->given[OPT_RESULTS_DIR], NULL, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(scenario_free);

    for (guint i = runs->len; i-- > 0 && (*names || found->len == 0);) {
        const GPtrArray *requests = ((const run_record *)runs->pdata[i])->requests;
        for (guint r = 0; r < requests->len; r++) {
            const attempt_request *then = requests->pdata[r];
            if (g_str_equal(request_machine(then), machine) &&
                (request_source(then) == SOURCE_RECORDING) == (recording != NULL) &&
                (!*names || g_strv_contains((const char *const *)names, then->scenario_id)) &&
                !has_scenario(found, then->scenario_id))
                g_ptr_array_add(found, unread_scenario(then->scenario_id, recording));
        }
    }
    return found->len > 0 ? gate_plan_of(g_steal_pointer(&found), given, FALSE, NULL) : NULL;
}

/* The board reads the profile for itself, and chooses the default one by its own CPU. */
static void leave_limits_to_board(scenario *self, const options *given) {
    limits_identity *limits = &self->request->identity.limits;
    g_clear_pointer(&self->limits, limits_unref);
    g_clear_pointer(&limits->baseline, g_free);
    if (!profile_is_chosen(given)) {
        g_clear_pointer(&limits->profile_id, g_free);
        g_clear_pointer(&limits->board_class, g_free);
    }
}

remote_run remote_run_of(gate_plan *expected, const options *given, const launch_target *target) {
    remote_run self = {.context.origin = origin_of_launch(given, target),
                       .results_dir = g_strdup(given->given[OPT_RESULTS_DIR]),
                       .expected = expected};
    if (!expected)
        return self;

    expected->clears_all = FALSE;
    g_clear_pointer(&expected->not_run, g_strfreev);
    for (guint i = 0; i < expected->scenarios->len; i++) {
        scenario *next = expected->scenarios->pdata[i];
        leave_limits_to_board(next, given);
        origin_apply(&self.context.origin, given, next->request);
    }
    return self;
}

gboolean remote_run_begin(remote_run *self, GError **error) {
    if (!self->results_dir)
        return TRUE;

    const gate_plan *expected = self->expected;
    g_auto(GStrv) over = ledger_latest(self->results_dir);
    if (expected && !(self->pending = gate_record_plan(expected, error)))
        return FALSE;

    /* If this process is killed, the board's attempts answer that record once they are fetched. */
    g_autoptr(GStrvBuilder) after = g_strv_builder_new();
    g_strv_builder_addv(after, (const char **)over);
    for (guint i = 0; expected && i < expected->scenarios->len; i++)
        g_strv_builder_add(after, ((scenario *)expected->scenarios->pdata[i])->request->attempt);
    self->context.after = g_strv_builder_end(after);
    return TRUE;
}

/* These are new attempts, so a pass that is still on the board is not after them. */
static gboolean record_no_verdict(const gate_plan *plan, const char *cause, GError **error) {
    for (guint i = 0; i < plan->scenarios->len; i++) {
        scenario *next = plan->scenarios->pdata[i];
        g_free(next->refused.detail);
        next->refused = (refusal){ENV_RUNTIME_CRASH, STEP_CONNECT,
                                  g_strdup_printf("No verdict came from the board: %s.", cause)};
    }
    return gate_record_refusals(plan, error);
}

gboolean remote_run_end(remote_run *self, const char *cause, GError **error) {
    if (cause && self->expected && !record_no_verdict(self->expected, cause, error))
        return FALSE;
    return !self->pending || ledger_retract(self->pending, error);
}
