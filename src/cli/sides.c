#include "cli/sides.h"

#include "analysis/comparison.h"
#include "cli/cli.h"
#include "gate/trial.h"
#include "launch/lock.h"

enum { USUAL_FEWEST_PAIRS = 12, USUAL_SECONDS = 5 };

/* Adds the options that are the side's own to `chosen`. */
static scenario *side_of(const options *shared, option_id side, options *chosen) {
    g_auto(options) given = {0};
    if (shared->given[side])
        options_from_line(&given, LINE_GROUPS, shared->given[side], NULL);
    options_inherit(chosen, &given);
    options_inherit(&given, shared);
    return trial_new(&given);
}

/* The order within a pair is random, so that neither side always follows the other. But A starts
 * the first, so that a fault which both have is not put down to B. */
static gboolean run_pair(scenario *const sides[SIDES], GPtrArray *const results[SIDES],
                         GError **error) {
    const int first = results[0]->len > 0 && g_random_boolean();
    for (int turn = 0; turn < SIDES; turn++) {
        const int side = turn ^ first;
        g_autoptr(GError) failure = NULL;
        attempt_result *result = trial_measure(sides[side], &failure);
        if (!result) {
            g_set_error(error, side ? SIDE_B_ERROR : failure->domain, 0, "side %c: %s", 'A' + side,
                        failure->message);
            return FALSE;
        }
        g_ptr_array_add(results[side], result);
    }
    return TRUE;
}

/* From 0 to 1. `wanted` is --pairs, or 0 for as many as fit in the usual time. */
static double share_done(guint pairs, int wanted, double seconds) {
    if (wanted)
        return (double)pairs / wanted;
    double of_usual = MIN((double)pairs / USUAL_FEWEST_PAIRS, seconds / USUAL_SECONDS);
    return MAX(of_usual, (double)pairs / option_specs[OPT_PAIRS].max);
}

/* A log gets a line after two seconds, and then one every five. */
static void show_progress(guint pairs, double done, double seconds) {
    static double due_s = 2;
    cli_progress("comparing", done < 1 ? done : -1);
    if (cli_is_fancy(stderr) || seconds < due_s)
        return;

    fprintf(stderr, "comparing: %u pair%s done, about %.0f s to go\n", pairs, pairs == 1 ? "" : "s",
            MAX(0, seconds / done - seconds));
    due_s = seconds + 5;
}

gboolean sides_run(const options *given, GPtrArray *const results[SIDES], GError **error) {
    g_auto(options) shared = {0}, chosen = {0};
    options_inherit(&shared, given);
    if (!trial_inherit_profile(&shared, error) || !measurement_lock(error))
        return FALSE;
    g_autoptr(scenario) a = side_of(&shared, OPT_A, &chosen);
    g_autoptr(scenario) b = side_of(&shared, OPT_B, &chosen);

    g_autoptr(GTimer) timer = g_timer_new();
    for (double done = 0; done < 1;) {
        if (!run_pair((scenario *[]){a, b}, results, error) ||
            !comparison_possible(results[0]->pdata[0], results[1]->pdata[0], &chosen, error))
            return FALSE;

        const double seconds = g_timer_elapsed(timer, NULL);
        done = share_done(results[0]->len, (int)options_integer(given, OPT_PAIRS), seconds);
        show_progress(results[0]->len, done, seconds);
    }
    return TRUE;
}
