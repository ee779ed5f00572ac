#include "gate/gate.h"

#include "base/error.h"
#include "gate/profile.h"
#include "launch/scope.h"

static gate_plan *plan_of(GPtrArray *scenarios, const options *given, gboolean diagnosing) {
    gate_plan *self = g_new(gate_plan, 1);
    *self = (gate_plan){
        scenarios, FALSE,
        g_canonicalize_filename(options_text(given, OPT_RESULTS_DIR), given->given[OPT_REPO_ROOT]),
        profile_programs_dir(given)};
    for (guint i = 0; i < scenarios->len; i++)
        scenario_prepare(scenarios->pdata[i], given, diagnosing);
    return self;
}

gate_plan *gate_plan_of(scenario *only, const options *given, gboolean diagnosing) {
    GPtrArray *scenarios = g_ptr_array_new_with_free_func(scenario_free);
    g_ptr_array_add(scenarios, only);
    return plan_of(scenarios, given, diagnosing);
}

/* A --provider that no scenario loads would otherwise look as if it had passed. */
static gboolean check_options_apply(const GPtrArray *scenarios, const options *given,
                                    GError **error) {
    for (guint i = 0; i < scenarios->len; i++) {
        const scenario *next = scenarios->pdata[i];
        if (!next->program || next->refusal)
            return TRUE;
    }
    for (int id = 0; id < OPT_COUNT; id++)
        if (given->given[id] && option_specs[id].group != OPTIONS_GATE && id != OPT_ITERATIONS &&
            id != OPT_WARMUP)
            return FAIL(
                error,
                "--%s is for the built-in scenario, and every scenario chosen is another program",
                option_specs[id].flag);
    return TRUE;
}

static gboolean check_suite(const char *suite, GError **error) {
    return g_strcmp0(suite, "encoder") != 0 ||
           FAIL(error, "--suite encoder is not supported: boxgate does not run Neat's encoder "
                       "suite, so keep Neat's runner for it");
}

gate_plan *gate_plan_new(const options *given, char *const *names, gboolean diagnosing,
                         GError **error) {
    gboolean unreadable = FALSE;
    g_autoptr(GPtrArray) scenarios = check_suite(given->given[OPT_SUITE], error)
                                         ? profile_select(given, names, &unreadable, error)
                                         : NULL;
    if (!scenarios || !check_options_apply(scenarios, given, error))
        return NULL;
    for (guint i = scenarios->len; options_flag(given, OPT_FAILFAST_ONLY) && i-- > 0;)
        if (!((scenario *)scenarios->pdata[i])->refusal)
            g_ptr_array_remove_index(scenarios, i);
    gate_plan *self = plan_of(g_steal_pointer(&scenarios), given, diagnosing);
    self->clears_all = unreadable;
    return self;
}

void gate_plan_free(gate_plan *self) {
    g_ptr_array_unref(self->scenarios);
    g_free(self->results_dir);
    g_free(self->programs_dir);
    g_free(self);
}

json_t *gate_pin(const gate_plan *plan, GError **error) {
    g_autoptr(json_t) launches = json_array();
    for (guint i = 0; i < plan->scenarios->len; i++) {
        const scenario *next = plan->scenarios->pdata[i];
        if (next->refusal)
            return FAIL_NULL(error, "%s: %s", next->id, json_text_at(next->refusal, "detail"));
        launch_request request = {.command = next->command,
                                  .environment = next->environment,
                                  .cwd = next->cwd,
                                  .deadline_s = next->deadline_s};
        if (json_array_append_new(
                launches, scope_pin(&request, next->files, scenario_variables(), error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&launches);
}
