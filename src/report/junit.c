/* A suite for each folder that decides something, and a case for each standing and each span. */
#include "report/markup.h"
#include "report/wording.h"

#include <math.h>

typedef enum { CASE_PASSED, CASE_SKIPPED, CASE_FAILURE, CASE_ERROR, CASE_KINDS } case_kind;

typedef struct {
    GString *cases;
    guint counts[CASE_KINDS];
    const char *suffix; /* keeps names unique over several folders */
} suite;

typedef struct {
    const char *scenario_id, *name;
    double seconds;
    case_kind kind;
    const char *message, *output;
} test_case;

/* What is unproven is skipped, since JUnit has no other word that is not green. */
static case_kind kind_of(status verdict, reason why) {
    if (verdict == STATUS_PASS)
        return CASE_PASSED;
    if (verdict != STATUS_FAIL)
        return CASE_SKIPPED;
    return reason_is_regression(why) ? CASE_FAILURE : CASE_ERROR;
}

static void add_case(suite *self, test_case next) {
    static const char *const elements[] = {
        [CASE_SKIPPED] = "skipped", [CASE_FAILURE] = "failure", [CASE_ERROR] = "error"};
    self->counts[next.kind]++;

    markup(self->cases, "    <testcase classname=\"boxgate.%s\" name=\"%s%s\" time=\"%.6f\">\n",
           next.scenario_id, next.name, self->suffix, isfinite(next.seconds) ? next.seconds : 0);
    if (next.kind != CASE_PASSED)
        markup(self->cases, "      <%s message=\"%s\">%s</%s>\n", elements[next.kind], next.message,
               next.message, elements[next.kind]);
    markup(self->cases, "      <system-out>%s</system-out>\n    </testcase>\n",
           next.output ? next.output : "");
}

static void add_component(suite *self, const standing *scenario, const char *name, const char *id) {
    const attempt_result *result = scenario->deciding->record;
    const component_statistics *figures = result_component(result, id);
    const component_failure *failure = result_failure(result, id);

    g_autofree char *output = NULL;
    if (figures)
        output =
            g_strdup_printf("p50 %g ms, p99 %g ms, max %g ms, %" G_GINT64_FORMAT " samples%s",
                            figures->ms[STAT_P50], figures->ms[STAT_P99], figures->ms[STAT_MAX],
                            figures->samples, figures->recomputed ? "" : ", not recomputed");

    /* A span proves nothing where its scenario is skipped or unproven. */
    case_kind kind =
        kind_of(scenario->status, result->reason) == CASE_SKIPPED ? CASE_SKIPPED : CASE_PASSED;
    g_autofree char *message =
        g_strdup_printf("The scenario is %s.", status_name(scenario->status));
    if (failure) {
        kind = kind_of(STATUS_FAIL, failure->why);
        g_free(message);
        message = g_strdup_printf("%s%s: %s", reason_code(failure->why),
                                  result->disturbed ? " (disturbed)" : "", failure->detail);
    }

    g_autofree char *full_name = g_strdup_printf("%s/%s", name, id);
    add_case(self, (test_case){.scenario_id = scenario->id,
                               .name = full_name,
                               .seconds = figures ? figures->ms[STAT_P99] / 1e3 : 0,
                               .kind = kind,
                               .message = message,
                               .output = output});
}

static gboolean has_several_machines(const results_folder *folder, const standing *scenario) {
    for (guint i = 0; i < folder->standings->len; i++) {
        const standing *other = folder->standings->pdata[i];
        if (g_str_equal(other->id, scenario->id) && !g_str_equal(other->machine, scenario->machine))
            return TRUE;
    }
    return FALSE;
}

static void add_series(suite *self, const history_series *series) {
    const standing *scenario = series->deciding->standing;
    const attempt_result *result = scenario->deciding->record;

    /* A runner's host name may change, and CI services follow a case by its name. */
    g_autofree char *name = has_several_machines(series->deciding->folder, scenario)
                                ? wording_series(series)
                                : g_strdup(scenario->id);
    g_autofree char *why = wording_why(scenario), *next_step = wording_next_step(series);
    g_autofree char *message = g_strdup_printf("%s%s%s", why, *next_step ? " " : "", next_step);
    g_autofree char *subject = describe_subject(result), *machine = describe_machine(result);
    g_autofree char *output = g_strdup_printf("subject %s; machine %s. %s", subject, machine,
                                              scenario->note ? scenario->note : "");
    add_case(self, (test_case){.scenario_id = scenario->id,
                               .name = name,
                               .seconds = result->printed.measured.window_seconds,
                               .kind = kind_of(scenario->status, result->reason),
                               .message = message,
                               .output = output});

    for (guint i = 0; i < result->components.count; i++)
        add_component(self, scenario, name, result->components.items[i].id);
    for (guint i = 0; i < result->failures.count; i++) {
        const component_failure *failure = &result->failures.items[i];
        if (!result_component(result, failure->id) &&
            result_failure(result, failure->id) == failure)
            add_component(self, scenario, name, failure->id);
    }
}

static void add_folder(suite *self, const history *all, const results_folder *folder) {
    for (guint i = 0; i < all->series->len; i++) {
        const history_series *series = all->series->pdata[i];
        if (series->deciding && series->deciding->folder == folder)
            add_series(self, series);
    }

    for (guint i = 0; self->cases->len > 0 && i < folder->not_run->len; i++)
        add_case(self, (test_case){.scenario_id = folder->not_run->pdata[i],
                                   .name = folder->not_run->pdata[i],
                                   .kind = CASE_SKIPPED,
                                   .message =
                                       "It was not run: it has neither a baseline nor a program."});

    for (guint i = 0; i < folder->problems->len; i++) {
        g_autofree char *name = g_strdup_printf("evidence/problem %u", i + 1);
        add_case(self, (test_case){.scenario_id = "evidence",
                                   .name = name,
                                   .kind = CASE_ERROR,
                                   .message = folder->problems->pdata[i]});
    }
}

void report_junit(GString *out, const history *all) {
    g_string_append(out,
                    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"boxgate\">\n");
    for (guint i = 0; i < all->folders->len; i++) {
        const results_folder *folder = all->folders->pdata[i];
        g_autoptr(GString) cases = g_string_new("");
        g_autofree char *suffix = g_strdup_printf(" [%s]", folder->label);
        suite self = {.cases = cases, .suffix = all->folders->len > 1 ? suffix : ""};
        add_folder(&self, all, folder);
        if (cases->len == 0)
            continue;

        const guint *counts = self.counts;
        markup(
            out,
            "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n",
            folder->label,
            counts[CASE_PASSED] + counts[CASE_SKIPPED] + counts[CASE_FAILURE] + counts[CASE_ERROR],
            counts[CASE_FAILURE], counts[CASE_ERROR], counts[CASE_SKIPPED]);
        g_string_append_printf(out, "%s  </testsuite>\n", cases->str);
    }
    g_string_append(out, "</testsuites>\n");
    markup_finish(out);
}
