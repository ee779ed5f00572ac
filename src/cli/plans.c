#include "cli/plans.h"

#include "base/error.h"
#include "gate/repeat.h"

#define RUN_GROUPS (SCENARIO_GROUPS | OPTIONS_GATE)

void gate_request_clear(gate_request *self) {
    options_clear(&self->given);
    g_clear_pointer(&self->plan, gate_plan_free);
    g_clear_pointer(&self->repeated, result_unref);
}

gboolean plan_run(gate_request *self, char **argv) {
    const GOptionEntry flags[] = {CLI_JSON_FLAG(&self->json), G_OPTION_ENTRY_NULL};
    g_auto(GStrv) names = cli_parse(&cmd_run, argv, flags, RUN_GROUPS, &self->given, 0, G_MAXUINT);
    if (!names)
        return FALSE;

    g_autoptr(GError) error = NULL;
    self->plan = gate_plan_new(&self->given, names, FALSE, &error);
    if (!self->plan)
        cli_fail(EXIT_USAGE, "%s", error->message);
    return self->plan != NULL;
}

/* The repeat goes into the failure's folder, and on the same host under its machine's name. */
static void follow_failure(options *given, const results_folder *results,
                           const attempt_request *failed) {
    if (!given->given[OPT_RESULTS_DIR])
        given->given[OPT_RESULTS_DIR] = g_strdup(results->folder);
    if (!given->given[OPT_MACHINE] && g_strcmp0(failed->host.hostname, g_get_host_name()) == 0)
        given->given[OPT_MACHINE] = g_strdup(failed->selection.given[OPT_MACHINE]);
}

static gate_plan *plan_repeat(gate_request *self, const char *from, const char *name,
                              GError **error) {
    g_autoptr(results_folder) results = results_folder_open(from, error);
    if (!results)
        return NULL;
    const attempt *failure = repeat_choose(results, name, &self->given);
    if (!failure)
        return FAIL_NULL(
            error,
            "%s: there is no failed attempt to repeat; leave out --from to diagnose a new run",
            from);

    scenario *again = repeat_scenario(failure, &self->given, error);
    if (!again)
        return NULL;
    self->repeated = result_ref(failure->record);
    follow_failure(&self->given, results, failure->record->request);
    return gate_plan_of_one(again, &self->given, TRUE, error);
}

static gate_plan *plan_fresh(const gate_request *self, char *const *names, GError **error) {
    g_autoptr(gate_plan) plan = gate_plan_new(&self->given, names, TRUE, error);
    if (plan && plan->scenarios->len != 1)
        return FAIL_NULL(error, "diagnose takes one scenario, and this selects %u; name one",
                         plan->scenarios->len);
    return g_steal_pointer(&plan);
}

gboolean plan_diagnose(gate_request *self, char **argv) {
    g_autofree char *from = NULL;
    const GOptionEntry flags[] = {{"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
                                   "Repeat the work that failed there, and add to that folder",
                                   "RESULTS"},
                                  CLI_JSON_FLAG(&self->json),
                                  G_OPTION_ENTRY_NULL};
    g_auto(GStrv) names = cli_parse(&cmd_diagnose, argv, flags, RUN_GROUPS, &self->given, 0, 1);
    if (!names)
        return FALSE;

    g_autoptr(GError) error = NULL;
    self->plan = from ? plan_repeat(self, from, names[0], &error) : plan_fresh(self, names, &error);
    if (error)
        cli_fail(EXIT_USAGE, "%s", error->message);
    return self->plan != NULL;
}
