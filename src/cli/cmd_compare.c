#include "analysis/comparison.h"
#include "analysis/history.h"
#include "base/error.h"
#include "cli/cli.h"
#include "evidence/archive/sources.h"
#include "gate/profile.h"
#include "gate/trial.h"

#include <math.h>

extern const cli_command cmd_compare;

enum { FEWEST_PAIRS = 6, USUAL_FEWEST_PAIRS = 12, MOST_PAIRS = 1000, USUAL_SECONDS = 5 };
enum { SIDES = 2 };

typedef struct {
    char *lines[SIDES]; /* each live side's options */
    options shared;     /* those of both */
    char *profile_dir, *scenario_id;
    char *threshold;
    int pairs;
    gboolean json;
} compare_flags;

static void compare_flags_clear(compare_flags *self) {
    g_free(self->lines[0]);
    g_free(self->lines[1]);
    options_clear(&self->shared);
    g_free(self->profile_dir);
    g_free(self->scenario_id);
    g_free(self->threshold);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(compare_flags, compare_flags_clear)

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
static gboolean inherit_profile(compare_flags *flags, GError **error) {
    g_auto(options) selection = {0};
    if (!options_set(&selection, OPT_PROFILE_DIR, flags->profile_dir, NULL, error))
        return FAIL_IN(error, "--profile-dir");

    g_autoptr(GPtrArray) chosen =
        profile_select(&selection, (char *[]){flags->scenario_id, NULL}, NULL, error);
    if (!chosen)
        return FALSE;
    if (chosen->len != 1)
        return FAIL(error, "%s: it has %u scenarios; choose one with --scenario",
                    flags->profile_dir, chosen->len);

    const scenario *only = chosen->pdata[0];
    if (only->refused.why != NO_REASON)
        return FAIL(error, "%s", only->refused.detail);
    if (only->program)
        return FAIL(error, "%s is a program of its own; run it, and compare two results folders",
                    only->id);

    options_inherit(&flags->shared, &only->work);
    if (!flags->shared.given[OPT_ITERATIONS] && !flags->shared.given[OPT_DURATION])
        flags->shared.given[OPT_ITERATIONS] =
            g_strdup_printf("%" G_GINT64_FORMAT, only->limits->iterations);
    return TRUE;
}

static scenario *side_of(const compare_flags *flags, int side, GError **error) {
    g_auto(options) given = {0};
    g_autofree char *installation = NULL;
    const GOptionEntry more[] = {
        {"installation", 0, 0, G_OPTION_ARG_FILENAME, &installation, NULL, NULL},
        G_OPTION_ENTRY_NULL};
    const char *line = flags->lines[side] ? flags->lines[side] : "";
    if (!options_from_line(&given, OPTIONS_DECODE | OPTIONS_WORK, more, line, error)) {
        g_prefix_error(error, "%s: ", side ? "--b" : "--a");
        return NULL;
    }

    options_inherit(&given, &flags->shared);
    return trial_new(&given, installation);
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
    return MAX(of_usual, (double)pairs / MOST_PAIRS);
}

static gboolean run_pairs(compare_flags *flags, GPtrArray *const results[SIDES], GError **error) {
    if (flags->profile_dir && !inherit_profile(flags, error))
        return FALSE;
    g_autoptr(scenario) a = side_of(flags, 0, error);
    if (!a)
        return FALSE;
    g_autoptr(scenario) b = side_of(flags, 1, error);
    if (!b)
        return FALSE;

    gint64 start = 0;
    for (double done = 0; done < 1;) {
        if (!run_pair((scenario *[]){a, b}, results, error))
            return FALSE;

        /* The clock starts after the first pair, which may have waited for the lock. */
        if (start == 0)
            start = g_get_monotonic_time();
        double seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        done = share_done(results[0]->len, flags->pairs, seconds);
        cli_progress("comparing", done < 1 ? done : -1);
    }
    return TRUE;
}

static int compare_live(compare_flags *flags, double threshold) {
    g_autoptr(GPtrArray) a = result_array_new();
    g_autoptr(GPtrArray) b = result_array_new();
    g_autoptr(GError) error = NULL;
    if (!run_pairs(flags, (GPtrArray *[]){a, b}, &error))
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(comparison) found = comparison_new(threshold, TRUE);
    comparison_add(found, a, b);
    return conclude(found, flags->json);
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

/* Reads "2" or "2%"; gives NAN for anything else. */
static double percentage_of(const char *text) {
    char *rest;
    double percent = g_ascii_strtod(text, &rest);
    gboolean is_whole = rest != text && (!*rest || g_str_equal(rest, "%"));
    return is_whole && percent >= 0 && percent < 1e6 ? percent : NAN;
}

static int compare(char **argv) {
    g_auto(compare_flags) flags = {0};
    const GOptionEntry entries[] = {
        {"a", 0, 0, G_OPTION_ARG_FILENAME, &flags.lines[0],
         "Live side A: decode and work options, or --installation PREFIX", "'OPTIONS'"},
        {"b", 0, 0, G_OPTION_ARG_FILENAME, &flags.lines[1],
         "Live side B; options outside the two apply to both", "'OPTIONS'"},
        {"profile-dir", 0, 0, G_OPTION_ARG_FILENAME, &flags.profile_dir,
         "Give both live sides the work of this profile", "DIR"},
        {"scenario", 0, 0, G_OPTION_ARG_STRING, &flags.scenario_id,
         "The profile's scenario, if it has several", "ID"},
        {"threshold", 0, 0, G_OPTION_ARG_STRING, &flags.threshold,
         "The least change that counts (default: 2)", "PERCENT"},
        {"pairs", 0, 0, G_OPTION_ARG_INT, &flags.pairs,
         "Pairs of processes (default: as many as fit in 5 s, and at least 12)", "N"},
        CLI_JSON_FLAG(&flags.json),
        G_OPTION_ENTRY_NULL};
    g_auto(GStrv) folders = cli_parse(&cmd_compare, argv, entries, OPTIONS_DECODE | OPTIONS_WORK,
                                      &flags.shared, 0, SIDES);
    if (!folders)
        return EXIT_USAGE;

    const double threshold = flags.threshold ? percentage_of(flags.threshold) : 2;
    if (isnan(threshold))
        return cli_fail(EXIT_USAGE, "--threshold is a percentage, such as 2 or 2%%");
    if (flags.pairs && (flags.pairs < FEWEST_PAIRS || flags.pairs > MOST_PAIRS))
        return cli_fail(EXIT_USAGE, "--pairs is from %d to %d", FEWEST_PAIRS, MOST_PAIRS);

    const gboolean live = flags.lines[0] || flags.lines[1];
    if (g_strv_length(folders) != (live ? 0 : SIDES))
        return cli_fail(EXIT_USAGE, "compare needs two results folders, or --a and --b\n"
                                    "Try: boxgate compare --help");
    if ((flags.profile_dir && !live) || (flags.scenario_id && !flags.profile_dir))
        return cli_fail(EXIT_USAGE, "--profile-dir goes with --a and --b, and --scenario with it");

    return live ? compare_live(&flags, threshold) : compare_folders(folders, threshold, flags.json);
}

const cli_command cmd_compare = {
    "compare", "[RESULTS_A RESULTS_B]", "Say whether B is slower than A",
    "boxgate compare --a '--provider old.so' --b '--provider new.so'", compare};
