#include "cli/retries.h"

#include "cli/show.h"
#include "launch/interrupt.h"

/* Whether every scenario has its result, and nothing has asked to stop. */
static gboolean may_go_on(const gate_plan *plan, const GPtrArray *results) {
    for (guint i = 0; i < results->len; i++)
        if (((const attempt_result *)results->pdata[i])->fail_stop)
            return FALSE;
    return results->len == plan->scenarios->len && !interrupt_pending();
}

static GStrv disturbed_scenarios(const GPtrArray *results) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < results->len; i++) {
        const attempt_result *result = results->pdata[i];
        if (result->status == STATUS_FAIL && result->disturbed)
            g_strv_builder_add(names, result->request->scenario_id);
    }
    return g_strv_builder_end(names);
}

static void replace(GPtrArray *results, attempt_result *later, GPtrArray *retried) {
    for (guint i = 0; i < results->len; i++) {
        attempt_result *earlier = results->pdata[i];
        if (g_str_equal(earlier->request->scenario_id, later->request->scenario_id)) {
            g_ptr_array_add(retried, earlier);
            results->pdata[i] = result_ref(later);
        }
    }
}

/* Returns whether the run may go on. */
static gboolean run_again(char **names, const options *given, gboolean quiet, GPtrArray *results,
                          GPtrArray *retried) {
    g_autoptr(GError) error = NULL;
    g_autoptr(gate_plan) plan = gate_plan_new(given, names, FALSE, &error);
    if (!plan) {
        cli_fail(EXIT_FAILED, "%s", error->message);
        return FALSE;
    }

    /* The other scenarios' results are this run's too. */
    plan->clears_all = FALSE;
    g_autofree char *listed = g_strjoinv(", ", names);
    if (!quiet)
        cli_print(CLI_BOLD, "Running %s again, since the machine was busy\n\n", listed);

    g_autoptr(GPtrArray) more = result_array_new();
    show_run(plan, given, quiet, more);
    for (guint i = 0; i < more->len; i++)
        replace(results, more->pdata[i], retried);
    return may_go_on(plan, more);
}

int run_with_retries(const gate_plan *plan, const options *given, gboolean quiet,
                     GPtrArray *results, GPtrArray *retried) {
    const int first_status = show_run(plan, given, quiet, results);
    if (!may_go_on(plan, results))
        return first_status;

    for (gint64 left = options_integer(given, OPT_RETRIES); left > 0; left--) {
        g_auto(GStrv) names = disturbed_scenarios(results);
        if (!*names || !run_again(names, given, quiet, results, retried))
            break;
    }

    status worst = STATUS_PASS;
    for (guint i = 0; i < results->len; i++)
        worst = MAX(worst, ((const attempt_result *)results->pdata[i])->status);
    return cli_exit_status(worst, options_flag(given, OPT_ALLOW_SKIP));
}
