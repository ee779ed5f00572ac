#include "analysis/comparison.h"
#include "analysis/history.h"
#include "base/error.h"
#include "cli/cli.h"
#include "cli/sides.h"
#include "evidence/archive/sources.h"

#include <math.h>

/* What `git bisect run` takes for "this commit cannot be tested", and for "stop". */
enum { BISECT_SKIP = 125, BISECT_STOP = 128 };

static void show_verdict_line(const comparison *found) {
    static const struct {
        cli_style style;
        const char *words;
    } verdicts[] = {
        [FINDING_SAME] = {CLI_GOOD, "same: no detectable change"},
        [FINDING_INCONCLUSIVE] = {CLI_WARN,
                                  "inconclusive: the runs neither show a change nor rule one out"},
        [FINDING_FASTER] = {CLI_GOOD, "B is faster than A"},
        [FINDING_FAILED] = {CLI_BAD, "failed: B fails, or lacks a measurement"},
        [FINDING_SLOWER] = {CLI_BAD, "B is slower than A"},
    };
    finding verdict = comparison_verdict(found);
    cli_print(verdicts[verdict].style, "%s", verdicts[verdict].words);
    cli_print(CLI_PLAIN, " (threshold %g%%)\n", found->threshold_percent);
}

static void add_change_row(text_table *table, const change *row) {
    g_autofree char *a = describe_duration(row->a_ms),
                    *b = describe_duration_beside(row->b_ms, row->a_ms);
    table_add(table, "%s %s", component_title(row->component_id), statistic_name(row->statistic));
    table_add(table, "%s", a);
    table_add(table, "%s", b);
    table_add(table, "%+.*f%%", row->percent < 100, row->percent);
    if (isfinite(row->high_percent))
        table_add(table, "%+.*f%% to %+.*f%%", row->low_percent < 100, row->low_percent,
                  row->high_percent < 100, row->high_percent);
    else
        table_add(table, "too few runs");
    table_add(table, "%s", finding_name(row->finding));
}

/* Shows the changes of one scenario on one pair of machines, and returns the next one's first. */
static const change *show_scenario(const comparison *found, const change *first) {
    static const char *const titles[] = {"span",     ">A",      ">B", ">change",
                                         "interval", "finding", NULL};
    if (found->paired)
        cli_print(CLI_PLAIN, "\n%u pairs of processes\n", first->a_runs);
    else
        cli_print(CLI_PLAIN, "\n%s\n  A: %u run%s on %s\n  B: %u run%s on %s\n", first->scenario_id,
                  first->a_runs, first->a_runs == 1 ? "" : "s", first->a_machine, first->b_runs,
                  first->b_runs == 1 ? "" : "s", first->b_machine);

    text_table *table = table_new(titles);
    const change *next = first, *end = found->changes.items + found->changes.count;
    while (next < end && g_str_equal(next->scenario_id, first->scenario_id) &&
           g_str_equal(next->a_machine, first->a_machine))
        add_change_row(table, next++);
    cli_print_table(table);
    return next;
}

static void show_sentences(const GPtrArray *sentences) {
    for (guint i = 0; i < sentences->len; i++)
        cli_print_wrapped(0, 2, sentences->pdata[i]);
}

static void show(const comparison *found) {
    show_verdict_line(found);
    show_sentences(found->problems);
    show_sentences(found->notes);
    if (found->changes.count == 0)
        return;

    for (const change *next = found->changes.items;
         next < found->changes.items + found->changes.count;)
        next = show_scenario(found, next);

    cli_print(CLI_DIM, "\nIntervals hold at 95%% for a p50, and at 99.9%% for a p99.\n");
    if (!found->paired)
        cli_print_wrapped(0, 0,
                          "Stored runs are not paired, so small changes hide between them. --a and "
                          "--b see more, and so does `boxgate report` over more weeks.");
    else if (comparison_verdict(found) == FINDING_INCONCLUSIVE)
        cli_print(CLI_PLAIN, "More --pairs, or a quieter machine, would narrow them.\n");
}

