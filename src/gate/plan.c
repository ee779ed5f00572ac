#include "gate/plan.h"

#include "base/error.h"
#include "evidence/latest.h"
#include "evidence/runs.h"
#include "gate/command.h"
#include "gate/origin.h"
#include "gate/prepare.h"
#include "launch/scope.h"

#include <sys/stat.h>

static char *results_dir_of(const options *given) {
    if (given->given[OPT_RESULTS_DIR] || !given->given[OPT_REPO_ROOT])
        return g_canonicalize_filename(options_text(given, OPT_RESULTS_DIR),
                                       given->given[OPT_REPO_ROOT]);

    /* Neat's CI looks here. */
    g_autofree char *build = profile_build_dir(given);
    return g_build_filename(build, "perf_results", NULL);
}

static gboolean is_same_folder(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static gboolean check_not_profile(const char *results, const char *profile_dir, GError **error) {
    g_autofree char *scenario_files = g_build_filename(profile_dir, "scenarios", NULL);
    if (!is_same_folder(results, profile_dir) && !is_same_folder(results, scenario_files))
        return TRUE;
    return FAIL(error,
                "%s holds the profile, and the results would replace its files; give "
                "another --results-dir",
                results);
}

static gboolean check_results_dir(const char *results, const scenario *s, GError **error) {
    if (s->profile_dir && !check_not_profile(results, s->profile_dir, error))
        return FALSE;

    g_autoptr(attempt_result) old = NULL;
    return latest_read(results, s->id, &old, error);
}

gate_plan *gate_plan_of(GPtrArray *scenarios, const options *given, gboolean diagnosing,
                        GError **error) {
    g_autoptr(gate_plan) self = g_new(gate_plan, 1);
    *self = (gate_plan){.scenarios = scenarios,
                        .results_dir = results_dir_of(given),
                        .programs_dir = profile_programs_dir(given)};

    g_auto(launch_context) context = {0};
    if (!origin_find(&context, error))
        return NULL;
    self->earlier = g_steal_pointer(&context.after);

    for (guint i = 0; i < scenarios->len; i++) {
        scenario *next = scenarios->pdata[i];
        if (next->is_for_recordings && !next->recording)
            return FAIL_NULL(error, "%s has nothing to run; give a recording to `boxgate judge`",
                             next->id);
        if (!check_results_dir(self->results_dir, next, error))
            return NULL;
        scenario_prepare(next, given, diagnosing);
        origin_apply(&context.origin, given, next->request);
    }
    return g_steal_pointer(&self);
}

gate_plan *gate_plan_of_one(scenario *only, const options *given, gboolean diagnosing,
                            GError **error) {
    GPtrArray *scenarios = g_ptr_array_new_with_free_func(scenario_free);
    g_ptr_array_add(scenarios, only);
    return gate_plan_of(scenarios, given, diagnosing, error);
}

/* A --provider that no scenario loads would otherwise look as if it had passed. */
static gboolean check_options_apply(const GPtrArray *scenarios, const options *given,
                                    GError **error) {
    for (guint i = 0; i < scenarios->len; i++) {
        const scenario *next = scenarios->pdata[i];
        if (!next->program || next->refused.why)
            return TRUE;
    }

    for (int id = 0; id < OPT_COUNT; id++)
        if (given->given[id] && (option_specs[id].group & SCENARIO_GROUPS) &&
            id != OPT_ITERATIONS && !option_specs[id].variable)
            return FAIL(
                error,
                "--%s applies only to the built-in scenario, and every scenario in this run "
                "has a command of its own",
                option_specs[id].flag);
    return TRUE;
}

static void keep_only_refused(GPtrArray *scenarios) {
    for (guint i = scenarios->len; i-- > 0;)
        if (!((scenario *)scenarios->pdata[i])->refused.why)
            g_ptr_array_remove_index(scenarios, i);
}

/* Of the folder's last run on this machine, or else of its last run; NULL if it has none. */
static GStrv scenarios_last_run(const options *given) {
    g_autofree char *results = results_dir_of(given), *machine = origin_machine(given);
    g_autoptr(GPtrArray) runs = runs_read(results, NULL, NULL);
    if (runs->len == 0)
        return NULL;

    const run_record *last = runs->pdata[runs->len - 1];
    for (guint i = 0; i < runs->len; i++) {
        const run_record *run = runs->pdata[i];
        if (g_str_equal(request_machine(run->requests->pdata[0]), machine))
            last = run;
    }

    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < last->requests->len; i++)
        g_strv_builder_add(ids, ((const attempt_request *)last->requests->pdata[i])->scenario_id);
    return g_strv_builder_end(ids);
}

