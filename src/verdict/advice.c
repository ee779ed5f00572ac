#include "verdict/advice.h"

#include "base/shell.h"

#define NEW_FOLDER "start a new results folder"

/* Advice goes into JSON and reports, which must be UTF-8. */
static void append_word(GString *command, const char *word) {
    g_autofree char *valid = g_utf8_make_valid(word, -1);
    shell_append(command, valid);
}

static void append_option(GString *command, option_id id, const char *value) {
    g_string_append_printf(command, " --%s", option_specs[id].flag);
    append_word(command, value);
}

static gboolean ran_through_devkit(const attempt_request *request) {
    return request->origin.board || request_is_from_unnamed_board(request);
}

/* The paths that a board recorded are its own, and mean nothing where `devkit` is typed. */
static const char *launchers_path(option_id id, const attempt_request *request) {
    const gboolean was_read = request->identity.limits.profile_id != NULL;
    if (id != OPT_PROFILE_DIR || !was_read || request->selection.given[OPT_REPO_ROOT])
        return NULL;
    return request->origin.profile_dir;
}

/* The path of a recorded option as the user can give it now; NULL if that is not known. */
static const char *usable_path(option_id id, const attempt_request *request,
                               const advice_place *place) {
    if (ran_through_devkit(request))
        return launchers_path(id, request);

    const char *path = request->selection.given[id];
    if (!place->path_exists || place->path_exists(path))
        return path;

    /* No profile was ever read there, so the path itself was the mistake. */
    if (!request->identity.limits.profile_id || !request->cwd)
        return NULL;

    /* The checkout has moved, or was a CI runner's. From its top, the rest of the path holds. */
    const char *rest = path_below(path, request->cwd);
    return g_path_is_absolute(rest) ? NULL : rest;
}

/* Returns whether the options that it appended are enough to choose the same profile. */
static gboolean append_selection(GString *command, const attempt_request *request,
                                 const advice_place *place) {
    /* A format 1 attempt that never finished did not record its profile. */
    gboolean is_complete = request->format != 1 || request->profile_dir;

    for (int id = 0; id < OPT_COUNT; id++) {
        const char *value = request->selection.given[id];
        if (!value)
            continue;

        if (option_specs[id].kind == OPTION_PATH)
            value = usable_path(id, request, place);
        if (value)
            append_option(command, id, value);
        else
            is_complete = FALSE;
    }
    return is_complete;
}

/* Under --repo-root, a relative path would be taken from that root and not from here. */
static const char *results_dir_for(const attempt_request *request, const advice_place *place) {
    return request->selection.given[OPT_REPO_ROOT] ? place->folder : place->folder_name;
}

/* The canonical form of an attempt, to follow the word "run". */
static char *rerun_phrase(const attempt_request *request, const advice_place *place) {
    if (request->format == FORMAT_NEAT)
        return g_strdup("Neat's runner again, with no option that makes it diagnostic");

    GString *phrase = g_string_new("`boxgate");
    if (ran_through_devkit(request)) {
        g_string_append(phrase, " devkit");
        append_word(phrase, request->origin.board ? request->origin.board : "HOST");
        g_string_append(phrase, " --");
    }

    const gboolean is_recorded = request->identity.work.kind == SUBJECT_RECORDED;
    g_string_append(phrase, is_recorded ? " judge INPUT --scenario" : " run");
    append_word(phrase, request->scenario_id);
    const gboolean has_profile = append_selection(phrase, request, place);
    if (!place->is_unpacked)
        append_option(phrase, OPT_RESULTS_DIR, results_dir_for(request, place));
    g_string_append_c(phrase, '`');

    if (!has_profile)
        g_string_append(phrase, request->identity.limits.profile_id ? " with the same profile"
                                                                    : " with the right profile");
    if (!request->origin.board && *request_machine(request))
        g_string_append_printf(phrase, " on %s", request_machine(request));
    if (place->is_unpacked)
        g_string_append_printf(phrase, ", with an unpacked copy of %s as its --results-dir",
                               place->folder_name);
    return g_string_free(phrase, FALSE);
}

static const char *what_differs(const attempt_result *failure, const attempt_result *pass) {
    if (!pass)
        return NULL;

    const attempt_identity *failed = &failure->request->identity,
                           *passed = &pass->request->identity;
    if (!same_source(&failed->work, &passed->work))
        return "the kind of subject";
    if (result_judged_nothing(failure))
        return limits_difference(&(limits_identity){.profile_id = failed->limits.profile_id},
                                 &passed->limits);

    const char *limit = limits_difference(&failed->limits, &passed->limits);
    return limit ? limit : work_difference(&failed->work, &passed->work);
}

char *note_on_failure(const attempt_result *failure, const attempt_result *pass,
                      gboolean is_old_recording, guint others) {
    const char *difference = what_differs(failure, pass);
    GString *note = g_string_new("");
    g_string_append_printf(note, "The failure in %s stands: ", failure->request->attempt);

    if (difference)
        g_string_append_printf(note, "the pass in %s differs from it in %s.",
                               pass->request->attempt, difference);
    else if (is_old_recording)
        g_string_append_printf(note, "the pass in %s is of a recording that was judged before it.",
                               pass->request->attempt);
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
                        const attempt_request *pattern, const advice_place *place) {
    if (ran_on_wrong_board(failure))
        return g_strdup("No run on that machine can clear this: " NEW_FOLDER ".");

    g_autofree char *rerun = rerun_phrase(pattern, place);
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

char *advice_on_damage(gboolean is_denied, const advice_place *place) {
    if (!is_denied)
        return g_strdup(
            "No rerun can clear this: take an unchanged copy of the folder, or " NEW_FOLDER ".");

    GString *advice = g_string_new("Have its owner run `chmod -R a+rX");
    append_word(advice, place->folder_name);
    return g_string_free(g_string_append(advice, "`, and verify again."), FALSE);
}

char *advice_on_diagnostic(const attempt_request *diagnostic, const attempt_request *pattern,
                           const advice_place *place) {
    g_autofree char *rerun = rerun_phrase(pattern, place);
    GString *advice = g_string_new("");
    g_string_append_printf(advice, "For a canonical attempt, run %s", rerun);

    /* A variable that was left set makes a run diagnostic without showing on its command line. */
    for (int id = 0; id < OPT_COUNT; id++)
        if (diagnostic->overrides.given[id] && option_specs[id].variable)
            g_string_append_printf(advice, ", with %s unset", option_specs[id].variable);
    return g_string_free(g_string_append_c(advice, '.'), FALSE);
}