static int conclude(const comparison *found, const options *given) {
    if (options_flag(given, OPT_JSON)) {
        g_autoptr(json_t) document = comparison_to_json(found);
        json_print(document);
    } else {
        show(found);
    }

    const finding verdict = comparison_verdict(found);
    if (verdict == FINDING_INCONCLUSIVE && options_flag(given, OPT_BISECT))
        return BISECT_SKIP;
    return verdict >= FINDING_FAILED ? EXIT_FAILED : EXIT_PASSED;
}

/* `git bisect run` would take the usual status for a bad commit, and so name an innocent one. */
static int refuse(const options *given, const GError *error) {
    int code = EXIT_USAGE;
    if (options_flag(given, OPT_BISECT))
        code = error->domain == SIDE_B_ERROR ? BISECT_SKIP : BISECT_STOP;
    return cli_fail(code, "%s", error->message);
}

static int compare_live(const options *given) {
    g_autoptr(GPtrArray) a = result_array_new();
    g_autoptr(GPtrArray) b = result_array_new();
    g_autoptr(GError) error = NULL;
    if (!sides_run(given, (GPtrArray *[]){a, b}, &error))
        return refuse(given, error);

    g_autoptr(comparison) found = comparison_new(options_real(given, OPT_THRESHOLD), TRUE);
    comparison_add(found, a, b);
    return conclude(found, given);
}

/* All that a comparison needs is read at once, so an archive's files can go again. */
static results_folder *open_side(const char *path, GError **error) {
    g_autoptr(source_list) sources = sources_open_one(path, error);
    if (!sources)
        return NULL;
    return source_read(source_at(sources, 0), error);
}

static int compare_folders(const options *given, char *const paths[SIDES]) {
    g_autoptr(GError) error = NULL;
    g_autoptr(results_folder) a = open_side(paths[0], &error);
    if (!a)
        return refuse(given, error);

    g_autoptr(results_folder) b = open_side(paths[1], &error);
    g_autoptr(comparison) found = comparison_new(options_real(given, OPT_THRESHOLD), FALSE);
    if (!b || !comparison_add_folders(found, a, b, &error))
        return refuse(given, error);
    return conclude(found, given);
}

static gboolean is_live(const options *given) {
    return given->given[OPT_A] || given->given[OPT_B];
}

static gboolean check_usage(const command_request *request, GError **error) {
    const options *given = &request->given;
    const char *profile_dir = given->given[OPT_PROFILE_DIR];
    if (g_strv_length(request->operands) != (is_live(given) ? 0 : SIDES))
        return FAIL(error, "compare needs two results folders, or --a and --b");
    if ((profile_dir && !is_live(given)) || (given->given[OPT_SCENARIO] && !profile_dir))
        return FAIL(error, "--profile-dir needs --a and --b, and --scenario needs --profile-dir");
    return TRUE;
}

static int compare(const command_request *request) {
    const options *given = &request->given;
    return is_live(given) ? compare_live(given) : compare_folders(given, request->operands);
}

const cli_command cmd_compare = {
    .name = "compare",
    .job = JOB_EXPLAIN,
    .summary = "Say whether B is slower than A",
    .details = "Compares two results folders, or measures two sets of options, --a and --b, in "
               "turns. Exits 1 if B is slower, has failed or lacks a measurement. Exits 0 if it is"
               " faster or the same, or if the comparison is inconclusive.",
    .example = "boxgate compare --a '--provider old.so' --b '--provider new.so'",
    .groups = SCENARIO_GROUPS | OF_COMPARE | OPTIONS_JSON,
    .operands = {"[RESULTS_A RESULTS_B]", 0, SIDES, .are_paths = TRUE},
    .on_board = NEEDS_REPLAY,
    .check = check_usage,
    .main = compare,
};
