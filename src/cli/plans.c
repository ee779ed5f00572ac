#include "cli/plans.h"

#include "base/error.h"

#define RUN_GROUPS (OPTIONS_DECODE | OPTIONS_WORK | OPTIONS_GATE)

void gate_request_clear(gate_request *self) {
    options_clear(&self->given);
    g_clear_pointer(&self->plan, gate_plan_free);
    json_decref(self->repeated);
}

gboolean plan_run(gate_request *self, char **argv) {
    const GOptionEntry flags[] = {CLI_JSON_FLAG(&self->json), G_OPTION_ENTRY_NULL};
    g_auto(GStrv) names = cli_parse(&cmd_run, argv, flags, RUN_GROUPS, &self->given, 0, G_MAXUINT);
    g_autoptr(GError) error = NULL;
    self->plan = names ? gate_plan_new(&self->given, names, FALSE, &error) : NULL;
    if (error)
        cli_fail(EXIT_USAGE, "%s", error->message);
    return self->plan != NULL;
}

/* The latest failure, canonical if there is one, of that scenario or of any that stands failed. */
static const attempt *latest_failure(const archive *results, const char *name) {
    const attempt *found = NULL;
    int best = 0;
    for (guint s = 0; s < results->standings->len; s++) {
        const standing *scenario_standing = results->standings->pdata[s];
        for (guint i = 0; i < scenario_standing->attempts->len &&
                          (!name || g_str_equal(name, scenario_standing->id));
             i++) {
            const attempt *next = scenario_standing->attempts->pdata[i];
            int rank = 1 + next->canonical + 2 * (next->baseline != NULL) +
                       4 * (scenario_standing->status == STATUS_FAIL);
            if (next->status == STATUS_FAIL && rank >= best &&
                !json_at(next->result, "run_meta.overrides.diagnose")) {
                found = next;
                best = rank;
            }
        }
    }
    return found;
}

static gate_plan *plan_repeat(gate_request *self, const char *from, const char *name,
                              GError **error) {
    g_autoptr(archive) results = archive_open(from, error);
    if (!results)
        return NULL;
    const attempt *failure = latest_failure(results, name);
    if (!failure)
        return FAIL_NULL(
            error,
            "%s: there is no failed attempt to repeat; leave out --from to diagnose a new run",
            from);
    if (!self->given.given[OPT_RESULTS_DIR])
        self->given.given[OPT_RESULTS_DIR] = g_strdup(results->folder);
    self->repeated = json_incref(failure->result);
    scenario *again = scenario_of_attempt(failure, error);
    return again ? gate_plan_of(again, &self->given, TRUE) : NULL;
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
    g_autoptr(GError) error = NULL;
    if (names)
        self->plan =
            from ? plan_repeat(self, from, names[0], &error) : plan_fresh(self, names, &error);
    if (error)
        cli_fail(EXIT_USAGE, "%s", error->message);
    return self->plan != NULL;
}
