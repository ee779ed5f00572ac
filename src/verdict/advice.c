#include "verdict/advice.h"

#include "base/shell.h"
#include "records/files.h"
#include "verdict/first_step.h"

#define NEW_FOLDER "start a new results folder"

static void append_option(GString *command, option_id id, const char *value) {
    g_string_append_printf(command, " --%s", option_specs[id].flag);
    if (option_specs[id].kind != OPTION_FLAG)
        shell_append_utf8(command, value);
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
                               const results_place *place) {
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
                                 const results_place *place) {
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
static const char *results_dir_for(const attempt_request *request, const results_place *place) {
    return request->selection.given[OPT_REPO_ROOT] ? place->folder : place->folder_name;
}

/* The canonical form of an attempt, to follow the word "run". */
static char *rerun_phrase(const attempt_request *request, const results_place *place) {
    if (request->format == FORMAT_NEAT)
        return g_strdup("Neat's runner again, with no option that makes it diagnostic");

    const gboolean is_recorded = request->identity.work.kind == SUBJECT_RECORDED;
    GString *phrase = command_where_it_ran(request, is_recorded ? "judge" : "run");
    g_string_prepend_c(phrase, '`');
    if (is_recorded)
        g_string_append(phrase, " INPUT --scenario");
    shell_append_utf8(phrase, request->scenario_id);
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

char *attempt_name(const timeline *past, const attempt *self) {
    const char *name = self->record->request->attempt;
    if (name && !timeline_has_several_folders(past))
        return g_strdup(name);
    return g_build_filename(self->place->folder_name, name, NULL);
}

static const char *why_not_later(const attempt *pass, const attempt *failure) {
    if (pass->place == failure->place)
        return "it was launched before the failure reached this folder";
    if (machine_is_in_doubt(pass->record->request))
        return "it names no machine and is not known to be 20 hours later, so it may be another "
               "board's";
    return "neither the clocks nor the order of the folders put it after the failure";
}

/* It follows "because". */
static char *describe_obstacle(obstacle found, const attempt *pass, const attempt *failure) {
    const char *revision = pass->record->request->origin.revision;
    switch (found.kind) {
    case WITHOUT_EVIDENCE:
        return g_strdup("its evidence is missing");
    case NOT_LATER:
        return g_strdup(why_not_later(pass, failure));
    case OLD_REVISION:
        return g_strdup_printf("its revision, %s, is older than the one that failed", revision);
    case OLD_RECORDING:
        return g_strdup("its recording is older than the one that failed");
    case OLDER_TRACE:
        return g_strdup("its trace was recorded before the one that failed");
    case OTHER_SETTING:
        return g_strdup_printf("the two differ in %s", found.part);
    case SIBLING_JOB:
        return g_strdup_printf(
            "the two differ in %s. Both ran revision %s, so the pass is from another "
            "job, and shows no fix",
            found.part, revision);
    default:
        return g_strdup("it may have run on another machine");
    }
}

char *note_on_failure(const timeline *past, const attempt *failure, const attempt *pass,
                      guint count) {
    g_autofree char *failed = attempt_name(past, failure);
    GString *note = g_string_new("");
    g_string_printf(note, "The failure in %s still stands.", failed);

    if (pass) {
        g_autofree char *passed = attempt_name(past, pass);
        g_autofree char *cause =
            describe_obstacle(clearing_obstacle(past, pass, failure), pass, failure);
        g_string_append_printf(note, " The pass in %s does not clear it, because %s.", passed,
                               cause);
    }
    if (count > 1)
        g_string_append_printf(note, " In all, %u failures have not been cleared.", count);
    return g_string_free(note, FALSE);
}

/* That is the only failure which has measurements, and yet was never compared with its limits. */
static gboolean ran_on_wrong_board(const attempt_result *failure) {
    return failure->request->format != FORMAT_NEAT && failure->step == STEP_RUN &&
           failure->components.count > 0;
}

/* What to do about a failure that no rerun is meant to clear. */
static char *way_out(const timeline *past, const attempt *failure) {
    if (!timeline_has_several_folders(past))
        return g_strdup(NEW_FOLDER);
    return g_strdup_printf("leave %s out of the report", failure->place->folder_name);
}

static char *what_to_do_first(obstacle found, const attempt *failure) {
    const char *revision = failure->record->request->origin.revision;
    if (found.part)
        return g_strdup_printf("Undo the change to %s", found.part);
    if (found.kind == OLD_RECORDING || found.kind == OLDER_TRACE)
        return g_strdup("Fix the cause and make a new recording");
    if (found.kind == OLD_REVISION)
        return g_strdup_printf("Fix the cause in a new revision%s%s",
                               revision ? ", or go back to " : "", revision ? revision : "");
    return g_strdup("Fix the cause");
}

char *advice_on_failure(const timeline *past, const attempt *failure, const attempt *pass,
                        const attempt_request *pattern) {
    g_autofree char *out = way_out(past, failure);
    if (ran_on_wrong_board(failure->record))
        return g_strdup_printf("No run on that machine can clear this: %s.", out);

    const obstacle found = pass ? clearing_obstacle(past, pass, failure) : (obstacle){0};
    g_autofree char *first = what_to_do_first(found, failure);
    g_autofree char *rerun = rerun_phrase(pattern, failure->place);
    GString *advice = g_string_new("");
    g_string_printf(advice, "%s, then run %s.", first, rerun);

    if (found.kind == SIBLING_JOB)
        g_string_append(
            advice,
            " If you changed it on purpose, run a new revision, into a new results folder.");
    else if (found.kind == OTHER_SETTING)
        g_string_append_printf(
            advice, " If you changed it on purpose, no rerun can clear the failure, so %s.",
            pass->place == failure->place ? NEW_FOLDER : out);
    else if (timeline_has_several_folders(past))
        g_string_append_printf(advice,
                               " A pass in a later folder clears it too. If you no longer use that "
                               "machine or scenario, %s.",
                               out);
    else
        g_string_append(
            advice,
            " If you cannot repeat it with the same machine, limits and work, " NEW_FOLDER ".");
    return g_string_free(advice, FALSE);
}

char *advice_on_damage(const attempt *damaged) {
    if (!damaged->denied)
        return g_strdup(
            "No rerun can clear this: take an unchanged copy of the folder, or " NEW_FOLDER ".");

    GString *advice = g_string_new("Have its owner run `chmod -R a+rX");
    shell_append_utf8(advice, damaged->place->folder_name);
    return g_string_free(g_string_append(advice, "`, and verify again."), FALSE);
}

char *advice_on_unproven(const attempt *deciding, const attempt_request *pattern) {
    const attempt_request *request = deciding->record->request;
    if (request->canonical && attempt_lacks_evidence(deciding))
        return g_strdup("Give `boxgate verify` the whole results folder, with " RUNS_FOLDER
                        "/ and " ATTEMPTS_FOLDER "/ in it. In CI, upload all of it.");

    g_autofree char *rerun = rerun_phrase(pattern, deciding->place);
    GString *advice = g_string_new("");
    g_string_append_printf(advice, "To get a pass that counts, run %s", rerun);

    /* A variable that was left set makes a run diagnostic without showing on its command line. */
    for (int id = 0; id < OPT_COUNT; id++)
        if (request->overrides.given[id] && option_specs[id].variable)
            g_string_append_printf(advice, ", with %s unset", option_specs[id].variable);
    return g_string_free(g_string_append_c(advice, '.'), FALSE);
}
