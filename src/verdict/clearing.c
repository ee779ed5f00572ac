#include "verdict/clearing.h"

#include "base/shell.h"
#include "records/files.h"

#include <math.h>

enum { SECONDS_A_DAY = 24 * 60 * 60 };

static const attempt_request *request_of(const attempt *self) {
    return self->record->request;
}

static gboolean known_to_match(const char *a, const char *b) {
    return a && b && g_str_equal(a, b);
}

/* A name that boxgate chose by itself may have been less exact than the one that it chooses now. */
static gboolean refines_name(const attempt_request *later, const attempt_result *earlier) {
    const attempt_request *old = earlier->request;
    if (old->selection.given[OPT_MACHINE] || later->selection.given[OPT_MACHINE])
        return FALSE;

    /* Format 2 left out a board's port. */
    g_autofree char *with_port = g_strconcat(old->identity.machine, ":", NULL);
    if (old->origin.board)
        return old->format < 3 && g_str_has_prefix(later->identity.machine, with_port);

    /* It also left out a trace's host, which one that cannot be read does not tell either. */
    const gboolean is_old_trace = old->format < 3 && known_to_match(old->input, INPUT_TRACE_FOLDER);
    return later->identity.recorded_on && old->input && !old->identity.recorded_on &&
           (is_old_trace || result_judged_nothing(earlier));
}

gboolean ran_on_machine_of(const attempt_result *later, const attempt_result *earlier) {
    const attempt_request *now = later->request, *then = earlier->request;
    if (then->identity.machine)
        return now->identity.machine &&
               (g_str_equal(then->identity.machine, now->identity.machine) ||
                refines_name(now, earlier));

    /* Format 1 has no name for a machine, only its host name, and Neat's runner not even that. */
    const char *host = then->host.hostname;
    return !host || g_str_equal(host, request_machine(now)) ||
           known_to_match(host, now->host.hostname);
}

static gboolean same_revision(const attempt_request *a, const attempt_request *b) {
    return known_to_match(a->origin.revision, b->origin.revision);
}

/* A steady pipeline may repeat its spans exactly, but two traces that began at different times are
 * two. */
static gboolean same_recording(const attempt_request *a, const attempt_request *b) {
    return a->identity.subject.input && subject_equal(&a->identity.subject, &b->identity.subject) &&
           !known_to_differ(a->identity.recorded_at, b->identity.recorded_at) &&
           g_str_equal(a->scenario_id, b->scenario_id);
}

/* Whether the pass has a revision or a recording that is not the failure's, and was there before
 * it. That one is then the older of the two, however late it is run again. */
static gboolean was_seen_before(const timeline *past, const attempt *pass, const attempt *failure,
                                gboolean (*same)(const attempt_request *,
                                                 const attempt_request *)) {
    if (!same(request_of(pass), request_of(pass)) || same(request_of(pass), request_of(failure)))
        return FALSE;

    const GPtrArray *all = timeline_attempts(past);
    for (guint i = 0; i < all->len; i++)
        if (same(request_of(pass), request_of(all->pdata[i])) &&
            timeline_after(past, failure, all->pdata[i]))
            return TRUE;
    return FALSE;
}

/* NAN unless its clock was set. One that was far ahead would keep its failure for years. */
static double time_of_trace(const attempt_request *request) {
    const double recorded = seconds_of_set_clock(request->identity.recorded_at);
    const double judged = seconds_of_set_clock(request->origin.timestamp);
    return recorded > judged + SECONDS_A_DAY ? NAN : recorded;
}

static obstacle_kind obstacle_of_age(const timeline *past, const attempt *pass,
                                     const attempt *earlier) {
    const attempt_request *now = request_of(pass), *then = request_of(earlier);
    if (pass->record->status != STATUS_PASS || !now->canonical ||
        !g_str_equal(now->scenario_id, then->scenario_id) ||
        !ran_on_machine_of(pass->record, earlier->record))
        return UNRELATED;
    if (attempt_lacks_evidence(pass))
        return WITHOUT_EVIDENCE;
    if (!timeline_after(past, pass, earlier))
        return NOT_LATER;
    if (earlier->record->status != STATUS_FAIL)
        return NO_OBSTACLE;

    /* A recording that was cut short judged nothing, but it was the newest. */
    if (then->identity.subject.input && was_seen_before(past, pass, earlier, same_recording))
        return OLD_RECORDING;
    if (then->identity.recorded_at && time_of_trace(now) < time_of_trace(then))
        return OLDER_TRACE;
    if (now->format >= 3 && !result_judged_nothing(earlier->record) &&
        was_seen_before(past, pass, earlier, same_revision))
        return OLD_REVISION;
    return NO_OBSTACLE;
}

