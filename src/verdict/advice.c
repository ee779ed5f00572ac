#include "verdict/advice.h"

#define NEW_FOLDER "start a new results folder"

static void append_word(GString *command, const char *word) {
    gboolean is_plain = g_regex_match_simple("^[\\w@%+=:,./-]+\\z", word, G_REGEX_RAW, 0);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_autofree char *valid = g_utf8_make_valid(quoted, -1);
    g_string_append_printf(command, " %s", valid);
}

/* Returns whether it left out a path, which would be the board's and mean nothing here. */
static gboolean append_selection(GString *command, const attempt_request *request) {
    gboolean left_out = FALSE;
    for (int id = 0; id < OPT_COUNT; id++) {
        const char *value = request->selection.given[id];
        if (value && request->origin.board && option_specs[id].kind == OPTION_PATH) {
            left_out = TRUE;
        } else if (value) {
            g_string_append_printf(command, " --%s", option_specs[id].flag);
            append_word(command, value);
        }
    }
    return left_out;
}

/* The canonical form of an attempt, to follow the word "run". */
static char *rerun_phrase(const attempt_request *request, const char *folder_name) {
    if (request->format == FORMAT_NEAT)
        return g_strdup("Neat's runner again, with no option that makes it diagnostic");

    const char *board = request->origin.board;
    GString *phrase = g_string_new("`boxgate");
    if (board) {
        g_string_append(phrase, " devkit");
        append_word(phrase, board);
        g_string_append(phrase, " --");
    }

    gboolean is_recorded = request->identity.work.kind == SUBJECT_RECORDED;
    g_string_append(phrase, is_recorded ? " judge INPUT --scenario" : " run");
    append_word(phrase, request->scenario_id);
    gboolean lacks_profile = append_selection(phrase, request);
    g_string_append(phrase, " --results-dir");
    append_word(phrase, folder_name);
    g_string_append_c(phrase, '`');

    if (lacks_profile)
        g_string_append(phrase, " with the same profile");
    if (!board && *request_machine(request))
        g_string_append_printf(phrase, " on %s", request_machine(request));
    return g_string_free(phrase, FALSE);
}

static const char *what_differs(const attempt_result *failure, const attempt_result *pass) {
    if (!pass)
        return NULL;

    const attempt_identity *failed = &failure->request->identity,
                           *passed = &pass->request->identity;
    if (result_judged_nothing(failure))
        return limits_difference(&(limits_identity){.profile_id = failed->limits.profile_id},
                                 &passed->limits);

    const char *limit = limits_difference(&failed->limits, &passed->limits);
    return limit ? limit : work_difference(&failed->work, &passed->work);
}

char *note_on_failure(const attempt_result *failure, const attempt_result *pass, guint others) {
    const char *difference = what_differs(failure, pass);
    GString *note = g_string_new("");
    g_string_append_printf(note, "The failure in %s stands: ", failure->request->attempt);

    if (difference)
        g_string_append_printf(note, "the pass in %s differs from it in %s.",
                               pass->request->attempt, difference);
    else if (pass)
        g_string_append_printf(note, "the pass in %s was launched before it was in this folder.",
                               pass->request->attempt);
    else
        g_string_append(note, "no canonical pass has followed it.");

    if (others > 0)
        g_string_append_printf(note, " So %s %u more.", others == 1 ? "does" : "do", others);
    return g_string_free(note, FALSE);
}

/* That is the only failure which has measurements, and yet was never compared with its limits. */
static gboolean ran_on_wrong_board(const attempt_result *failure) {
    return failure->request->format != FORMAT_NEAT && failure->step == STEP_RUN &&
           failure->components.count > 0;
}

char *advice_on_failure(const attempt_result *failure, const attempt_result *pass,
                        const char *folder_name) {
    if (ran_on_wrong_board(failure))
        return g_strdup("No run on that machine can clear this: " NEW_FOLDER ".");

    g_autofree char *rerun = rerun_phrase(failure->request, folder_name);
    const char *difference = what_differs(failure, pass);
    if (difference)
        return g_strdup_printf("With %s as it was, run %s. If the change is meant, no rerun can "
                               "clear the failure: " NEW_FOLDER ".",
                               difference, rerun);

    return g_strdup_printf(
        "Mend the cause, and run %s. If that machine or scenario is retired or was "
        "mistyped, or the limits or work must change, " NEW_FOLDER ".",
        rerun);
}

char *advice_on_damage(gboolean is_denied, const char *folder_name) {
    if (!is_denied)
        return g_strdup(
            "No rerun can clear this: take an unchanged copy of the folder, or " NEW_FOLDER ".");

    GString *advice = g_string_new("Have its owner run `chmod -R a+rX");
    append_word(advice, folder_name);
    return g_string_free(g_string_append(advice, "`, and verify again."), FALSE);
}

char *advice_on_diagnostic(const attempt_result *diagnostic, const char *folder_name) {
    const attempt_request *request = diagnostic->request;
    g_autofree char *rerun = rerun_phrase(request, folder_name);
    GString *advice = g_string_new("");
    g_string_append_printf(advice, "For a canonical attempt, run %s", rerun);

    /* A variable that was left set makes a run diagnostic without showing on its command line. */
    for (int id = 0; id < OPT_COUNT; id++)
        if (request->overrides.given[id] && option_specs[id].variable)
            g_string_append_printf(advice, ", with %s unset", option_specs[id].variable);
    return g_string_free(g_string_append_c(advice, '.'), FALSE);
}