/* Like profile_select(). But where the profile is so unreadable that it names no scenario, it gives
 * those that the results folder last ran: a failure of any other could never be cleared. */
static GPtrArray *select_scenarios(const options *given, char *const *names,
                                   profile_findings *findings, GError **error) {
    g_autoptr(GPtrArray) scenarios = profile_select(given, names, findings, error);
    g_auto(GStrv) usual = scenarios && findings->names_none ? scenarios_last_run(given) : NULL;
    return usual ? profile_select(given, usual, NULL, error) : g_steal_pointer(&scenarios);
}

static gate_plan *plan_of_profile(const options *given, char *const *names, gboolean diagnosing,
                                  GError **error) {
    if (g_strcmp0(given->given[OPT_SUITE], "encoder") == 0)
        return FAIL_NULL(error, "--suite encoder is not supported: boxgate does not run Neat's "
                                "encoder suite, so keep Neat's runner for it");

    profile_findings findings = {0};
    g_autoptr(GPtrArray) scenarios = select_scenarios(given, names, &findings, error);
    g_auto(GStrv) not_run = findings.not_run;
    if (!scenarios || !check_options_apply(scenarios, given, error))
        return NULL;
    if (options_flag(given, OPT_FAILFAST_ONLY))
        keep_only_refused(scenarios);

    gate_plan *self = gate_plan_of(g_steal_pointer(&scenarios), given, diagnosing, error);
    if (!self)
        return NULL;

    /* Neat's validator refuses a result of any scenario that the run did not have. */
    self->clears_all = findings.unreadable || (given->given[OPT_REPO_ROOT] && !diagnosing);
    self->not_run = g_steal_pointer(&not_run);
    return self;
}

gate_plan *gate_plan_new(const options *given, char *const *names, gboolean diagnosing,
                         GError **error) {
    g_auto(options) rooted = {0};
    options_inherit(&rooted, given);
    return profile_find_root(&rooted, error) ? plan_of_profile(&rooted, names, diagnosing, error)
                                             : NULL;
}

void gate_plan_free(gate_plan *self) {
    g_ptr_array_unref(self->scenarios);
    g_strfreev(self->not_run);
    g_strfreev(self->earlier);
    g_clear_pointer(&self->repeated, result_unref);
    g_free(self->results_dir);
    g_free(self->programs_dir);
    g_free(self);
}

json_t *gate_pin(const gate_plan *plan, GError **error) {
    g_autoptr(json_t) launches = json_array();
    for (guint i = 0; i < plan->scenarios->len; i++) {
        const scenario *next = plan->scenarios->pdata[i];
        if (next->refused.why)
            return FAIL_NULL(error, "%s: %s", next->id, next->refused.detail);

        launch_request request = {.command = next->command,
                                  .environment = next->environment,
                                  .cwd = next->request->cwd,
                                  .deadline_s = next->request->timeout_s};
        json_t *pinned = scope_pin(&request, next->files, scenario_variables(), error);
        if (!pinned)
            return NULL;
        json_array_append_new(launches, pinned);
    }
    return g_steal_pointer(&launches);
}
