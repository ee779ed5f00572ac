#include "analysis/comparison.h"
#include "base/error.h"
#include "cli/cli.h"
#include "gate/trial.h"
#include "unpack/sources.h"

extern const cli_command cmd_compare;

enum { LEAST_PAIRS = 12, MOST_PAIRS = 1000, USUAL_SECONDS = 5 };

static scenario *side_of(const char *flag, const char *line, const options *shared,
                         GError **error) {
    g_auto(options) given = {0};
    g_autofree char *installation = NULL;
    const GOptionEntry more[] = {
        {"installation", 0, 0, G_OPTION_ARG_FILENAME, &installation, NULL, NULL},
        G_OPTION_ENTRY_NULL};
    if (!options_from_line(&given, OPTIONS_DECODE | OPTIONS_WORK, more, line ? line : "", error) &&
        !FAIL_IN(error, flag))
        return NULL;
    options_inherit(&given, shared);
    return trial_new(&given, installation);
}

/* The order within a pair is random, so that neither side always follows the other. */
static gboolean run_pair(scenario *const sides[2], json_t *const results[2], GError **error) {
    int first = g_random_boolean();
    for (int turn = 0; turn < 2; turn++)
        if (json_array_append_new(results[turn ^ first], trial_run(sides[turn ^ first], error)) !=
            0)
            return FAIL_IN(error, turn ^ first ? "side B" : "side A");
    return comparison_possible(json_array_get(results[0], 0), json_array_get(results[1], 0), error);
}

static json_t *compare_live(char *const lines[2], const options *shared, int pairs,
                            double threshold, GError **error) {
    g_autoptr(scenario) a = side_of("--a", lines[0], shared, error),
                        b = a ? side_of("--b", lines[1], shared, error) : NULL;
    g_autoptr(json_t) a_results = json_array(), b_results = json_array();
    gint64 start = 0;
    for (double done = 0; b && done < 1;) {
        if (!run_pair((scenario *[]){a, b}, (json_t *[]){a_results, b_results}, error))
            return NULL;
        /* The clock starts after the first pair, which may have waited for the lock. */
        start = start ? start : g_get_monotonic_time();
        double count = (double)json_array_size(a_results),
               seconds = (double)(g_get_monotonic_time() - start) / 1e6;
        done = pairs ? count / pairs
                     : MAX(MIN(count / LEAST_PAIRS, seconds / USUAL_SECONDS), count / MOST_PAIRS);
        cli_progress("comparing", done < 1 ? done : -1);
    }
    return b ? comparison_of_pairs(a_results, b_results, threshold) : NULL;
}

static json_t *compare_folders(char *const folders[2], double threshold, GError **error) {
    g_autoptr(source_list) first = sources_open_one(folders[0], error);
    g_autoptr(source_list) second = first ? sources_open_one(folders[1], error) : NULL;
    if (!second)
        return NULL;
    g_autoptr(archive) a = archive_open(source_at(first, 0)->folder, error),
                       b = a ? archive_open(source_at(second, 0)->folder, error) : NULL;
    return b ? comparison_of_archives(a, b, threshold, error) : NULL;
}

static void show(const json_t *comparison) {
    static const char *const titles[] = {"scenario", "span",    "of",       ">runs",   ">A ms",
                                         ">B ms",    ">change", "interval", "finding", NULL};
    const char *word = json_text_at(comparison, "verdict");
    gboolean same = g_str_equal(word, "same");
    cli_print(same                          ? CLI_BOLD
              : g_str_equal(word, "slower") ? CLI_BAD
                                            : CLI_GOOD,
              same ? "no detectable change" : "B is %s than A", word);
    cli_print(CLI_PLAIN, " (threshold %g%%)\n", json_number_at(comparison, "threshold_percent"));
    text_table *table = table_new(titles);
    size_t i;
    json_t *change;
    json_array_foreach (json_at(comparison, "changes"), i, change) {
        int span = span_of_component(json_text_at(change, "component_id"));
        table_add(table, "%s", json_text_at(change, "scenario_id"));
        table_add(table, "%s",
                  span < 0 ? json_text_at(change, "component_id") : span_components[span].title);
        table_add(table, "%s", json_text_at(change, "statistic"));
        table_add(table, "%.0f+%.0f", json_number_at(change, "a_runs"),
                  json_number_at(change, "b_runs"));
        table_add(table, "%.5f", json_number_at(change, "a_ms"));
        table_add(table, "%.5f", json_number_at(change, "b_ms"));
        table_add(table, "%+.1f%%", json_number_at(change, "change_percent"));
        table_add(table,
                  json_is_number(json_at(change, "high_percent")) ? "%+.1f%% to %+.1f%% at %g%%"
                                                                  : "too few runs",
                  json_number_at(change, "low_percent"), json_number_at(change, "high_percent"),
                  100 * json_number_at(change, "confidence"));
        table_add(table, "%s", json_text_at(change, "verdict"));
    }
    cli_print_table(table);
    if (!json_is_true(json_at(comparison, "paired")))
        cli_print(CLI_PLAIN, "\nStored runs are not paired, so small changes hide in the variation "
                             "between them; --a and --b see more.\n");
}

static int compare(char **argv) {
    g_auto(options) shared = {0};
    gboolean json = FALSE;
    int pairs = 0;
    g_autofree char *a = NULL, *b = NULL, *percent = NULL;
    const GOptionEntry flags[] = {
        {"a", 0, 0, G_OPTION_ARG_FILENAME, &a,
         "Live side A: decode and work options, or --installation PREFIX", "'OPTIONS'"},
        {"b", 0, 0, G_OPTION_ARG_FILENAME, &b, "Live side B; options outside the two apply to both",
         "'OPTIONS'"},
        {"threshold", 0, 0, G_OPTION_ARG_STRING, &percent,
         "The least change that counts (default: 2)", "PERCENT"},
        {"pairs", 0, 0, G_OPTION_ARG_INT, &pairs,
         "Pairs of processes (default: as many as fit in 5 s, and at least 12)", "N"},
        CLI_JSON_FLAG(&json),
        G_OPTION_ENTRY_NULL};
    g_auto(GStrv) folders =
        cli_parse(&cmd_compare, argv, flags, OPTIONS_DECODE | OPTIONS_WORK, &shared, 0, 2);
    if (!folders)
        return EXIT_USAGE;
    char *rest = NULL;
    double threshold = percent ? g_ascii_strtod(percent, &rest) : 2;
    if (!(threshold >= 0 && threshold < 1e6) ||
        (percent && (rest == percent || (*rest && !g_str_equal(rest, "%")))) ||
        (pairs && (pairs < 6 || pairs > MOST_PAIRS)))
        return cli_fail(
            EXIT_USAGE,
            "--threshold is a percentage, such as 2 or 2%%, and --pairs is from 6 to %d",
            MOST_PAIRS);
    if (g_strv_length(folders) != (a || b ? 0 : 2))
        return cli_fail(
            EXIT_USAGE,
            "compare needs two results folders, or --a and --b\nTry: boxgate compare --help");
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) comparison =
        *folders ? compare_folders(folders, threshold, &error)
                 : compare_live((char *[]){a, b}, &shared, pairs, threshold, &error);
    if (!comparison)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    (json ? json_print : show)(comparison);
    return g_str_equal(json_text_at(comparison, "verdict"), "slower") ? EXIT_FAILED : EXIT_PASSED;
}

const cli_command cmd_compare = {
    "compare", "[RESULTS_A RESULTS_B]", "Say whether B is slower than A",
    "boxgate compare --a '--provider old.so' --b '--provider new.so'", compare};
