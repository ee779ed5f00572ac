#include "cli/show.h"

void show_verdict(status verdict_status, const json_t *result) {
    static const cli_style styles[] = {CLI_GOOD, CLI_WARN, CLI_WARN, CLI_BAD};
    cli_print(styles[verdict_status], "%s", status_name(verdict_status));
    cli_print(CLI_BOLD, "  %s", json_text_at(result, "scenario_id"));
    cli_print(CLI_PLAIN, "%s%s\n", *json_text_at(result, "reason_code") ? "  " : "",
              json_text_at(result, "reason_code"));
    if (status_of_name(json_text_at(result, "status")) != STATUS_PASS)
        cli_print(CLI_PLAIN, "  %s\n", json_text_at(result, "run_meta.detail"));
    const json_t *failures = json_at(result, "run_meta.component_latency_failures");
    for (size_t i = 0; i < json_array_size(failures); i++)
        if (!json_equal(json_at(json_array_get(failures, i), "detail"),
                        json_at(result, "run_meta.detail")))
            cli_print(CLI_PLAIN, "  %s\n", json_text_at(json_array_get(failures, i), "detail"));
    cli_print_table(components_table(result));
}

static void add_next_step(text_table *facts, const gate_plan *plan, const json_t *result) {
    const json_t *meta = json_at(result, "run_meta");
    g_autofree char *results = cli_path(plan->results_dir),
                    *log = cli_path(json_text_at(meta, "artifacts.stderr"));
    g_autofree char *name = cli_path(json_text_at(result, "scenario_id"));
    table_add(facts, "next");
    if (g_str_equal(json_text_at(result, "failure_class"), "REGRESSION"))
        table_add(facts, "boxgate diagnose --from %s%s%s", results,
                  plan->scenarios->len > 1 ? " " : "", plan->scenarios->len > 1 ? name : "");
    else if (g_str_equal(json_text_at(meta, "phase"), "preflight"))
        table_add(facts, "mend the profile or the program named above, and run again");
    else
        table_add(facts, "read %s and the stdout.log beside it", log);
}

static void show_result(void *plan, const json_t *result) {
    status verdict_status = status_of_name(json_text_at(result, "status"));
    cli_progress(NULL, -1);
    show_verdict(verdict_status, result);
    cli_print_table(windows_table(result));
    if (verdict_status == STATUS_FAIL)
        cli_print_table(slowest_table(result));
    text_table *facts = facts_table(result);
    g_autofree char *evidence = cli_path(json_text_at(result, "run_meta.artifacts.directory"));
    table_add(facts, "evidence");
    table_add(facts, "%s", evidence);
    if (verdict_status == STATUS_FAIL)
        add_next_step(facts, plan, result);
    cli_print_table(facts);
    putchar('\n');
    fflush(stdout);
}

static void show_progress(G_GNUC_UNUSED void *context, const scenario *running, double elapsed_s) {
    const json_t *work = json_at(running->meta, "work");
    double rate = json_number_at(work, "rate") * MAX(json_number_at(work, "streams"), 1);
    double expected_s = json_at(work, "duration") ? json_number_at(work, "duration")
                        : rate > 0 ? json_number_at(running->meta, "iterations") / rate
                                   : 0;
    if (expected_s > 0)
        cli_progress(running->id, elapsed_s / expected_s);
}

int show_run(const gate_plan *plan, const options *given, gboolean quiet, json_t *results) {
    g_autoptr(GError) error = NULL;
    gate_listener listener = {(void *)plan, cli_is_fancy(stderr) ? show_progress : NULL,
                              quiet ? NULL : show_result};
    gboolean finished = gate_run(plan, &listener, results, &error);
    cli_progress(NULL, -1);
    guint counts[STATUS_FAIL + 1] = {0};
    for (size_t i = 0; i < json_array_size(results); i++)
        counts[status_of_name(json_text_at(json_array_get(results, i), "status"))]++;
    if (!quiet && json_array_size(results) > 1)
        cli_print(CLI_BOLD, "Scenarios: %u passed, %u failed, %u skipped\n", counts[STATUS_PASS],
                  counts[STATUS_FAIL], counts[STATUS_SKIP]);
    if (!finished)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    return cli_exit_status(counts[STATUS_FAIL]   ? STATUS_FAIL
                           : counts[STATUS_SKIP] ? STATUS_SKIP
                                                 : STATUS_PASS,
                           options_flag(given, OPT_ALLOW_SKIP));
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
    if (json_is_true(json_at(summary, "complete")))
        cli_print(CLI_GOOD, "%.0f span events, all paired and none lost\n",
                  json_number_at(summary, "events"));
    else
        cli_print(CLI_BAD,
                  "%.0f span events, with loss: %.0f events and %.0f packets discarded, %.0f "
                  "begins and %.0f ends unmatched, %.0f events repeated\n",
                  json_number_at(summary, "events"), json_number_at(summary, "discarded_events"),
                  json_number_at(summary, "discarded_packets"),
                  json_number_at(summary, "unmatched_begins"),
                  json_number_at(summary, "unmatched_ends"),
                  json_number_at(summary, "repeated_events"));
    for (size_t i = 0; i < json_array_size(json_at(summary, "components")); i++)
        show_series(json_array_get(json_at(summary, "components"), i));
}
