#include "cli/show.h"

#include "base/files.h"
#include "base/shell.h"
#include "evidence/folder.h"
#include "evidence/runs.h"
#include "report/report.h"
#include "trace/trace.h"
#include "verdict/first_step.h"

/* A longer log says more than any verdict's sentence does. */
enum { SHORT_LOG_BYTES = 4096 };

static cli_style style_of(status verdict_status) {
    static const cli_style styles[] = {[STATUS_PASS] = CLI_GOOD,
                                       [STATUS_SKIP] = CLI_WARN,
                                       [STATUS_UNPROVEN] = CLI_WARN,
                                       [STATUS_FAIL] = CLI_BAD};
    return styles[verdict_status];
}

void show_verdict(status verdict_status, const attempt_result *result, const char *machine) {
    cli_print(style_of(verdict_status), "%s", status_name(verdict_status));
    cli_print(CLI_BOLD, "  %s", result->request->scenario_id);
    if (machine && *machine)
        cli_print(CLI_PLAIN, " on %s", machine);
    if (result->reason)
        cli_print(CLI_PLAIN, "  %s", reason_code(result->reason));
    cli_print(CLI_PLAIN, "\n");

    if (result->status != STATUS_PASS)
        cli_print_sentences(CLI_PLAIN, "  ", result->detail);
    for (guint i = 0; i < result->failures.count; i++)
        if (!g_str_equal(result->failures.items[i].detail, result->detail))
            cli_print_sentences(CLI_PLAIN, "  ", result->failures.items[i].detail);
    cli_print_table(components_table(result));
}

static gboolean log_says_more(const char *path, const char *detail) {
    g_autoptr(GBytes) log = file_map(path, G_MAXSIZE, NULL);
    if (!log || g_bytes_get_size(log) == 0)
        return FALSE;
    if (g_bytes_get_size(log) > SHORT_LOG_BYTES)
        return TRUE;

    g_autofree char *text =
        g_utf8_make_valid(g_bytes_get_data(log, NULL), (gssize)g_bytes_get_size(log));
    g_auto(GStrv) parts = g_regex_split_simple("^PERF_HARNESS_ERROR:\\w+:", text, 0, 0);
    for (char **part = parts; *part; part++)
        if (!strstr(detail, g_strstrip(*part)))
            return TRUE;
    return FALSE;
}

/* NULL if the logs add nothing to the verdict's sentence. */
static char *log_worth_reading(const attempt_result *result) {
    g_autofree char *err = g_build_filename(result->request->folder, STDERR_FILE, NULL);
    if (log_says_more(err, result->detail))
        return cli_path(err);

    /* Once stdout has been read as the scenario's printout, the result has all that it says. */
    g_autofree char *out = g_build_filename(result->request->folder, STDOUT_FILE, NULL);
    return !result->printed.components.count && log_says_more(out, result->detail) ? cli_path(out)
                                                                                   : NULL;
}

static char *trace_command(const attempt_request *request) {
    g_autofree char *copy = g_build_filename(request->folder, request->input, NULL);
    g_autofree char *shown = cli_path(copy);
    return g_strconcat("boxgate trace ", shown, NULL);
}

static char *diagnose_command(const gate_plan *plan, const attempt_request *request) {
    g_autofree char *here = g_get_current_dir();
    return command_to_diagnose(request, path_below(plan->results_dir, here),
                               plan->scenarios->len > 1);
}

static char *next_step_of(const gate_plan *plan, const attempt_result *result) {
    switch (first_step_after(result)) {
    case FIRST_MEASURE_AGAIN:
        return g_strdup("measure again, on a quiet machine or with a priority");
    case FIRST_DIAGNOSE:
        return diagnose_command(plan, result->request);
    case FIRST_READ_TRACE:
        return trace_command(result->request);
    case FIRST_RECORD_AGAIN:
        return g_strdup("fix the cause, and judge a new recording");
    case FIRST_FIX_CAUSE:
        break;
    }

    g_autofree char *log = log_worth_reading(result);
    return log ? g_strdup_printf("read %s", log)
               : g_strdup("fix the cause named above, and run again");
}

void show_result(const gate_plan *plan, const attempt_result *result) {
    cli_progress(NULL, -1);
    show_verdict(result->status, result, NULL);
    cli_print_table(windows_table(result));
    if (result->status == STATUS_FAIL)
        cli_print_table(slowest_table(result));

    text_table *facts = facts_table(result);
    g_autofree char *evidence = cli_path(result->request->folder);
    table_add(facts, "evidence");
    table_add(facts, "%s", evidence);
    if (result->status == STATUS_FAIL) {
        g_autofree char *next = next_step_of(plan, result);
        table_add(facts, "next");
        table_add(facts, "%s", next);
    }
    cli_print_table(facts);
    putchar('\n');
    fflush(stdout);
}

static void on_recorded(void *plan, const attempt_result *result) {
    show_result(plan, result);
}

static void show_progress(G_GNUC_UNUSED void *context, const scenario *running, double elapsed_s) {
    double expected_s = scenario_expected_seconds(running);
    if (expected_s > 0)
        cli_progress(running->id, elapsed_s / expected_s);
}

