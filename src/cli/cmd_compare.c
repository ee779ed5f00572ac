#include "analysis/comparison.h"
#include "analysis/history.h"
#include "base/error.h"
#include "cli/cli.h"
#include "evidence/archive/sources.h"
#include "gate/profile.h"
#include "gate/trial.h"

#include <math.h>

enum { USUAL_FEWEST_PAIRS = 12, USUAL_SECONDS = 5 };
enum { SIDES = 2 };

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
    g_autofree char *a = describe_duration(row->a_ms), *b = describe_duration(row->b_ms);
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

static int conclude(const comparison *found, gboolean json) {
    if (json) {
        g_autoptr(json_t) document = comparison_to_json(found);
        json_print(document);
    } else {
        show(found);
    }
    return comparison_verdict(found) >= FINDING_FAILED ? EXIT_FAILED : EXIT_PASSED;
}

/* Gives both sides the work of the profile's scenario, where they say nothing else. */
static gboolean inherit_profile(options *shared, GError **error) {
    g_autoptr(GPtrArray) chosen =
        profile_select(shared, (char *[]){shared->given[OPT_SCENARIO], NULL}, NULL, error);
    if (!chosen)
        return FALSE;
    if (chosen->len != 1)
        return FAIL(error, "%s: it has %u scenarios; choose one with --scenario",
                    shared->given[OPT_PROFILE_DIR], chosen->len);

    const scenario *only = chosen->pdata[0];
    if (only->refused.why != NO_REASON)
        return FAIL(error, "%s", only->refused.detail);
    if (only->program)
        return FAIL(error, "%s is a program of its own; run it, and compare two results folders",
                    only->id);

    options_inherit(shared, &only->work);
    if (!shared->given[OPT_ITERATIONS] && !shared->given[OPT_DURATION])
        shared->given[OPT_ITERATIONS] =
            g_strdup_printf("%" G_GINT64_FORMAT, only->limits->iterations);
    return TRUE;
}

static scenario *side_of(const options *shared, option_id side) {
    g_auto(options) given = {0};
    if (shared->given[side])
        options_from_line(&given, LINE_GROUPS, shared->given[side], NULL);
    options_inherit(&given, shared);
    return trial_new(&given);
}

/* The order within a pair is random, so that neither side always follows the other. */
static gboolean run_pair(scenario *const sides[SIDES], GPtrArray *const results[SIDES],
                         GError **error) {
    int first = g_random_boolean();
    for (int turn = 0; turn < SIDES; turn++) {
        int side = turn ^ first;
        attempt_result *result = trial_measure(sides[side], error);
        if (!result)
            return FAIL_IN(error, side ? "side B" : "side A");
        g_ptr_array_add(results[side], result);
    }
    return comparison_possible(results[0]->pdata[0], results[1]->pdata[0], error);
}

/* From 0 to 1. `wanted` is --pairs, or 0 for as many as fit in the usual time. */
static double share_done(guint pairs, int wanted, double seconds) {
    if (wanted)
        return (double)pairs / wanted;
    double of_usual = MIN((double)pairs / USUAL_FEWEST_PAIRS, seconds / USUAL_SECONDS);
    return MAX(of_usual, (double)pairs / option_specs[OPT_PAIRS].max);
}

static gboolean run_pairs(const options *given, GPtrArray *const results[SIDES], GError **error) {
    g_auto(options) shared = {0};
    options_inherit(&shared, given);
    if (given->given[OPT_PROFILE_DIR] && !inherit_profile(&shared, error))
        return FALSE;
    g_autoptr(scenario) a = side_of(&shared, OPT_A);
    g_autoptr(scenario) b = side_of(&shared, OPT_B);

    gint64 start = 0;
    for (double done = 0; done < 1;) {
        if (!run_pair((scenario *[]){a, b}, results, error))
            return FALSE;

        /* The clock starts after the first pair, which may have waited for the lock. */
        if (start == 0)
            start = g_get_monotonic_time();
        double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        done = share_done(results[0]->len, (int)options_integer(given, OPT_PAIRS), seconds);
        cli_progress("comparing", done < 1 ? done : -1);
    }
    return TRUE;
}

static int compare_live(const options *given, double threshold, gboolean json) {
    g_autoptr(GPtrArray) a = result_array_new();
    g_autoptr(GPtrArray) b = result_array_new();
    g_autoptr(GError) error = NULL;
    if (!run_pairs(given, (GPtrArray *[]){a, b}, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(comparison) found = comparison_new(threshold, TRUE);
    comparison_add(found, a, b);
    return conclude(found, json);
}

/* All that a comparison needs is read at once, so an archive's files can go again. */
static results_folder *open_side(const char *path, GError **error) {
    g_autoptr(source_list) sources = sources_open_one(path, error);
    if (!sources)
        return NULL;
    return source_read(source_at(sources, 0), error);
}

static int compare_folders(char *const paths[SIDES], double threshold, gboolean json) {
    g_autoptr(GError) error = NULL;
    g_autoptr(results_folder) a = open_side(paths[0], &error);
    if (!a)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(results_folder) b = open_side(paths[1], &error);
    g_autoptr(comparison) found = comparison_new(threshold, FALSE);
    if (!b || !comparison_add_folders(found, a, b, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);
    return conclude(found, json);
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
        return FAIL(error, "--profile-dir goes with --a and --b, and --scenario with it");
    return TRUE;
}

static int compare(const command_request *request) {
    const options *given = &request->given;
    const double threshold = options_real(given, OPT_THRESHOLD);
    const gboolean json = options_flag(given, OPT_JSON);
    return is_live(given) ? compare_live(given, threshold, json)
                          : compare_folders(request->operands, threshold, json);
}

const cli_command cmd_compare = {
    .name = "compare",
    .summary = "Say whether B is slower than A",
    .example = "boxgate compare --a '--provider old.so' --b '--provider new.so'",
    .groups = SCENARIO_GROUPS | OF_COMPARE | OPTIONS_JSON,
    .operands = {"[RESULTS_A RESULTS_B]", 0, SIDES, .are_paths = TRUE},
    .on_board = NEEDS_REPLAY,
    .check = check_usage,
    .main = compare,
};