gboolean pass_follows(const timeline *past, const attempt *pass, const attempt *earlier) {
    return obstacle_of_age(past, pass, earlier) == NO_OBSTACLE;
}

/* From the working folder; NULL for a shipped profile. Under `devkit`, the request's own paths are
 * the board's. */
static char *typed_profile_folder(const attempt_request *request) {
    const char *folder = request->selection.given[OPT_PROFILE_DIR];
    if (request->origin.profile_dir || !folder || !request->cwd)
        return g_strdup(request->origin.profile_dir);

    GString *typed = g_string_new("");
    g_autofree char *from = g_strdup(request->cwd);
    for (char *last; path_below(folder, from) == folder && (last = strrchr(from, '/'));
         *last = '\0')
        g_string_append(typed, "../");
    return g_string_free(g_string_append(typed, path_below(folder, from)), FALSE);
}

/* A checkout may move, as it does between CI runners, and a user may move within one. Format 1 and
 * Neat's runner do not tell what was typed. */
static gboolean same_profile_folder(const attempt_request *now, const attempt_request *then) {
    g_autofree char *typed_now = typed_profile_folder(now),
                    *typed_then = typed_profile_folder(then);
    return then->format < 2 || g_strcmp0(typed_now, typed_then) == 0 ||
           known_to_match(now->selection.given[OPT_PROFILE_DIR],
                          then->selection.given[OPT_PROFILE_DIR]);
}

/* A replay that crashed names none, but `baseline` calls the model after its recipe. */
static const char *recipe_of(const attempt *self) {
    const char *reported = self->record->printed.measured.recipe;
    return reported || !self->limits ? reported : self->limits->model_id;
}

static gboolean same_recipe(const attempt *pass, const attempt *failure) {
    const work_identity *now = &request_of(pass)->identity.work;
    const work_identity *then = &request_of(failure)->identity.work;
    return known_to_match(recipe_of(pass), recipe_of(failure)) ||
           (!work_option_differs(then, now, OPT_FIXTURE) &&
            !work_option_differs(then, now, OPT_RECIPE));
}

/* Limits and work may change from one folder to the next, but what this names makes another gate.
 */
static const char *gate_difference(const attempt *pass, const attempt *failure) {
    const attempt_request *now = request_of(pass), *then = request_of(failure);
    if (known_to_differ(now->identity.limits.board_class, then->identity.limits.board_class))
        return "the board class";
    if (now->format < 3 || then->format == FORMAT_NEAT)
        return NULL;

    if (!same_profile_folder(now, then))
        return "the profile's folder";
    if (then->identity.work.kind && then->identity.work.kind != now->identity.work.kind)
        return "the kind of subject";
    return same_recipe(pass, failure) ? NULL : "the recipe";
}

/* Rule 3. But a profile that could be read is not answered by another that has the same names. */
static gboolean any_setting_will_do(const attempt *pass, const attempt *failure) {
    const attempt_request *now = request_of(pass), *then = request_of(failure);
    return result_judged_nothing(failure->record) &&
           (then->format < 3 || !then->identity.limits.baseline || same_profile_folder(now, then));
}

obstacle clearing_obstacle(const timeline *past, const attempt *pass, const attempt *failure) {
    const obstacle_kind of_age = obstacle_of_age(past, pass, failure);
    if (of_age)
        return (obstacle){of_age, NULL};

    const attempt_identity *now = &request_of(pass)->identity;
    const attempt_identity *then = &request_of(failure)->identity;
    if (!same_source(&then->work, &now->work))
        return (obstacle){OTHER_SETTING, "the kind of subject"};
    if (known_to_differ(then->limits.profile_id, now->limits.profile_id))
        return (obstacle){OTHER_SETTING, "the profile id"};

    const char *part = limits_difference(&then->limits, &now->limits);
    part = part ? part : work_difference(&then->work, &now->work);
    if (!part || any_setting_will_do(pass, failure))
        return (obstacle){NO_OBSTACLE, NULL};
    if (timeline_after(past, pass, failure) == AFTER_IN_FOLDER)
        return (obstacle){OTHER_SETTING, part};

    const char *of_gate = gate_difference(pass, failure);
    if (of_gate)
        return (obstacle){OTHER_SETTING, of_gate};
    if (request_of(pass)->format >= 3 && same_revision(request_of(pass), request_of(failure)))
        return (obstacle){SIBLING_JOB, part};
    return (obstacle){NO_OBSTACLE, NULL};
}

const attempt *clearing_pass(const timeline *past, const attempt *failure) {
    const GPtrArray *all = timeline_attempts(past);
    for (guint i = 0; i < all->len; i++)
        if (!clearing_obstacle(past, all->pdata[i], failure).kind)
            return all->pdata[i];
    return NULL;
}