int show_run(const gate_plan *plan, const options *given, gboolean quiet, GPtrArray *results) {
    g_autoptr(GError) error = NULL;
    gate_listener listener = {.context = (void *)plan,
                              .tick = cli_is_fancy(stderr) ? show_progress : NULL,
                              .recorded = quiet ? NULL : on_recorded};
    gboolean finished = gate_run(plan, &listener, results, &error);
    cli_progress(NULL, -1);

    guint counts[STATUS_FAIL + 1] = {0};
    status worst = STATUS_PASS;
    for (guint i = 0; i < results->len; i++) {
        const attempt_result *result = results->pdata[i];
        counts[result->status]++;
        worst = MAX(worst, result->status);
    }
    if (!quiet && results->len > 1)
        cli_print(CLI_BOLD, "Scenarios: %u passed, %u failed, %u skipped\n", counts[STATUS_PASS],
                  counts[STATUS_FAIL], counts[STATUS_SKIP]);

    if (!finished)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    return cli_exit_status(worst, options_flag(given, OPT_ALLOW_SKIP));
}

void show_not_run(char *const *ids) {
    if (!ids || !*ids)
        return;

    g_autofree char *names = g_strjoinv(", ", (char **)ids);
    cli_print(CLI_WARN, "Not run, as they have neither baseline nor program:\n");
    cli_print_wrapped(0, 2, names);
}

/* Whether the standing says no more than one of these results has just said. */
static gboolean was_just_shown(const standing *self, const GPtrArray *results) {
    const char *deciding = self->deciding->record->request->attempt;
    for (guint i = 0; results && i < results->len; i++) {
        const attempt_request *shown = ((const attempt_result *)results->pdata[i])->request;
        if (g_strcmp0(shown->attempt, deciding) == 0)
            return self->status == STATUS_FAIL && !self->note;
    }
    return FALSE;
}

static void show_standing(const standing *self, const char *folder) {
    const attempt_result *deciding = self->deciding->record;
    g_autofree char *why = cli_fit(stderr, "  ", self->note ? self->note : deciding->detail);
    g_autofree char *next = cli_fit(stderr, "  ", self->next_step);
    cli_fail(0, "in %s, %s%s%s stands as %s.\n%s\n%s", folder, self->id,
             *self->machine ? " on " : "", self->machine, status_name(self->status), why, next);
}

void show_what_stands(const char *results_dir, const GPtrArray *shown) {
    g_autofree char *here = g_get_current_dir();
    const char *label = path_below(results_dir, here);

    /* Another launch may be taking its record back just now. */
    folder_lock *lock = runs_lock(results_dir, NULL);
    g_autoptr(results_folder) folder = results_folder_skim(results_dir, label, NULL);
    g_clear_pointer(&lock, runs_unlock);
    if (!folder)
        return;

    for (guint i = 0; i < folder->standings->len; i++) {
        const standing *next = folder->standings->pdata[i];
        if (next->status >= STATUS_UNPROVEN && !was_just_shown(next, shown))
            show_standing(next, folder->label);
    }
    for (guint i = 0; i < folder->problems->len; i++)
        cli_fail(0, "%s will not verify: %s", folder->label,
                 (const char *)folder->problems->pdata[i]);
}

void show_in_job_summary(const GPtrArray *results) {
    const attempt_result *first = results->pdata[0];
    if (!first->request->selection.given[OPT_REPO_ROOT])
        return;

    g_autoptr(GString) text = g_string_new("");
    g_autoptr(GError) error = NULL;
    report_run_as_markdown(text, results);
    if (!cli_add_to_job_summary(text, &error))
        cli_fail(0, "%s", error->message);
}

static void show_series(const json_t *series) {
    static const char *const titles[] = {">frame", ">request", ">ms", "instance",
                                         "run",    "graph",    NULL};
    cli_print(CLI_BOLD, "\n%s", json_text_at(series, "kernel_name"));
    cli_print(
        CLI_PLAIN,
        " (%s, process %.0f)\n  %.0f spans: p50 %.6f ms, p95 %.6f ms, p99 %.6f ms, max %.6f ms\n",
        json_text_at(series, "phase"), json_number_at(series, "vpid"),
        json_number_at(series, "samples"), json_number_at(series, "p50_ms"),
        json_number_at(series, "p95_ms"), json_number_at(series, "p99_ms"),
        json_number_at(series, "max_ms"));
    text_table *table = table_new(titles);
    size_t i;
    json_t *span;
    json_array_foreach (json_at(series, "slowest"), i, span) {
        table_add(table, "%lld", json_integer_value(json_at(span, "frame_id")));
        table_add(table, "%lld", json_integer_value(json_at(span, "request_id")));
        table_add(table, "%.4f", json_number_at(span, "duration_ms"));
        for (const char *const *key =
                 (const char *[]){"plugin_instance_id", "run_id_hash", "graph_id_hash", NULL};
             *key; key++)
            table_add(table, "%s", json_text_at(span, *key));
    }
    cli_print_table(table);
}

void show_trace(const json_t *summary) {
    g_autofree char *loss = trace_loss(summary);
    const double events = json_number_at(summary, "events");
    if (loss)
        cli_print(CLI_BAD, "%.0f span events, with loss: %s\n", events, loss);
    else
        cli_print(CLI_GOOD, "%.0f span events, all paired and none lost\n", events);

    for (size_t i = 0; i < json_array_size(json_at(summary, "components")); i++)
        show_series(json_array_get(json_at(summary, "components"), i));
}
